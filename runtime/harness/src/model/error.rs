//! Why a model gave no answer.

use std::time::Duration;

use modhost_protocol::Plain;
use serde_json::Value;

/// How servers say that a prompt does not fit, in lower case.
const TOO_LONG: [&str; 7] = [
    "prompt is too long",
    "context_length_exceeded",
    "context length",
    "context limit",
    "context size",
    "context window",
    "request_too_large",
];

/// Why a model gave no answer.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ModelError {
    /// Nothing says where a model is.
    #[error(
        "no model is configured. Do one of these:\n  \
         - set ANTHROPIC_API_KEY\n  \
         - pass `--model openai/NAME`, with OPENAI_BASE_URL or OPENAI_API_KEY set\n  \
         - add [providers.NAME] to modhost's config, and pass `--model NAME/MODEL`"
    )]
    Unconfigured,
    /// What says where the model is cannot be used.
    #[error("{0}")]
    Misconfigured(String),
    /// The server does not take the key.
    #[error("the model's server refused the key ({message}); check {variable}")]
    BadKey {
        /// Where the key is looked for.
        variable: String,
        /// What the server said.
        message: String,
    },
    /// The prompt does not fit.
    #[error(
        "the model's context is full ({0}); try /compact, begin a new session, or use a larger model"
    )]
    ContextFull(String),
    /// The server will not answer this request, now or later.
    #[error("the model's server refused the request: {0}")]
    Refused(String),
    /// The answer went on past this many MiB.
    #[error("the model's server sent more than {0} MiB in one answer, which was given up")]
    Endless(usize),
    /// The server ended an answer that cannot be used.
    #[error("the model {0}")]
    Unusable(&'static str),
    /// Another try may work.
    #[error("the model did not answer: {message}")]
    Passing {
        /// What went wrong.
        message: String,
        /// How long the server asked to be left alone.
        wait: Option<Duration>,
    },
}

impl ModelError {
    pub(super) fn passing(message: impl ToString) -> Self {
        Self::Passing {
            message: message.to_string(),
            wait: None,
        }
    }

    pub(super) fn garbled(error: serde_json::Error) -> Self {
        Self::passing(format!("its stream cannot be read: {error}"))
    }

    /// An error that came in the stream, after a status that promised an answer.
    pub(super) fn in_stream(data: &str) -> Self {
        Self::context_full(data).unwrap_or_else(|| Self::passing(message_of(data)))
    }

    /// Fails for a reason to stop, in either API, that voids the reply and its calls.
    pub(super) fn check_stop(reason: &str) -> Result<(), Self> {
        Err(match reason {
            "refusal" | "content_filter" => {
                Self::Unusable("declined to answer, or its provider's filter stopped it")
            }
            "model_context_window_exceeded" => {
                Self::ContextFull("the answer did not fit".to_owned())
            }
            "error" => Self::passing("its answer ended in an error"),
            _ => return Ok(()),
        })
    }

    pub(super) fn of_status(status: u16, body: &str, wait: Option<Duration>, key: &str) -> Self {
        let message = format!("status {status}: {}", message_of(body));
        match status {
            401 => Self::BadKey {
                variable: key.to_owned(),
                message,
            },
            408 | 409 | 429 => Self::Passing { message, wait },
            _ => Self::context_full(body).unwrap_or(match status {
                500.. => Self::Passing { message, wait },
                _ => Self::Refused(message),
            }),
        }
    }

    fn context_full(body: &str) -> Option<Self> {
        let lower = body.to_lowercase();
        let is_full = TOO_LONG.iter().any(|phrase| lower.contains(phrase));
        is_full.then(|| Self::ContextFull(message_of(body)))
    }
}

/// The words in an error's body, wherever this server puts them.
fn message_of(body: &str) -> String {
    let json: Value = serde_json::from_str(body).unwrap_or_default();
    let places = [&json["error"]["message"], &json["error"], &json["message"]];
    let message = places.iter().find_map(|place| place.as_str());
    let message = message.unwrap_or(body).trim();
    Plain::line(&message[..message.floor_char_boundary(500)]).into()
}
