//! What the agents share of Claude Code's hook format.

use modhost_classic_hooks::{
    Decision, HookEvent, Input, Output, PermissionDecision, Specific, ToolUse,
};
use modhost_protocol::{SessionCompact, SessionEnd, StartCause, ToolCall};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::happening::{Attempt, Happening, Reply, Ruling};

/// What mods see in place of Base64.
pub const NOT_TEXT: &str = "[A picture, a recording or a document.]";

/// The events that [`Input`] leaves untyped.
#[derive(Deserialize)]
#[serde(tag = "hook_event_name")]
enum Rarer {
    #[serde(alias = "PreCompress")]
    PreCompact {
        #[serde(default)]
        trigger: String,
        custom_instructions: Option<String>,
    },
    PostToolBatch {
        tool_calls: Vec<Batched>,
    },
    #[serde(alias = "SubagentStop")]
    Interrupt {
        agent_id: Option<String>,
    },
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
struct Batched {
    tool_use_id: String,
    #[serde(default)]
    tool_response: Value,
}

/// Any event but those just before and after a tool, which each agent has in its own way.
pub fn lifecycle(event: HookEvent, json: &[u8]) -> serde_json::Result<Happening> {
    Ok(match event {
        HookEvent::SessionStart { source, .. } => Happening::Start(match source.as_str() {
            "resume" | "compact" => StartCause::Resume,
            "clear" => StartCause::Clear,
            _ => StartCause::Startup,
        }),
        HookEvent::SessionEnd { reason } => Happening::End(SessionEnd { reason }),
        HookEvent::UserPromptSubmit { prompt } => Happening::Prompt(prompt),
        HookEvent::Stop {
            stop_hook_active,
            last_assistant_message,
        } => Happening::Stop {
            answer: last_assistant_message.unwrap_or_default(),
            was_sent_back: stop_hook_active,
        },
        _ => rarer(serde_json::from_slice(json)?),
    })
}

fn rarer(event: Rarer) -> Happening {
    match event {
        Rarer::PreCompact {
            trigger,
            custom_instructions,
        } => Happening::Compact(SessionCompact {
            manual: trigger == "manual",
            focus: custom_instructions,
        }),
        Rarer::PostToolBatch { tool_calls } => {
            let told = |call: Batched| (call.tool_use_id, text_of(&call.tool_response));
            Happening::Over(tool_calls.into_iter().map(told).collect())
        }
        Rarer::Interrupt { agent_id } => Happening::Halt { subagent: agent_id },
        Rarer::Other => Happening::Other,
    }
}

/// An attempt whose tool and input are already in the common form.
pub fn attempt(native: ToolUse, input: &Input) -> Attempt {
    let call = ToolCall {
        id: native.tool_use_id.clone(),
        subagent: input.agent_id.clone(),
        ..ToolCall::new(&native.tool_name, native.tool_input.clone(), &input.cwd)
    };
    Attempt {
        native,
        cwd: input.cwd.clone(),
        parent: None,
        calls: vec![call],
    }
}

/// The text of a string or of content blocks. Anything else that the model reads is given as JSON.
pub fn text_of(result: &Value) -> String {
    match result {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(blocks) => {
            let legible = blocks.iter().filter(|block| !is_binary(block));
            let texts = legible.map(|block| text_of(block.get("text").unwrap_or(block)));
            texts.collect::<Vec<_>>().join("\n")
        }
        other if is_binary(other) => NOT_TEXT.to_owned(),
        other => other.to_string(),
    }
}

fn is_binary(block: &Value) -> bool {
    matches!(block["type"].as_str(), Some("image" | "audio")) || block["inlineData"].is_object()
}

/// A reply as Claude Code takes it. It never says `allow`, which would skip the agent's own prompt.
pub fn output(event: &str, reply: Reply) -> Output {
    let mut output = Output {
        system_message: reply.message,
        ..Output::default()
    };
    let mut specific = Specific {
        additional_context: reply.context,
        ..Specific::default()
    };
    match reply.ruling {
        Ruling::Pass => {}
        Ruling::Deny(reason) => {
            specific.permission_decision = Some(PermissionDecision::Deny);
            specific.permission_decision_reason = Some(reason);
        }
        Ruling::Provided { question, input } => {
            specific.permission_decision = question.is_some().then_some(PermissionDecision::Ask);
            specific.permission_decision_reason = question;
            specific.updated_input = input;
        }
        Ruling::Block(reason) => {
            output.decision = Some(Decision::Block);
            output.reason = Some(reason);
        }
        Ruling::Halt(why) => (output.r#continue, output.stop_reason) = (Some(false), Some(why)),
        Ruling::Output(result) => specific.updated_tool_output = Some(result),
    }
    if specific != Specific::default() {
        event.clone_into(&mut specific.hook_event_name);
        output.hook_specific_output = Some(specific);
    }
    output
}

/// As [`output`], in JSON.
pub fn write(event: &str, reply: Reply) -> Value {
    json!(output(event, reply))
}
