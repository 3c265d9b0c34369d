//! modhost's own agent: the loop, models, tools, permissions and settings hooks. It reads the files
//! that a Claude Code project has, and knows nothing of a terminal.
//!
//! - A [`Session`] is what a front end holds. It takes input, and tells a [`Frontend`] what happens.
//! - An [`Agent`] is one loop over one [`Conversation`]. Its [`Profile`] gives it a model,
//!   [tools](tools::Tool) and [sources of context](context::Source). A tool may run another agent.
//! - The [`Harness`] is what all the agents of a session share: mods, settings, permissions, hooks.
//! - The [`library`] finds the files of [`skills`] and [`subagents`], with no session or model.
//!
//! Every tool call, whoever makes it, goes through [`Agent::call`].

mod agent;
mod compaction;
pub mod context;
mod conversation;
mod environment;
mod frontend;
mod git;
mod harness;
mod hooks;
mod http;
pub mod library;
mod mentions;
pub mod model;
mod permissions;
mod places;
mod process;
mod session;
mod settings;
pub mod skills;
pub mod subagents;
pub mod tools;

pub use agent::{Agent, Ending, Identity, Inbox, Profile, Promise, Turn};
pub use compaction::{Compaction, Window};
pub use conversation::{
    Block, Conversation, Image, Message, Role, ToolUse, Transcript, TranscriptError,
};
pub use environment::Environment;
pub use frontend::{Answer, Called, Event, Frontend, Person, Request, Subject};
pub use harness::Harness;
pub use hooks::Outcome;
pub use model::{Model, ModelError, Models, Usage};
use modhost_protocol::Objection;
pub use permissions::{ForbiddenMode, Keep, Mode, Permissions};
pub use places::Places;
pub use session::{Opening, Options, Session, SlashCommand};
pub use settings::{Flags, Settings, split_rules};

/// Why a session cannot start or go on. What goes wrong in a tool is no error: the model is told.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A file that a person typed is wrong.
    #[error(transparent)]
    File(#[from] modhost_policy::FileError),
    /// The model gave no answer.
    #[error(transparent)]
    Model(#[from] ModelError),
    /// The conversation cannot be read or kept.
    #[error(transparent)]
    Transcript(#[from] TranscriptError),
    /// A subagent or a command cannot be used. The text says why.
    #[error("{0}")]
    Unusable(String),
    /// There is no such session to go on with.
    #[error("there is no session {wanted} in {}", project.display())]
    NoSession {
        /// What was asked for.
        wanted: String,
        /// Where it was looked for.
        project: std::path::PathBuf,
    },
}

/// An objection of modhost's own.
fn objection(rule: &str, reason: impl Into<String>) -> Objection {
    Objection {
        by: Objection::HOST.to_owned(),
        rule: rule.to_owned(),
        reason: reason.into(),
    }
}
