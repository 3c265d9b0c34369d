//! The events around tool calls: sessions, prompts, turns, commands and subagents.

use serde::{Deserialize, Serialize};

use crate::{Control, Event, Kind, Refusal};

/// `session.start`: the session began, or this mod joined it. The place to start timers.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct SessionStart {
    /// Why it is raised.
    pub cause: StartCause,
}

/// Why [`SessionStart`] is raised.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum StartCause {
    /// A new conversation.
    #[default]
    Startup,
    /// An earlier conversation goes on.
    Resume,
    /// The person cleared the conversation.
    Clear,
    /// This mod was reloaded, or restarted after a crash.
    Reload,
    /// A cause that this version does not know.
    #[serde(other)]
    Other,
}

impl Event for SessionStart {
    const KIND: Kind = Kind {
        name: "session.start",
        fields: &["cause"],
        control: Control::Watched,
    };
    type Output = ();
}

/// `session.end`: the session is closing.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct SessionEnd {
    /// Why, in the agent's own word.
    pub reason: String,
}

impl Event for SessionEnd {
    const KIND: Kind = Kind {
        name: "session.end",
        fields: &["reason"],
        control: Control::Watched,
    };
    type Output = ();

    fn takes_context(&self) -> bool {
        false
    }
}

/// `session.compact`: the conversation is about to be summarised.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct SessionCompact {
    /// Whether the person asked for it.
    pub manual: bool,
    /// What they asked the summary to keep.
    pub focus: Option<String>,
}

impl Event for SessionCompact {
    const KIND: Kind = Kind {
        name: "session.compact",
        fields: &["manual", "focus"],
        control: Control::Watched,
    };
    type Output = ();
}

/// `prompt.submit`: the person sent a prompt, which the model has not seen yet.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct PromptSubmit {
    /// What they wrote. A mod with the `rewrite` grant may change it.
    pub text: String,
}

impl Event for PromptSubmit {
    const KIND: Kind = Kind {
        name: "prompt.submit",
        fields: &["text"],
        control: Control::FailsClosed,
    };
    type Output = ();

    fn rewritten(&self, proposed: Self) -> Option<Self> {
        Some(proposed)
    }
}

/// `turn.start`: the model begins work on a prompt.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct TurnStart {
    /// The prompt, as the model gets it.
    pub prompt: String,
}

impl Event for TurnStart {
    const KIND: Kind = Kind {
        name: "turn.start",
        fields: &["prompt"],
        control: Control::Watched,
    };
    type Output = ();
}

/// `turn.complete`: the model has finished. Context added here sends it back to work.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct TurnComplete {
    /// Its last message.
    pub answer: String,
    /// How often it has been sent back in this turn.
    pub sent_back: u32,
}

impl TurnComplete {
    /// How often mods may send the model back in one turn.
    pub const MOST_SENT_BACK: u32 = 3;
}

impl Event for TurnComplete {
    const KIND: Kind = Kind {
        name: "turn.complete",
        fields: &["answer", "sent_back"],
        control: Control::Watched,
    };
    type Output = ();

    fn takes_context(&self) -> bool {
        self.sent_back < Self::MOST_SENT_BACK
    }
}

/// The text that a command or a subagent answers with.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Reply {
    /// The answer.
    pub text: String,
}

impl From<&Refusal> for Reply {
    fn from(refusal: &Refusal) -> Self {
        Self {
            text: refusal.to_string(),
        }
    }
}

/// `command.run`: the person typed a `/command`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct CommandRun {
    /// Its name, without the slash.
    pub name: String,
    /// What follows the name. A mod with the `rewrite` grant may change it.
    pub arguments: String,
}

impl Event for CommandRun {
    const KIND: Kind = Kind {
        name: "command.run",
        fields: &["name", "arguments"],
        control: Control::FailsOpen,
    };
    type Output = Reply;

    fn refused(refusal: &Refusal) -> Reply {
        refusal.into()
    }

    fn rewritten(&self, proposed: Self) -> Option<Self> {
        (proposed.name == self.name).then_some(proposed)
    }
}

/// `agent.spawn`: a subagent is about to start.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct AgentSpawn {
    /// Its kind, such as `Explore`.
    pub agent: String,
    /// Its task. A mod with the `rewrite` grant may change it.
    pub prompt: String,
}

impl Event for AgentSpawn {
    const KIND: Kind = Kind {
        name: "agent.spawn",
        fields: &["agent", "prompt"],
        control: Control::FailsOpen,
    };
    type Output = Reply;

    fn refused(refusal: &Refusal) -> Reply {
        refusal.into()
    }

    fn rewritten(&self, proposed: Self) -> Option<Self> {
        (proposed.agent == self.agent).then_some(proposed)
    }
}
