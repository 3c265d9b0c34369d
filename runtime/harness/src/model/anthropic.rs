//! Anthropic's Messages API.

use std::collections::BTreeMap;

use modhost_policy::Api;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json, value::RawValue};

use super::{Decoder, ModelError, Prompt, Reply, Usage, catalog::Tuning, raw};
use crate::{Block, Event, Message, ToolUse};

#[derive(Serialize)]
struct Body<'a> {
    model: &'a str,
    max_tokens: u32,
    stream: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    thinking: Option<Value>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tools: Vec<Tool<'a>>,
    system: [Marked<'a>; 1],
    messages: Vec<&'a RawValue>,
}

#[derive(Serialize)]
struct Tool<'a> {
    name: &'a str,
    description: &'a str,
    input_schema: &'a RawValue,
}

/// A block that may end a prefix for the server to cache.
#[derive(Serialize)]
struct Marked<'a> {
    #[serde(flatten)]
    block: &'a Block,
    #[serde(skip_serializing_if = "Option::is_none")]
    cache_control: Option<Value>,
}

impl<'a> Marked<'a> {
    fn new(block: &'a Block, ends_prefix: bool) -> Self {
        Self {
            block,
            cache_control: ends_prefix.then(|| json!({ "type": "ephemeral" })),
        }
    }
}

/// Two prefixes are cached: the tools with the system prompt, and the whole conversation.
pub(super) fn encode(model: &str, prompt: Prompt<'_>, tuning: Tuning) -> Box<RawValue> {
    let (earlier, last) = (prompt.messages).split_at(prompt.messages.len().saturating_sub(1));
    let last = last.first().and_then(|last| encode_message(last, true));
    let unmarked = |message: &Message| Vec::from_iter(encode_message(message, false));
    let earlier = earlier
        .iter()
        .flat_map(|message| message.encoded(Api::Anthropic, unmarked));
    let tools = prompt.tools.iter().map(|spec| Tool {
        name: &spec.name,
        description: &spec.description,
        input_schema: &spec.schema,
    });
    let thinks = tuning.may_think && thinks_adaptively(model);
    raw(&Body {
        model,
        max_tokens: tuning.output_tokens,
        stream: true,
        thinking: thinks.then(|| json!({ "type": "adaptive" })),
        tools: tools.collect(),
        system: [Marked::new(&Block::text(prompt.system), true)],
        messages: earlier.chain(last.as_deref()).collect(),
    })
}

fn encode_message(message: &Message, ends_prefix: bool) -> Option<Box<RawValue>> {
    #[derive(Serialize)]
    struct Encoded<'a> {
        role: crate::Role,
        content: Vec<Marked<'a>>,
    }
    let blocks = message.content().iter();
    let mut content: Vec<_> = blocks
        .filter(|block| !matches!(block, Block::Reasoning { .. }))
        .map(|block| Marked::new(block, false))
        .collect();
    let last = content.pop()?;
    content.push(Marked::new(last.block, ends_prefix));
    let role = message.role();
    Some(raw(&Encoded { role, content }))
}

/// Claude models do from version 4.6, and the others refuse a request that asks for it.
pub(super) fn thinks_adaptively(model: &str) -> bool {
    version(model) >= (4, 6)
}

pub(super) const LONG_WINDOW: usize = 1_000_000;

/// Opus has the long window from version 4.7, and the others but Haiku from 5. Any other model is
/// taken to have the short one.
pub(super) fn window(model: &str) -> usize {
    let first = if model.contains("opus") {
        (4, 7)
    } else {
        (5, 0)
    };
    match version(model) >= first && !model.contains("haiku") {
        true => LONG_WINDOW,
        false => 200_000,
    }
}

/// Zero for a model that is no Claude.
fn version(model: &str) -> (u8, u8) {
    let parts = model.strip_prefix("claude-").unwrap_or_default().split('-');
    let mut numbers = parts.filter_map(|part| part.parse().ok());
    (numbers.next().unwrap_or(0), numbers.next().unwrap_or(0))
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Frame {
    MessageStart {
        message: Opening,
    },
    ContentBlockStart {
        index: usize,
        content_block: Map<String, Value>,
    },
    ContentBlockDelta {
        index: usize,
        delta: Delta,
    },
    MessageDelta {
        delta: Ending,
        #[serde(default)]
        usage: Counts,
    },
    MessageStop,
    Error,
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
struct Opening {
    #[serde(default)]
    usage: Counts,
}

#[derive(Deserialize)]
struct Ending {
    stop_reason: Option<String>,
}

#[derive(Deserialize)]
#[serde(tag = "type")]
enum Delta {
    #[serde(rename = "text_delta")]
    Text { text: String },
    #[serde(rename = "thinking_delta")]
    Thinking { thinking: String },
    #[serde(rename = "signature_delta")]
    Signature { signature: String },
    #[serde(rename = "input_json_delta")]
    Input { partial_json: String },
    #[serde(other)]
    Other,
}

/// Totals so far. One that is left out stays as it was.
#[derive(Default, Deserialize)]
struct Counts {
    input_tokens: Option<u64>,
    cache_creation_input_tokens: Option<u64>,
    cache_read_input_tokens: Option<u64>,
    output_tokens: Option<u64>,
}

impl Counts {
    fn update(self, usage: &mut Usage) {
        let set = |total: &mut u64, count: Option<u64>| *total = count.unwrap_or(*total);
        set(&mut usage.input_tokens, self.input_tokens);
        set(&mut usage.output_tokens, self.output_tokens);
        set(
            &mut usage.cache_read_input_tokens,
            self.cache_read_input_tokens,
        );
        set(
            &mut usage.cache_creation_input_tokens,
            self.cache_creation_input_tokens,
        );
    }
}

/// A block as the server began it, with what has come since.
struct Partial {
    fields: Map<String, Value>,
    input: String,
}

impl Partial {
    fn take(&mut self, delta: Delta) -> Option<Event> {
        match delta {
            Delta::Text { text } => Some(Event::Text(self.grow("text", text))),
            Delta::Thinking { thinking } => Some(Event::Thinking(self.grow("thinking", thinking))),
            Delta::Signature { signature } => {
                self.grow("signature", signature);
                None
            }
            Delta::Input { partial_json } => {
                self.input.push_str(&partial_json);
                None
            }
            Delta::Other => None,
        }
    }

    fn grow(&mut self, field: &str, more: String) -> String {
        match self.fields.entry(field).or_insert(Value::Null) {
            Value::String(text) => text.push_str(&more),
            other => *other = more.as_str().into(),
        }
        more
    }

    fn finish(self) -> Block {
        let fields = Value::Object(self.fields);
        let text = |field: &str| fields[field].as_str().unwrap_or_default();
        match text("type") {
            "text" => Block::text(text("text")),
            "tool_use" => {
                let given_whole = self.input.is_empty() && fields["input"].is_object();
                let input = given_whole.then(|| fields["input"].to_string());
                let input = input.unwrap_or(self.input);
                Block::ToolUse(ToolUse::streamed(text("id"), text("name"), &input))
            }
            _ => Block::Verbatim(fields),
        }
    }
}

#[derive(Default)]
pub(super) struct Stream {
    blocks: BTreeMap<usize, Partial>,
    reply: Reply,
    has_ended: bool,
}

impl Decoder for Stream {
    fn take(&mut self, data: &str) -> Result<Option<Event>, ModelError> {
        match serde_json::from_str(data).map_err(ModelError::garbled)? {
            Frame::MessageStart { message } => message.usage.update(&mut self.reply.usage),
            Frame::ContentBlockStart {
                index,
                content_block: fields,
            } => {
                let input = String::new();
                self.blocks.insert(index, Partial { fields, input });
            }
            Frame::ContentBlockDelta { index, delta } => {
                let unopened =
                    || ModelError::passing("its stream adds to a block that never began");
                return Ok(self
                    .blocks
                    .get_mut(&index)
                    .ok_or_else(unopened)?
                    .take(delta));
            }
            Frame::MessageDelta { delta, usage } => {
                usage.update(&mut self.reply.usage);
                let reason = delta.stop_reason.unwrap_or_default();
                ModelError::check_stop(&reason)?;
                self.reply.is_cut_short |= reason == "max_tokens";
            }
            Frame::MessageStop => self.has_ended = true,
            Frame::Error => return Err(ModelError::in_stream(data)),
            Frame::Other => {}
        }
        Ok(None)
    }

    fn finish(self: Box<Self>) -> Option<Reply> {
        self.has_ended.then(|| Reply {
            content: self.blocks.into_values().map(Partial::finish).collect(),
            ..self.reply
        })
    }
}
