//! Runs mods inside other coding agents.
//!
//! [`connect`] makes an agent start a [`Hook`] process for each event. That only passes bytes to the
//! session's [`resident`] process, where the mods live. There an adapter in `agents` turns the
//! agent's event into a `Happening`, the `session` raises it, and the adapter puts the `Reply` into
//! the agent's dialect. [`mcp`] serves the mods' tools, [`status`] what they draw, and [`doctor`]
//! checks the whole path.
//!
//! It knows no mod by name, and nothing of the journal or of watching files: a [`Host`] starts the mods.

mod agents;
pub mod connect;
pub mod desktop;
pub mod doctor;
mod happening;
mod hook;
mod host;
mod input;
pub mod mcp;
pub mod resident;
mod session;
pub mod status;

pub use agents::{Agent, common_form};
pub use hook::Hook;
pub use host::{Host, HostResult, Mods, Place};
