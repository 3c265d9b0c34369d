//! `modhost check`: asks the guards about a call, and never runs it.

mod answer;
mod batch;
mod question;

use std::{process::ExitCode, sync::Arc};

pub use answer::Answer;
use clap::Args;
use modhost_protocol::SessionStart;

use crate::{
    Result,
    launch::{self, Launch, ModFlags},
    terminal::{self, StandardError, say},
};

/// Its name in the journal.
pub const AGENT: &str = "check";

#[derive(Args)]
#[command(
    after_help = "Exits with 0 if the call is allowed, 1 if it is refused or needs a person, and 2 on an error."
)]
pub struct Check {
    /// The command line, in quotes. For another tool: a file's path, or its input as JSON
    #[arg(required_unless_present = "batch")]
    command: Option<String>,
    /// The tool that would be called
    #[arg(long, value_name = "NAME", default_value = "Bash")]
    tool: String,
    /// Print the answer as JSON
    #[arg(long)]
    json: bool,
    /// Read JSON Lines (`tool`, and `command` or `input`), and print a line of JSON for each
    #[arg(long, conflicts_with = "command")]
    batch: bool,
}

impl Check {
    pub fn run(self, flags: ModFlags) -> Result {
        launch::block_on(async move {
            let cwd = launch::current_dir()?;
            let setup = launch::resolve(&flags.request(&cwd)?).await?;
            setup.notices.iter().for_each(terminal::warn);
            let launch = Launch {
                agent: AGENT,
                session_id: &format!(
                    "check-{}-{}",
                    jiff::Timestamp::now().as_millisecond(),
                    std::process::id()
                ),
                cwd: &cwd,
                screen: Arc::new(StandardError),
                dry_run: true,
            };
            let mods = launch.start(&setup).await;
            mods.runtime.raise(SessionStart::default()).await;
            let cwd = cwd.to_string_lossy();
            let code = match &self.command {
                None => batch::run(&mods.runtime, &self.tool, &cwd).await?,
                Some(text) => {
                    let answer =
                        Answer::to(question::from_text(&self.tool, text, &cwd)?, &mods.runtime)
                            .await;
                    if self.json {
                        say!("{}", serde_json::to_string(&answer)?)?;
                    } else {
                        say!("{answer}")?;
                    }
                    answer.exit_code()
                }
            };
            mods.close();
            Ok(ExitCode::from(code))
        })
    }
}
