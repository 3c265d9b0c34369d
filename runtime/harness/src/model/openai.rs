//! OpenAI's chat completions, which llama.cpp, Ollama, vLLM and many hosts also serve.

use modhost_policy::Api;
use serde::{Deserialize, Serialize, de::IgnoredAny};
use serde_json::{Value, json, value::RawValue};

use super::{Decoder, ModelError, Prompt, Reply, Usage, raw};
use crate::{Block, Event, Message, Role, ToolUse};

#[derive(Serialize)]
struct Body<'a> {
    model: &'a str,
    stream: bool,
    stream_options: Value,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tools: Vec<Tool<'a>>,
    messages: Vec<&'a RawValue>,
}

#[derive(Serialize)]
#[serde(tag = "type", content = "function", rename_all = "lowercase")]
enum Tool<'a> {
    Function {
        name: &'a str,
        description: &'a str,
        parameters: &'a RawValue,
    },
}

pub(super) fn encode(model: &str, prompt: Prompt<'_>) -> Box<RawValue> {
    let system = raw(&json!({ "role": "system", "content": prompt.system }));
    let messages = prompt.messages.iter();
    let messages = messages.flat_map(|message| message.encoded(Api::OpenAi, encode_message));
    let tools = prompt.tools.iter().map(|spec| Tool::Function {
        name: &spec.name,
        description: &spec.description,
        parameters: &spec.schema,
    });
    raw(&Body {
        model,
        stream: true,
        stream_options: json!({ "include_usage": true }),
        tools: tools.collect(),
        messages: [&*system].into_iter().chain(messages).collect(),
    })
}

fn encode_message(message: &Message) -> Vec<Box<RawValue>> {
    match message.role() {
        Role::User => encode_user(message).iter().map(raw).collect(),
        Role::Assistant => vec![raw(&encode_assistant(message))],
    }
}

/// Each result is a message of its own, which cannot hold a picture: those follow as the user's.
fn encode_user(message: &Message) -> Vec<Value> {
    let (mut encoded, mut pictures) = (Vec::new(), pictures_of(message.content()));
    for block in message.content() {
        if let Block::ToolResult {
            tool_use_id,
            content,
            is_error,
        } = block
        {
            let opening = if *is_error { "Error: " } else { "" };
            let text = format!("{opening}{}", Block::text_of(content));
            encoded.push(json!({ "role": "tool", "tool_call_id": tool_use_id, "content": text }));
            pictures.extend(pictures_of(content));
        }
    }
    let text = message.text();
    let content = match (pictures.is_empty(), text.is_empty()) {
        (true, true) => return encoded,
        (true, false) => json!(text),
        (false, is_wordless) => {
            pictures.extend((!is_wordless).then(|| json!({ "type": "text", "text": text })));
            json!(pictures)
        }
    };
    encoded.push(json!({ "role": "user", "content": content }));
    encoded
}

fn pictures_of(blocks: &[Block]) -> Vec<Value> {
    let urls = blocks.iter().filter_map(|block| match block {
        Block::Image { source } => {
            Some(format!("data:{};base64,{}", source.media_type, source.data))
        }
        _ => None,
    });
    urls.map(|url| json!({ "type": "image_url", "image_url": { "url": url } }))
        .collect()
}

fn encode_assistant(message: &Message) -> Value {
    let mut encoded = json!({ "role": "assistant", "content": message.text() });
    let calls = message.calls().map(|call| {
        let function = json!({ "name": call.name, "arguments": call.input.to_string() });
        let mut encoded = json!({ "id": call.id, "type": "function", "function": function });
        if let Some(extra) = &call.extra_content {
            encoded["extra_content"] = extra.clone();
        }
        encoded
    });
    let calls: Vec<_> = calls.collect();
    if !calls.is_empty() {
        encoded["tool_calls"] = calls.into();
    }
    if let Some(Block::Reasoning { text }) = message.content().first() {
        encoded["reasoning_content"] = text.as_str().into();
    }
    encoded
}

#[derive(Deserialize)]
struct Chunk {
    choices: Option<Vec<Choice>>,
    usage: Option<Counts>,
    error: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct Choice {
    delta: Option<Delta>,
    finish_reason: Option<String>,
}

#[derive(Default, Deserialize)]
struct Delta {
    content: Option<String>,
    /// From llama.cpp and DeepSeek, which want it back.
    reasoning_content: Option<String>,
    /// From Ollama and vLLM. It is only shown: some hosts that send it refuse it in a request.
    reasoning: Option<String>,
    tool_calls: Option<Vec<CallDelta>>,
}

#[derive(Deserialize)]
struct CallDelta {
    index: Option<usize>,
    id: Option<String>,
    function: Option<FunctionDelta>,
    extra_content: Option<Value>,
}

#[derive(Default, Deserialize)]
struct FunctionDelta {
    name: Option<String>,
    arguments: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Counts {
    prompt_tokens: u64,
    completion_tokens: u64,
    prompt_tokens_details: Option<PromptDetails>,
}

#[derive(Deserialize)]
struct PromptDetails {
    cached_tokens: Option<u64>,
}

impl From<Counts> for Usage {
    fn from(counts: Counts) -> Self {
        let details = counts.prompt_tokens_details;
        let cached = details
            .and_then(|details| details.cached_tokens)
            .unwrap_or(0);
        Self {
            input_tokens: counts.prompt_tokens.saturating_sub(cached),
            cache_creation_input_tokens: 0,
            cache_read_input_tokens: cached,
            output_tokens: counts.completion_tokens,
        }
    }
}

#[derive(Default)]
struct PartialCall {
    index: Option<usize>,
    id: String,
    name: String,
    arguments: String,
    extra_content: Option<Value>,
}

#[derive(Default)]
pub(super) struct Stream {
    reasoning: String,
    text: String,
    calls: Vec<PartialCall>,
    usage: Usage,
    finish_reason: Option<String>,
}

impl Stream {
    /// Some servers give every call the index 0, or none, so a new id also begins a new call.
    fn take_call(&mut self, delta: CallDelta) {
        let (index, id) = (delta.index, delta.id.unwrap_or_default());
        let is_same = |call: &PartialCall| call.index == index && (id.is_empty() || call.id == id);
        let at = self.calls.iter().rposition(is_same).unwrap_or_else(|| {
            self.calls.push(PartialCall {
                index,
                id,
                ..PartialCall::default()
            });
            self.calls.len() - 1
        });
        let (call, function) = (&mut self.calls[at], delta.function.unwrap_or_default());
        if call.name.is_empty() {
            call.name = function.name.unwrap_or_default();
        }
        call.arguments.extend(function.arguments);
        call.extra_content = delta.extra_content.or(call.extra_content.take());
    }
}

impl Decoder for Stream {
    fn take(&mut self, data: &str) -> Result<Option<Event>, ModelError> {
        if data == "[DONE]" {
            return Ok(None);
        }
        let chunk: Chunk = serde_json::from_str(data).map_err(ModelError::garbled)?;
        if chunk.error.is_some() {
            return Err(ModelError::in_stream(data));
        }
        self.usage = chunk.usage.map_or(self.usage, Usage::from);
        let Some(choice) = chunk.choices.into_iter().flatten().next() else {
            return Ok(None);
        };
        let said = |text: Option<String>| text.filter(|text| !text.is_empty());
        ModelError::check_stop(choice.finish_reason.as_deref().unwrap_or_default())?;
        self.finish_reason = said(choice.finish_reason).or(self.finish_reason.take());
        let delta = choice.delta.unwrap_or_default();
        for call in delta.tool_calls.into_iter().flatten() {
            self.take_call(call);
        }
        self.text.extend(delta.content.as_deref());
        self.reasoning.extend(delta.reasoning_content.as_deref());
        let thinking = said(delta.reasoning_content.or(delta.reasoning)).map(Event::Thinking);
        Ok(said(delta.content).map(Event::Text).or(thinking))
    }

    fn finish(self: Box<Self>) -> Option<Reply> {
        let mut content = Vec::new();
        if !self.reasoning.is_empty() {
            let text = self.reasoning;
            content.push(Block::Reasoning { text });
        }
        content.push(Block::text(self.text));
        let calls = self.calls.into_iter().map(|call| ToolUse {
            extra_content: call.extra_content,
            ..ToolUse::streamed(&call.id, &call.name, &call.arguments)
        });
        content.extend(calls.map(Block::ToolUse));
        Some(Reply {
            content,
            is_cut_short: self.finish_reason? == "length",
            usage: self.usage,
        })
    }
}
