//! `FileChanged`: watching the files that hooks name.

use std::{
    collections::BTreeMap,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use modhost_classic_hooks::HookEvent;

use crate::Agent;

/// A look at a few named files costs less than a watcher's thread, and also finds those whose
/// folder does not exist yet, and those on mounts that send no events.
const INTERVAL: Duration = Duration::from_millis(250);

/// What tells one state of a file from another. None if there is no such file.
type Stamp = Option<(u64, u64, i64, i64)>;

/// The watched files, each as it last was.
#[derive(Default)]
pub(super) struct Watched(BTreeMap<PathBuf, Stamp>);

impl Watched {
    /// Watches these from now on, and tells what has become of those that were watched already.
    pub fn changes(&mut self, paths: impl Iterator<Item = PathBuf>) -> Vec<HookEvent> {
        let now: BTreeMap<_, _> = paths.map(|path| (path.clone(), stamp(&path))).collect();
        let before = std::mem::replace(&mut self.0, now);
        let changes = self.0.iter().filter_map(|(path, now)| {
            let event = match (before.get(path).filter(|before| *before != now)?, now) {
                (None, _) => "add",
                (_, None) => "unlink",
                _ => "change",
            };
            Some(HookEvent::FileChanged {
                file_path: path.to_string_lossy().into_owned(),
                event: event.to_owned(),
            })
        });
        changes.collect()
    }
}

fn stamp(path: &Path) -> Stamp {
    let data = path.metadata().ok()?;
    Some((data.ino(), data.len(), data.mtime(), data.mtime_nsec()))
}

impl Agent {
    /// Raises `FileChanged` for each watched file that has changed since the last look.
    pub(crate) async fn look_at_watched_files(&self) {
        for event in self
            .harness()
            .hooks
            .file_changes(&self.harness().places.start)
        {
            let outcome = self.fire(event).await;
            outcome
                .block
                .into_iter()
                .for_each(|complaint| self.notice(complaint));
        }
    }

    /// Keeps looking, for changes from outside. It ends at once if no hook would hear of them.
    pub(crate) async fn watch_files(self: Arc<Self>) {
        while self.harness().hooks.watchers().next().is_some() {
            tokio::time::sleep(INTERVAL).await;
            self.look_at_watched_files().await;
        }
    }
}
