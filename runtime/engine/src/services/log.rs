//! What the engine reports for the record.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Where records go.
pub trait Log: Send + Sync {
    /// Keeps a record about a mod. A verdict waits on it, so it must not block, and cannot fail.
    fn record(&self, mod_name: &str, record: Record<'_>);
}

/// Something to keep. Text that a mod wrote is already free of control characters.
#[derive(Clone, Copy, Debug)]
pub enum Record<'a> {
    /// What a hook decided.
    Decision(Decision<'a>),
    /// A fault that refused nothing. One that did is a decision, with the rule `fault`.
    Fault(&'a str),
    /// A mod's note.
    Note(&'a str),
    /// One occurrence of something that a mod counts.
    Count {
        /// The counter.
        name: &'a str,
        /// Facts about this occurrence.
        detail: Option<&'a Value>,
    },
}

/// What a hook decided. Each run of a hook gives one pass, deny, ask or replace, which carries its
/// cost; a rewrite and added context are decisions of their own.
#[derive(Clone, Copy, Debug)]
pub struct Decision<'a> {
    /// The event's name.
    pub event: &'a str,
    /// The event as the hook got it, in JSON.
    pub input: &'a str,
    /// What the hook did.
    pub action: Action,
    /// The rule behind a deny or an ask.
    pub rule: &'a str,
    /// The reason, the rewritten event or the added context.
    pub reason: &'a str,
    /// Whether the mod is in shadow mode, so that nothing came of it.
    pub shadow: bool,
    /// How long the event waited on the hook, not counting `next` or a person.
    pub cost: Duration,
}

/// What a hook did.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    /// It let the event go on.
    Pass,
    /// It refused the event, or withheld its result.
    Deny,
    /// It wanted a person's approval.
    Ask,
    /// It changed the input.
    Rewrite,
    /// It changed or supplied the result.
    Replace,
    /// It added text for the model.
    Context,
}
