//! Opening the file, and forgetting what is too old.

use std::{
    fs::{self, File, Permissions},
    os::unix::fs::{OpenOptionsExt, PermissionsExt},
    path::PathBuf,
    time::Duration,
};

use jiff::{SignedDuration, Timestamp};
use rusqlite::{Connection, Transaction, TransactionBehavior, config::DbConfig};

use crate::{Journal, JournalError};

const VERSION: u32 = 1;
const KEPT_FOR: SignedDuration = SignedDuration::from_hours(90 * 24);

/// A process that finds no other on the file reads the whole write-ahead log, so it is kept short.
const LONGEST_WAL: u64 = 512 << 10;

pub(crate) struct Database {
    pub connection: Connection,
    wal: PathBuf,
}

impl Database {
    /// `patience` is how long to wait for another process's write.
    pub fn open(journal: &Journal, patience: Duration) -> Result<Self, JournalError> {
        modhost_policy::make_private(&journal.folder)?;
        let file = journal.folder.join("journal.sqlite");
        let connection = Connection::open(&file)?;
        connection.busy_timeout(patience)?;
        // Closing would otherwise sync the disk twice, which takes longer than a whole `check`.
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
        connection.execute_batch("PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON")?;
        let wal = journal.folder.join("journal.sqlite-wal");
        let mut database = Self { connection, wal };
        if database.version()? == 0 {
            // SQLite gives the files that it makes beside this one the same mode.
            fs::set_permissions(&file, Permissions::from_mode(0o600))?;
            database.create(journal)?;
        }
        match database.version()? {
            VERSION => Ok(database),
            newer => Err(JournalError::Newer(newer)),
        }
    }

    fn version(&self) -> rusqlite::Result<u32> {
        self.connection
            .pragma_query_value(None, "user_version", |row| row.get(0))
    }

    fn create(&mut self, journal: &Journal) -> Result<(), JournalError> {
        // Of two processes that switch to WAL at once, SQLite fails one and does not let it wait.
        let turn = File::options()
            .create(true)
            .append(true)
            .mode(0o600)
            .open(journal.folder.join("lock"))?;
        turn.lock()?;
        if self.version()? == 0 {
            self.connection.pragma_update(None, "journal_mode", "WAL")?;
            let transaction = self.write()?;
            transaction.execute_batch(include_str!("schema.sql"))?;
            transaction.pragma_update(None, "user_version", VERSION)?;
            transaction.commit()?;
        }
        Ok(())
    }

    /// A transaction that holds the write lock from its start.
    pub fn write(&mut self) -> rusqlite::Result<Transaction<'_>> {
        self.connection
            .transaction_with_behavior(TransactionBehavior::Immediate)
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        if self.wal.metadata().is_ok_and(|wal| wal.len() > LONGEST_WAL) {
            // If another process is at work, the last one to leave does this.
            let impatient = self.connection.busy_timeout(Duration::ZERO);
            impatient
                .and_then(|()| {
                    self.connection
                        .execute_batch("PRAGMA wal_checkpoint(TRUNCATE)")
                })
                .ok();
        }
    }
}

/// Everything before this is forgotten.
pub(crate) fn horizon() -> i64 {
    (Timestamp::now() - KEPT_FOR).as_millisecond()
}

/// It takes a little at a time, so that the write lock is never held for long.
pub(crate) fn forget_some_old(transaction: &Transaction<'_>) -> rusqlite::Result<()> {
    for statement in [
        "DELETE FROM entries WHERE id IN (SELECT id FROM entries WHERE time < ?1 LIMIT 2000)",
        "DELETE FROM costs WHERE hour < ?1",
        "DELETE FROM spooled WHERE time < ?1",
        "DELETE FROM shelves WHERE id IN
            (SELECT id FROM shelves WHERE kind = 'session' AND written < ?1 LIMIT 50)",
    ] {
        transaction
            .prepare_cached(statement)?
            .execute([horizon()])?;
    }
    Ok(())
}
