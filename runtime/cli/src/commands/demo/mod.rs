//! `modhost demo`: the real agent and the four real mods, with a scripted model, on a stage that is
//! thrown away afterwards.
//!
//! The story is told by a second process, whose whole environment points at the stage. The person
//! sends only the story's own prompts, so nothing that they type can leave it either.

mod server;
mod stage;
mod story;

use std::{io, process::ExitCode, time::Duration};

use modhost_tui::{Actions, Handle, Level, Terminal, Update};
use rustix::process::{Pid, Signal, kill_process};
use server::Server;
use stage::Stage;
use story::{Chapter, Scene};
use tokio::signal::unix::signal;

use crate::{
    Result,
    agent::AgentFlags,
    interactive::{self, Driver},
    launch::{self, ModFlags},
};

/// The commands that only show something, and so may be typed at any time.
const HARMLESS: [&str; 6] = [
    "/help",
    "/mods",
    "/context",
    "/permissions",
    "/exit",
    "/quit",
];
/// How long the mods are given to notice something.
const PATIENCE: Duration = Duration::from_secs(60);

pub fn run() -> Result {
    let Some(stage) = Stage::entered()? else {
        return launch::block_on(run_sealed());
    };
    let has_person = interactive::has_terminal();
    let show = |terminal: Terminal| match has_person {
        true => terminal.run(),
        false => terminal.rehearse(&mut io::stdout()),
    };
    let tell = async |ui, actions| tell(&stage, ui, actions, has_person).await;
    Ok(interactive::host(show, tell)?.0)
}

/// Runs this program again on a new stage, and outlives it to clear the stage away.
async fn run_sealed() -> Result {
    let folder = tempfile::Builder::new().prefix("modhost-demo-").tempdir()?;
    let signals = interactive::endings().into_iter().map(signal);
    let signals = signals.collect::<io::Result<Vec<_>>>()?;
    let mut child = Stage::command(folder.path())?.arg("demo").spawn()?;
    let id = child.id().and_then(|id| Pid::from_raw(id.try_into().ok()?));
    for mut signal in signals {
        tokio::spawn(async move {
            signal.recv().await;
            id.map(|id| kill_process(id, Signal::TERM))
        });
    }
    let code = child.wait().await?.code();
    folder.close()?;
    Ok(code.map_or(ExitCode::FAILURE, |code| ExitCode::from(code as u8)))
}

async fn tell(stage: &Stage, ui: Handle, actions: Actions, has_person: bool) -> Result<()> {
    let server = Server::start(stage, has_person).await?;
    stage.set(&server.url)?;
    let (flags, mods) = (AgentFlags::default(), ModFlags::default());
    let Some(driver) = Driver::open(ui.clone(), actions, flags, mods).await? else {
        return Ok(());
    };
    let mut teller = Teller {
        stage,
        server,
        ui,
        driver,
    };
    let told = teller.tell_all(has_person).await;
    teller.driver.close().await?;
    told
}

struct Teller<'a> {
    stage: &'a Stage,
    server: Server,
    ui: Handle,
    driver: Driver,
}

impl Teller<'_> {
    async fn tell_all(&mut self, has_person: bool) -> Result<()> {
        for scene in story::scenes(&self.server.url) {
            match scene {
                Scene::Narrate(entry) => self.ui.add(entry),
                Scene::Outage => self.stage.fill_disk()?,
                Scene::Configure(name, line) => self.configure(name, &line).await?,
                Scene::Status(text) => self.await_status(text).await?,
                Scene::Chapter(chapter) => {
                    if !self.play(chapter).await {
                        return Ok(());
                    }
                    if !has_person && self.server.has_strayed() {
                        return Err("the demo did not go as its script has it".into());
                    }
                }
            }
        }
        if has_person {
            self.await_prompt("/exit").await;
        }
        Ok(())
    }

    /// Says whether the person is still there.
    async fn play(&mut self, chapter: Chapter) -> bool {
        if !self.await_prompt(chapter.prompt).await {
            return false;
        }
        self.server.cue(chapter.steps);
        self.driver.perform(chapter.prompt).await;
        true
    }

    async fn await_prompt(&mut self, prompt: &str) -> bool {
        loop {
            self.ui.send(Update::Return(prompt.to_owned()));
            self.driver.rest();
            match self.driver.next().await {
                None => return false,
                Some(text) if text == prompt => return true,
                Some(text) if HARMLESS.contains(&text.as_str()) => self.driver.perform(&text).await,
                Some(_) => self.ui.note(Level::Plain, story::OFF_SCRIPT),
            }
        }
    }

    /// Saves an option, and waits until the mod has reloaded.
    async fn configure(&self, name: &str, line: &str) -> Result<()> {
        let loaded = || {
            let mods = self.driver.session()?.agent().harness().runtime.mods();
            mods.iter().find(|one| one.name() == name).cloned()
        };
        let Some(before) = loaded() else {
            return Err(format!("the demo cannot go on without {name}").into());
        };
        self.stage.configure(name, line)?;
        let is_new = || loaded().is_some_and(|now| !std::sync::Arc::ptr_eq(&now, &before));
        self.until(&format!("{name} did not reload"), is_new).await
    }

    async fn await_status(&self, text: &str) -> Result<()> {
        let is_shown = || {
            let statuses = self
                .driver
                .session()
                .map(|open| open.screen.statuses.lock());
            statuses.is_some_and(|all| all.values().any(|status| status.contains(text)))
        };
        self.until(
            &format!("the status line did not come to say `{text}`"),
            is_shown,
        )
        .await
    }

    async fn until(&self, failure: &str, condition: impl Fn() -> bool) -> Result<()> {
        let waiting = async {
            while !condition() {
                tokio::time::sleep(Duration::from_millis(10)).await;
            }
        };
        Ok(tokio::time::timeout(PATIENCE, waiting)
            .await
            .map_err(|_| failure)?)
    }
}
