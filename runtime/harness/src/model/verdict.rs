//! A model's yes or no.

use serde::Deserialize;

/// What a model that was asked to judge something answered.
#[derive(Debug, Deserialize)]
pub(crate) struct Verdict {
    pub ok: bool,
    #[serde(default)]
    pub reason: String,
}

impl Verdict {
    /// The end of a system prompt that asks for one.
    pub const FORMAT: &str = "Answer with one JSON object and nothing else: {\"ok\": true}, or \
        {\"ok\": false, \"reason\": \"why not, in a sentence\"}.";

    /// Finds the object, which models like to put in a code fence.
    pub fn read(answer: &str) -> Result<Self, String> {
        let object = || answer.get(answer.find('{')?..=answer.rfind('}')?);
        let verdict = object().and_then(|object| serde_json::from_str(object).ok());
        verdict.ok_or_else(|| "the model gave no verdict".to_owned())
    }
}
