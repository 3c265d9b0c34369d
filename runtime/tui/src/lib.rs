//! The interactive terminal. It draws state and sends input, and knows no agent and no engine.
//!
//! [`link`] gives two ends. Whoever runs the agent holds a [`Handle`], through which it sends
//! [`Update`]s and asks [dialogs], and receives [`Action`]s. The [`Terminal`] runs on a thread of its
//! own, so that nothing the agent does delays a key.
//!
//! - `state` takes in updates and keys, and `view` turns it into rows. Neither does any I/O.
//! - `tty` writes finished rows to the scrollback, once, and repaints only the rows below them.
//!
//! Any text may be given as it came. Control characters are taken out, and the first column is
//! kept for modhost's own marks, so that no text can pass for a dialog or a note.

pub mod dialogs;
mod link;
mod markdown;
mod protocol;
mod rehearsal;
mod state;
#[cfg(test)]
mod tests;
mod text;
mod theme;
mod tty;
mod view;

pub use link::{Actions, Handle, Terminal, link};
pub use protocol::{
    Action, Activity, Band, Call, Change, Color, Command, DiffLine, Entry, Facts, Level, Outcome,
    Part, Text, Update,
};
pub use text::quantity;
pub use tty::is_open;
