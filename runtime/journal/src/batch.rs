//! What one session has to write, taken together.

use std::{collections::BTreeMap, time::Duration};

use jiff::Timestamp;
use rusqlite::{Transaction, params};
use serde::{Deserialize, Serialize};

use crate::{Entry, Place};

const HOUR_MS: i64 = 3_600_000;

#[derive(Serialize, Deserialize)]
pub(crate) struct Batch {
    pub time: Timestamp,
    pub place: Place,
    #[serde(flatten)]
    pub contents: Contents,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Contents {
    pub entries: Vec<Entry>,
    costs: BTreeMap<String, Cost>,
}

#[derive(Default, Serialize, Deserialize)]
struct Cost {
    calls: u32,
    total: Duration,
    longest: Duration,
}

impl Contents {
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty() && self.costs.is_empty()
    }

    /// Drops the oldest entries, to leave at most this many.
    pub fn keep_newest(&mut self, most: usize) {
        self.entries
            .drain(..self.entries.len().saturating_sub(most));
    }

    pub fn append(&mut self, later: Self) {
        self.entries.extend(later.entries);
        for (mod_name, more) in later.costs {
            self.costs.entry(mod_name).or_default().add(&more);
        }
    }

    pub fn add_cost(&mut self, mod_name: &str, spent: Duration) {
        let cost = match self.costs.get_mut(mod_name) {
            Some(cost) => cost,
            None => self.costs.entry(mod_name.to_owned()).or_default(),
        };
        cost.add(&Cost {
            calls: 1,
            total: spent,
            longest: spent,
        });
    }
}

impl Cost {
    fn add(&mut self, more: &Self) {
        self.calls += more.calls;
        self.total += more.total;
        self.longest = self.longest.max(more.longest);
    }
}

impl Batch {
    pub fn insert(&self, transaction: &Transaction<'_>) -> rusqlite::Result<()> {
        let Place {
            project,
            agent,
            session,
        } = &self.place;
        let mut insert = transaction.prepare_cached(
            "INSERT INTO entries (time, project, agent, session, mod, kind, shadow, event, rule, reason, input, cost)
             VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        )?;
        for entry in &self.contents.entries {
            let Entry {
                mod_name,
                kind,
                shadow,
                event,
                rule,
                reason,
                input,
                cost_us,
                ..
            } = entry;
            let (time, kind) = (entry.time.as_millisecond(), kind.name());
            insert.execute(params![
                time, project, agent, session, mod_name, kind, shadow, event, rule, reason, input,
                cost_us
            ])?;
        }

        let hour = self.time.as_millisecond() / HOUR_MS * HOUR_MS;
        for (mod_name, cost) in &self.contents.costs {
            let [total, longest] = [cost.total, cost.longest].map(crate::entry::microseconds);
            let mut add = transaction.prepare_cached(
                "INSERT INTO costs VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET
                 calls = calls + excluded.calls, total = total + excluded.total, longest = max(longest, excluded.longest)",
            )?;
            add.execute(params![
                hour, project, agent, mod_name, cost.calls, total, longest
            ])?;
        }
        Ok(())
    }
}
