//! JSON to and from JavaScript values.

use std::fmt;

use boa_engine::{
    Context, JsArgs, JsError, JsObject, JsResult, JsValue,
    object::{IntegrityLevel, builtins::JsArray},
};
use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::Value;

use super::{Fields, call, error, function, string};

/// As `JSON.parse`, which in Boa goes through the whole JavaScript parser.
pub fn from_json(json: &str, cx: &mut Context) -> JsResult<JsValue> {
    let freezes = false;
    let mut reader = serde_json::Deserializer::from_str(json);
    let built = Builder { cx, freezes }.deserialize(&mut reader);
    built.map_err(error)
}

/// A value that is frozen at every depth, as events and their results are.
pub fn frozen(value: &Value, cx: &mut Context) -> JsResult<JsValue> {
    let freezes = true;
    Builder { cx, freezes }.deserialize(value).map_err(error)
}

/// As `JSON.stringify`. Half of a surrogate pair, which `slice` easily leaves, becomes U+FFFD.
pub fn to_json(value: &JsValue, cx: &mut Context) -> JsResult<Option<String>> {
    let mend = |arguments: &[JsValue], _: &mut Context| {
        let value = arguments.get_or_undefined(1);
        Ok(match value.as_string() {
            Some(text) => string(&text.to_std_string_lossy()),
            None => value.clone(),
        })
    };
    let stringify = JsValue::from(cx.intrinsics().objects().json()).field("stringify", cx)?;
    let arguments = [value.clone(), function(mend, cx)];
    let json = call(&stringify.to_object(cx)?, &arguments, cx)?;
    Ok(json.as_string().map(|json| json.to_std_string_lossy()))
}

pub fn to_value(value: &JsValue, cx: &mut Context) -> JsResult<Value> {
    let json = to_json(value, cx)?;
    json.map_or(Ok(Value::Null), |json| {
        serde_json::from_str(&json).map_err(error)
    })
}

struct Builder<'a> {
    cx: &'a mut Context,
    freezes: bool,
}

impl Builder<'_> {
    fn inner(&mut self) -> Builder<'_> {
        Builder {
            cx: self.cx,
            freezes: self.freezes,
        }
    }

    fn finish<E: de::Error>(self, object: JsObject) -> Result<JsValue, E> {
        if self.freezes {
            let frozen = object.set_integrity_level(IntegrityLevel::Frozen, self.cx);
            frozen.map_err(E::custom::<JsError>)?;
        }
        Ok(object.into())
    }
}

impl<'de> DeserializeSeed<'de> for Builder<'_> {
    type Value = JsValue;

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<JsValue, D::Error> {
        json.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Builder<'_> {
    type Value = JsValue;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }

    fn visit_unit<E>(self) -> Result<JsValue, E> {
        Ok(JsValue::null())
    }

    fn visit_bool<E>(self, value: bool) -> Result<JsValue, E> {
        Ok(value.into())
    }

    fn visit_i64<E>(self, value: i64) -> Result<JsValue, E> {
        Ok(value.into())
    }

    fn visit_u64<E>(self, value: u64) -> Result<JsValue, E> {
        Ok(value.into())
    }

    fn visit_f64<E>(self, value: f64) -> Result<JsValue, E> {
        Ok(value.into())
    }

    fn visit_str<E>(self, value: &str) -> Result<JsValue, E> {
        Ok(string(value))
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut list: A) -> Result<JsValue, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = list.next_element_seed(self.inner())? {
            items.push(item);
        }
        let array = JsArray::from_iter(items, self.cx);
        self.finish(array.into())
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<JsValue, A::Error> {
        let object = JsObject::with_object_proto(self.cx.intrinsics());
        let fields = JsValue::from(object.clone());
        while let Some(key) = map.next_key::<String>()? {
            let value = map.next_value_seed(self.inner())?;
            let put = fields.put(&key, value, self.cx);
            put.map_err(de::Error::custom)?;
        }
        self.finish(object)
    }
}
