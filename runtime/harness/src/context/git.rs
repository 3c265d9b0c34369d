//! The state of the repository, as a conversation begins.

use std::{path::Path, time::Duration};

use async_trait::async_trait;

use super::Source;
use crate::{Agent, Harness, git::Git};

/// How long a start may wait for one run of git.
const PATIENCE: Duration = Duration::from_secs(2);
const LONGEST_OUTPUT: usize = 2000;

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
    let git = Git {
        harness,
        folder,
        patience: PATIENCE,
    };
    let log = [
        "log",
        "--oneline",
        "--no-show-signature",
        "--no-decorate",
        "--no-color",
        "-5",
    ];
    let status = ["status", "--short", "--branch", "--ignore-submodules=dirty"];
    let (changes, log) = tokio::join!(
        git.run_on_files(&status, LONGEST_OUTPUT),
        git.run(&log, LONGEST_OUTPUT)
    );
    let mut text = format!(
        "The repository as it was at this point:\n\n{}",
        changes.ok()?
    );
    if let Ok(log) = log {
        text.extend(["\nLatest commits:\n", &log]);
    }
    Some(text.trim_end().to_owned())
}
