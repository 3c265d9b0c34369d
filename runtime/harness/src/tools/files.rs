//! What the file tools share: opening a file, and knowing what the model has seen of it.

use std::{
    collections::HashMap,
    fs,
    hash::{BuildHasher, RandomState},
    io,
    path::{Path, PathBuf},
};

use modhost_policy::{read_file, real_path, write_shared};
use parking_lot::Mutex;

/// The most bytes that a file tool takes.
const LIMIT: usize = 64 << 20;

/// A file's bytes, or none if there is no such file.
pub(super) fn load(path: &Path) -> Result<Option<Vec<u8>>, String> {
    match read_file(path, LIMIT) {
        Ok(bytes) => Ok(Some(bytes)),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(_) if path.is_dir() => Err(format!("{} is a folder. Use Glob.", path.display())),
        Err(error) => Err(format!("{} cannot be read: {error}.", path.display())),
    }
}

/// Replaces a file atomically. It keeps its mode, and a new one gets the usual mode.
pub(super) fn save(path: &Path, text: &str) -> Result<(), String> {
    // Replacing a file would get round its own permissions.
    let save = || match fs::File::options().append(true).open(path) {
        Ok(file) if file.metadata()?.permissions().readonly() => {
            Err(io::ErrorKind::PermissionDenied.into())
        }
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error),
        _ => write_shared(path, text.as_bytes()),
    };
    save().map_err(|error: io::Error| format!("{} cannot be written: {error}.", path.display()))
}

/// The files that an agent has read or written, each with a hash of what it held then.
#[derive(Default)]
pub(crate) struct Seen {
    hashes: Mutex<HashMap<PathBuf, u64>>,
    /// For a file that Read cut short unasked: the first line that the model has not had.
    unread: Mutex<HashMap<PathBuf, usize>>,
    hasher: RandomState,
}

impl Clone for Seen {
    fn clone(&self) -> Self {
        Self {
            hashes: Mutex::new(self.hashes.lock().clone()),
            unread: Mutex::new(self.unread.lock().clone()),
            hasher: self.hasher.clone(),
        }
    }
}

impl Seen {
    pub fn note(&self, path: &Path, bytes: &[u8]) {
        self.note_resolved(real_path(path), bytes);
    }

    pub fn note_resolved(&self, real: PathBuf, bytes: &[u8]) {
        self.hashes.lock().insert(real, self.hasher.hash_one(bytes));
    }

    /// Notes a Read from the line `first`, which was cut before `next` or else gave all that was asked for.
    pub fn note_lines(&self, path: &Path, first: usize, next: Option<usize>) {
        let (mut unread, path) = (self.unread.lock(), real_path(path));
        if first <= unread.get(&path).copied().unwrap_or(1) {
            match next {
                Some(next) => unread.insert(path, next),
                None => unread.remove(&path),
            };
        }
    }

    /// Refuses to replace the whole of a file of which the model was given only the start.
    pub fn check_whole(&self, path: &Path) -> Result<(), String> {
        self.unread.lock().get(&real_path(path)).map_or(Ok(()), |line| {
            Err(format!(
                "You have not read {} from line {line} on, and that would be lost. Use Edit, or read on.",
                path.display()
            ))
        })
    }

    /// For a conversation that no longer holds what was read.
    pub fn forget(&self) {
        self.hashes.lock().clear();
    }

    /// Refuses to lose what the model has not seen.
    pub fn check(&self, path: &Path, bytes: &[u8]) -> Result<(), String> {
        let problem = match self.hashes.lock().get(&real_path(path)) {
            Some(&hash) if hash == self.hasher.hash_one(bytes) => return Ok(()),
            Some(_) => "has changed since you read it. Read it again",
            None => "has not been read yet. Read it",
        };
        Err(format!(
            "{} {problem} before you change it.",
            path.display()
        ))
    }
}
