//! What an agent tells, and what it is told, in terms that are no one agent's.

use modhost_classic_hooks::ToolUse;
use modhost_protocol::{SessionCompact, SessionEnd, StartCause, ToolCall, ToolResult};
use serde_json::Value;

pub(crate) enum Happening {
    /// The session begins, or goes on after a summary.
    Start(StartCause),
    End(SessionEnd),
    Compact(SessionCompact),
    Prompt(String),
    /// The model has finished.
    Stop {
        answer: String,
        was_sent_back: bool,
    },
    Before(Attempt),
    After(Attempt, Ended),
    /// These calls are over, by id and with what the model was told. Any still waiting was refused.
    Over(Vec<(String, String)>),
    /// The person stopped the turn, or this subagent has ended.
    Halt {
        subagent: Option<String>,
    },
    /// Nothing that mods hook.
    Other,
}

/// One use of one of the agent's tools.
pub(crate) struct Attempt {
    /// As the agent has it.
    pub native: ToolUse,
    /// The agent's working folder.
    pub cwd: String,
    /// The id of the attempt that this one is a part of.
    pub parent: Option<String>,
    /// What mods see. A patch is a call for each file, and one that cannot be read is none.
    pub calls: Vec<ToolCall>,
}

/// How an attempt ended.
pub(crate) struct Ended {
    pub result: ToolResult,
    /// The result in the tool's own shape.
    pub native: Value,
}

#[derive(Default)]
pub(crate) struct Reply {
    pub ruling: Ruling,
    /// For the model.
    pub context: Option<String>,
    /// For the person.
    pub message: Option<String>,
}

#[derive(Default)]
pub(crate) enum Ruling {
    /// The agent goes on as it would have, its own permission prompt included.
    #[default]
    Pass,
    /// The tool may not run, and the model reads why.
    Deny(String),
    /// The tool may run once a person approves this question, or with this input, or both.
    Provided {
        question: Option<String>,
        input: Option<Value>,
    },
    /// This text takes the place of a prompt, a result, or the end of a turn.
    Block(String),
    /// The turn ends before the model is asked again, and the person reads why.
    Halt(String),
    /// The model reads this result, in the tool's own shape.
    Output(Value),
}

/// Some texts as one, or none if there are none.
pub(crate) fn lines(texts: impl IntoIterator<Item: ToString>) -> Option<String> {
    let texts: Vec<_> = texts.into_iter().map(|text| text.to_string()).collect();
    (!texts.is_empty()).then(|| texts.join("\n"))
}
