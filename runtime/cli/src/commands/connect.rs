//! `modhost connect` and `modhost disconnect`: edit another agent's settings.

use std::process::ExitCode;

use clap::{Args, builder::styling::Style};
use modhost_bridge::{
    Agent,
    connect::{Edit, Settings, this_program},
};
use modhost_policy::Project;
use similar::TextDiff;

use crate::{
    Result, launch,
    terminal::{GREEN, RED, YELLOW, plain, say},
};

#[derive(Args)]
pub struct Connect {
    /// claude, codex or gemini
    agent: Agent,
    /// Edit this project's settings, and not your own
    #[arg(long)]
    project: bool,
    /// Show the difference, and change nothing
    #[arg(long)]
    dry_run: bool,
}

impl Connect {
    pub fn connect(self) -> Result {
        let settings = self.settings()?;
        let edits = settings.connect(&this_program(self.project)?)?;
        self.carry_out(
            &edits,
            "is connected already",
            "is connected, from its next session",
        )?;
        if !self.dry_run {
            if let Some(step) = settings.trust_step() {
                say!("{YELLOW}One step is left.{YELLOW:#} {step}")?;
            }
            say!("`modhost doctor` checks that it is guarded.")?;
        }
        Ok(ExitCode::SUCCESS)
    }

    pub fn disconnect(self) -> Result {
        let edits = self.settings()?.disconnect()?;
        self.carry_out(&edits, "is not connected", "is disconnected")?;
        Ok(ExitCode::SUCCESS)
    }

    fn settings(&self) -> Result<Settings> {
        Ok(match self.project {
            true => Settings::of_project(
                self.agent,
                Project::discover(&launch::current_dir()?).root(),
            ),
            false => Settings::of_user(self.agent)?,
        })
    }

    fn carry_out(&self, edits: &[Edit], unchanged: &str, changed: &str) -> Result<()> {
        let agent = self.agent;
        if edits.is_empty() {
            return Ok(say!("{agent} {unchanged}. Nothing was changed.")?);
        }
        if self.dry_run {
            return edits.iter().try_for_each(show);
        }
        edits.iter().try_for_each(Edit::apply)?;
        for edit in edits {
            say!("Changed {}", plain(edit.file.display()))?;
        }
        Ok(say!("{agent} {changed}.")?)
    }
}

fn show(edit: &Edit) -> Result<()> {
    let file = edit.file.to_string_lossy();
    let difference = TextDiff::from_lines(&edit.before, &edit.after);
    for line in plain(
        difference
            .unified_diff()
            .context_radius(1)
            .header(&file, &file),
    )
    .lines()
    {
        let style = match line.as_bytes().first() {
            Some(b'+') => GREEN,
            Some(b'-') => RED,
            _ => Style::new(),
        };
        say!("{style}{line}{style:#}")?;
    }
    Ok(())
}
