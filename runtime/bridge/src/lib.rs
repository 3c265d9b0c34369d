//! Runs mods inside other coding agents: it turns their events into ours, and our outcomes into
//! their dialects. It knows no mod by name, and nothing of config.

pub mod claude;
mod messages;

pub use messages::Messages;
