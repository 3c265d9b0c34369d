//! Boa reads only the standard's forms of a date, and programs print many others.

use boa_engine::{Context, JsArgs, JsObject, JsResult, JsValue, object::builtins::JsProxy};

use super::{call, items, library, string, text};

fn strict(cx: &Context) -> JsObject {
    cx.intrinsics().constructors().date().constructor()
}

/// `Date`, but reading text with [`parse`].
pub(super) fn lenient(cx: &mut Context) -> JsResult<JsValue> {
    let proxy = JsProxy::builder(strict(cx)).construct(construct);
    proxy.build(cx).map(JsValue::from)
}

fn construct(_: &JsValue, trapped: &[JsValue], cx: &mut Context) -> JsResult<JsValue> {
    let mut arguments = items(trapped.get_or_undefined(1), cx)?.unwrap_or_default();
    if arguments.len() == 1 && arguments[0].is_string() {
        arguments = vec![parse(&arguments, cx)?];
    }
    let class = trapped.get_or_undefined(2).to_object(cx)?;
    let date = strict(cx).construct(&arguments, Some(&class), cx)?;
    Ok(date.into())
}

pub(super) fn parse(arguments: &[JsValue], cx: &mut Context) -> JsResult<JsValue> {
    let arguments = [string(&text(arguments.get_or_undefined(0), cx)?)];
    let date = strict(cx).construct(&arguments, None, cx)?;
    let ms = JsValue::from(date).to_number(cx)?;
    if !ms.is_nan() {
        return Ok(ms.into());
    }
    let loosely = library("dates", "parse", cx)?.to_object(cx)?;
    call(&loosely, &arguments, cx)
}
