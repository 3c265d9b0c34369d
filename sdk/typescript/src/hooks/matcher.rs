//! Whether an event fits a hook's filter.

use boa_engine::{Context, JsResult, JsSymbol, JsValue, js_string, property::PropertyKey};

use crate::js;

/// A filter is a part of the event: a value, a RegExp, a list of which any will do, or an object of
/// those. A list in the event fits if any of its items does.
pub fn fits(filter: &JsValue, value: &JsValue, cx: &mut Context) -> JsResult<bool> {
    if let Some(filters) = js::items(filter, cx)? {
        return any(&filters, |filter| fits(filter, value, cx));
    }
    if let Some(values) = js::items(value, cx)? {
        return any(&values, |value| fits(filter, value, cx));
    }
    let Some(fields) = filter.as_object() else {
        return Ok(filter.strict_equals(value));
    };
    if filter.is_regexp() {
        // Unlike `test`, this keeps no position from one event to the next.
        let search = fields.get(JsSymbol::search(), cx)?.to_object(cx)?;
        let found = search.call(filter, std::slice::from_ref(value), cx)?;
        return Ok(!value.is_undefined() && found.to_i32(cx)? >= 0);
    }
    let Some(value) = value.as_object() else {
        return Ok(false);
    };
    for key in fields.own_property_keys(cx)? {
        let wanted = fields.get(key.clone(), cx)?;
        let is_every_plugin = key == PropertyKey::from(js_string!("plugin"))
            && wanted.as_string().is_some_and(|name| name == "*");
        if !is_every_plugin && !fits(&wanted, &value.get(key, cx)?, cx)? {
            return Ok(false);
        }
    }
    Ok(true)
}

fn any(items: &[JsValue], mut test: impl FnMut(&JsValue) -> JsResult<bool>) -> JsResult<bool> {
    for item in items {
        if test(item)? {
            return Ok(true);
        }
    }
    Ok(false)
}
