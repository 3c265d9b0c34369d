//! `import.meta.native`: what our own JavaScript can call. That is the files under `lib/`, and the
//! test kit, which the host brings as an ordinary mod. `lib/native.d.ts` describes each function.

use std::rc::Rc;

use boa_engine::{Context, JsArgs, JsError, JsResult, JsValue, object::builtins::JsUint8Array};
use modhost_protocol::script::{Call, ELEMENTS, Hookable, LACKING_ELEMENTS, SITE};
use serde_json::json;
use sha2::{Digest, Sha256, Sha384, Sha512};

use crate::{
    api,
    hooks::{Chain, Failure, Hook, Registry},
    js::{self, Fields, Native, Place},
    running,
    wit::{clock, log},
};

const NATIVES: [(&str, Native); 13] = [
    ("digest", digest),
    ("timeZone", time_zone),
    ("utcOffset", utc_offset),
    ("support", support),
    ("open", open),
    ("load", load),
    ("isHooked", is_hooked),
    ("dispatch", dispatch),
    ("release", release),
    ("idle", idle),
    ("explain", explain),
    ("caller", caller),
    ("note", note),
];

pub fn natives(cx: &mut Context) -> JsResult<JsValue> {
    let functions = NATIVES.map(|(name, native)| (name, js::function(native, cx)));
    js::object(functions, cx)
}

fn text(arguments: &[JsValue], index: usize, cx: &mut Context) -> JsResult<String> {
    js::text(arguments.get_or_undefined(index), cx)
}

fn digest(arguments: &[JsValue], cx: &mut Context) -> JsResult<JsValue> {
    let bytes = JsUint8Array::from_object(arguments.get_or_undefined(1).to_object(cx)?)?;
    let bytes = bytes.to_vec(cx)?;
    let digest = match text(arguments, 0, cx)?.as_str() {
        "SHA-256" => Sha256::digest(bytes).to_vec(),
        "SHA-384" => Sha384::digest(bytes).to_vec(),
        "SHA-512" => Sha512::digest(bytes).to_vec(),
        other => {
            return Err(js::error(format!(
                "modhost does not support the digest {other}"
            )));
        }
    };
    JsUint8Array::from_iter(digest, cx).map(JsValue::from)
}

fn time_zone(_: &[JsValue], _: &mut Context) -> JsResult<JsValue> {
    Ok(clock::time_zone().map_or(JsValue::undefined(), |name| js::string(&name)))
}

fn utc_offset(arguments: &[JsValue], cx: &mut Context) -> JsResult<JsValue> {
    let zone = arguments.get_or_undefined(0).as_string();
    let zone = zone.map(|zone| zone.to_std_string_lossy());
    let at_ms = arguments.get_or_undefined(1).to_number(cx)? as i64;
    let offset = clock::utc_offset(zone.as_deref(), at_ms);
    Ok(offset.map_or(JsValue::undefined(), JsValue::from))
}

fn support(_: &[JsValue], cx: &mut Context) -> JsResult<JsValue> {
    let support = json!({
        "events": Hookable::ALL.iter().map(|event| event.name).collect::<Vec<_>>(),
        "calls": Call::ALL.iter().map(|call| call.name).collect::<Vec<_>>(),
        "everyCall": Call::every_name().collect::<Vec<_>>(),
        "site": SITE, "elements": ELEMENTS, "lackingElements": LACKING_ELEMENTS,
    });
    js::frozen(&support, cx)
}

fn open(arguments: &[JsValue], cx: &mut Context) -> JsResult<JsValue> {
    let api = arguments.get_or_undefined(1).clone();
    let registry = Registry::open(&text(arguments, 0, cx)?, api);
    js::object([("id", registry.0.into()), ("on", registry.on(cx))], cx)
}

fn registry(value: &JsValue, cx: &mut Context) -> JsResult<Registry> {
    value.field("id", cx)?.to_u32(cx).map(Registry)
}

fn registries(value: &JsValue, cx: &mut Context) -> JsResult<Vec<Registry>> {
    let values = js::items(value, cx)?.unwrap_or_default();
    values.iter().map(|value| registry(value, cx)).collect()
}

fn load(arguments: &[JsValue], cx: &mut Context) -> JsResult<JsValue> {
    let registry = registry(arguments.get_or_undefined(0), cx)?;
    let entries = js::to_value(arguments.get_or_undefined(1), cx)?;
    let entries: Vec<String> = serde_json::from_value(entries).map_err(js::error)?;
    let options = arguments.get_or_undefined(2).clone();
    let loading = async move {
        js::forget_modules();
        let loaded = running::register(registry, &entries, &options).await;
        loaded.map(JsValue::from)
    };
    Ok(js::promise(loading, cx))
}

fn hooks(arguments: &[JsValue], cx: &mut Context) -> JsResult<(String, Vec<Rc<Hook>>)> {
    let registries = registries(arguments.get_or_undefined(0), cx)?;
    let event = text(arguments, 1, cx)?;
    let hooks = registries.into_iter().flat_map(Registry::close);
    let hooks = hooks.filter(|hook| hook.hears(&event)).collect();
    Ok((event, hooks))
}

fn is_hooked(arguments: &[JsValue], cx: &mut Context) -> JsResult<JsValue> {
    Ok((!hooks(arguments, cx)?.1.is_empty()).into())
}

fn dispatch(arguments: &[JsValue], cx: &mut Context) -> JsResult<JsValue> {
    let (event, hooks) = hooks(arguments, cx)?;
    let ends = arguments.get_or_undefined(3);
    let beneath = ends.field("beneath", cx)?.to_object(cx)?;
    let failed = ends.field("failed", cx)?.to_object(cx)?;
    let chain = Chain {
        event,
        hooks,
        origin: ends.field("origin", cx)?,
        beneath: Box::new(move |event| {
            let returned = js::with(|cx| js::call(&beneath, &[event], cx));
            Box::pin(async { js::settled(returned?).await })
        }),
        failed: Box::new(move |failure: Failure<'_>| {
            js::with(|cx| {
                let (owner, error) = (
                    js::string(&failure.hook.owner),
                    failure.error.into_opaque(cx)?,
                );
                js::call(&failed, &[owner, error, failure.is_misfit.into()], cx).map(drop)
            })
        }),
    };
    let event = arguments.get_or_undefined(2).clone();
    Ok(js::promise(Rc::new(chain).run(0, event), cx))
}

fn release(arguments: &[JsValue], cx: &mut Context) -> JsResult<JsValue> {
    let registries = registries(arguments.get_or_undefined(0), cx)?;
    registries.into_iter().for_each(Registry::remove);
    api::clock::clear_all();
    Ok(JsValue::undefined())
}

fn idle(_: &[JsValue], cx: &mut Context) -> JsResult<JsValue> {
    let idling = async {
        js::idle().await;
        Ok(JsValue::undefined())
    };
    Ok(js::promise(idling, cx))
}

fn placed(text: &str, place: &Place, cx: &mut Context) -> JsResult<JsValue> {
    let (file, line) = place.in_source().unwrap_or_default();
    js::frozen(&json!({"text": text, "file": file, "line": line}), cx)
}

fn explain(arguments: &[JsValue], cx: &mut Context) -> JsResult<JsValue> {
    let thrown = JsError::from_opaque(arguments.get_or_undefined(0).clone());
    let (text, place) = js::explain(thrown, cx);
    placed(&text, &place, cx)
}

fn caller(arguments: &[JsValue], cx: &mut Context) -> JsResult<JsValue> {
    placed(&text(arguments, 0, cx)?, &Place::of_caller(cx), cx)
}

fn note(arguments: &[JsValue], cx: &mut Context) -> JsResult<JsValue> {
    log::note(&text(arguments, 0, cx)?);
    Ok(JsValue::undefined())
}
