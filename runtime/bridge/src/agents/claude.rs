//! Claude Code, whose tool names and inputs are the common form.

use modhost_classic_hooks::{HookEvent, Input, ToolUse};
use modhost_protocol::{Status, ToolCall, ToolResult};
use serde_json::{Value, json};

use super::{Adapter, classic};
use crate::{
    happening::{Attempt, Ended, Happening, Reply, Ruling},
    resident::AgentProcess,
};

const BACKGROUND: &str = "run_in_background";

pub struct Claude;

impl Adapter for Claude {
    fn events(&self) -> &'static [&'static str] {
        &[
            "PreToolUse",
            "PostToolUse",
            "PostToolUseFailure",
            "PostToolBatch",
            "UserPromptSubmit",
            "Stop",
            "SubagentStop",
            "Interrupt",
            "PreCompact",
            "SessionStart",
            "SessionEnd",
        ]
    }

    fn read(&self, json: &[u8]) -> serde_json::Result<Happening> {
        let mut input: Input = serde_json::from_slice(json)?;
        let (call, ended) = match std::mem::replace(&mut input.event, HookEvent::Other) {
            HookEvent::PreToolUse(call) => {
                return Ok(Happening::Before(attempt(call, &input)));
            }
            HookEvent::PostToolUse {
                call,
                tool_response,
                ..
            } => {
                let ended = succeeded(&call.tool_name, tool_response);
                (call, ended)
            }
            HookEvent::PostToolUseFailure {
                call,
                error,
                is_interrupt,
                ..
            } => (call, failed(error, is_interrupt)),
            other => return classic::lifecycle(other, json),
        };
        Ok(Happening::After(attempt(call, &input), ended))
    }

    fn write(&self, event: &str, reply: Reply) -> Value {
        classic::write(event, reply)
    }

    /// With no one to ask, it refuses by itself.
    fn can_ask(&self, _process: Option<AgentProcess>) -> bool {
        true
    }

    fn input_for(&self, attempt: &Attempt, rewritten: &ToolCall) -> Option<Value> {
        let mut input = rewritten.input.clone();
        if attempt.native.tool_name != rewritten.tool {
            input.as_object_mut()?.remove(BACKGROUND);
        }
        Some(input)
    }

    fn replace(&self, attempt: &Attempt, ended: Ended, text: &str) -> Option<Ruling> {
        let mut native = ended.native;
        let pointer = text_pointer(&attempt.native.tool_name, &native);
        match (&mut native, pointer) {
            // A failed call's text cannot be changed.
            (Value::Null, _) => return None,
            (native, Some(pointer)) => {
                *native.pointer_mut(pointer)? = text.into();
                if let Some(stderr) = native.get_mut("stderr") {
                    *stderr = "".into();
                }
            }
            (Value::String(whole), None) => text.clone_into(whole),
            (Value::Array(blocks), None) => *blocks = vec![json!({"type": "text", "text": text})],
            // The mod saw this result as JSON, and Claude Code takes it back only in that shape.
            (native, None) => {
                let replaced = serde_json::from_str::<Value>(text).ok()?;
                let has_each_key = native
                    .as_object()?
                    .keys()
                    .all(|key| replaced.get(key).is_some());
                *native = has_each_key.then_some(replaced)?;
            }
        }
        Some(Ruling::Output(native))
    }

    /// It takes a result only in the tool's own shape.
    fn replace_unread(&self, _text: &str) -> Option<Ruling> {
        None
    }

    fn has_status_line(&self) -> bool {
        true
    }
}

fn attempt(native: ToolUse, input: &Input) -> Attempt {
    let mut attempt = classic::attempt(native, input);
    attempt.calls = attempt.calls.into_iter().map(common_form).collect();
    attempt
}

/// A call of Claude Code's as mods see it. `Monitor` runs a command line, so it is a shell call.
pub fn common_form(mut call: ToolCall) -> ToolCall {
    if call.tool == "Monitor" && !call.input["command"].is_null() {
        "Bash".clone_into(&mut call.tool);
        call.input[BACKGROUND] = true.into();
    }
    call
}

/// Where a tool's result holds what the model reads.
fn text_pointer(tool: &str, result: &Value) -> Option<&'static str> {
    let pointer = match tool {
        "Bash" | "PowerShell" => "/stdout",
        "Read" => "/file/content",
        "Grep" => "/content",
        "WebFetch" => "/result",
        _ => return None,
    };
    result.pointer(pointer)?.is_string().then_some(pointer)
}

fn succeeded(tool: &str, native: Value) -> Ended {
    let shown = text_pointer(tool, &native).and_then(|pointer| native.pointer(pointer));
    let mut result = ToolResult::ok(classic::text_of(shown.unwrap_or(&native)));
    if native["file"]["base64"].is_string() {
        classic::NOT_TEXT.clone_into(&mut result.text);
    }
    if ToolCall::SHELLS.contains(&tool) {
        if let Some(stderr) = native["stderr"].as_str().filter(|text| !text.is_empty()) {
            result.text = format!("{}\n{stderr}", result.text);
        }
        // A command that goes on in the background has no code yet, and `grep` may succeed with 1.
        let is_not_zero = ["backgroundTaskId", "returnCodeInterpretation"];
        if native["interrupted"] == true {
            result.status = Status::Interrupted;
        } else if is_not_zero.iter().all(|key| native[key].is_null()) {
            result.exit_code = Some(0);
        }
    }
    Ended { result, native }
}

fn failed(error: String, is_interrupt: bool) -> Ended {
    let code = error
        .lines()
        .next()
        .and_then(|line| line.strip_prefix("Exit code "));
    let result = ToolResult {
        status: if is_interrupt {
            Status::Interrupted
        } else {
            Status::Failed
        },
        exit_code: code.and_then(|code| code.parse().ok()),
        text: error,
    };
    Ended {
        result,
        native: Value::Null,
    }
}
