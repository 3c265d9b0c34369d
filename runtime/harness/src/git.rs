//! git as the harness runs it, with no one's approval: so it runs nothing that the repository names.

use std::{path::Path, time::Duration};

use modhost_policy::GIT_SETTINGS;

use crate::{Harness, process};

const LONGEST_CONFIG: usize = 1 << 20;

#[derive(Clone, Copy)]
pub(crate) struct Git<'a> {
    pub harness: &'a Harness,
    pub folder: &'a Path,
    /// How long one run may take.
    pub patience: Duration,
}

impl Git<'_> {
    /// What git printed, without its middle if that is over `limit` bytes, or why it failed.
    pub async fn run(self, arguments: &[&str], limit: usize) -> Result<String, String> {
        self.run_with(arguments, &[], limit).await
    }

    /// The same, for a command that compares or checks out files, which git runs through their filters.
    /// Those that the repository's own config names are switched off, since that config may have come
    /// in an archive.
    pub async fn run_on_files(self, arguments: &[&str], limit: usize) -> Result<String, String> {
        let list = ["config", "--list", "--name-only", "--show-scope"];
        let config = self.run(&list, LONGEST_CONFIG).await?;
        if config.len() >= LONGEST_CONFIG {
            return Err("git's config is too long".to_owned());
        }
        let keys = config.lines().filter_map(|line| line.split_once('\t'));
        let filters = keys.filter(|(scope, key)| {
            matches!(*scope, "local" | "worktree") && key.starts_with("filter.")
        });
        let blanked: Vec<_> = filters.map(|(_, key)| key).collect();
        self.run_with(arguments, &blanked, limit).await
    }

    /// `blanked` are keys of its config.
    async fn run_with(
        self,
        arguments: &[&str],
        blanked: &[&str],
        limit: usize,
    ) -> Result<String, String> {
        let mut git = self.harness.environment.command("git");
        let settings = GIT_SETTINGS
            .iter()
            .chain(&["color.status=never", "core.quotePath=false"]);
        git.args(settings.flat_map(|setting| ["-c", *setting]));
        // Unlike `-c`, this takes a key with `=` in it.
        git.args(
            blanked
                .iter()
                .map(|key| format!("--config-env={key}=MODHOST_BLANK")),
        );
        git.env("MODHOST_BLANK", "");
        // It takes no lock from the person's own git, and fetches nothing for a partial clone.
        git.env("GIT_OPTIONAL_LOCKS", "0")
            .env("GIT_ALLOW_PROTOCOL", "");
        git.args(arguments).current_dir(self.folder);
        let exit = process::run(git, &[], self.patience, limit).await;
        match exit.map_err(|error| format!("git could not be run: {error}"))? {
            exit if exit.code == Some(0) => Ok(exit.stdout),
            exit => Err(format!(
                "`git {}` failed: {}",
                arguments[0],
                exit.stderr.trim()
            )),
        }
    }
}
