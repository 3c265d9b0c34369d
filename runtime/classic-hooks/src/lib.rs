//! The JSON that command hooks read and write, as Claude Code defines it and Codex follows it.
//!
//! The harness sends an [`Input`] and reads an [`Output`]; the bridge does the reverse. Unknown
//! fields are ignored, and unset ones are left out. This crate runs nothing and knows no mod.

mod input;
mod output;

pub use input::{HookEvent, Input, ToolUse, Trigger};
pub use output::{Behavior, Decision, Output, PermissionDecision, RequestDecision, Specific};
