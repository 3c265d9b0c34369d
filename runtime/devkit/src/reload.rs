//! Hot reload, for every front end.
//!
//! A save leads to a new [`Setup`], which goes to [`Runtime::update`]; that keeps the old version of
//! a mod until the new one has registered. Stale source is then built, and the new `mod.wasm` is a
//! save like any other.

use std::{
    collections::BTreeSet,
    fmt::Display,
    path::{Path, PathBuf},
    sync::Arc,
};

use modhost_engine::{Notice, Runtime, Screen};
use modhost_policy::{Entry, Setup, Source};
use modhost_protocol::{Objection, Plain};
use tokio::task::JoinHandle;

use crate::{BuildError, Crate, Interest, Output, WatchError, Watcher};

/// Keeps a runtime's mods as their files and the configs say, until it is dropped.
#[must_use = "reloading ends when this is dropped"]
pub struct Reloader(JoinHandle<()>);

impl Reloader {
    /// Starts to watch what `setup`, from which the runtime was loaded, depends on. `resolve` makes
    /// the setup again, and should build nothing.
    ///
    /// A build error, or a config that cannot be read, is told on the screen and changes nothing.
    pub fn start<Resolved, Error>(
        runtime: Arc<Runtime>,
        screen: Arc<dyn Screen>,
        setup: Setup,
        resolve: impl Fn() -> Resolved + Send + 'static,
    ) -> Result<Self, WatchError>
    where
        Resolved: Future<Output = Result<Setup, Error>> + Send,
        Error: Display,
    {
        let mut reloading = Reloading {
            runtime,
            screen,
            setup,
            watcher: Watcher::new()?,
            broken: BTreeSet::new(),
        };
        reloading.watch()?;
        Ok(Self(tokio::spawn(async move {
            // The first round finds what was saved while the runtime loaded.
            loop {
                let resolved = resolve().await.map_err(|error| error.to_string());
                if reloading.take_up(resolved).await {
                    reloading.wait().await;
                }
            }
        })))
    }

    /// Puts a setup into effect. A mod whose manifest was saved along with source that is not
    /// built yet stays as it is, since the old code may not work under the new manifest.
    pub async fn apply(runtime: &Runtime, setup: &Setup) {
        let running = runtime.mods();
        let mut entries = setup.entries();
        for entry in &mut entries {
            let mut specs = running.iter().filter_map(|old| old.spec().ok());
            if let Entry::Ready(new) = entry
                && let Some(old) = specs
                    .find(|old| old.manifest.name == new.manifest.name && old.origin == new.origin)
                && (old.manifest.text() != new.manifest.text() && old.mode == new.mode)
                && let (true, Source::Path(folder)) = (new.origin.may_build, &new.origin.source)
                && Crate::find(folder, setup.scope.home()).is_some_and(|source| source.is_stale())
            {
                **new = old.clone();
            }
        }
        runtime.session().protect(setup.scope.clone());
        runtime.update(entries).await;
    }
}

impl Drop for Reloader {
    fn drop(&mut self) {
        self.0.abort();
    }
}

struct Reloading {
    runtime: Arc<Runtime>,
    screen: Arc<dyn Screen>,
    /// The last one that could be read.
    setup: Setup,
    watcher: Watcher,
    /// Folders that did not build, and whose source has not been saved since.
    broken: BTreeSet<PathBuf>,
}

impl Reloading {
    /// Puts a setup into effect, and says whether the next change is sure to be heard of.
    async fn take_up(&mut self, resolved: Result<Setup, String>) -> bool {
        if self.watcher.is_stirring().await {
            return true;
        }
        match resolved {
            Ok(setup) => self.apply(setup).await,
            Err(error) => self.tell(format!("keeps the config that it had: {error}")),
        }
        if !self.watch_or_tell() {
            return false;
        }
        for source in Crate::chosen(&self.setup) {
            if !self.broken.contains(source.folder())
                && let Err(error) = source.refresh(Output::Kept).await
            {
                self.report(source.folder(), &error);
                self.broken.insert(source.folder().to_owned());
            }
        }
        // A build may have read files that the last one did not.
        self.watch_or_tell()
    }

    async fn apply(&mut self, setup: Setup) {
        for notice in setup
            .notices
            .iter()
            .filter(|notice| !self.setup.notices.contains(notice))
        {
            self.tell(format!("says: {notice}"));
        }
        Reloader::apply(&self.runtime, &setup).await;
        self.setup = setup;
    }

    async fn wait(&mut self) {
        let saved = self.watcher.saved().await;
        for source in Crate::chosen(&self.setup) {
            let interest = Interest::default().with_source(&source);
            if saved.iter().any(|path| interest.covers(path)) {
                self.broken.remove(source.folder());
            }
        }
    }

    fn watch(&mut self) -> Result<bool, WatchError> {
        let files = Interest::files(self.setup.watch.iter().cloned());
        self.watcher.watch(
            Crate::chosen(&self.setup)
                .iter()
                .fold(files, Interest::with_source),
        )
    }

    /// Says whether all that it now watches was watched before.
    fn watch_or_tell(&mut self) -> bool {
        let has_grown = self
            .watch()
            .inspect_err(|error| self.tell(error.to_string()));
        !has_grown.unwrap_or(false)
    }

    fn report(&self, folder: &Path, error: &BuildError) {
        let is_there = |source: &Source| matches!(source, Source::Path(path) if path.canonicalize().is_ok_and(|real| real == folder));
        let Some(configured) = self
            .setup
            .mods
            .iter()
            .find(|one| is_there(&one.origin.source))
        else {
            return self.tell(format!("could not build {}: {error}", folder.display()));
        };
        let mods = self.runtime.mods();
        let is_running = mods
            .iter()
            .any(|one| one.name() == configured.name && one.spec().is_ok());
        let notice = if is_running {
            Notice::KeptOld
        } else {
            Notice::Unavailable
        };
        self.screen
            .notice(&configured.name, notice(Plain::new(&error.to_string())));
    }

    fn tell(&self, text: String) {
        self.screen
            .notice(Objection::HOST, Notice::Fault(text.into()));
    }
}
