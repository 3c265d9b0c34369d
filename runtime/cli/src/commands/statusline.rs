//! `modhost statusline`: prints the mods' statuses and bands.

use std::{io::Write, process::ExitCode};

use clap::Args;
use modhost_bridge::{Agent, connect::Settings, status};

use crate::{Result, launch::ModFlags};

#[derive(Args)]
pub struct Statusline {
    /// First show what this shell command prints, given the same input
    #[arg(long, value_name = "COMMAND", allow_hyphen_values = true)]
    with: Option<String>,
    /// The same, for the status line in the user's own settings
    #[arg(long, conflicts_with = "with")]
    with_user: bool,
}

impl Statusline {
    /// Claude Code reads through a pipe and still shows colour, so none is stripped.
    pub fn run(self, flags: ModFlags) -> Result {
        let other = match self.with_user {
            true => Settings::of_user(Agent::Claude)?.other_status_line(),
            false => self.with,
        };
        std::io::stdout().write_all(status::lines(&flags, other.as_deref())?.as_bytes())?;
        Ok(ExitCode::SUCCESS)
    }
}
