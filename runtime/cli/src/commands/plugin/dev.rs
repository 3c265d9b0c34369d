//! `modhost plugin dev`: a mod that reloads and is tested on each save, and judges what the author types.

use std::{path::PathBuf, process::ExitCode, sync::Arc};

use clap::Args;
use modhost_devkit::Reloader;
use modhost_engine::{Notice, Runtime, Screen, Services, Session, Show};
use modhost_policy::{Request, Scripts, Setup, Source};
use modhost_protocol::{SessionStart, ToolCall};
use tokio::io::{AsyncBufReadExt, BufReader};

use super::test::Test;
use crate::{
    Result,
    commands::check::Answer,
    launch::{self, ModFlags},
    terminal::{self, BOLD, DIM, StandardError, plain, say},
    typescript,
};

#[derive(Args)]
#[command(
    after_help = "The mod runs with the grants that it asks for, and with its options from your config."
)]
pub struct Dev {
    /// The mod's folder
    #[arg(default_value = ".")]
    dir: PathBuf,
}

impl Dev {
    pub fn run(self, mut flags: ModFlags) -> Result {
        typescript::require_mod(&self.dir)?;
        let folder = self.dir.canonicalize()?;
        if typescript::reader().is_in(&folder) {
            modhost_devkit::write_types(&folder)?;
        }
        flags.plugin_dir = vec![folder.clone()];
        let cwd = launch::current_dir()?;
        let request = flags.request(&cwd)?;
        launch::block_on(async move {
            let setup = alone(launch::resolve(&request).await?, &request);
            setup.notices.iter().for_each(terminal::warn);
            let screen = Arc::new(AuthorsScreen);
            let services = Services {
                screen: screen.clone(),
                ..Services::default()
            };
            let session = Session::new("dev", "dev", &cwd, setup.scope.clone());
            let runtime = Arc::new(Runtime::load(session, services, setup.entries()).await);
            runtime.raise(SessionStart::default()).await;

            let home = setup.scope.home().clone();
            let resolve = move || {
                let request = request.clone();
                async move {
                    launch::resolve_as_built(&request)
                        .await
                        .map(|setup| alone(setup, &request))
                }
            };
            let _reloader = Reloader::start(Arc::clone(&runtime), screen, setup, resolve)?;
            say!("{DIM}Type a command to see the verdict; it will not run. Ctrl-D ends.{DIM:#}")?;
            let tests = Test::of(self.dir);
            tokio::select! {
                ended = tests.on_each_save(None, &home) => ended,
                ended = judge_lines(&runtime) => ended,
            }
        })
    }
}

/// Leaves out the other mods, so that each verdict is this one's.
fn alone(mut setup: Setup, request: &Request) -> Setup {
    let is_own = |source: &Source| matches!(source, Source::Path(path) if request.plugin_dirs.contains(path));
    setup.mods.retain(|one| is_own(&one.origin.source));
    setup
}

async fn judge_lines(runtime: &Runtime) -> Result {
    let cwd = runtime.session().cwd.to_string_lossy();
    let mut lines = BufReader::new(tokio::io::stdin()).lines();
    while let Some(line) = lines.next_line().await? {
        if !line.trim().is_empty() {
            let answer = Answer::to(ToolCall::bash(&line, &*cwd), runtime).await;
            for printed in runtime
                .mods()
                .iter()
                .map(|one| one.take_output())
                .filter(|text| !text.is_empty())
            {
                say!("{DIM}{}{DIM:#}", plain(printed.trim_end()))?;
            }
            say!("{answer}")?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

/// Shows the status line too, and takes a reload for good news.
struct AuthorsScreen;

impl Screen for AuthorsScreen {
    fn show(&self, mod_name: &str, item: Show) {
        match &item {
            Show::Status(spans) if !spans.is_empty() => drop(say!("{BOLD}status:{BOLD:#} {item}")),
            _ => StandardError.show(mod_name, item),
        }
    }

    fn notice(&self, mod_name: &str, notice: Notice) {
        match notice {
            Notice::Reloaded => drop(say!("{BOLD}{mod_name}{BOLD:#} {notice}")),
            _ => StandardError.notice(mod_name, notice),
        }
    }
}
