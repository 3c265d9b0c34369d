//! `modhost stats`: what mods did, summed.

use std::{io, process::ExitCode, time::Duration};

use clap::Args;
use jiff::{Timestamp, tz::TimeZone};
use modhost_journal::{Cost, Journal, Kind, Query, Tally};
use modhost_policy::Home;

use super::{check, log::describe, selection::Selection};
use crate::{
    Result,
    terminal::{self, DIM, excerpt, say},
};

#[derive(Args)]
pub struct Stats {
    /// The last 30m, 12h, 7d…, or since a date
    #[arg(long, value_name = "WHEN", default_value = "30d", value_parser = super::selection::moment)]
    since: Timestamp,
    #[command(flatten)]
    selection: Selection,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Stats {
    pub fn run(self) -> Result {
        let query = Query {
            since: Some(self.since),
            ..self.selection.query()?
        };
        let mut reader = Journal::of(&Home::from_env()?).reader()?;
        let except = query.agent.is_none().then_some(check::AGENT);
        let stats = reader.stats(&query, except)?;
        if self.json {
            say!("{}", terminal::json(&stats)?)?;
            return Ok(ExitCode::SUCCESS);
        }

        say!(
            "Since {}",
            self.since
                .to_zoned_datetime(TimeZone::system())
                .strftime("%Y-%m-%d %H:%M")
        )?;
        let (counters, decisions): (Vec<_>, _) = stats
            .tallies
            .iter()
            .partition(|tally| tally.kind == Kind::Count);
        table(
            ["MOD", "DECISION", "TIMES", "TREND", "MARKED FALSE"],
            decisions.iter().map(|tally| decision_row(tally)),
        )?;
        table(
            ["MOD", "COUNTER", "TIMES", "TREND", ""],
            counters.iter().map(|tally| counter_row(tally, &counters)),
        )?;
        table(
            ["MOD", "CALLS", "MEAN", "LONGEST", "IN ALL"],
            stats.costs.iter().map(cost_row),
        )?;
        if stats.tallies.is_empty() && stats.costs.is_empty() {
            say!("\nNo mod has run in an agent.")?;
        }
        if except.is_some() {
            say!(
                "\n{DIM}Dry runs are left out; `--agent {}` shows them.{DIM:#}",
                check::AGENT
            )?;
        }
        Ok(ExitCode::SUCCESS)
    }
}

type Row = [String; 5];

fn decision_row(tally: &Tally) -> Row {
    let marked = match tally.kind {
        Kind::Deny | Kind::Ask => format!(
            "{} ({})",
            tally.false_alarms,
            share(tally.false_alarms, tally.count)
        ),
        _ => String::new(),
    };
    tally_row(
        tally,
        describe(tally.kind, tally.shadow, &tally.rule),
        marked,
    )
}

/// A counter named `reminder-followed` is shown as a share of the one named `reminder`.
fn counter_row(tally: &Tally, counters: &[&Tally]) -> Row {
    let stem = tally.rule.rsplit_once('-').map(|(stem, _)| stem);
    let whole = counters
        .iter()
        .find(|other| other.mod_name == tally.mod_name && Some(&*other.rule) == stem);
    let gaps = &tally.noticed_within_ms;
    let seconds = |ms: &i64| format!("{:#}", jiff::SignedDuration::from_secs(ms / 1000));
    let remark = match (whole, gaps.get(gaps.len() / 2).zip(gaps.last())) {
        (Some(whole), _) => format!(
            "{} of {}",
            share(tally.count, whole.count),
            excerpt(&whole.rule)
        ),
        (_, Some((median, longest))) => format!(
            "noticed within {} (median), {} at most",
            seconds(median),
            seconds(longest)
        ),
        _ => String::new(),
    };
    tally_row(tally, excerpt(&tally.rule), remark)
}

fn tally_row(tally: &Tally, what: String, remark: String) -> Row {
    const BARS: [char; 9] = ['·', '▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
    let most = tally.trend.into_iter().max().unwrap_or_default().max(1);
    let trend = tally
        .trend
        .map(|count| BARS[(count * 8).div_ceil(most) as usize]);
    [
        tally.mod_name.clone(),
        what,
        tally.count.to_string(),
        trend.iter().collect(),
        remark,
    ]
}

fn cost_row(cost: &Cost) -> Row {
    let time = |us: i64| format!("{:.1?}", Duration::from_micros(us.unsigned_abs()));
    let mean = cost.total_us / cost.calls.max(1);
    [
        cost.mod_name.clone(),
        cost.calls.to_string(),
        time(mean),
        time(cost.longest_us),
        time(cost.total_us),
    ]
}

fn share(part: u64, whole: u64) -> String {
    format!("{:.0}%", 100.0 * part as f64 / whole as f64)
}

fn table(headings: [&str; 5], rows: impl Iterator<Item = Row>) -> io::Result<()> {
    let rows: Vec<Row> = [headings.map(str::to_owned)]
        .into_iter()
        .chain(rows)
        .collect();
    let width = |column: usize| {
        rows.iter()
            .map(|row| row[column].chars().count())
            .max()
            .unwrap_or_default()
    };
    let line = |row: &Row| {
        let cells = row
            .iter()
            .enumerate()
            .map(|(column, cell)| format!("{cell:0$}  ", width(column)));
        cells.collect::<String>().trim_end().to_owned()
    };
    if rows.len() > 1 {
        say!("\n{DIM}{}{DIM:#}", line(&rows[0]))?;
    }
    rows[1..].iter().try_for_each(|row| say!("{}", line(row)))
}
