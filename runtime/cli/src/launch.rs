//! From flags and config to running mods, the same way for every command.

use std::{
    io::IsTerminal,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use clap::Args;
use modhost_devkit::{Crate, Output, Reloader};
use modhost_engine::{Notice, Runtime, Screen, Services, Session};
use modhost_journal::{Journal, JournalError, JournalLog};
use modhost_policy::{Home, Project, Request, Role, Scope, Setup};
use modhost_protocol::Objection;
use tokio_util::sync::CancellationToken;

use crate::{Result, bundled, download, terminal, typescript};

/// The administrator's folder. Nothing that a user sets can move it.
const MANAGED: &str = "/etc/modhost";

/// The flags that choose which mods run.
#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Mods")]
pub struct ModFlags {
    /// Also run the mod in this folder or packed file (repeatable)
    #[arg(long, global = true, value_name = "DIR")]
    pub plugin_dir: Vec<PathBuf>,
    /// Take this project's config as it is, for this run only (for CI)
    #[arg(long, global = true)]
    pub trust: bool,
}

impl ModFlags {
    /// What decides which mods run in `cwd`.
    pub fn request(&self, cwd: &Path) -> Result<Request> {
        Ok(Request {
            bundled: bundled::mods(),
            scripts: Some(typescript::reader().clone()),
            plugin_dirs: self.plugin_dir.clone(),
            trust: self.trust,
            ..Request::new(
                Scope::new(Project::discover(cwd), Home::from_env()?),
                MANAGED,
            )
        })
    }

    /// As [`Self::request`], in this process's folder.
    pub fn request_here(&self) -> Result<Request> {
        self.request(&current_dir()?)
    }
}

pub fn current_dir() -> Result<PathBuf> {
    Ok(std::env::current_dir()
        .map_err(|error| format!("cannot tell the current folder: {error}"))?)
}

/// As [`resolve_as_built`], having built the stale source that a person chose. A mod that does not
/// build stays as it was, with a notice.
pub async fn resolve(request: &Request) -> Result<Setup> {
    let mut setup = resolve_as_built(request).await?;
    let (mut was_stale, mut failures) = (false, Vec::new());
    for source in Crate::chosen(&setup) {
        match source.refresh(build_output()).await {
            Ok(built) => was_stale |= built,
            Err(error) => failures.push(format!("{}: {error}", source.folder().display())),
        }
    }
    if was_stale {
        setup = resolve_as_built(request).await?;
    }
    setup.notices.extend(
        failures
            .iter()
            .map(|failure| terminal::plain(failure).into()),
    );
    Ok(setup)
}

/// cargo's progress is for a person, and not for a program that reads this one's errors.
pub fn build_output() -> Output {
    match std::io::stderr().is_terminal() && !modhost_tui::is_open() {
        true => Output::Shown,
        false => Output::Kept,
    }
}

/// Reads the configs, and fetches the pinned mods that are not here yet. One that cannot be
/// fetched stays unavailable, with a notice. This is the one for a `Reloader`, which does its own building.
pub async fn resolve_as_built(request: &Request) -> Result<Setup> {
    let setup = Setup::resolve(request)?;
    if setup.downloads.is_empty() {
        return Ok(setup);
    }
    let failures = download::keep_all(&setup.downloads, request.scope.home()).await;
    let mut setup = Setup::resolve(request)?;
    setup.notices.extend(failures);
    Ok(setup)
}

/// What a front end wants of the mods.
pub struct Launch<'a> {
    /// The front end's name.
    pub agent: &'a str,
    pub session_id: &'a str,
    pub cwd: &'a Path,
    pub screen: Arc<dyn Screen>,
    /// Whether no tool will run, so that only guards are needed and costs are no agent's.
    pub dry_run: bool,
}

/// Mods that are running, with their journal.
pub struct Launched {
    pub runtime: Arc<Runtime>,
    log: Arc<JournalLog>,
    closed: CancellationToken,
}

impl Launch<'_> {
    pub async fn start(self, setup: &Setup) -> Launched {
        let session = Session::new(self.agent, self.session_id, self.cwd, setup.scope.clone());
        let journal = Journal::of(setup.scope.home());
        let (screen, folder) = (Arc::clone(&self.screen), journal.folder().to_owned());
        let log = journal.log(&session).on_failure(move |error| {
            let text = format_args!("says: {error} (in {})", folder.display());
            screen.notice(Objection::HOST, Notice::Fault(terminal::plain(text)));
        });
        let log = Arc::new(if self.dry_run {
            log.without_costs()
        } else {
            log
        });
        let services = Services {
            screen: self.screen,
            store: Arc::new(journal.store(&session)),
            log: log.clone(),
            ..Services::default()
        };
        let mut entries = setup.entries();
        entries.retain(|entry| !self.dry_run || entry.role() == Role::Guard);
        let runtime = Arc::new(Runtime::load(session, services, entries).await);
        let closed = CancellationToken::new();
        Launched {
            runtime,
            log,
            closed,
        }
    }
}

impl Launched {
    /// Reloads the mods on each save until it is closed. It begins after a
    /// second, and then catches up: ending a watch takes the kernel longer than a short run lasts.
    pub fn reload_on_save(&self, request: Request, setup: Setup, screen: Arc<dyn Screen>) {
        let runtime = Arc::clone(&self.runtime);
        let resolve = move || {
            let request = request.clone();
            async move { resolve_as_built(&request).await }
        };
        tokio::spawn(self.closed.clone().run_until_cancelled_owned(async move {
            tokio::time::sleep(Duration::from_secs(1)).await;
            match Reloader::start(runtime, Arc::clone(&screen), setup, resolve) {
                Ok(_reloader) => std::future::pending().await,
                Err(error) => screen.notice(Objection::HOST, Notice::Fault(terminal::plain(error))),
            }
        }));
    }

    /// Writes the rest of the journal. A failure there is told, and changes no outcome.
    pub fn close(self) {
        self.close_telling(terminal::warn);
    }

    pub fn close_telling(self, tell: impl FnOnce(JournalError)) {
        self.closed.cancel();
        if let Err(error) = self.log.close() {
            tell(error);
        }
    }
}

/// Runs a short command on one thread, which starts sooner than a pool.
pub fn block_on<T: Send + 'static>(
    work: impl Future<Output = Result<T>> + Send + 'static,
) -> Result<T> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    // As a task, it hands over to a mod's task without a trip through the I/O driver.
    let outcome = runtime.block_on(runtime.spawn(work));
    runtime.shutdown_background();
    outcome?
}
