//! All that passes between the harness and whatever shows it to a person.

use std::time::Duration;

use async_trait::async_trait;
use modhost_protocol::{Objection, Refusal, ToolCall, ToolResult};
use serde_json::Value;

use crate::{Block, Compaction, Usage, permissions::Keep, tools::Question};

/// A terminal, or a stream of JSON.
///
/// Text from a model, a tool or a hook comes as it is: make it [`Plain`](modhost_protocol::Plain)
/// before it reaches a terminal.
pub trait Frontend: Send + Sync {
    /// Shows what happened in the main agent, or in the subagent with this id. It must not block.
    fn show(&self, subagent: Option<&str>, event: Event);

    /// The person, if one is there. With none, every question is answered no.
    fn person(&self) -> Option<&dyn Person> {
        None
    }
}

/// Someone to ask. Only a person may answer. Questions may overlap, and one is withdrawn by
/// dropping its future.
#[async_trait]
pub trait Person: Send + Sync {
    /// Asks whether something may go ahead.
    async fn approve(&self, request: Request<'_>) -> Answer;

    /// Puts the model's questions, and gives an answer to each, or none if they decline.
    async fn answer(&self, questions: &[Question]) -> Option<Vec<String>>;
}

/// Something that needs approval.
#[derive(Clone, Copy, Debug)]
pub struct Request<'a> {
    /// What would happen.
    pub subject: Subject<'a>,
    /// Who wants a person to look, and why. There is at least one.
    pub questions: &'a [Objection],
    /// What [`Answer::Always`] would approve. With none, it must not be offered.
    pub keep: Option<&'a Keep>,
}

/// What a [`Request`] is about.
#[derive(Clone, Copy, Debug)]
pub enum Subject<'a> {
    /// A tool call, as it would run.
    Call(&'a ToolCall),
    /// A prompt or a `/command`, as it would go on.
    Input(&'a str),
}

/// A person's answer to a [`Request`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer {
    /// Yes, this time.
    Once,
    /// Yes, and to all that the request's `keep` covers.
    Always,
    /// No, perhaps with words for the model.
    No(Option<String>),
}

/// Something that happened.
#[derive(Clone, Debug, PartialEq)]
pub enum Event {
    /// The next words of the model's answer.
    Text(String),
    /// The next words of its thinking.
    Thinking(String),
    /// The request failed and will be sent again. The words shown for it are void.
    Retrying {
        /// What went wrong.
        why: String,
        /// How long until the next try.
        wait: Duration,
    },
    /// The model's reply has come whole.
    Replied {
        /// The model's name.
        model: String,
        /// What it said.
        content: Vec<Block>,
        /// What it cost.
        usage: Usage,
    },
    /// A call was approved, and its tool starts.
    Running(ToolCall),
    /// A call ended, whether or not it ran.
    Called(Box<Called>),
    /// A subagent begins. This and its end come under its own id.
    SubagentStarted {
        /// Such as `Explore`.
        kind: String,
        /// Its task, in a few words.
        description: String,
        /// Whether the main agent goes on meanwhile, to be woken when it ends.
        is_background: bool,
    },
    /// A subagent has ended, and so has all that it started.
    SubagentEnded {
        /// Why it did not finish, if it did not.
        failure: Option<String>,
        /// What its requests cost.
        usage: Usage,
    },
    /// Room is being made in the window, or has been.
    Compaction(Compaction),
    /// Something that the person should know, and the model need not.
    Notice(String),
}

/// What came of a tool call.
#[derive(Clone, Debug, PartialEq)]
pub struct Called {
    /// The call, as the last rewrite left it.
    pub call: ToolCall,
    /// What the model reads.
    pub result: ToolResult,
    /// Pictures that the model sees with it.
    pub images: Vec<crate::Image>,
    /// The result in the tool's own shape, as hooks get it. An edit's has `structuredPatch`.
    pub details: Value,
    /// Who refused it, if one did.
    pub refusal: Option<Refusal>,
    /// What mods, hooks and sources add for the model.
    pub notes: Vec<String>,
    /// Why the turn ends here, if a hook said that it must.
    pub halt: Option<String>,
}
