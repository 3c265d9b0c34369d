//! `modhost log`: what mods decided.

use std::{
    io::{BufWriter, Write},
    process::ExitCode,
    time::Duration,
};

use clap::{Args, Subcommand};
use jiff::tz::TimeZone;
use modhost_journal::{Entry, Journal, Kind, Logged, Query, Reader};
use modhost_policy::Home;
use modhost_protocol::{Event, ToolCall};
use serde::de::{Deserialize, IntoDeserializer, value};
use serde_json::{Value, json};

use super::selection::Selection;
use crate::{
    Result,
    terminal::{self, BOLD, DIM, RED, YELLOW, excerpt, say},
};

const DECISIONS: [Kind; 6] = [
    Kind::Deny,
    Kind::Ask,
    Kind::Rewrite,
    Kind::Replace,
    Kind::Context,
    Kind::Fault,
];
const FOLLOW_EVERY: Duration = Duration::from_millis(200);

#[derive(Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Log {
    #[command(subcommand)]
    action: Option<Action>,
    /// Only the last 30m, 12h, 7d…, or since a date
    #[arg(long, value_name = "WHEN", value_parser = super::selection::moment)]
    since: Option<jiff::Timestamp>,
    #[command(flatten)]
    selection: Selection,
    /// Only this rule
    #[arg(long)]
    rule: Option<String>,
    /// Only this kind: deny, ask, rewrite, replace, context, fault, note or count (repeatable) [default: all but note and count]
    #[arg(long, value_parser = |name: &str| Kind::deserialize(IntoDeserializer::<value::Error>::into_deserializer(name)))]
    kind: Vec<Kind>,
    /// Only what mods in shadow mode would have done
    #[arg(long)]
    shadow: bool,
    /// Only those whose input or reason has this text
    #[arg(long, value_name = "TEXT")]
    search: Option<String>,
    /// Only the newest N [default: 50; all with --json or --since]
    #[arg(long, short = 'n', value_name = "N")]
    last: Option<u32>,
    /// Print a line of JSON for each
    #[arg(long)]
    json: bool,
    /// Go on printing entries as they come
    #[arg(long, short)]
    follow: bool,
}

#[derive(Subcommand)]
enum Action {
    /// Mark a refusal as a false alarm, for `modhost stats`
    Mark {
        /// Its number, as `modhost log` shows it
        id: i64,
        /// Take the mark off
        #[arg(long)]
        undo: bool,
    },
}

impl Log {
    pub fn run(self) -> Result {
        let mut reader = Journal::of(&Home::from_env()?).reader()?;
        match self.action {
            Some(Action::Mark { id, undo }) => mark(&mut reader, id, undo)?,
            None => self.list(&mut reader)?,
        }
        Ok(ExitCode::SUCCESS)
    }

    fn list(self, reader: &mut Reader) -> Result<()> {
        let mut query = Query {
            since: self.since,
            rule: self.rule,
            kinds: if self.kind.is_empty() {
                DECISIONS.into()
            } else {
                self.kind
            },
            only_shadow: self.shadow,
            text: self.search,
            ..self.selection.query()?
        };
        let mut last = self
            .last
            .or((!self.json && self.since.is_none()).then_some(50));
        let mut output = BufWriter::new(anstream::stdout());
        let (zone, mut is_empty) = (TimeZone::system(), true);
        loop {
            query.after = reader.each(&query, last.take(), |logged| -> Result<()> {
                is_empty = false;
                let text = if self.json {
                    as_json(&logged)?
                } else {
                    as_text(&logged, &zone)
                };
                Ok(writeln!(output, "{text}")?)
            })?;
            output.flush()?;
            if !self.follow {
                break;
            }
            std::thread::sleep(FOLLOW_EVERY);
        }
        if is_empty && !self.json {
            say!("Nothing in the journal matches. A call that every mod lets pass is not listed.")?;
        }
        Ok(())
    }
}

fn mark(reader: &mut Reader, id: i64, undo: bool) -> Result<()> {
    if !reader.mark(id, !undo)? {
        return Err(format!(
            "no refusal or question has the number {id}; `modhost log` shows them"
        )
        .into());
    }
    Ok(say!(
        "{id} is {} as a false alarm.",
        if undo { "no longer marked" } else { "marked" }
    )?)
}

fn as_json(
    Logged {
        id,
        false_alarm,
        entry,
    }: &Logged,
) -> Result<String> {
    let mut line = serde_json::to_value(entry)?;
    line["id"] = json!(id);
    line["false_alarm"] = json!(false_alarm);
    line["input"] = serde_json::from_str(&entry.input)?;
    Ok(terminal::json(&line)?)
}

fn as_text(
    Logged {
        id,
        false_alarm,
        entry,
    }: &Logged,
    zone: &TimeZone,
) -> String {
    let Entry {
        place,
        mod_name,
        kind,
        ..
    } = entry;
    let time = entry
        .time
        .to_zoned_datetime(zone.clone())
        .strftime("%Y-%m-%d %H:%M");
    let style = match kind {
        Kind::Deny | Kind::Fault if !entry.shadow => RED,
        Kind::Deny | Kind::Ask => YELLOW,
        _ => BOLD,
    };
    let what = describe(*kind, entry.shadow, &entry.rule);
    let mark = if *false_alarm { ", marked false" } else { "" };
    let place = excerpt(&format!("{} in {}{mark}", place.agent, place.project));
    let mut text =
        format!("{id:>5}  {time}  {mod_name} {style}{what}{style:#}  {DIM}{place}{DIM:#}");
    if let Some(input) = summarise(entry) {
        text += &format!("\n       {}", excerpt(&input));
    }
    if !entry.reason.is_empty() {
        text += &format!("\n       {DIM}{}{DIM:#}", excerpt(&entry.reason));
    }
    text
}

/// Such as "would deny force-push".
pub fn describe(kind: Kind, shadow: bool, rule: &str) -> String {
    let would = if shadow { "would " } else { "" };
    format!("{would}{} {}", kind.name(), excerpt(rule))
        .trim_end()
        .to_owned()
}

fn summarise(entry: &Entry) -> Option<String> {
    if entry.event == ToolCall::KIND.name {
        return serde_json::from_str(&entry.input)
            .ok()
            .map(|call: ToolCall| call.to_string());
    }
    let input = serde_json::from_str::<Value>(&entry.input)
        .ok()
        .filter(|input| !input.is_null())?;
    Some(format!("{} {input}", entry.event).trim_start().to_owned())
}
