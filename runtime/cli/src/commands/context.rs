//! `modhost context`: what the agent's model would be sent here, what it would not, and why.

use std::{path::PathBuf, process::ExitCode, sync::Arc};

use clap::{
    Args,
    builder::styling::{AnsiColor, Style},
};
use modhost_engine::{Color, Span};
use modhost_harness::{Event, Flags, Frontend, Harness, context::Report};
use modhost_policy::{real_path, tidy_path};

use crate::{
    Result,
    launch::{self, Launch, ModFlags},
    terminal::{self, DIM, StandardError, say},
};

#[derive(Args)]
pub struct Context {
    /// Also list what reading this file would add
    file: Option<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// More settings, as for the agent: a file, or JSON
    #[arg(long, value_name = "FILE|JSON")]
    settings: Option<String>,
    /// Another folder to work in, as for the agent (repeatable)
    #[arg(long, value_name = "DIR")]
    add_dir: Vec<String>,
}

impl Context {
    pub fn run(self, mods: ModFlags) -> Result {
        let cwd = real_path(&launch::current_dir()?);
        let file = self.file.map(|file| tidy_path(&cwd.join(file)));
        if let Some(folder) = file.as_ref().filter(|file| file.is_dir()) {
            return Err(format!("{} is a folder; name a file in it", folder.display()).into());
        }
        let flags = Flags {
            settings: self.settings,
            folders: self.add_dir,
            ..Flags::default()
        };
        let report = launch::block_on(async move {
            let request = mods.request(&cwd)?;
            let setup = launch::resolve_as_built(&request).await?;
            setup.notices.iter().for_each(terminal::warn);
            let launch = Launch {
                agent: "modhost",
                session_id: "context",
                cwd: &cwd,
                screen: Arc::new(StandardError),
                dry_run: false,
            };
            let launched = launch.start(&setup).await;
            let runtime = Arc::clone(&launched.runtime);
            let harness = Harness::open(runtime, Arc::new(StandardError), &request, &flags)?;
            let report = Report::of(&Arc::new(harness), file).await;
            launched.close();
            Ok(report)
        })?;
        if self.json {
            say!("{}", terminal::json(&report)?)?;
        } else {
            for line in report.lines() {
                say!("{}", line.iter().map(styled).collect::<String>())?;
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}

impl Frontend for StandardError {
    fn show(&self, _subagent: Option<&str>, event: Event) {
        if let Event::Notice(notice) = event {
            terminal::warn(notice);
        }
    }
}

fn styled(span: &Span) -> String {
    let style = match span.color {
        Color::Plain => Style::new(),
        Color::Gray => DIM,
        Color::Red => AnsiColor::Red.on_default(),
        Color::Yellow => AnsiColor::Yellow.on_default(),
        Color::Green => AnsiColor::Green.on_default(),
        Color::Blue => AnsiColor::Blue.on_default(),
        Color::Magenta => AnsiColor::Magenta.on_default(),
        Color::Cyan => AnsiColor::Cyan.on_default(),
    };
    let style = if span.bold { style.bold() } else { style };
    format!("{style}{}{style:#}", span.text)
}
