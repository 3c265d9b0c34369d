//! A file or folder that a call would touch.

use std::{
    path::{Path, PathBuf},
    sync::OnceLock,
};

use modhost_policy::{real_path, tidy_path};
use modhost_shell::Word;

use super::Fit;

/// Past this many files, what a folder holds counts as unknown.
const MOST_CONTENTS: usize = 20_000;

/// With these, `git rev-parse` prints a path in `.git`.
const PRINTS_GIT_DIR: [&str; 3] = ["-git-dir", "--git-common-dir", "--git-path"];

pub(super) struct Target {
    /// Absolute, with its symlinks as they were named.
    pub asked: PathBuf,
    pub real: PathBuf,
    /// Whether all that is beneath it is changed or copied too.
    pub is_tree: bool,
    contents: OnceLock<Vec<PathBuf>>,
}

impl Target {
    pub fn new(path: &Path, is_tree: bool) -> Self {
        Self {
            asked: tidy_path(path),
            real: real_path(path),
            is_tree,
            contents: OnceLock::new(),
        }
    }

    /// Whether anything beneath it is wanted, by its name or by where that leads.
    pub fn holds(&self, is_wanted: impl Fn(&Path) -> bool) -> Fit {
        let contents = self.contents.get_or_init(|| contents_of(&self.real));
        match contents.iter().any(|path| is_wanted(path)) {
            false if contents.len() >= MOST_CONTENTS => Fit::Perhaps,
            holds => holds.into(),
        }
    }
}

fn contents_of(folder: &Path) -> Vec<PathBuf> {
    let (mut contents, mut waiting) = (Vec::new(), vec![folder.to_owned()]);
    while let Some(folder) = waiting.pop().filter(|_| contents.len() < MOST_CONTENTS) {
        let entries = folder.read_dir().into_iter().flatten().flatten();
        for entry in entries.take(MOST_CONTENTS) {
            match entry.file_type() {
                Ok(kind) if kind.is_file() => {}
                Ok(kind) if kind.is_dir() => waiting.push(entry.path()),
                _ => {
                    let real = real_path(&entry.path());
                    contents.push(real.clone());
                    waiting.push(real);
                }
            }
            contents.push(entry.path());
        }
    }
    contents
}

/// The names that a computed path is known to pass through, with `…` for the rest.
pub(super) fn sketch(word: &Word) -> PathBuf {
    let prints = |line: &str| PRINTS_GIT_DIR.iter().any(|option| line.contains(option));
    let is_git_dir = word.variable() == Some("GIT_DIR") || word.printed_by().is_some_and(prints);
    let unknown = if is_git_dir { "/…/.git/" } else { "/…/" };
    let text = word.text().replace(Word::COMPUTED, unknown);
    Path::new(text.trim_start_matches('/'))
        .components()
        .collect()
}

/// The outermost paths that are wanted beneath a folder, outside git's store and `node_modules`.
pub(crate) fn search(folder: &Path, is_wanted: impl Fn(&Path) -> bool) -> Vec<PathBuf> {
    let (mut found, mut waiting) = (Vec::new(), vec![folder.to_owned()]);
    while let Some(folder) = waiting.pop() {
        for entry in folder.read_dir().into_iter().flatten().flatten() {
            let is_skipped = [".git", "node_modules"]
                .iter()
                .any(|name| entry.file_name() == *name);
            if is_wanted(&entry.path()) {
                found.push(entry.path());
            } else if !is_skipped && entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                waiting.push(entry.path());
            }
        }
    }
    found
}
