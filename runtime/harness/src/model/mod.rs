//! Talking to models, in Anthropic's style or OpenAI's.

mod anthropic;
mod catalog;
mod error;
mod openai;
mod request;
mod verdict;

use std::{ops::AddAssign, sync::Arc};

pub use catalog::Models;
pub use error::ModelError;
use modhost_policy::Api;
pub use request::Request;
use serde::Serialize;
use serde_json::value::RawValue;
pub(crate) use verdict::Verdict;

use crate::{Block, Event, Message, Role, tools::Spec};

/// A model, and the way to it. A clone shares its connections.
#[derive(Clone)]
pub struct Model {
    name: String,
    server: Arc<catalog::Server>,
}

/// All that a model is sent.
#[derive(Clone, Copy)]
pub struct Prompt<'a> {
    /// The system prompt.
    pub system: &'a str,
    /// The tools on offer.
    pub tools: &'a [&'a Spec],
    /// The conversation.
    pub messages: &'a [Message],
}

/// A model's whole answer.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Reply {
    /// What it said, in order.
    pub content: Vec<Block>,
    /// Whether it ran into the limit on its length.
    pub is_cut_short: bool,
    /// What it cost.
    pub usage: Usage,
}

/// Tokens spent. The three kinds of input do not overlap.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Usage {
    /// Input that no cache had a part in.
    pub input_tokens: u64,
    /// Input that was put in the cache.
    pub cache_creation_input_tokens: u64,
    /// Input that came from the cache.
    pub cache_read_input_tokens: u64,
    /// The answer.
    pub output_tokens: u64,
}

impl AddAssign for Usage {
    fn add_assign(&mut self, more: Self) {
        self.input_tokens += more.input_tokens;
        self.cache_creation_input_tokens += more.cache_creation_input_tokens;
        self.cache_read_input_tokens += more.cache_read_input_tokens;
        self.output_tokens += more.output_tokens;
    }
}

impl Model {
    /// Its name, as its server knows it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// A request, which borrows nothing from the prompt.
    pub fn request(&self, prompt: Prompt<'_>) -> Request {
        let body = match self.server.api {
            Api::Anthropic => anthropic::encode(&self.name, prompt, self.server.tuning),
            Api::OpenAi => openai::encode(&self.name, prompt),
        };
        Request::new(Arc::clone(&self.server), body)
    }

    /// Puts one question, outside any conversation and with no tools.
    pub async fn ask(&self, system: &str, question: &str) -> Result<String, ModelError> {
        let request = self.request(Prompt {
            system,
            tools: &[],
            messages: &[Message::new(Role::User, vec![Block::text(question)])],
        });
        match request.send(|_| {}).await? {
            reply if reply.is_cut_short => Err(ModelError::Unusable(
                "ran into the limit on an answer's length",
            )),
            reply => Ok(Block::text_of(&reply.content)),
        }
    }
}

/// Puts a reply together from the events of a stream.
trait Decoder: Send {
    /// Takes one event's data, and gives what a person may see of it.
    fn take(&mut self, data: &str) -> Result<Option<Event>, ModelError>;

    /// The reply, unless the stream ended before it did.
    fn finish(self: Box<Self>) -> Option<Reply>;
}

fn raw(value: &impl Serialize) -> Box<RawValue> {
    serde_json::value::to_raw_value(value).expect("requests hold only text, numbers and JSON")
}

#[cfg(test)]
mod tests;
