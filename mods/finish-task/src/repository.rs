//! Asking git. Each command line here has its template in `mod.toml`, and only reads.

use modhost_sdk::{Program, join, prelude::*};

use crate::commit::{Change, Commit};
use crate::position::Position;

/// The commit waits for the first of these commands, so none may take long.
const PATIENCE: Duration = Duration::from_secs(5);

/// A checkout that has at least one commit.
pub struct Repository {
    /// Its top folder, which tells it from others.
    pub top: String,
    /// Where it stood when it was found.
    pub position: Position,
    git: Git,
}

/// Git, in a folder. The top of a repository may lie above the project, and so outside the grant.
struct Git {
    host: Host,
    folder: String,
}

impl Git {
    fn run(&self, arguments: &[&str]) -> Program {
        let git = self.host.program("git", arguments);
        git.folder(&self.folder).timeout(PATIENCE)
    }

    async fn log(&self, which: &str, most: &str, from: &[&str]) -> Result<Vec<Commit>> {
        let start = [
            "log",
            which,
            most,
            "--no-show-signature",
            "--format=%H %at %s",
        ];
        let log = self.run(&[&start, from, &["--"]].concat()).output().await?;
        Ok(log.lines().filter_map(Commit::parse).collect())
    }
}

impl Repository {
    /// The repositories that hold these folders, each once.
    pub async fn find(host: Host, folders: &[String]) -> Result<Vec<Self>> {
        let mut found: Vec<Self> = Vec::new();
        for folder in folders.iter().cloned() {
            let opened = Self::open(Git { host, folder }).await?;
            found.extend(opened.filter(|new| found.iter().all(|old| old.top != new.top)));
        }
        Ok(found)
    }

    async fn open(git: Git) -> Result<Option<Self>> {
        let head = git.run(&[
            "rev-parse",
            "--show-toplevel",
            "--verify",
            "--quiet",
            "HEAD",
        ]);
        let reflog = git.run(&[
            "log",
            "--walk-reflogs",
            "--max-count=100",
            "--no-show-signature",
            "--date=unix",
            "--format=%H %gd %gs",
            "HEAD",
            "--",
        ]);
        let (head, reflog) = join(head.run(), reflog.output()).await;
        let head = match head {
            Ok(head) if head.succeeded() => head.stdout().into_owned(),
            // There is no repository here, or no commit in it.
            Ok(_) => return Ok(None),
            // There is no such folder, or it is none of this mod's business.
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotGranted) => {
                return Ok(None);
            }
            Err(error) => return Err(error),
        };
        let Some((top, head)) = head.trim_end().rsplit_once('\n') else {
            return Err(Error::new("git named no top folder"));
        };
        Ok(Some(Self {
            top: top.to_owned(),
            position: Position::new(head, &reflog?),
            git,
        }))
    }

    /// A commit and the 20 before it, leaving out merges.
    pub async fn history(&self, id: &str) -> Result<Vec<Commit>> {
        self.git.log("--no-merges", "--max-count=21", &[id]).await
    }

    /// The recent commits that are on a branch, or beneath a detached `HEAD`.
    pub async fn living_commits(&self) -> Result<Vec<Commit>> {
        self.git
            .log("--branches", "--max-count=500", &["HEAD"])
            .await
    }

    /// The recent commits that a remote is known to have.
    pub async fn pushed_commits(&self) -> Result<Vec<Commit>> {
        self.git.log("--remotes", "--max-count=500", &[]).await
    }

    /// The files under a folder in a commit, from that folder.
    pub async fn files(&self, id: &str, folder: &str) -> Result<Vec<String>> {
        let tree = format!("{id}:{folder}");
        let list = self
            .git
            .run(&["ls-tree", "-r", "-z", "--name-only", "--full-tree", &tree]);
        Ok(list
            .output()
            .await?
            .split_terminator('\0')
            .map(String::from)
            .collect())
    }

    /// What a commit changed. With `-z`, git quotes no name.
    pub async fn changes(&self, id: &str) -> Result<Vec<Change>> {
        let diff = self.git.run(&[
            "diff-tree",
            "-r",
            "-z",
            "--root",
            "--numstat",
            "--no-renames",
            "--no-commit-id",
            id,
            "--",
        ]);
        let records = diff.output().await?;
        Ok(records.split('\0').filter_map(Change::parse).collect())
    }

    /// Those of these paths that are folders in a commit.
    pub async fn folders<'a>(&self, id: &str, paths: &[&'a str]) -> Result<Vec<&'a str>> {
        let objects: String = paths.iter().map(|path| format!("{id}:{path}\n")).collect();
        let check = self.git.run(&["cat-file", "--batch-check=%(objecttype)"]);
        let kinds = check.stdin(objects).output().await?;
        let found = kinds.lines().zip(paths).filter(|(kind, _)| *kind == "tree");
        Ok(found.map(|(_, path)| *path).collect())
    }
}
