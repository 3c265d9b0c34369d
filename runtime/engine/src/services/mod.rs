//! What a front end supplies: the session, the screen, the store, the log and the outside world.

mod log;
mod screen;
mod store;

use std::{path::PathBuf, sync::Arc};

pub use log::{Action, Decision, Log, Record};
use modhost_policy::Scope;
use parking_lot::RwLock;
pub use screen::{Band, Color, Notice, Question, Screen, Show, Span, Tone};
pub use store::{Key, MemoryStore, Shelf, Store};

use crate::{RealWorld, World};

/// Where mods run.
#[derive(Clone)]
pub struct Session {
    /// The front end, such as `claude` or `check`.
    pub agent: String,
    /// Its id for the session.
    pub id: String,
    /// The folder in which the session began.
    pub cwd: PathBuf,
    /// The project and the user's files, as the session began with them.
    pub scope: Scope,
    protected: Arc<RwLock<Scope>>,
}

impl Session {
    /// A session from its parts.
    pub fn new(agent: &str, id: &str, cwd: impl Into<PathBuf>, scope: Scope) -> Self {
        Self {
            agent: agent.to_owned(),
            id: id.to_owned(),
            cwd: cwd.into(),
            protected: Arc::new(RwLock::new(scope.clone())),
            scope,
        }
    }

    /// The scope against which paths are judged now.
    pub fn protected(&self) -> Scope {
        self.protected.read().clone()
    }

    /// Makes this the scope against which paths are judged, as when other mods have been loaded.
    pub fn protect(&self, scope: Scope) {
        *self.protected.write() = scope;
    }
}

/// What lies behind the capabilities. The default is the real world, values kept in memory, no
/// log, and no screen, so that every question is answered no.
#[derive(Clone)]
pub struct Services {
    /// Programs, HTTP, files, variables and the time.
    pub world: Arc<dyn World>,
    /// What the person sees and answers.
    pub screen: Arc<dyn Screen>,
    /// Mods' stored values.
    pub store: Arc<dyn Store>,
    /// Decisions, faults, notes and counters.
    pub log: Arc<dyn Log>,
}

impl Default for Services {
    fn default() -> Self {
        Self {
            world: Arc::new(RealWorld),
            screen: Arc::new(Nowhere),
            store: Arc::new(MemoryStore::default()),
            log: Arc::new(Nowhere),
        }
    }
}

struct Nowhere;

impl Screen for Nowhere {
    fn show(&self, _: &str, _: Show) {}

    fn notice(&self, _: &str, _: Notice) {}
}

impl Log for Nowhere {
    fn record(&self, _: &str, _: Record<'_>) {}
}
