//! One adapter for each agent. Nothing outside this folder knows an agent's events or dialect.

mod classic;
mod claude;
mod codex;
mod gemini;
mod patch;

use std::{fmt, str::FromStr};

use modhost_protocol::{Plain, ToolCall};
use serde_json::Value;

use crate::{
    happening::{Attempt, Ended, Happening, Reply, Ruling},
    resident::AgentProcess,
};

/// An agent that mods can run inside. It displays as its name for people.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Agent {
    /// Claude Code.
    Claude,
    /// Codex.
    Codex,
    /// Gemini CLI.
    Gemini,
}

impl Agent {
    /// Every one.
    pub const ALL: [Self; 3] = [Self::Claude, Self::Codex, Self::Gemini];

    /// Its name on a command line and in the log, which is also its program's.
    pub fn name(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Gemini => "gemini",
        }
    }

    pub(crate) fn adapter(self) -> &'static dyn Adapter {
        match self {
            Self::Claude => &claude::Claude,
            Self::Codex => &codex::Codex,
            Self::Gemini => &gemini::Gemini,
        }
    }

    /// The event that comes before a tool.
    pub(crate) fn before_tool(self) -> &'static str {
        self.adapter().events()[0]
    }

    /// Refuses a tool call over a fault of ours. The cause goes to the person alone, since it may
    /// say how to switch a guard off.
    pub(crate) fn refuse_over(self, cause: &str) -> String {
        let reason = "Refused, because modhost could not ask its guards. \
                      Only a person can mend that; tell them.";
        self.tell(self.before_tool(), Ruling::Deny(reason.to_owned()), cause)
    }

    /// Tells the person of a fault of ours, and lets the event go on.
    pub(crate) fn warn_of(self, event: &str, cause: &str) -> String {
        self.tell(event, Ruling::Pass, cause)
    }

    fn tell(self, event: &str, ruling: Ruling, cause: &str) -> String {
        let reply = Reply {
            ruling,
            context: None,
            message: Some(format!("modhost: {}", Plain::new(cause))),
        };
        self.adapter().write(event, reply).to_string()
    }
}

impl fmt::Display for Agent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Claude => "Claude Code",
            Self::Codex => "Codex",
            Self::Gemini => "Gemini CLI",
        })
    }
}

impl FromStr for Agent {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let found = Self::ALL.into_iter().find(|agent| agent.name() == name);
        found.ok_or("the agents are claude, codex and gemini")
    }
}

pub(crate) trait Adapter: Sync {
    /// The events to hook. The first is the one before a tool.
    fn events(&self) -> &'static [&'static str];

    fn read(&self, json: &[u8]) -> serde_json::Result<Happening>;

    /// The answer to the event of this name.
    fn write(&self, event: &str, reply: Reply) -> Value;

    /// Whether a question is sure to be put to a person, or else to stop the tool.
    fn can_ask(&self, process: Option<AgentProcess>) -> bool;

    /// The input with which the agent's tool does exactly `rewritten`, if there is one.
    fn input_for(&self, attempt: &Attempt, rewritten: &ToolCall) -> Option<Value>;

    /// What makes the model read `text` in place of a result, if anything does.
    fn replace(&self, attempt: &Attempt, ended: Ended, text: &str) -> Option<Ruling>;

    /// Whether it runs `modhost statusline`.
    fn has_status_line(&self) -> bool {
        false
    }
}
