//! A project's earlier prompts: a line of JSON for each, in a file that only the user can read.

use std::{
    fs::File,
    io::{self, Read, Write},
    os::unix::fs::OpenOptionsExt,
    path::{Path, PathBuf},
};

use modhost_policy::{make_private, write_atomically};
use serde::{Deserialize, Serialize};

const VERSION: u32 = 1;
/// Once the file has twice as many lines, it is cut to this many.
const MOST_KEPT: usize = 1000;
/// A longer prompt is remembered only until exit.
const LONGEST: usize = 64 << 10;

#[derive(Serialize, Deserialize)]
struct Line {
    version: u32,
    text: String,
}

pub struct History(PathBuf);

#[derive(Debug)]
pub struct HistoryError(PathBuf, io::Error);

impl std::fmt::Display for HistoryError {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            f,
            "The history of prompts in {} cannot be used: {}",
            self.0.display(),
            self.1
        )
    }
}

impl History {
    pub fn within(folder: &Path) -> Self {
        Self(folder.join("prompts.history"))
    }

    /// Oldest first. A line that is damaged, or of another version, is passed over.
    pub fn read(&self) -> Result<Vec<String>, HistoryError> {
        if !self.0.exists() {
            return Ok(Vec::new());
        }
        self.with_file(|file| {
            let mut bytes = Vec::new();
            file.read_to_end(&mut bytes)?;
            let all = Vec::from_iter(
                bytes
                    .split(|byte| *byte == b'\n')
                    .filter(|line| !line.is_empty()),
            );
            let recent = &all[all.len().saturating_sub(MOST_KEPT)..];
            if all.len() >= 2 * MOST_KEPT {
                write_atomically(&self.0, &recent.join(&b'\n'))?;
            }
            let lines = recent
                .iter()
                .filter_map(|line| serde_json::from_slice::<Line>(line).ok());
            Ok(lines
                .filter(|line| line.version == VERSION)
                .map(|line| line.text)
                .collect())
        })
    }

    pub fn add(&self, text: String) -> Result<(), HistoryError> {
        if text.len() > LONGEST {
            return Ok(());
        }
        let line = Line {
            version: VERSION,
            text,
        };
        // The break comes first, so that a line which a crash cut short costs no other.
        self.with_file(|file| {
            file.write_all(format!("\n{}", serde_json::to_string(&line)?).as_bytes())
        })
    }

    /// The folder is what is locked against other sessions, since the file may be replaced.
    fn with_file<T>(
        &self,
        work: impl FnOnce(&mut File) -> io::Result<T>,
    ) -> Result<T, HistoryError> {
        let locked = || {
            let folder = self.0.parent().ok_or(io::ErrorKind::NotFound)?;
            make_private(folder)?;
            let lock = File::open(folder)?;
            // A file system without locks is no reason not to work.
            lock.lock().ok();
            let mut options = File::options();
            work(
                &mut options
                    .read(true)
                    .append(true)
                    .create(true)
                    .mode(0o600)
                    .open(&self.0)?,
            )
        };
        locked().map_err(|error| HistoryError(self.0.clone(), error))
    }
}

#[cfg(test)]
mod tests {
    use std::{fs, os::unix::fs::PermissionsExt, thread};

    use super::*;

    #[test]
    fn sessions_that_write_at_once_lose_nothing_and_the_file_is_private() {
        let folder = tempfile::tempdir().unwrap();
        let history = History::within(folder.path());
        thread::scope(|scope| {
            for session in 0..4 {
                let own = History::within(folder.path());
                scope.spawn(move || {
                    (0..50).for_each(|n| own.add(format!("{session}\n{n}")).unwrap())
                });
            }
        });
        assert_eq!(history.read().unwrap().len(), 200);
        assert_eq!(
            fs::metadata(&history.0).unwrap().permissions().mode() & 0o777,
            0o600
        );
    }

    #[test]
    fn a_cut_line_and_one_of_another_version_cost_no_other() {
        let folder = tempfile::tempdir().unwrap();
        let history = History::within(folder.path());
        fs::write(
            &history.0,
            "{\"version\":2,\"text\":\"new\"}\n{\"version\":1,\"te",
        )
        .unwrap();
        history.add("kept".to_owned()).unwrap();
        assert_eq!(history.read().unwrap(), ["kept"]);
    }

    #[test]
    fn a_long_history_is_cut_to_its_newest() {
        let folder = tempfile::tempdir().unwrap();
        let history = History::within(folder.path());
        (0..2 * MOST_KEPT).for_each(|n| history.add(n.to_string()).unwrap());
        assert_eq!(history.read().unwrap()[0], MOST_KEPT.to_string());
        assert_eq!(
            fs::read_to_string(&history.0).unwrap().lines().count(),
            MOST_KEPT
        );
    }
}
