//! Waiting for files to be saved, however an editor saves them.

use std::{
    collections::{BTreeMap, BTreeSet},
    mem,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use notify::{
    Config, Event, EventKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher as _,
    event::{CreateKind, ModifyKind, RenameMode},
};
use parking_lot::Mutex;
use tokio::{sync::Notify, time::timeout};

use crate::Crate;

/// Whether the system tells when a writer closes a file.
const TELLS_OF_CLOSING: bool = cfg!(target_os = "linux");

/// How long all must be still before a burst of saves counts as over.
const QUIET: Duration = Duration::from_millis(if TELLS_OF_CLOSING { 5 } else { 50 });

/// The same while a file is still open for writing, or gone. Half a config may well be a valid one
/// that names no guard.
const PATIENCE: Duration = Duration::from_secs(2);

/// The system would not watch something.
#[derive(Debug, thiserror::Error)]
#[error("cannot watch for changes: {0}")]
pub struct WatchError(#[from] notify::Error);

/// The files that matter. They need not exist yet.
#[derive(Clone, Default)]
pub struct Interest {
    files: BTreeSet<PathBuf>,
    /// Folders, each with the extension that matters anywhere beneath it.
    trees: Vec<(PathBuf, &'static str)>,
}

impl Interest {
    /// What `plugin test` reads of a built mod.
    pub fn tests(folder: &Path) -> Self {
        let folder = folder.canonicalize().unwrap_or_else(|_| folder.to_owned());
        let mut interest = Self::files(["mod.toml", "mod.wasm"].map(|name| folder.join(name)));
        interest.trees.push((folder.join("tests"), "toml"));
        interest
    }

    /// Adds a TypeScript mod's source and tests, wherever in its folder they are.
    #[must_use]
    pub fn with_scripts(mut self, folder: &Path) -> Self {
        let folder = folder.canonicalize().unwrap_or_else(|_| folder.to_owned());
        let extensions = modhost_typescript::EXTENSIONS.into_iter().chain(["toml"]);
        self.trees = extensions
            .map(|extension| (folder.clone(), extension))
            .collect();
        self
    }

    /// Adds what a mod is built from.
    #[must_use]
    pub fn with_source(mut self, source: &Crate) -> Self {
        self.files.extend(Self::files(source.inputs()).files);
        self.trees.push((source.folder().join("src"), "rs"));
        self
    }

    /// A link matters along with its target, which is where an editor writes.
    pub(crate) fn files(files: impl IntoIterator<Item = PathBuf>) -> Self {
        let both = |file: PathBuf| file.canonicalize().into_iter().chain([file]);
        Self {
            files: files.into_iter().flat_map(both).collect(),
            trees: Vec::new(),
        }
    }

    /// Whether this is one of the files, or a folder on the way to one.
    pub(crate) fn covers(&self, path: &Path) -> bool {
        self.files.iter().any(|file| file.starts_with(path))
            || self.trees.iter().any(|(tree, extension)| {
                let may_matter = || crate::is_named(path, extension) || path.is_dir();
                tree.starts_with(path) || path.starts_with(tree) && may_matter()
            })
    }

    /// Folders are watched and not files, since a save by rename makes a new file.
    fn folders(&self) -> BTreeMap<PathBuf, RecursiveMode> {
        let trees = || self.trees.iter().map(|(tree, _)| tree);
        let nearest = |path: &PathBuf| {
            Some(
                path.ancestors()
                    .skip(1)
                    .find(|above| above.is_dir())?
                    .to_owned(),
            )
        };
        let flat = self.files.iter().chain(trees()).filter_map(nearest);
        let flat = flat.filter(|folder| !trees().any(|tree| folder.starts_with(tree)));
        let deep = trees()
            .filter(|tree| tree.is_dir())
            .map(|tree| (tree.clone(), RecursiveMode::Recursive));
        flat.map(|folder| (folder, RecursiveMode::NonRecursive))
            .chain(deep)
            .collect()
    }
}

/// Tells when files have been saved. It costs nothing while they are not.
pub struct Watcher {
    system: RecommendedWatcher,
    /// With each folder's inode, since one that was replaced must be watched anew.
    watched: BTreeSet<(PathBuf, u64)>,
    shared: Arc<(Mutex<Heard>, Notify)>,
}

#[derive(Default)]
struct Heard {
    interest: Interest,
    changed: BTreeSet<PathBuf>,
    unfinished: BTreeSet<PathBuf>,
}

impl Heard {
    /// Says whether the event matters.
    fn hear(&mut self, event: notify::Result<Event>) -> bool {
        let Some(event) = event.ok().filter(|event| !event.need_rescan()) else {
            // Events were lost, so anything may have changed.
            self.changed.insert(PathBuf::from("/"));
            return true;
        };
        let paths: Vec<_> = event
            .paths
            .into_iter()
            .filter(|path| self.interest.covers(path))
            .collect();
        for path in &paths {
            let is_unfinished = match event.kind {
                EventKind::Modify(ModifyKind::Metadata(_) | ModifyKind::Name(RenameMode::Both)) => {
                    self.unfinished.contains(path)
                }
                EventKind::Create(CreateKind::File) | EventKind::Modify(ModifyKind::Data(_)) => {
                    TELLS_OF_CLOSING
                }
                _ => !path.exists(),
            };
            if is_unfinished {
                self.unfinished.insert(path.clone());
            } else {
                self.unfinished.remove(path);
            }
            self.changed.insert(path.clone());
        }
        !paths.is_empty()
    }
}

impl Watcher {
    /// One that watches nothing yet.
    pub fn new() -> Result<Self, WatchError> {
        let shared = Arc::<(Mutex<Heard>, Notify)>::default();
        let listener = Arc::clone(&shared);
        let hear = move |event| {
            if listener.0.lock().hear(event) {
                listener.1.notify_one();
            }
        };
        let config =
            Config::default().with_event_kinds(EventKindMask::CORE | EventKindMask::ACCESS_CLOSE);
        Ok(Self {
            system: RecommendedWatcher::new(hear, config)?,
            watched: BTreeSet::new(),
            shared,
        })
    }

    /// Makes these the files that are watched, and says whether it had to watch another folder.
    /// Nothing is known of what happened there before, so read the files after this.
    pub fn watch(&mut self, interest: Interest) -> Result<bool, WatchError> {
        let folders = interest.folders();
        self.shared.0.lock().interest = interest;
        let identify = |folder: &PathBuf| Some((folder.clone(), folder.metadata().ok()?.ino()));
        let wanted: BTreeSet<_> = folders.keys().filter_map(identify).collect();
        for (folder, _) in self.watched.extract_if(.., |old| !wanted.contains(old)) {
            // It fails only if the folder is gone, and its watch with it.
            self.system.unwatch(&folder).ok();
        }
        let before = self.watched.len();
        let mut failure = None;
        for new in &wanted - &self.watched {
            match self.system.watch(&new.0, folders[&new.0]) {
                Ok(()) => drop(self.watched.insert(new)),
                Err(error) if matches!(error.kind, notify::ErrorKind::PathNotFound) => {}
                Err(error) => failure = Some(error),
            }
        }
        failure.map_or(Ok(self.watched.len() > before), |error| Err(error.into()))
    }

    /// Waits until a burst of saves is over, and gives the paths that it touched.
    pub async fn saved(&mut self) -> BTreeSet<PathBuf> {
        let (heard, stirred) = &*self.shared;
        while heard.lock().changed.is_empty() {
            stirred.notified().await;
        }
        loop {
            let quiet = if heard.lock().unfinished.is_empty() {
                QUIET
            } else {
                PATIENCE
            };
            if timeout(quiet, stirred.notified()).await.is_err() {
                break;
            }
        }
        let mut heard = heard.lock();
        heard.unfinished.clear();
        let changed = mem::take(&mut heard.changed);
        // A folder that was made anew may have been given the inode of the old one.
        self.watched.retain(|(folder, _)| !changed.contains(folder));
        changed
    }

    /// Whether a save is under way, so that what was just read may be half of one.
    pub(crate) async fn is_stirring(&mut self) -> bool {
        tokio::time::sleep(QUIET).await;
        !self.shared.0.lock().changed.is_empty()
    }
}
