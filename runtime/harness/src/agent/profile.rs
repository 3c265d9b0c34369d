//! What sets one agent apart from another.

use std::sync::Arc;

use crate::{context::Source, tools::Tool};

/// What an agent is told and can do.
#[derive(Clone)]
pub struct Profile {
    /// Who it is to mods, hooks and the front end.
    pub identity: Identity,
    /// The model that it begins with, by any name that [`Models`](crate::Models) takes.
    pub model: String,
    /// Its system prompt, which never changes, so that it can be cached.
    pub system: String,
    /// Its tools.
    pub tools: Vec<Arc<dyn Tool>>,
    /// Whether it also has those that mods offer at the time.
    pub has_mods_tools: bool,
    /// False only for an agent that a hook runs, which would raise that hook again.
    pub raises_hooks: bool,
    /// What adds to its context, in order.
    pub sources: Vec<Arc<dyn Source>>,
    /// How many requests it may make in a turn.
    pub most_requests: Option<u32>,
}

/// Who an agent is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Identity {
    /// The one that the person talks to.
    Main,
    /// One that works for another.
    Subagent {
        /// What tells it from the others.
        id: String,
        /// Such as `Explore`.
        kind: String,
    },
}

impl Identity {
    /// A new subagent of a kind.
    pub fn subagent(kind: &str) -> Self {
        Self::Subagent {
            id: uuid::Uuid::new_v4().simple().to_string(),
            kind: kind.to_owned(),
        }
    }

    /// A subagent's id.
    pub fn id(&self) -> Option<&str> {
        match self {
            Self::Main => None,
            Self::Subagent { id, .. } => Some(id),
        }
    }

    /// A subagent's kind.
    pub fn kind(&self) -> Option<&str> {
        match self {
            Self::Main => None,
            Self::Subagent { kind, .. } => Some(kind),
        }
    }
}
