//! Short ways to read and make JavaScript values.

use boa_engine::{
    Context, JsObject, JsResult, JsString, JsValue, NativeFunction, object::builtins::JsArray,
};

/// A function that JavaScript can call.
pub type Native = fn(&[JsValue], &mut Context) -> JsResult<JsValue>;

pub trait Fields {
    /// As `value?.[key]`, but a primitive has no fields.
    fn field(&self, key: &str, cx: &mut Context) -> JsResult<JsValue>;

    /// Gives an object a field of its own.
    fn put(&self, key: &str, value: JsValue, cx: &mut Context) -> JsResult<()>;
}

impl Fields for JsValue {
    fn field(&self, key: &str, cx: &mut Context) -> JsResult<JsValue> {
        let object = self.as_object();
        object.map_or(Ok(Self::undefined()), |object| {
            object.get(JsString::from(key), cx)
        })
    }

    fn put(&self, key: &str, value: JsValue, cx: &mut Context) -> JsResult<()> {
        let object = self.to_object(cx)?;
        let made = object.create_data_property_or_throw(JsString::from(key), value, cx);
        made.map(drop)
    }
}

pub fn string(text: &str) -> JsValue {
    JsString::from(text).into()
}

/// As `String(value)`.
pub fn text(value: &JsValue, cx: &mut Context) -> JsResult<String> {
    Ok(value.to_string(cx)?.to_std_string_lossy())
}

pub fn object<'a>(
    fields: impl IntoIterator<Item = (&'a str, JsValue)>,
    cx: &mut Context,
) -> JsResult<JsValue> {
    let object = JsValue::from(JsObject::with_object_proto(cx.intrinsics()));
    for (key, value) in fields {
        object.put(key, value, cx)?;
    }
    Ok(object)
}

/// The items of an array, and none for any other value.
pub fn items(value: &JsValue, cx: &mut Context) -> JsResult<Option<Vec<JsValue>>> {
    let Some(array) = value.as_object().filter(JsObject::is_array) else {
        return Ok(None);
    };
    let length = JsArray::from_object(array.clone())?.length(cx)?;
    let items = (0..length).map(|index| array.get(index, cx));
    items.collect::<JsResult<_>>().map(Some)
}

/// Boa cannot trace what a closure holds, so it holds only numbers and names.
pub fn function(
    body: impl Fn(&[JsValue], &mut Context) -> JsResult<JsValue> + Copy + 'static,
    cx: &Context,
) -> JsValue {
    let native = NativeFunction::from_copy_closure(move |_, arguments, cx| body(arguments, cx));
    native.to_js_function(cx.realm()).into()
}

pub fn call(function: &JsObject, arguments: &[JsValue], cx: &mut Context) -> JsResult<JsValue> {
    function.call(&JsValue::undefined(), arguments, cx)
}
