//! Asking `gh` for a branch's workflow runs.

use std::time::SystemTime;

use modhost_sdk::prelude::*;
use serde::Deserialize;

use super::push::{Repository, Sent};

const FIELDS: &str =
    "databaseId,workflowDatabaseId,workflowName,event,headSha,createdAt,status,conclusion,url";
const TIMEOUT: Duration = Duration::from_secs(20);

/// See `gh help exit-codes`.
const NEEDS_LOGIN: i32 = 4;

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Run {
    pub database_id: u64,
    pub workflow_database_id: u64,
    pub workflow_name: String,
    /// What started it, such as `push`.
    pub event: String,
    pub head_sha: String,
    pub created_at: String,
    pub status: String,
    /// Empty until it has finished.
    pub conclusion: String,
    pub url: String,
}

impl Run {
    pub fn created(&self) -> Option<SystemTime> {
        humantime::parse_rfc3339(&self.created_at).ok()
    }

    pub fn has_finished(&self) -> bool {
        self.status == "completed"
    }

    /// A run that was cancelled or skipped has not.
    pub fn has_failed(&self) -> bool {
        matches!(
            &*self.conclusion,
            "failure" | "timed_out" | "startup_failure"
        )
    }
}

/// Why `gh` gave no runs.
#[derive(Debug, PartialEq)]
pub enum Trouble {
    /// Asking again will not help.
    Lasting(&'static str),
    /// It may, as when the network is down.
    Passing(String),
}

pub async fn runs(host: Host, sent: &Sent) -> Result<Vec<Run>, Trouble> {
    let list = [
        "run",
        "list",
        "--branch",
        &sent.branch,
        "--limit",
        "50",
        "--json",
        FIELDS,
    ];
    let gh = match &sent.repository {
        Repository::OnGitHub(name) => host.program("gh", [&list[..], &["--repo", name]].concat()),
        Repository::Of(folder) => host.program("gh", list).folder(folder),
    };
    let exit = gh.timeout(TIMEOUT).run().await.map_err(Trouble::from)?;
    if !exit.succeeded() {
        return Err(Trouble::of(exit.code(), &exit.stderr()));
    }
    serde_json::from_slice(exit.stdout_bytes())
        .map_err(|error| Trouble::Passing(format!("its answer is no list of runs ({error})")))
}

impl Trouble {
    fn of(code: Option<i32>, stderr: &str) -> Self {
        if code == Some(NEEDS_LOGIN) || stderr.contains("HTTP 401") {
            Self::Lasting("gh is logged out. Run `gh auth login`.")
        } else if stderr.contains("none of the git remotes") {
            Self::Lasting("gh knows none of its remotes.")
        } else {
            Self::Passing(stderr.trim().lines().next().unwrap_or_default().to_owned())
        }
    }
}

impl From<Error> for Trouble {
    fn from(error: Error) -> Self {
        match error.kind() {
            ErrorKind::NotFound => Self::Lasting("gh is not installed, or the folder is gone."),
            ErrorKind::NotGranted => Self::Lasting("its repository is outside the project."),
            _ => Self::Passing(error.to_string()),
        }
    }
}
