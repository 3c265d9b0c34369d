//! Subagents: fresh conversations in this process, of which only the answer comes back.

mod assemble;
mod built_in;
mod equip;
mod job;
mod kind;
mod tool;
mod worktree;

use std::{
    collections::BTreeMap,
    fs, mem,
    sync::{Arc, OnceLock, Weak},
    time::Duration,
};

pub(crate) use built_in::GENERAL_PURPOSE;
pub(crate) use job::Order;
pub use kind::Kind;
use parking_lot::Mutex;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;
pub(crate) use tool::{AgentTool, KindList};

use crate::{Agent, Harness};

/// How long subagents are given to tidy up when the session ends.
const GRACE: Duration = Duration::from_secs(10);
const USUAL_DAYS_KEPT: u32 = 30;

/// The subagents of a session. Each is a task of its own, so that one that is stopped still tidies up.
#[derive(Default)]
pub(crate) struct Subagents {
    main: OnceLock<Weak<Agent>>,
    running: Mutex<BTreeMap<String, CancellationToken>>,
    tasks: Mutex<JoinSet<()>>,
    /// Held to add or remove a worktree. git trips over one that is half made.
    repository: tokio::sync::Mutex<()>,
}

impl Subagents {
    pub fn work_for(&self, main: &Arc<Agent>) {
        self.main.get_or_init(|| Arc::downgrade(main));
    }

    pub fn main(&self) -> Option<Arc<Agent>> {
        self.main.get()?.upgrade()
    }

    pub fn running(&self) -> Vec<String> {
        self.running.lock().keys().cloned().collect()
    }

    /// Stops the one with this id, or all.
    pub fn stop(&self, id: Option<&str>) {
        let running = self.running.lock();
        let chosen = running
            .iter()
            .filter(|(own, _)| id.is_none_or(|id| id == *own));
        chosen.for_each(|(_, stop)| stop.cancel());
    }

    /// Stops them all, and waits until they have tidied up.
    pub async fn close(&self) {
        self.stop(None);
        let mut tasks = mem::take(&mut *self.tasks.lock());
        let all = async { while tasks.join_next().await.is_some() {} };
        if tokio::time::timeout(GRACE, all).await.is_err() {
            tasks.shutdown().await;
        }
    }

    fn start(
        &self,
        id: &str,
        stop: CancellationToken,
        task: impl Future<Output = ()> + Send + 'static,
    ) {
        self.running.lock().insert(id.to_owned(), stop);
        let mut tasks = self.tasks.lock();
        while tasks.try_join_next().is_some() {}
        tasks.spawn(task);
    }
}

impl Harness {
    /// Removes the project's subagent transcripts that are older than `cleanupPeriodDays`. What cannot
    /// be removed now is tried again by the next session.
    pub(crate) fn remove_old_transcripts(&self) {
        let days = self.settings.first(|file| file.cleanup_period_days);
        let longest = Duration::from_secs(86_400) * days.unwrap_or(USUAL_DAYS_KEPT).max(1);
        let is_old = |file: &fs::DirEntry| {
            let modified = file.metadata().and_then(|data| data.modified());
            modified.is_ok_and(|time| time.elapsed().is_ok_and(|age| age > longest))
        };
        for session in fs::read_dir(self.places.subagent_records())
            .into_iter()
            .flatten()
            .flatten()
        {
            let files = fs::read_dir(session.path()).into_iter().flatten().flatten();
            let removed = files
                .filter(is_old)
                .filter(|file| fs::remove_file(file.path()).is_ok());
            if removed.count() > 0 {
                // It fails while the folder has newer ones.
                fs::remove_dir(session.path()).ok();
            }
        }
    }
}
