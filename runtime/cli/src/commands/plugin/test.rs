//! `modhost plugin test`.

use std::{path::PathBuf, process::ExitCode};

use clap::Args;
use modhost_devkit::{Crate, Interest, Output, Suite, Watcher};
use modhost_policy::{Home, Scripts};

use crate::{
    Result, launch,
    terminal::{self, DIM, GREEN, RED, plain, say},
    typescript,
};

#[derive(Args, Clone, Default)]
#[command(
    after_help = "Exits with 0 if every case passes, 1 if one fails, and 2 if they cannot be run."
)]
pub struct Test {
    /// The mod's folder. It is built first if its source is newer
    #[arg(default_value = ".")]
    dir: PathBuf,
    /// Run only the cases with this in their name, or in their file's
    filter: Option<String>,
    /// Run again on each save
    #[arg(long)]
    watch: bool,
    /// Also write the results here, as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
}

impl Test {
    pub fn of(dir: PathBuf) -> Self {
        Self {
            dir,
            ..Self::default()
        }
    }

    pub fn run(self) -> Result {
        typescript::require_mod(&self.dir)?;
        let home = Home::from_env()?;
        typescript::prepare_for(&self.dir, &home);
        let source = Crate::find(&self.dir, &home);
        launch::block_on(async move {
            if self.watch {
                return self.on_each_save(source.as_ref(), &home).await;
            }
            self.once(source.as_ref(), &home).await
        })
    }

    /// Runs until it is interrupted. With no `source`, building is left to someone else.
    pub async fn on_each_save(&self, source: Option<&Crate>, home: &Home) -> Result {
        let interest = || {
            let tests = match typescript::reader().is_in(&self.dir) {
                true => Interest::tests(&self.dir).with_scripts(&self.dir),
                false => Interest::tests(&self.dir),
            };
            source.into_iter().fold(tests, Interest::with_source)
        };
        let mut watcher = Watcher::new()?;
        loop {
            watcher.watch(interest())?;
            // The new mod.wasm is a save too, and the cases run then.
            match self.build(source).await {
                Ok(true) => {}
                Ok(false) => drop(
                    self.once(None, home)
                        .await
                        .inspect_err(|error| terminal::report(&**error)),
                ),
                Err(error) => terminal::report(&*error),
            }
            watcher.saved().await;
            say!("{DIM}────{DIM:#}")?;
        }
    }

    async fn build(&self, source: Option<&Crate>) -> Result<bool> {
        Ok(match source {
            Some(source) => source.refresh(Output::Shown).await?,
            None => false,
        })
    }

    async fn once(&self, source: Option<&Crate>, home: &Home) -> Result {
        // A run that stops early must not leave the last one's report for CI to read.
        if let Some(file) = self.junit.as_ref().filter(|file| file.is_file()) {
            std::fs::remove_file(file)
                .map_err(|error| format!("cannot replace {}: {error}", plain(file.display())))?;
        }
        self.build(source).await?;
        let mut suite = Suite::read(&self.dir, typescript::reader())?;
        if let Some(filter) = &self.filter {
            suite = suite.only(filter)?;
        }
        let home = home.clone();
        let report = tokio::task::spawn_blocking(move || suite.run(&home)).await??;
        let (style, word, code) = match report.passed() {
            true => (GREEN, "ok", ExitCode::SUCCESS),
            false => (RED, "failed", ExitCode::FAILURE),
        };
        say!("{report}{style}{word}{style:#}: {}", report.tally())?;
        if let Some(file) = &self.junit {
            std::fs::write(file, report.junit()?)
                .map_err(|error| format!("cannot write {}: {error}", plain(file.display())))?;
        }
        Ok(code)
    }
}
