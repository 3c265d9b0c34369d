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
    /// Empty where the team gave none.
    name: String,
    pub program: String,
    pub arguments: Vec<String>,
    pub reason: String,
}

impl TeamRule {
    /// The name that it was given, or one such as `git-reset-hard`.
    pub fn name(&self) -> String {
        if !self.name.is_empty() {
            return self.name.clone();
        }
        let words = [&self.program].into_iter().chain(&self.arguments);
        words
            .map(|word| word.trim_start_matches('-'))
            .collect::<Vec<_>>()
            .join("-")
    }
}

impl Options {
    /// Refuses a team rule that could never match, since it would seem to protect and not do so.
    pub fn check(&self) -> Result<()> {
        for rule in &self.custom {
            let (
                name,
                TeamRule {
                    program, reason, ..
                },
            ) = (rule.name(), rule);
            let fault = if reason.is_empty() {
                "needs a reason"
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
