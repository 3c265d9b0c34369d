//! The engine's store: mods' values, atomic across processes.

use std::time::Duration;

use jiff::Timestamp;
use modhost_engine::{ErrorKind, HostError, Key, Shelf, Store};
use parking_lot::Mutex;
use rusqlite::{Connection, OptionalExtension, params};

use crate::{Journal, JournalError, Place, database::Database};

/// Within a mod's default limit on waiting, so that it gets an error that it can handle.
const PATIENCE: Duration = Duration::from_secs(20);

/// One session's view of mods' values.
pub struct JournalStore {
    journal: Journal,
    place: Place,
    database: Mutex<Option<Database>>,
}

enum Written {
    Yes,
    Unexpected,
    OverQuota,
}

impl JournalStore {
    pub(crate) fn new(journal: Journal, place: Place) -> Self {
        Self {
            journal,
            place,
            database: Mutex::default(),
        }
    }

    fn with<T>(
        &self,
        work: impl FnOnce(&mut Database) -> rusqlite::Result<T>,
    ) -> Result<T, HostError> {
        let attempt = || -> Result<T, JournalError> {
            Ok(work(match &mut *self.database.lock() {
                Some(database) => database,
                closed => closed.insert(Database::open(&self.journal, PATIENCE)?),
            })?)
        };
        attempt().map_err(|error| HostError::new(ErrorKind::Failed, error.to_string()))
    }

    /// The `kind` and `owner` of a shelf.
    fn address(&self, shelf: Shelf) -> (&str, &str) {
        match shelf {
            Shelf::Session => ("session", &self.place.session),
            Shelf::Project => ("project", &self.place.project),
            Shelf::User => ("user", ""),
        }
    }

    fn read(&self, connection: &Connection, key: Key<'_>) -> rusqlite::Result<Option<String>> {
        let (kind, owner) = self.address(key.shelf);
        let mut select = connection.prepare_cached(
            "SELECT value FROM stored_values JOIN shelves ON shelf = id
             WHERE mod = ? AND kind = ? AND owner = ? AND key = ?",
        )?;
        select
            .query_row([key.mod_name, kind, owner, key.name], |row| row.get(0))
            .optional()
    }

    /// Writes a value if the present one is as `expects` wants it, and says whether it did.
    fn write(
        &self,
        key: Key<'_>,
        expects: impl Fn(Option<&str>) -> bool,
        value: Option<&str>,
    ) -> Result<bool, HostError> {
        let (kind, owner) = self.address(key.shelf);
        let cost = |value: Option<&str>| value.map_or(0, |value| key.cost(value) as i64);
        let written = self.with(|database| {
            let transaction = database.write()?;
            let present = self.read(&transaction, key)?;
            if !expects(present.as_deref()) {
                return Ok(Written::Unexpected);
            }
            let growth = cost(value) - cost(present.as_deref());
            let (shelf, used): (i64, i64) = transaction
                .prepare_cached(
                    "INSERT INTO shelves (mod, kind, owner, used, written) VALUES (?, ?, ?, ?, ?)
                     ON CONFLICT DO UPDATE SET used = used + excluded.used, written = excluded.written
                     RETURNING id, used",
                )?
                .query_row(params![key.mod_name, kind, owner, growth, Timestamp::now().as_millisecond()], |row| row.try_into())?;
            if used > Key::QUOTA as i64 {
                return Ok(Written::OverQuota);
            }
            match value {
                Some(value) => transaction
                    .prepare_cached("INSERT OR REPLACE INTO stored_values VALUES (?, ?, ?)")?
                    .execute((shelf, key.name, value))?,
                None => transaction.execute("DELETE FROM stored_values WHERE shelf = ? AND key = ?", (shelf, key.name))?,
            };
            transaction.commit().map(|()| Written::Yes)
        });
        match written? {
            Written::Yes => Ok(true),
            Written::Unexpected => Ok(false),
            Written::OverQuota => Err(Key::shelf_is_full()),
        }
    }
}

impl Store for JournalStore {
    fn get(&self, key: Key<'_>) -> Result<Option<String>, HostError> {
        self.with(|database| self.read(&database.connection, key))
    }

    fn set(&self, key: Key<'_>, value: Option<&str>) -> Result<(), HostError> {
        self.write(key, |_| true, value).map(drop)
    }

    fn compare_and_set(
        &self,
        key: Key<'_>,
        expected: Option<&str>,
        value: Option<&str>,
    ) -> Result<bool, HostError> {
        self.write(key, |present| present == expected, value)
    }

    fn keys(&self, mod_name: &str, shelf: Shelf) -> Result<Vec<String>, HostError> {
        let (kind, owner) = self.address(shelf);
        self.with(|database| {
            let mut select = database.connection.prepare_cached(
                "SELECT key FROM stored_values JOIN shelves ON shelf = id
                 WHERE mod = ? AND kind = ? AND owner = ? ORDER BY key",
            )?;
            select
                .query_map([mod_name, kind, owner], |row| row.get(0))?
                .collect()
        })
    }
}
