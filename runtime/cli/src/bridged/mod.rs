//! What the bridge to other agents needs of the binary: the config, and mods that keep up with it.

mod stamps;

use std::{path::Path, process::Command, sync::Arc, time::Duration};

use async_trait::async_trait;
use modhost_bridge::{Host, Mods, Place};
use modhost_devkit::Reloader;
use modhost_engine::{Notice, Runtime, Screen};
use modhost_policy::{Request, Setup};
use modhost_protocol::Objection;
use stamps::Stamps;
use tokio::{
    sync::{Mutex, watch},
    time::timeout,
};

use crate::{
    Result,
    launch::{self, Launch, Launched, ModFlags},
    terminal::plain,
};

/// Longer than the reloader waits for a file that is still being written.
const PATIENCE: Duration = Duration::from_millis(2500);

#[async_trait]
impl Host for ModFlags {
    fn setup(&self, folder: &Path) -> Result<Setup> {
        Ok(Setup::resolve(&self.request(folder)?)?)
    }

    fn resident(&self) -> Result<Command> {
        let mut command = Command::new(std::env::current_exe()?);
        command
            .arg("resident")
            .args(self.trust.then_some("--trust"));
        for folder in &self.plugin_dir {
            command.arg("--plugin-dir").arg(folder);
        }
        Ok(command)
    }

    async fn start(&self, place: &Place, screen: Arc<dyn Screen>) -> Result<Box<dyn Mods>> {
        let request = self.request(&place.folder)?;
        let setup = launch::resolve_as_built(&request).await?;
        let applied = Stamps::of(&setup.watch);
        // The compiler's heap, some 80 MiB, would stay with this process for the whole session. If
        // the other one fails, the mods are compiled here after all.
        let mut compiler = tokio::process::Command::from(self.resident()?);
        compiler
            .arg("--compile")
            .arg(&place.folder)
            .output()
            .await
            .ok();
        let launch = Launch {
            agent: &place.agent,
            session_id: &place.session_id,
            cwd: &place.folder,
            screen: Arc::clone(&screen),
            dry_run: false,
        };
        let launched = launch.start(&setup).await;
        let mut mods = Live {
            runtime: Arc::clone(&launched.runtime),
            launched: Some(launched).into(),
            saved: watch::Sender::new(applied.clone()),
            applied: applied.into(),
            reloader: None,
            request,
            screen,
        };
        for notice in &setup.notices {
            mods.tell(format_args!("says: {notice}"));
        }
        mods.reloader = mods.watch(setup).inspect_err(|error| mods.tell(error)).ok();
        Ok(Box::new(mods))
    }
}

struct Live {
    runtime: Arc<Runtime>,
    launched: parking_lot::Mutex<Option<Launched>>,
    request: Request,
    screen: Arc<dyn Screen>,
    /// With none, as when the system will watch no more files, changes wait for the next event.
    reloader: Option<Reloader>,
    /// The files as they were when an event last made sure of them.
    applied: Mutex<Stamps>,
    /// The files as they were when the reloader last found every save complete.
    saved: watch::Sender<Stamps>,
}

impl Live {
    fn watch(&self, setup: Setup) -> Result<Reloader> {
        let (request, saved) = (self.request.clone(), self.saved.clone());
        let resolve = move || {
            let (request, saved) = (request.clone(), saved.clone());
            async move {
                let mut stamps = saved.borrow().clone();
                let resolved = stamps.resolve(&request).await;
                saved.send_replace(stamps);
                resolved
            }
        };
        let (runtime, screen) = (Arc::clone(&self.runtime), Arc::clone(&self.screen));
        Ok(Reloader::start(runtime, screen, setup, resolve)?)
    }

    fn tell(&self, text: impl std::fmt::Display) {
        self.screen
            .notice(Objection::HOST, Notice::Fault(plain(text)));
    }
}

#[async_trait]
impl Mods for Live {
    fn runtime(&self) -> &Arc<Runtime> {
        &self.runtime
    }

    async fn catch_up(&self) {
        let mut applied = self.applied.lock().await;
        if applied.are_current() {
            return;
        }
        // Half a config may be a valid one that names no guard, and only the reloader knows when
        // a save is over. It stays silent while it builds.
        if self.reloader.is_some() {
            let mut saved = self.saved.subscribe();
            timeout(PATIENCE, saved.wait_for(Stamps::are_current))
                .await
                .ok();
        }
        match applied.resolve(&self.request).await {
            Ok(setup) => Reloader::apply(&self.runtime, &setup).await,
            Err(error) => self.tell(format_args!("keeps the config that it had: {error}")),
        }
    }

    fn close(&self) {
        if let Some(launched) = self.launched.lock().take() {
            launched.close();
        }
    }
}
