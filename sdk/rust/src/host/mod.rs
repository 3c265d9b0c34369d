//! What a mod can ask of the host, one file per capability.

mod clock;
mod fs;
mod http;
mod process;
mod store;
mod ui;

use std::time::Duration;

pub use clock::Timer;
pub(crate) use clock::finished;
pub use fs::Entry;
pub use http::{Request, Response};
pub use process::{Exit, Program};
use serde::Serialize;
pub use store::{Shelf, Store};
pub use ui::{Color, Span, Tone};

use crate::{Error, Result, wit};

/// The way out of the sandbox. Each call is checked against the mod's grants, and a refusal is an
/// error that gives the manifest line which would allow it.
#[derive(Clone, Copy, Debug)]
pub struct Host {
    /// The call's number in `wit/`.
    #[doc(hidden)]
    pub call: u64,
}

impl Host {
    /// The session's id.
    pub fn session_id(self) -> String {
        wit::session::id()
    }

    /// The front end that runs the mod, such as `claude` or `check`.
    pub fn agent(self) -> String {
        wit::session::agent()
    }

    /// The folder in which the session began. A tool call has a `cwd` of its own.
    pub fn cwd(self) -> String {
        wit::session::cwd()
    }

    /// The project's root.
    pub fn project(self) -> String {
        wit::session::project()
    }

    /// An environment variable. Needs its name under `env` in the manifest.
    pub fn env(self, name: &str) -> Result<Option<String>> {
        wit::env::get(name).map_err(Error::from_host)
    }

    /// Keeps a line in the journal.
    pub fn note(self, text: impl AsRef<str>) {
        wit::log::note(text.as_ref());
    }

    /// Counts one occurrence of something in the journal.
    pub fn count(self, name: &str) {
        wit::log::count(name, None);
    }

    /// Counts one occurrence of something, with facts about it.
    pub fn count_with(self, name: &str, detail: &impl Serialize) -> Result<()> {
        wit::log::count(name, Some(&serde_json::to_string(detail)?));
        Ok(())
    }
}

fn milliseconds(duration: Duration) -> u64 {
    duration.as_millis().try_into().unwrap_or(u64::MAX)
}
