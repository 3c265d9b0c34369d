//! What the binary does for the bridge.

use std::{
    error::Error,
    path::{Path, PathBuf},
    process::Command,
    sync::Arc,
    time::Duration,
};

use async_trait::async_trait;
use modhost_engine::{Runtime, Screen, Services, Session, ShutWorld};
use modhost_policy::{Entry, Mode, Role, Setup};
use modhost_protocol::SessionStart;
use serde::{Deserialize, Serialize};

/// An error here is for the person and never the model, since it may say how to lift a rule.
pub type HostResult<T> = Result<T, Box<dyn Error + Send + Sync>>;

/// Knows which mods to run, and how.
#[async_trait]
pub trait Host: Send + Sync {
    /// Reads the configs that apply in a folder.
    fn setup(&self, folder: &Path) -> HostResult<Setup>;

    /// The command that calls [`resident::serve`](crate::resident::serve) with a host like this one.
    fn resident(&self) -> HostResult<Command>;

    /// Starts a session's mods.
    async fn start(&self, place: &Place, screen: Arc<dyn Screen>) -> HostResult<Box<dyn Mods>>;
}

/// A session's running mods.
#[async_trait]
pub trait Mods: Send + Sync {
    /// Their engine.
    fn runtime(&self) -> &Arc<Runtime>;

    /// Returns once whatever was saved before now is in effect.
    async fn catch_up(&self);

    /// Writes what is left of their log.
    fn close(&self);
}

/// Which session, and where.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Place {
    /// The front end's name.
    pub agent: String,
    /// Its id for the session.
    pub session_id: String,
    /// Where the session began, which decides its project.
    pub folder: PathBuf,
}

/// Loads mods with the outside world shut and nothing kept.
pub(crate) async fn load_shut(setup: &Setup) -> Runtime {
    let root = setup.scope.project().root();
    let session = Session::new("rehearsal", "rehearsal", root, setup.scope.clone());
    let services = Services {
        world: Arc::new(ShutWorld),
        ..Services::default()
    };
    Runtime::load(session, services, setup.entries()).await
}

/// As [`load_shut`], and starts them, to learn what they offer.
pub(crate) async fn rehearse(setup: &Setup) -> Runtime {
    const PATIENCE: Duration = Duration::from_secs(3);
    let runtime = load_shut(setup).await;
    // A mod that is slow to start still offers what it has registered by then.
    tokio::time::timeout(PATIENCE, runtime.raise(SessionStart::default()))
        .await
        .ok();
    runtime
}

/// Whether a mod can refuse, or would if it could load.
pub(crate) fn is_guard(entry: &Entry) -> bool {
    let mode = match entry {
        Entry::Ready(spec) => spec.mode,
        Entry::Unavailable(unavailable) => unavailable.mode,
    };
    entry.role() == Role::Guard && mode == Mode::On
}
