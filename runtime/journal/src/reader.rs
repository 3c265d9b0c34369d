//! Reading the journal.

use std::time::Duration;

use jiff::Timestamp;
use rusqlite::Row;

use crate::{
    Entry, Journal, JournalError, Place,
    database::{Database, horizon},
    spool,
};

/// A journal that is open for reading.
pub struct Reader {
    database: Database,
}

impl Reader {
    pub(crate) fn open(journal: &Journal) -> Result<Self, JournalError> {
        let mut database = Database::open(journal, Duration::from_secs(10))?;
        let spooled = spool::waiting(journal);
        if !spooled.is_empty() {
            spool::write_with(&mut database, &spooled, None)?;
        }
        Ok(Self { database })
    }

    /// Every entry of the last 90 days, in the order in which they were written.
    pub fn entries(&self) -> Result<Vec<Entry>, JournalError> {
        let mut select = self
            .database
            .connection
            .prepare("SELECT * FROM entries WHERE time >= ? ORDER BY id")?;
        Ok(select
            .query_map([horizon()], entry)?
            .collect::<Result<_, _>>()?)
    }
}

fn entry(row: &Row<'_>) -> rusqlite::Result<Entry> {
    Ok(Entry {
        time: Timestamp::from_millisecond(row.get("time")?).unwrap_or_default(),
        place: Place {
            project: row.get("project")?,
            agent: row.get("agent")?,
            session: row.get("session")?,
        },
        mod_name: row.get("mod")?,
        kind: row.get("kind")?,
        shadow: row.get("shadow")?,
        event: row.get("event")?,
        rule: row.get("rule")?,
        reason: row.get("reason")?,
        input: row.get("input")?,
        cost_us: row.get("cost")?,
    })
}
