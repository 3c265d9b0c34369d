//! The folders of a session.

use std::path::{Path, PathBuf};

use modhost_policy::{Digest, Scope, real_path};

/// The folders of a session. All are absolute, with symlinks resolved.
#[derive(Clone, Debug)]
pub struct Places {
    /// The project, the user's folders and what is protected.
    pub scope: Scope,
    /// Where the session began.
    pub start: PathBuf,
    /// The folder that the agent works in: the project, unless that holds the user's whole home.
    pub project: PathBuf,
}

impl Places {
    /// The places of a session that begins in `cwd`.
    pub fn new(scope: &Scope, cwd: &Path) -> Self {
        let (start, root) = (real_path(cwd), scope.project().root());
        let holds_home = (scope.user_folder()).is_some_and(|home| home.starts_with(root));
        Self {
            scope: scope.clone(),
            project: if holds_home { &start } else { root }.to_owned(),
            start,
        }
    }

    /// `CLAUDE_PROJECT_DIR`: where the session began if that has a `.claude` of its own, or else the project.
    pub fn claude_project(&self) -> &Path {
        match self.start.join(".claude").is_dir() {
            true => &self.start,
            false => &self.project,
        }
    }

    /// Where modhost keeps the project's transcripts and approvals.
    pub fn records(&self) -> PathBuf {
        let digest = Digest::of(self.project.as_os_str().as_encoded_bytes()).to_string();
        let name = slug(self.project.file_name().unwrap_or_default().as_ref());
        let folder = format!("{name:.100}-{}", &digest[digest.len() - 16..]);
        self.scope.home().data_dir().join("projects").join(folder)
    }

    /// The transcript of a session.
    pub fn transcript(&self, session: &str) -> PathBuf {
        self.records().join(format!("{session}.jsonl"))
    }

    /// The folder that has, for each session, a folder of its subagents' transcripts.
    pub fn subagent_records(&self) -> PathBuf {
        self.records().join("subagents")
    }

    /// The agent's own memory, which all the worktrees of a repository share with Claude Code.
    pub fn memory(&self) -> Option<PathBuf> {
        let worktrees = self.scope.project().worktrees();
        let name = slug(worktrees.first().unwrap_or(&self.project));
        let projects = self.scope.claude_folder()?.join("projects");
        Some(real_path(&projects).join(name).join("memory"))
    }
}

fn slug(path: &Path) -> String {
    let text = path.to_string_lossy();
    text.replace(|letter: char| !letter.is_ascii_alphanumeric(), "-")
}
