//! A session's mods, and what is raised in them.
//!
//! `conversation` follows an agent's events, with `calls` for those around a tool and `passage` for
//! one call's way through the chain. `tools` runs the tools that mods offer, and `board` is the screen.

mod board;
mod calls;
mod conversation;
mod passage;
mod tools;

use std::sync::Arc;

use board::Board;
pub(crate) use conversation::Conversation;
use modhost_engine::{Context, Runtime};
use modhost_protocol::{SessionEnd, SessionStart, StartCause};
use parking_lot::Mutex;
use tokio::sync::OnceCell;
pub(crate) use tools::Person;

use crate::{Host, HostResult, Mods, Place, happening::lines};

pub(crate) struct Session {
    pub mods: Box<dyn Mods>,
    pub board: Arc<Board>,
    /// Why it starts, if the agent does not say.
    cause: StartCause,
    begun: OnceCell<()>,
    /// What mods have added for the model, until a reply can carry it.
    context: Mutex<Vec<Context>>,
    /// Held while a mod's tool runs, so that each question goes to the client whose call raised it.
    one_tool: tokio::sync::Mutex<()>,
}

impl Session {
    pub async fn open(host: &dyn Host, place: &Place, cause: StartCause) -> HostResult<Self> {
        let board = Arc::new(Board::default());
        Ok(Self {
            mods: host.start(place, board.clone()).await?,
            board,
            cause,
            begun: OnceCell::new(),
            context: Mutex::default(),
            one_tool: tokio::sync::Mutex::default(),
        })
    }

    pub fn runtime(&self) -> &Arc<Runtime> {
        self.mods.runtime()
    }

    /// Raises `session.start`, the first time.
    async fn begin(&self, cause: Option<StartCause>) {
        let cause = cause.unwrap_or(self.cause);
        let raise = async || self.keep(self.runtime().raise(SessionStart { cause }).await.context);
        self.begun.get_or_init(raise).await;
    }

    /// Raises `session.end`, if `session.start` has been.
    pub async fn end(&self, end: SessionEnd) {
        if self.begun.initialized() {
            self.runtime().raise(end).await;
        }
    }

    fn keep(&self, context: Vec<Context>) {
        self.context.lock().extend(context);
    }

    fn take_context(&self) -> Option<String> {
        texts(&std::mem::take(&mut *self.context.lock()))
    }
}

fn texts(context: &[Context]) -> Option<String> {
    lines(context.iter().map(|added| &added.text))
}

/// A text for the model, and after it whatever mods added.
fn with_context(text: String, context: Option<String>) -> String {
    match context {
        Some(context) => format!("{text}\n\n{context}"),
        None => text,
    }
}
