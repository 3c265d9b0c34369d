//! Codex. It follows Claude Code's format, but edits files by patch and cannot ask. A reply with a
//! field or a decision that it does not know lets the tool run.

use std::{
    fs::File,
    io::{Read, Seek, SeekFrom},
};

use modhost_classic_hooks::{HookEvent, Input, PermissionDecision, ToolUse};
use modhost_protocol::{Status, ToolCall, ToolResult};
use modhost_shell::{Access, Command, Link, Word};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Adapter, classic, patch};
use crate::{
    happening::{Attempt, Ended, Happening, Reply, Ruling, lines},
    resident::AgentProcess,
};

/// How much of a transcript's end is searched for a command's exit code.
const TAIL: u64 = 256 << 10;

const UNREADABLE: &str = "its guards cannot tell which files this would change. \
    Give the whole patch to the apply_patch tool, with a header line for each file.";

const OPEN_SHELL: &str = "its guards would not see what is typed into this shell. \
    Put the command in the line itself, as in `ssh HOST 'COMMAND'`.";

pub struct Codex;

/// What Codex adds to a tool's events.
#[derive(Deserialize)]
struct Nesting {
    parent_tool_use_id: Option<String>,
}

impl Adapter for Codex {
    fn events(&self) -> &'static [&'static str] {
        &[
            "PreToolUse",
            "PostToolUse",
            "UserPromptSubmit",
            "Stop",
            "PreCompact",
            "SessionStart",
            "SessionEnd",
        ]
    }

    fn read(&self, json: &[u8]) -> serde_json::Result<Happening> {
        let mut input: Input = serde_json::from_slice(json)?;
        match std::mem::replace(&mut input.event, HookEvent::Other) {
            HookEvent::PreToolUse(call) => Ok(Happening::Before(attempt(call, &input, json)?)),
            HookEvent::PostToolUse {
                call,
                tool_response,
                ..
            } => {
                let ended = ended(&call, tool_response, &input);
                Ok(Happening::After(attempt(call, &input, json)?, ended))
            }
            other => classic::lifecycle(other, json),
        }
    }

    fn write(&self, event: &str, reply: Reply) -> Value {
        let mut output = classic::output(event, reply);
        // It takes a new input only with this word, which here does not skip its own approval.
        if let Some(specific) = &mut output.hook_specific_output
            && specific.updated_input.is_some()
        {
            specific.permission_decision = Some(PermissionDecision::Allow);
        }
        json!(output)
    }

    fn unclear(&self, attempt: &Attempt) -> Option<&'static str> {
        let mut commands = attempt.calls.iter().flat_map(ToolCall::commands);
        let opens_shell = commands.any(|command| awaits_typing(&command));
        (attempt.calls.is_empty().then_some(UNREADABLE)).or(opens_shell.then_some(OPEN_SHELL))
    }

    fn can_ask(&self, _process: Option<AgentProcess>) -> bool {
        false
    }

    /// Only a command line, and only one with no patch in it, whose files no guard would have seen.
    fn input_for(&self, attempt: &Attempt, rewritten: &ToolCall) -> Option<Value> {
        let mut input = attempt.native.tool_input.clone();
        *input.get_mut("command")? = rewritten.command()?.into();
        (input == rewritten.input && patch::within(rewritten)?.is_empty()).then_some(input)
    }

    fn replace(&self, _attempt: &Attempt, _ended: Ended, text: &str) -> Option<Ruling> {
        Some(Ruling::Block(text.to_owned()))
    }
}

fn attempt(native: ToolUse, input: &Input, json: &[u8]) -> serde_json::Result<Attempt> {
    let mut attempt = classic::attempt(native, input);
    let whole = attempt.calls.remove(0);
    if whole.tool == "apply_patch" {
        let text = whole.input["command"].as_str().unwrap_or_default();
        attempt.calls = patch::calls(text, &whole.cwd, &whole);
        attempt.parent = serde_json::from_slice::<Nesting>(json)?.parent_tool_use_id;
    } else if let Some(edits) = patch::within(&whole) {
        attempt.calls = [whole].into_iter().chain(edits).collect();
    }
    Ok(attempt)
}

/// Whether it is a shell with nothing to run. Codex announces no line that the model types into one.
fn awaits_typing(command: &Command) -> bool {
    let has_input = command.stdin.is_some()
        || command.follows == Link::Pipe
        || (command.redirections.iter()).any(|opened| opened.access == Access::Read);
    let mut args = command.args.iter().map(Word::text);
    let is_idle = match command.program.as_str() {
        "sh" | "bash" | "dash" | "ash" | "zsh" | "ksh" | "fish" => {
            args.all(|arg| arg.starts_with('-') && !matches!(arg, "--help" | "--version"))
        }
        // An ssh that is given a command is only that command's wrapper.
        "ssh" => {
            let mut options = args.filter(|arg| arg.starts_with('-') && !arg.starts_with("-o"));
            !options
                .any(|letters| letters.contains(['f', 'G', 'N', 'n', 'O', 'Q', 's', 'T', 'V', 'W']))
        }
        _ => false,
    };
    is_idle && !has_input
}

fn ended(call: &ToolUse, native: Value, input: &Input) -> Ended {
    let transcript = input.transcript_path.as_deref();
    let exit_code = transcript
        .filter(|_| call.tool_name == "Bash")
        .and_then(|transcript| exit_code(transcript, &call.tool_use_id));
    let has_failed = native["isError"] == true || exit_code.is_some_and(|code| code != 0);
    let structured = native
        .get("structuredContent")
        .filter(|data| !data.is_null());
    let parts = [native.get("content").unwrap_or(&native)]
        .into_iter()
        .chain(structured);
    let result = ToolResult {
        status: if has_failed {
            Status::Failed
        } else {
            Status::Ok
        },
        text: lines(parts.map(classic::text_of)).unwrap_or_default(),
        exit_code,
    };
    Ended { result, native }
}

/// The event does not tell a command's exit code, but the transcript does.
fn exit_code(transcript: &str, id: &str) -> Option<i32> {
    #[derive(Deserialize)]
    struct Line {
        payload: Completed,
    }
    #[derive(Deserialize)]
    struct Completed {
        item: Item,
    }
    #[derive(Deserialize)]
    struct Item {
        id: String,
        exit_code: i32,
    }

    let length = std::fs::metadata(transcript)
        .ok()
        .filter(|found| found.is_file())?
        .len();
    let mut file = File::open(transcript).ok()?;
    file.seek(SeekFrom::Start(length.saturating_sub(TAIL)))
        .ok()?;
    let mut tail = Vec::new();
    file.read_to_end(&mut tail).ok()?;
    let lines = tail.rsplit(|byte| *byte == b'\n');
    let mut items =
        lines.filter_map(|line| Some(serde_json::from_slice::<Line>(line).ok()?.payload.item));
    items.find(|item| item.id == id).map(|item| item.exit_code)
}
