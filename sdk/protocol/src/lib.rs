//! The events that mods hook, and their results, as both the host and mods see them.
//!
//! Events cross the sandbox as JSON, so that one can gain a field without breaking a compiled
//! mod: unknown fields are ignored, and an unknown case of an enum reads as its `Other`.
//! This crate does no I/O, and knows nothing of WebAssembly or of any one agent.

mod event;
mod lifecycle;
mod refusal;
pub mod script;
mod text;
mod tool;

pub use event::{Control, Event, Kind};
pub use lifecycle::{
    AgentSpawn, CommandRun, PromptSubmit, Reply, SessionCompact, SessionEnd, SessionStart,
    StartCause, TurnComplete, TurnStart,
};
pub use refusal::{Objection, Refusal};
pub use text::Plain;
pub use tool::{Status, ToolCall, ToolResult};
