//! The interactive terminal and the demo, on a pseudo-terminal. `real::tmux` has more.

mod commands;
mod context;
mod demo;
mod life;

use serde_json::Value;

use crate::support::{Model, Pty, Scratch};

/// What the footer says once the session is open.
const READY: &str = "asks first";

impl Scratch {
    /// The terminal, with its session open.
    async fn open(&self, flags: &[&str], replies: impl Into<Vec<Value>>) -> (Pty, Model) {
        self.open_with(flags, Model::start(replies.into()).await)
    }

    fn open_with(&self, flags: &[&str], model: Model) -> (Pty, Model) {
        let pty = Pty::spawn(&self.with_model(&model.server.url, flags), 100, 50);
        pty.shows("claude-sonnet");
        (pty, model)
    }
}
