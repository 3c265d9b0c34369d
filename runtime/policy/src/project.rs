//! The project that an agent works in, and its git worktrees.

use std::fs;
use std::path::{Path, PathBuf};

use crate::disk;

/// A project's config, from its root.
pub(crate) const CONFIG: &str = ".modhost/config.toml";

/// A project's folder.
#[derive(Debug, Clone)]
pub struct Project {
    root: PathBuf,
    cwd: PathBuf,
}

impl Project {
    /// The nearest folder, from `cwd` up, that has `.modhost/config.toml` or `.git`; else `cwd`.
    pub fn discover(cwd: &Path) -> Self {
        let cwd = disk::real(cwd);
        let is_root = |folder: &&Path| has(folder, CONFIG) || has(folder, ".git");
        let root = cwd.ancestors().find(is_root).unwrap_or(&cwd).to_owned();
        Self { root, cwd }
    }

    /// The project as if its root were `root`.
    pub(crate) fn rooted_at(&self, root: &Path) -> Self {
        let (root, cwd) = (root.to_owned(), self.cwd.clone());
        Self { root, cwd }
    }

    /// Where the search for the root began.
    pub(crate) fn cwd(&self) -> &Path {
        &self.cwd
    }

    /// The project's folder, with symlinks resolved.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Where the project's config is, or would be.
    pub fn config_file(&self) -> PathBuf {
        self.root.join(CONFIG)
    }

    /// The project's folder in each checkout of its repository, the main one first. They are read
    /// anew each time, since agents add worktrees as they work.
    ///
    /// A checkout counts only if it and the repository name each other: anyone can write a `.git`
    /// file that claims a repository.
    pub fn worktrees(&self) -> Vec<PathBuf> {
        let Some((top, repository)) = self.repository() else {
            return Vec::new();
        };
        let main = repository.parent().filter(|_| repository.ends_with(".git"));
        let linked = fs::read_dir(repository.join("worktrees"))
            .into_iter()
            .flatten()
            .flatten()
            .filter_map(|entry| {
                let link = follow_file(&entry.path().join("gitdir"), "")?;
                let checkout = link.parent()?;
                (repository_of(checkout)? == repository).then(|| checkout.to_owned())
            });
        let within = self.root.strip_prefix(top).unwrap_or(Path::new(""));
        let checkouts = main.map(Path::to_owned).into_iter().chain(linked);
        checkouts.map(|top| disk::tidy(&top.join(within))).collect()
    }

    /// For a project in a linked worktree, its folder in the main checkout.
    pub(crate) fn in_main_checkout(&self) -> Option<PathBuf> {
        let (top, repository) = self.repository()?;
        let is_linked = repository.ends_with(".git") && !repository.starts_with(top);
        let main = || self.worktrees().into_iter().next();
        is_linked.then(main).flatten()
    }

    /// Whether a resolved path is in the project or one of its worktrees.
    pub(crate) fn contains(&self, path: &Path) -> bool {
        path.starts_with(&self.root) || self.worktrees().iter().any(|top| path.starts_with(top))
    }

    /// The top of the checkout that holds the project, and the folder of git's own files.
    pub(crate) fn repository(&self) -> Option<(&Path, PathBuf)> {
        let top = self.root.ancestors().find(|folder| has(folder, ".git"))?;
        Some((top, repository_of(top)?))
    }
}

fn has(folder: &Path, name: &str) -> bool {
    folder.join(name).symlink_metadata().is_ok()
}

fn repository_of(checkout: &Path) -> Option<PathBuf> {
    let link = checkout.join(".git");
    if link.is_dir() {
        return Some(disk::real(&link));
    }
    let private = follow_file(&link, "gitdir: ")?;
    let Some(common) = follow_file(&private.join("commondir"), "") else {
        // A submodule, or a repository kept apart from its checkout, but not another checkout's.
        return (!private.ends_with(".git")).then_some(private);
    };
    let is_registered = private.parent()? == common.join("worktrees")
        && follow_file(&private.join("gitdir"), "")? == link;
    is_registered.then_some(common)
}

/// Follows one of git's one-line files that hold a path.
fn follow_file(file: &Path, prefix: &str) -> Option<PathBuf> {
    let text = String::from_utf8(disk::read(file, 1 << 20).ok()?).ok()?;
    let target = text.strip_prefix(prefix)?.trim_end_matches(['\r', '\n']);
    Some(disk::real(&file.parent()?.join(target)))
}
