//! `isolation: worktree`: a checkout of a subagent's own, which is removed only if nothing happened in it.

use std::{
    fs,
    io::Write,
    path::{Path, PathBuf},
    time::Duration,
};

use modhost_policy::real_path;

use crate::{Harness, git::Git};

const PATIENCE: Duration = Duration::from_secs(300);

pub(super) struct Worktree {
    /// The top of the checkout that it was made from.
    pub checkout: PathBuf,
    pub path: PathBuf,
    branch: String,
    /// The commit that it began at.
    base: String,
}

impl Worktree {
    /// Checks out the project's last commit on a new branch, in `.claude/worktrees`.
    pub async fn add(harness: &Harness, subagent: &str) -> Result<Self, String> {
        let project = &harness.places.project;
        let checkout = real_path(
            git(harness, project, &["rev-parse", "--show-toplevel"])
                .await?
                .as_ref(),
        );
        let base = git(
            harness,
            project,
            &["rev-parse", "--verify", "--quiet", "HEAD"],
        )
        .await;
        let base = base.map_err(|_| "the repository has no commit")?;
        let folder = project.join(".claude/worktrees");
        if real_path(&folder) != folder {
            return Err(format!("{} leads elsewhere", folder.display()));
        }
        fs::create_dir_all(&folder).map_err(|error| format!("{}: {error}", folder.display()))?;
        // Or else `git add` in the main checkout would take the worktrees in.
        if let Ok(mut ignore) = fs::File::create_new(folder.join(".gitignore")) {
            ignore
                .write_all(b"/*\n")
                .map_err(|error| error.to_string())?;
        }
        let name = format!("agent-{subagent:.8}");
        let (path, branch) = (folder.join(&name), format!("worktree-{name}"));
        let _one_at_a_time = harness.subagents.repository.lock().await;
        git(
            harness,
            &folder,
            &["worktree", "add", "--quiet", "-b", &branch, &name, &base],
        )
        .await?;
        Ok(Self {
            checkout,
            path,
            branch,
            base,
        })
    }

    /// Removes it if it is surely unchanged. If it stays, this says where.
    pub async fn leave(self, harness: &Harness) -> Option<String> {
        let why = match self.remove_if_unchanged(harness).await {
            Ok(true) => return None,
            Ok(false) => "it has changes".to_owned(),
            Err(problem) => problem,
        };
        let (path, branch) = (self.path.display(), &self.branch);
        Some(format!(
            "The subagent's worktree is kept in {path}, on the branch {branch}: {why}."
        ))
    }

    /// An ignored file is a change, and so is a commit that was left behind.
    async fn remove_if_unchanged(&self, harness: &Harness) -> Result<bool, String> {
        let status = [
            "status",
            "--porcelain",
            "--ignored",
            "--untracked-files=normal",
            "--ignore-submodules=none",
        ];
        let branch = format!("refs/heads/{}", self.branch);
        let tips = git(harness, &self.path, &["rev-parse", "HEAD", &branch]).await?;
        let visited = git(harness, &self.path, &["rev-list", "--walk-reflogs", "HEAD"]).await?;
        let has_moved = tips
            .lines()
            .chain(visited.lines())
            .any(|commit| commit != self.base);
        if has_moved || !git(harness, &self.path, &status).await?.is_empty() {
            return Ok(false);
        }
        let _one_at_a_time = harness.subagents.repository.lock().await;
        git(
            harness,
            &self.checkout,
            &["worktree", "remove", &self.path.to_string_lossy()],
        )
        .await?;
        git(
            harness,
            &self.checkout,
            &["update-ref", "-d", &branch, &self.base],
        )
        .await?;
        Ok(true)
    }
}

async fn git(harness: &Harness, folder: &Path, arguments: &[&str]) -> Result<String, String> {
    let git = Git {
        harness,
        folder,
        patience: PATIENCE,
    };
    let printed = git.run_on_files(arguments, 1 << 20).await?;
    Ok(printed.trim_end_matches('\n').to_owned())
}
