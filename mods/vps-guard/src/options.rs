//! The options that `mod.toml` declares. The host fills in their defaults.

use modhost_sdk::{Error, Result};
use serde::Deserialize;

#[derive(Deserialize)]
pub struct Options {
    pub shared_branches: Vec<String>,
    pub task_key: String,
    pub rules: Switches,
    pub custom: Vec<TeamRule>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Switches {
    pub volume_prune: bool,
    pub image_prune_all: bool,
    pub compose_down_volumes: bool,
    pub force_push: bool,
    pub behind_upstream: bool,
    pub commit_colon: bool,
    pub unreadable: bool,
}

#[derive(Deserialize)]
pub struct TeamRule {
    pub name: String,
    pub program: String,
    pub arguments: Vec<String>,
    pub reason: String,
}

impl Options {
    /// Refuses a team rule that could never match, since it would seem to protect and not do so.
    pub fn check(&self) -> Result<()> {
        for TeamRule {
            name,
            program,
            reason,
            ..
        } in &self.custom
        {
            let fault = if name.is_empty() || reason.is_empty() {
                "needs a name and a reason"
            } else if program.is_empty()
                || program.contains([' ', '/', '\\'])
                || program.ends_with(".exe")
            {
                "needs a program's bare name, with no folder or `.exe`; a subcommand goes under `arguments`"
            } else {
                continue;
            };
            return Err(Error::new(format!(
                "the custom rule \"{name}\" for \"{program}\" {fault}"
            )));
        }
        Ok(())
    }
}
