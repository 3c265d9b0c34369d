//! Sums over the journal.

use std::collections::BTreeMap;

use jiff::Timestamp;
use rusqlite::Connection;
use serde::Serialize;

use crate::{JournalError, Kind, Query, Reader};

/// What mods did in a period.
#[derive(Debug, Serialize)]
pub struct Stats {
    /// One for each mod, kind and rule, in that order. Notes are left out.
    pub tallies: Vec<Tally>,
    /// One for each mod that ran in an agent.
    pub costs: Vec<Cost>,
}

/// How often one thing happened.
#[derive(Debug, Serialize)]
pub struct Tally {
    /// Whose it is.
    #[serde(rename = "mod")]
    pub mod_name: String,
    /// What it is.
    pub kind: Kind,
    /// The rule, or the counter's name.
    pub rule: String,
    /// Whether these are from shadow mode.
    pub shadow: bool,
    /// How often it happened.
    pub count: u64,
    /// How many of those a person marked as false alarms.
    pub false_alarms: u64,
    /// The count in each equal part of the period, oldest first.
    pub trend: [u64; Tally::TREND_PARTS],
    /// For a counter whose details have `last_up_ms` and `noticed_ms`: the gaps, shortest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub noticed_within_ms: Vec<i64>,
}

impl Tally {
    const TREND_PARTS: usize = 10;
}

/// How long events waited on one mod.
#[derive(Debug, Serialize)]
pub struct Cost {
    /// The mod.
    #[serde(rename = "mod")]
    pub mod_name: String,
    /// How often one of its hooks ran.
    pub calls: i64,
    /// The sum, in microseconds.
    pub total_us: i64,
    /// The longest one, in microseconds.
    pub longest_us: i64,
}

impl Reader {
    /// Sums by the query's period, project, agent and mod, less the front end `except`.
    pub fn stats(&mut self, query: &Query, except: Option<&str>) -> Result<Stats, JournalError> {
        let connection = self.up_to_date()?;
        let mut tallies = tallies(connection, query, except)?;
        add_notice_times(connection, query, except, &mut tallies)?;
        Ok(Stats {
            tallies,
            costs: costs(connection, query)?,
        })
    }
}

/// Summing here in place of `GROUP BY` saves sorting every row.
fn tallies(
    connection: &Connection,
    query: &Query,
    except: Option<&str>,
) -> rusqlite::Result<Vec<Tally>> {
    let mut clause = query.place_clause("time");
    clause.and("agent <> ?", except.map(str::to_owned));
    let mut select = connection.prepare(&format!(
        "SELECT mod || ' ' || kind || ' ' || shadow || rule, time, false_alarm, mod, kind, rule, shadow
         FROM entries WHERE {} AND kind <> 'note'",
        clause.sql
    ))?;
    let start = query.start();
    let period = (Timestamp::now().as_millisecond() - start).max(1);
    let mut tallies = BTreeMap::<String, Tally>::new();
    let mut rows = select.query(clause.parameters())?;
    while let Some(row) = rows.next()? {
        let key = row.get_ref(0)?.as_str()?;
        let tally = match tallies.get_mut(key) {
            Some(tally) => tally,
            None => tallies.entry(key.to_owned()).or_insert(Tally {
                mod_name: row.get("mod")?,
                kind: row.get("kind")?,
                rule: row.get("rule")?,
                shadow: row.get("shadow")?,
                count: 0,
                false_alarms: 0,
                trend: Default::default(),
                noticed_within_ms: Vec::new(),
            }),
        };
        let part = (row.get::<_, i64>(1)? - start) * Tally::TREND_PARTS as i64 / period;
        tally.trend[(part as usize).min(Tally::TREND_PARTS - 1)] += 1;
        tally.count += 1;
        tally.false_alarms += u64::from(row.get::<_, bool>(2)?);
    }
    Ok(tallies.into_values().collect())
}

fn add_notice_times(
    connection: &Connection,
    query: &Query,
    except: Option<&str>,
    tallies: &mut [Tally],
) -> rusqlite::Result<()> {
    let mut clause = query.place_clause("time");
    clause.and("agent <> ?", except.map(str::to_owned));
    let mut select = connection.prepare(&format!(
        "SELECT mod, rule, shadow, CAST((input ->> 'noticed_ms') - (input ->> 'last_up_ms') AS INTEGER) AS gap
         FROM entries WHERE {} AND kind = 'count' AND gap NOT NULL ORDER BY gap",
        clause.sql
    ))?;
    for row in select.query_map(clause.parameters(), |row| row.try_into())? {
        let (mod_name, rule, shadow, gap): (String, String, bool, i64) = row?;
        let is_its = |tally: &&mut Tally| {
            (tally.kind, &tally.mod_name, &tally.rule, tally.shadow)
                == (Kind::Count, &mod_name, &rule, shadow)
        };
        tallies
            .iter_mut()
            .filter(is_its)
            .for_each(|tally| tally.noticed_within_ms.push(gap));
    }
    Ok(())
}

fn costs(connection: &Connection, query: &Query) -> rusqlite::Result<Vec<Cost>> {
    // An hour counts if any of it lies in the period.
    let clause = query.place_clause("hour + 3599999");
    let sql = format!(
        "SELECT mod, sum(calls), sum(total), max(longest) FROM costs WHERE {} GROUP BY mod",
        clause.sql
    );
    let mut select = connection.prepare(&sql)?;
    let costs = select.query_map(clause.parameters(), |row| {
        let (mod_name, calls, total_us, longest_us) = row.try_into()?;
        Ok(Cost {
            mod_name,
            calls,
            total_us,
            longest_us,
        })
    });
    costs?.collect()
}
