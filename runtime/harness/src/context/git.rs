//! The state of the repository, as a conversation begins.

use std::{path::Path, time::Duration};

use async_trait::async_trait;
use modhost_policy::GIT_SETTINGS;

use super::Source;
use crate::{Agent, Harness, process};

/// How long a start may wait for one run of git.
const PATIENCE: Duration = Duration::from_secs(2);
const LONGEST_OUTPUT: usize = 2000;
const LONGEST_CONFIG: usize = 1 << 20;

pub(super) struct GitStatus;

#[async_trait]
impl Source for GitStatus {
    async fn opening(&self, agent: &Agent) -> Vec<String> {
        Vec::from_iter(status(agent.harness(), &agent.cwd()).await)
    }
}

/// What the model is told of the repository that a folder is in, if it is in one.
pub(super) async fn status(harness: &Harness, folder: &Path) -> Option<String> {
    let is_checkout = folder.ancestors().any(|top| top.join(".git").exists());
    if !is_checkout || !harness.settings.includes_git_status() {
        return None;
    }
    let git = Git { harness, folder };
    let log = [
        "log",
        "--oneline",
        "--no-show-signature",
        "--no-decorate",
        "--no-color",
        "-5",
    ];
    let (changes, log) = tokio::join!(git.changes(), git.run(&log, &[], LONGEST_OUTPUT));
    let mut text = format!("The repository as it was at this point:\n\n{}", changes?);
    if let Some(log) = log {
        text.extend(["\nLatest commits:\n", &log]);
    }
    Some(text.trim_end().to_owned())
}

struct Git<'a> {
    harness: &'a Harness,
    folder: &'a Path,
}

impl Git<'_> {
    /// To compare a file, git runs it through its filter. Those that the repository's own config
    /// names are switched off, since that config may have come in an archive.
    async fn changes(&self) -> Option<String> {
        let list = ["config", "--list", "--name-only", "--show-scope"];
        let config = self.run(&list, &[], LONGEST_CONFIG).await;
        let config = config.filter(|config| config.len() < LONGEST_CONFIG)?;
        let keys = config.lines().filter_map(|line| line.split_once('\t'));
        let filters = keys.filter(|(scope, key)| {
            matches!(*scope, "local" | "worktree") && key.starts_with("filter.")
        });
        let blanked: Vec<_> = filters.map(|(_, key)| key).collect();
        let status = ["status", "--short", "--branch", "--ignore-submodules=dirty"];
        self.run(&status, &blanked, LONGEST_OUTPUT).await
    }

    /// What git printed, if it succeeded in time. `blanked` are keys of its config.
    async fn run(&self, arguments: &[&str], blanked: &[&str], limit: usize) -> Option<String> {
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
        let exit = process::run(git, &[], PATIENCE, limit).await.ok()?;
        (exit.code == Some(0)).then_some(exit.stdout)
    }
}
