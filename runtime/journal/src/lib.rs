//! The journal: what mods decided, noted and counted, and the values that they store.
//!
//! It is one SQLite file, private to the user, that any number of processes share. It knows the
//! engine's [`Log`](modhost_engine::Log) and [`Store`](modhost_engine::Store), and nothing of any
//! agent or mod. The file is opened only when there is something to read or write.

mod batch;
mod database;
mod entry;
mod log;
mod reader;
mod spool;
mod stats;
mod values;

use std::path::{Path, PathBuf};

pub use entry::{Entry, Kind, Place};
pub use log::JournalLog;
use modhost_engine::Session;
use modhost_policy::Home;
pub use reader::{Logged, Query, Reader};
pub use stats::{Cost, Stats, Tally};
pub use values::JournalStore;

/// One user's journal.
#[derive(Clone, Debug)]
pub struct Journal {
    folder: PathBuf,
}

impl Journal {
    /// The journal among this user's files.
    pub fn of(home: &Home) -> Self {
        let folder = home.data_dir().join("journal");
        Self { folder }
    }

    /// The folder that holds it.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The log for one session's engine.
    pub fn log(&self, session: &Session) -> JournalLog {
        JournalLog::new(self.clone(), Place::of(session))
    }

    /// The store for one session's engine.
    pub fn store(&self, session: &Session) -> JournalStore {
        JournalStore::new(self.clone(), Place::of(session))
    }

    /// Opens it for reading.
    pub fn reader(&self) -> Result<Reader, JournalError> {
        Reader::open(self)
    }
}

/// Why the journal could not be used.
#[derive(Debug, thiserror::Error)]
pub enum JournalError {
    /// SQLite failed.
    #[error("cannot use the journal: {0}")]
    Sqlite(#[from] rusqlite::Error),
    /// Its folder or a file beside it could not be used.
    #[error("cannot use the journal's folder: {0}")]
    Io(#[from] std::io::Error),
    /// Its format is from a later release.
    #[error("the journal has format {0}, which is from a newer modhost; upgrade this one")]
    Newer(u32),
}

impl JournalError {
    fn is_busy(&self) -> bool {
        matches!(self, Self::Sqlite(error) if error.sqlite_error_code() == Some(rusqlite::ErrorCode::DatabaseBusy))
    }
}
