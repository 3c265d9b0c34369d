//! Reading the journal, and marking false alarms in it.

use std::time::Duration;

use jiff::Timestamp;
use rusqlite::{Connection, Row, ToSql};

use crate::{
    Entry, Journal, JournalError, Kind, Place,
    database::{Database, horizon},
    spool,
};

/// A journal that is open for reading.
pub struct Reader {
    journal: Journal,
    database: Database,
}

/// Which entries are meant. The default is all of the last 90 days.
#[derive(Clone, Debug, Default)]
pub struct Query {
    /// None from before this.
    pub since: Option<Timestamp>,
    /// Only those of this project, by its root.
    pub project: Option<String>,
    /// Only those of this front end.
    pub agent: Option<String>,
    /// Only those of this mod.
    pub mod_name: Option<String>,
    /// Only those with this rule, or of this counter.
    pub rule: Option<String>,
    /// Only these kinds, if there are any.
    pub kinds: Vec<Kind>,
    /// Only those from shadow mode.
    pub only_shadow: bool,
    /// Only those whose input or reason has this text.
    pub text: Option<String>,
    /// Only those written after the entry with this id.
    pub after: i64,
}

/// An entry as the journal holds it.
#[derive(Clone, Debug)]
pub struct Logged {
    /// Ids rise in the order of writing, and none is used twice.
    pub id: i64,
    /// Whether a person has marked it as a false alarm.
    pub false_alarm: bool,
    /// What happened.
    pub entry: Entry,
}

/// A `WHERE` clause and the values of its parameters.
pub(crate) struct Clause {
    pub sql: String,
    pub values: Vec<Box<dyn ToSql>>,
}

impl Clause {
    pub fn and(&mut self, sql: &str, value: Option<impl ToSql + 'static>) {
        if let Some(value) = value {
            self.values.push(Box::new(value));
            self.sql += &format!(
                " AND {}",
                sql.replace('?', &format!("?{}", self.values.len()))
            );
        }
    }

    pub fn parameters(&self) -> impl rusqlite::Params {
        rusqlite::params_from_iter(&self.values)
    }
}

impl Query {
    /// The first moment that it covers, in Unix milliseconds.
    pub(crate) fn start(&self) -> i64 {
        self.since
            .map_or(i64::MIN, Timestamp::as_millisecond)
            .max(horizon())
    }

    /// The conditions that both entries and costs can meet. `time` is the column or sum to compare.
    pub(crate) fn place_clause(&self, time: &str) -> Clause {
        let mut clause = Clause {
            sql: "TRUE".to_owned(),
            values: Vec::new(),
        };
        clause.and(&format!("{time} >= ?"), Some(self.start()));
        clause.and("project = ?", self.project.clone());
        clause.and("agent = ?", self.agent.clone());
        clause.and("mod = ?", self.mod_name.clone());
        clause
    }

    fn clause(&self) -> Clause {
        // The plus keeps SQLite off the index on time, so that it walks the ids and need not sort.
        let mut clause = self.place_clause("+time");
        let kinds: Vec<_> = self.kinds.iter().map(|kind| kind.name()).collect();
        clause.and(
            "instr(?, kind)",
            (!kinds.is_empty()).then(|| kinds.join(" ")),
        );
        clause.and("rule = ?", self.rule.clone());
        clause.and("shadow = ?", self.only_shadow.then_some(true));
        clause.and(
            "(instr(reason, ?) OR instr(input, rtrim(substr(json_quote(?), 2), '\"')))",
            self.text.clone(),
        );
        clause.and("id > ?", Some(self.after));
        clause
    }
}

impl Reader {
    pub(crate) fn open(journal: &Journal) -> Result<Self, JournalError> {
        let database = Database::open(journal, Duration::from_secs(10))?;
        let journal = journal.clone();
        Ok(Self { journal, database })
    }

    /// Takes in what has been spooled, so that a reading misses nothing.
    pub(crate) fn up_to_date(&mut self) -> Result<&Connection, JournalError> {
        let spooled = spool::waiting(&self.journal);
        if !spooled.is_empty() {
            spool::write_with(&mut self.database, &spooled, None)?;
        }
        Ok(&self.database.connection)
    }

    /// Visits the matching entries, or only the `last` so many, oldest first. Gives an id after
    /// which to go on reading.
    pub fn each<E: From<JournalError>>(
        &mut self,
        query: &Query,
        last: Option<u32>,
        mut visit: impl FnMut(Logged) -> Result<(), E>,
    ) -> Result<i64, E> {
        let failed = |error: rusqlite::Error| E::from(error.into());
        let connection = self.up_to_date()?;
        let newest = connection.query_row("SELECT coalesce(max(id), 0) FROM entries", [], |row| {
            row.get(0)
        });
        let newest: i64 = newest.map_err(failed)?;
        let mut clause = query.clause();
        clause.and("id <= ?", Some(newest));
        let matching = format!("SELECT * FROM entries WHERE {}", clause.sql);
        let sql = match last {
            Some(last) => {
                format!("SELECT * FROM ({matching} ORDER BY id DESC LIMIT {last}) ORDER BY id")
            }
            None => format!("{matching} ORDER BY id"),
        };
        let mut select = connection.prepare(&sql).map_err(failed)?;
        for row in select
            .query_map(clause.parameters(), logged)
            .map_err(failed)?
        {
            visit(row.map_err(failed)?)?;
        }
        Ok(newest.max(query.after))
    }

    /// Marks a refusal or a question as a false alarm, or takes the mark off. Says whether there
    /// is one with that id.
    pub fn mark(&mut self, id: i64, false_alarm: bool) -> Result<bool, JournalError> {
        let sql = "UPDATE entries SET false_alarm = ? WHERE id = ? AND kind IN ('deny', 'ask')";
        Ok(self.up_to_date()?.execute(sql, (false_alarm, id))? == 1)
    }
}

fn logged(row: &Row<'_>) -> rusqlite::Result<Logged> {
    let entry = Entry {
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
    };
    Ok(Logged {
        id: row.get("id")?,
        false_alarm: row.get("false_alarm")?,
        entry,
    })
}
