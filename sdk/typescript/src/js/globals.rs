//! The globals that the format has and Boa lacks.

use boa_engine::{
    Context, JsArgs, JsResult, JsString, JsValue, NativeFunction, object::builtins::JsFunction,
    property::PropertyDescriptor,
};

use super::{Fields, Native, call, date, function, library, object};
use crate::api::clock;

/// Values that come from `lib/` when first read: the object that has them, the file, and their names.
const LAZY_VALUES: [(&str, &str, &str); 7] = [
    ("globalThis", "abort", "AbortController AbortSignal"),
    ("globalThis", "bytes", "crypto"),
    ("globalThis", "elements", "h Fragment"),
    ("globalThis", "query", "URLSearchParams"),
    ("Intl", "dates", "DateTimeFormat RelativeTimeFormat"),
    ("Intl", "numbers", "NumberFormat PluralRules"),
    ("Intl", "words", "Collator ListFormat Segmenter"),
];

/// Methods that come from there when first called. Each export takes `this` as its first argument.
const LAZY_METHODS: [(&str, &str, &str); 6] = [
    ("BigInt.prototype", "numbers", "toLocaleString"),
    ("Number.prototype", "numbers", "toLocaleString"),
    (
        "Date.prototype",
        "dates",
        "toLocaleString toLocaleDateString toLocaleTimeString",
    ),
    ("String.prototype", "words", "localeCompare"),
    ("Uint8Array", "bytes", "fromBase64 fromHex"),
    ("Uint8Array.prototype", "bytes", "toBase64 toHex"),
];

const TIMERS: [(&str, Native); 4] = [
    ("setTimeout", clock::set_timeout),
    ("setInterval", clock::set_interval),
    ("clearTimeout", clock::clear),
    ("clearInterval", clock::clear),
];

pub(super) fn install(cx: &mut Context) -> JsResult<()> {
    boa_runtime::base64::register(None, cx)?;
    boa_runtime::clone::register(None, cx)?;
    boa_runtime::text::register(None, cx)?;
    boa_runtime::url::Url::register(None, cx)?;

    let global = JsValue::from(cx.global_object());
    for (name, native) in TIMERS {
        global.put(name, function(native, cx), cx)?;
    }
    let (print, now) = (function(print, cx), function(now, cx));
    let levels = ["debug", "error", "info", "log", "warn"].map(|level| (level, print.clone()));
    global.put("console", object(levels, cx)?, cx)?;
    global.put("performance", object([("now", now)], cx)?, cx)?;
    global.put("Intl", object([], cx)?, cx)?;

    let lenient = date::lenient(cx)?;
    for (holder, name, value) in [
        ("Date", "parse", function(date::parse, cx)),
        ("Date.prototype", "constructor", lenient.clone()),
        ("globalThis", "Date", lenient),
        // An error has its stack from the start.
        ("Error", "captureStackTrace", function(nothing, cx)),
    ] {
        let field = PropertyDescriptor::builder().value(value).writable(true);
        define(holder, name, field.configurable(true).build(), cx)?;
    }
    for (holder, file, names) in LAZY_VALUES {
        for name in names.split(' ') {
            let get = NativeFunction::from_copy_closure(move |_, _, cx| library(file, name, cx));
            let set = NativeFunction::from_copy_closure(move |_, arguments, cx| {
                let value = arguments.get_or_undefined(0).clone();
                at(holder, cx)?.put(name, value, cx).map(JsValue::from)
            });
            let lazy = PropertyDescriptor::builder()
                .get(get.to_js_function(cx.realm()))
                .set(set.to_js_function(cx.realm()));
            define(holder, name, lazy.configurable(true).build(), cx)?;
        }
    }
    for (holder, file, names) in LAZY_METHODS {
        for name in names.split(' ') {
            let lazy = PropertyDescriptor::builder().value(method(file, name, cx));
            let lazy = lazy.writable(true).configurable(true);
            define(holder, name, lazy.build(), cx)?;
        }
    }
    let lazy = PropertyDescriptor::builder().get(method("query", "searchParams", cx));
    define("URL.prototype", "searchParams", lazy.build(), cx)
}

fn at(path: &str, cx: &mut Context) -> JsResult<JsValue> {
    let global = JsValue::from(cx.global_object());
    path.split('.')
        .try_fold(global, |holder, key| holder.field(key, cx))
}

fn define(holder: &str, name: &str, field: PropertyDescriptor, cx: &mut Context) -> JsResult<()> {
    let holder = at(holder, cx)?.to_object(cx)?;
    let defined = holder.define_property_or_throw(JsString::from(name), field, cx);
    defined.map(drop)
}

fn method(file: &'static str, name: &'static str, cx: &Context) -> JsFunction {
    let native = NativeFunction::from_copy_closure(move |this, arguments, cx| {
        let export = library(file, name, cx)?.to_object(cx)?;
        let arguments = [std::slice::from_ref(this), arguments].concat();
        call(&export, &arguments, cx)
    });
    native.to_js_function(cx.realm())
}

fn print(arguments: &[JsValue], _: &mut Context) -> JsResult<JsValue> {
    let show = |value: &JsValue| match value.as_string() {
        Some(text) => text.to_std_string_lossy(),
        None => value.display().to_string(),
    };
    let words: Vec<_> = arguments.iter().map(show).collect();
    println!("{}", words.join(" "));
    Ok(JsValue::undefined())
}

fn nothing(_: &[JsValue], _: &mut Context) -> JsResult<JsValue> {
    Ok(JsValue::undefined())
}

fn now(_: &[JsValue], cx: &mut Context) -> JsResult<JsValue> {
    Ok((cx.clock().now().nanos_since_epoch() as f64 / 1e6).into())
}
