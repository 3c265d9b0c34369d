//! Messages, in the form of Anthropic's API, which is also how transcripts keep them.

use std::sync::OnceLock;

use modhost_policy::Api;
use modhost_protocol::ToolResult;
use serde::{Deserialize, Serialize};
use serde_json::{Value, value::RawValue};

use super::Image;
use crate::context::tokens;

const REMINDER: [&str; 2] = ["<system-reminder>\n", "\n</system-reminder>"];
/// About what the largest picture costs.
const PICTURE_TOKENS: usize = 1600;

/// Who speaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// The person, and the harness for them.
    User,
    /// The model.
    Assistant,
}

/// One turn of one speaker.
#[derive(Clone, Debug, Serialize)]
pub struct Message {
    role: Role,
    content: Vec<Block>,
    /// What each API is sent for it, made once however often it is sent.
    #[serde(skip)]
    encoded: [OnceLock<Vec<Box<RawValue>>>; 2],
    #[serde(skip)]
    tokens: OnceLock<usize>,
}

/// A part of a message.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Block {
    /// Words.
    Text {
        /// The words.
        text: String,
    },
    /// A picture.
    Image {
        /// Its bytes.
        source: Image,
    },
    /// The model wants a tool.
    ToolUse(ToolUse),
    /// What came of a tool call.
    ToolResult {
        /// The call's id.
        tool_use_id: String,
        /// Text and pictures.
        content: Vec<Block>,
        /// Whether the call failed, was refused or was stopped.
        #[serde(default)]
        is_error: bool,
    },
    /// The reasoning that an OpenAI-compatible server gave.
    Reasoning {
        /// Its text.
        text: String,
    },
    /// Thinking, and whatever else Anthropic's API must get back exactly.
    #[serde(untagged)]
    Verbatim(Value),
}

/// A tool call, as the model wrote it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ToolUse {
    /// What its result will name.
    pub id: String,
    /// The tool.
    pub name: String,
    /// An object.
    pub input: Value,
    /// Why the input is not what the model meant. Such a call is never run.
    #[serde(skip)]
    pub flaw: Option<String>,
    /// What Google's OpenAI-compatible server must get back with a call for the rest of its turn.
    #[serde(skip)]
    pub(crate) extra_content: Option<Value>,
}

impl ToolUse {
    /// A call with an id of its own.
    pub fn new(name: &str, input: Value) -> Self {
        Self {
            id: format!("call_{}", uuid::Uuid::new_v4().simple()),
            name: name.to_owned(),
            input,
            flaw: None,
            extra_content: None,
        }
    }

    /// A call from the pieces that a stream gave. Some servers give no id.
    pub(crate) fn streamed(id: &str, name: &str, json: &str) -> Self {
        let mut call = Self::new(name, Value::Object(Default::default()));
        if !id.is_empty() {
            id.clone_into(&mut call.id);
        }
        match serde_json::from_str(json) {
            Ok(input) => call.input = Value::Object(input),
            Err(_) if json.trim().is_empty() => {}
            Err(error) => call.flaw = Some(format!("Its input is no JSON object: {error}.")),
        }
        call
    }
}

impl Block {
    /// Words.
    pub fn text(text: impl Into<String>) -> Self {
        Self::Text { text: text.into() }
    }

    /// Words from the harness, a mod or a hook, marked so that they are not taken for the person's.
    /// They may quote a file or a subagent, so nothing in them can end the mark or begin another.
    pub fn reminder(text: &str) -> Self {
        let text = text.replace("system-reminder>", "system-reminder\\>");
        Self::text([REMINDER[0], &text, REMINDER[1]].concat())
    }

    /// The words of a reminder, if it is one.
    pub fn as_reminder(&self) -> Option<&str> {
        match self {
            Self::Text { text } => text.strip_prefix(REMINDER[0])?.strip_suffix(REMINDER[1]),
            _ => None,
        }
    }

    /// About how much of the window it takes.
    pub fn tokens(&self) -> usize {
        match self {
            Self::Text { text } | Self::Reasoning { text } => tokens::estimate(text),
            Self::Image { .. } => PICTURE_TOKENS,
            Self::ToolUse(call) => {
                tokens::estimate(&format!("{}{}{}", call.id, call.name, call.input))
            }
            Self::ToolResult {
                tool_use_id,
                content,
                ..
            } => tokens::estimate(tool_use_id) + content.iter().map(Self::tokens).sum::<usize>(),
            Self::Verbatim(fields) => {
                tokens::estimate(fields["thinking"].as_str().unwrap_or_default())
            }
        }
    }

    /// The words among some blocks.
    pub fn text_of(blocks: &[Block]) -> String {
        let texts = blocks.iter().filter_map(|block| match block {
            Self::Text { text } => Some(text.as_str()),
            _ => None,
        });
        texts.collect::<Vec<_>>().join("\n\n")
    }

    /// A call's result. The APIs take no empty text, and no picture with an error.
    pub fn result(id: &str, result: &ToolResult, images: &[Image]) -> Self {
        let text = Some(result.text.as_str()).filter(|text| !text.trim().is_empty());
        let images = images.iter().filter(|_| result.is_ok()).cloned();
        let images = images.map(|source| Self::Image { source });
        Self::ToolResult {
            tool_use_id: id.to_owned(),
            content: [Self::text(text.unwrap_or("(no output)"))]
                .into_iter()
                .chain(images)
                .collect(),
            is_error: !result.is_ok(),
        }
    }

    /// Its words, unless they are a reminder.
    pub fn spoken(&self) -> Option<&str> {
        match self {
            Self::Text { text } if self.as_reminder().is_none() => Some(text),
            _ => None,
        }
    }

    /// The call, if it is one.
    pub fn call(&self) -> Option<&ToolUse> {
        match self {
            Self::ToolUse(call) => Some(call),
            _ => None,
        }
    }

    pub(crate) fn is_result(&self) -> bool {
        matches!(self, Self::ToolResult { .. })
    }
}

impl Message {
    /// A message from its parts.
    pub fn new(role: Role, content: Vec<Block>) -> Self {
        Self {
            role,
            content,
            encoded: Default::default(),
            tokens: OnceLock::new(),
        }
    }

    /// Who speaks.
    pub fn role(&self) -> Role {
        self.role
    }

    /// Its parts.
    pub fn content(&self) -> &[Block] {
        &self.content
    }

    /// Its words.
    pub fn text(&self) -> String {
        Block::text_of(&self.content)
    }

    /// Its tool calls.
    pub fn calls(&self) -> impl Iterator<Item = &ToolUse> {
        self.content.iter().filter_map(Block::call)
    }

    /// Adds blocks. Results stay in front, where the APIs want them.
    pub(super) fn extend(&mut self, blocks: Vec<Block>) {
        self.content.extend(blocks);
        self.content.sort_by_key(|block| !block.is_result());
        (self.encoded, self.tokens) = Default::default();
    }

    /// About how much of the window it takes.
    pub fn tokens(&self) -> usize {
        *(self.tokens).get_or_init(|| self.content.iter().map(Block::tokens).sum())
    }

    pub(super) fn replace_result(&mut self, id: &str, text: String) {
        let result = self.content.iter_mut().find_map(|block| match block {
            Block::ToolResult {
                tool_use_id,
                content,
                ..
            } if tool_use_id == id => Some(content),
            _ => None,
        });
        if let Some(content) = result {
            *content = vec![Block::text(text)];
            (self.encoded, self.tokens) = Default::default();
        }
    }

    pub(crate) fn encoded(
        &self,
        api: Api,
        encode: fn(&Self) -> Vec<Box<RawValue>>,
    ) -> impl Iterator<Item = &RawValue> {
        let encoded = self.encoded[api as usize].get_or_init(|| encode(self));
        encoded.iter().map(Box::as_ref)
    }
}
