//! An event or result with its JSON, which is made once and only if a mod needs it.

use std::sync::{Arc, OnceLock};

use serde::Serialize;
use serde_json::Value;

const ALWAYS_JSON: &str = "events and results hold only text, numbers and JSON";

#[derive(Debug)]
pub(crate) struct Payload<T> {
    pub value: T,
    json: OnceLock<Arc<str>>,
    fields: OnceLock<Value>,
}

/// A payload of any type.
pub(crate) trait ToJson: Send + Sync {
    fn json(&self) -> Arc<str>;
}

impl<T: Serialize + Clone> Payload<T> {
    pub fn new(value: T) -> Arc<Self> {
        Arc::new(Self {
            value,
            json: OnceLock::new(),
            fields: OnceLock::new(),
        })
    }

    /// The form that filters read.
    pub fn fields(&self) -> &Value {
        self.fields
            .get_or_init(|| serde_json::to_value(&self.value).expect(ALWAYS_JSON))
    }

    pub fn into_value(this: Arc<Self>) -> T {
        Arc::try_unwrap(this).map_or_else(|shared| shared.value.clone(), |payload| payload.value)
    }
}

impl<T: Serialize + Send + Sync> ToJson for Payload<T> {
    fn json(&self) -> Arc<str> {
        let json = || {
            serde_json::to_string(&self.value)
                .expect(ALWAYS_JSON)
                .into()
        };
        Arc::clone(self.json.get_or_init(json))
    }
}
