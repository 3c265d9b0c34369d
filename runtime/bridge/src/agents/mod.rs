//! One adapter for each agent. Nothing outside this folder knows an agent's events or dialect.

mod classic;
mod claude;
mod codex;
mod gemini;
mod gemini_path;
mod patch;

use std::{fmt, str::FromStr};

pub use claude::common_form;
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

    /// The event that comes after a tool.
    pub(crate) fn after_tool(self) -> &'static str {
        self.adapter().events()[1]
    }

    /// Refuses a tool call over a fault of ours. The cause goes to the person alone, since it may
    /// say how to switch a guard off.
    pub(crate) fn refuse_over(self, cause: &str) -> String {
        let reason = "Refused, because modhost could not ask its guards. \
                      Only a person can mend that; tell them.";
        self.tell(self.before_tool(), Ruling::Deny(reason.to_owned()), cause)
    }

    /// Refuses a prompt over a fault of ours.
    pub(crate) fn refuse_prompt_over(self, cause: &str) -> String {
        let reason = "modhost could not ask its guards about this prompt.".to_owned();
        self.tell(self.adapter().prompt_event(), Ruling::Block(reason), cause)
    }

    /// Keeps the result in this after-event from the model over a fault of ours, if the agent allows.
    pub(crate) fn withhold_over(self, input: &[u8], cause: &str) -> String {
        let text = "The tool did run, but its result is withheld, because modhost could not ask \
                    its guards. Only a person can mend that; tell them.";
        let (adapter, event) = (self.adapter(), self.after_tool());
        let ruling = match adapter.read(input) {
            Ok(Happening::After(attempt, ended)) => adapter.replace(&attempt, ended, text),
            _ => adapter.replace_unread(text),
        };
        match ruling {
            Some(ruling) => self.tell(event, ruling, cause),
            None => self.warn_of(
                event,
                &format!("{cause}; the model has read a result that no guard saw"),
            ),
        }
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
    /// The events to hook. The first two are those before and after a tool.
    fn events(&self) -> &'static [&'static str];

    /// The event before a prompt goes to the model.
    fn prompt_event(&self) -> &'static str {
        "UserPromptSubmit"
    }

    fn read(&self, json: &[u8]) -> serde_json::Result<Happening>;

    /// The answer to the event of this name.
    fn write(&self, event: &str, reply: Reply) -> Value;

    /// Why the attempt's calls may not be what the agent would do, and what the model can do about it.
    fn unclear(&self, _attempt: &Attempt) -> Option<&'static str> {
        None
    }

    /// Whether a question is sure to be put to a person, or else to stop the tool.
    fn can_ask(&self, process: Option<AgentProcess>) -> bool;

    /// The input with which the agent's tool does exactly `rewritten`, if there is one.
    fn input_for(&self, attempt: &Attempt, rewritten: &ToolCall) -> Option<Value>;

    /// What makes the model read `text` in place of a result, if anything does.
    fn replace(&self, attempt: &Attempt, ended: Ended, text: &str) -> Option<Ruling>;

    /// As [`Self::replace`], for a result that could not be read.
    fn replace_unread(&self, text: &str) -> Option<Ruling> {
        Some(Ruling::Block(text.to_owned()))
    }

    /// Whether it runs `modhost statusline`.
    fn has_status_line(&self) -> bool {
        false
    }
}
