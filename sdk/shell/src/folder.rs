//! The folder that a command runs in.

use std::sync::Arc;

use crate::Word;

/// A longer path is refused by the system, and would make each `cd` cost more than the last.
const MAX_PATH: usize = 4096;

/// Where a command runs, if every `cd` before it succeeds. Paths use `/`, and `..` is folded by text.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Folder {
    /// The folder that the line starts in.
    #[default]
    Start,
    /// An absolute path, or one relative to the starting folder.
    Path(Arc<str>),
    /// A path relative to the home folder; empty for the home folder itself.
    Home(Arc<str>),
    /// It is computed, or depends on which branch of the line runs.
    Unknown,
}

impl Folder {
    /// The folder after `cd target`.
    pub fn join(&self, target: &Word) -> Folder {
        let Some(target) = target
            .literal()
            .filter(|text| !target.is_pattern() && text.len() <= MAX_PATH)
        else {
            return Folder::Unknown;
        };
        let target = target.replace('\\', "/");
        let (home, path) = match (target.strip_prefix('~'), self) {
            (Some(rest), _) if rest.is_empty() || rest.starts_with('/') => {
                (true, format!(".{rest}"))
            }
            (Some(_), _) => return Folder::Unknown,
            _ if !root(&target).is_empty() => (false, target),
            (_, Folder::Start) => (false, target),
            (_, Folder::Path(base)) => (false, format!("{base}/{target}")),
            (_, Folder::Home(base)) => (true, format!("./{base}/{target}")),
            (_, Folder::Unknown) => return Folder::Unknown,
        };
        match tidy(&path) {
            path if path.len() > MAX_PATH => Folder::Unknown,
            path if home => Folder::Home(path.into()),
            path if path.is_empty() => Folder::Start,
            path => Folder::Path(path.into()),
        }
    }

    /// The path, absolute or relative to the starting folder, which is `.`. None for the others.
    pub fn path(&self) -> Option<&str> {
        match self {
            Folder::Start => Some("."),
            Folder::Path(path) => Some(path),
            Folder::Home(_) | Folder::Unknown => None,
        }
    }

    /// As [`path`](Self::path), for a line that starts in the folder `start`.
    pub fn absolute(&self, start: &str) -> Option<String> {
        let path = self.path()?;
        Some(match root(path) {
            "" => tidy(&format!("{start}/{path}")),
            _ => path.to_owned(),
        })
    }
}

/// `/`, a drive such as `C:/`, or nothing for a relative path.
fn root(path: &str) -> &str {
    match path.as_bytes() {
        [b'/', ..] => "/",
        [drive, b':', b'/', ..] if drive.is_ascii_alphabetic() => &path[..3],
        _ => "",
    }
}

fn tidy(path: &str) -> String {
    let root = root(path);
    let mut names = Vec::new();
    for name in path[root.len()..].split('/') {
        match name {
            "" | "." => {}
            ".." if !root.is_empty() || names.last().is_some_and(|last| *last != "..") => {
                names.pop();
            }
            _ => names.push(name),
        }
    }
    format!("{root}{}", names.join("/"))
}
