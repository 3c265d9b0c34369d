//! The flags by which `log` and `stats` choose from the journal.

use clap::Args;
use jiff::{Span, Timestamp, ZonedDateTime, civil::DateTime, tz::TimeZone};
use modhost_journal::Query;
use modhost_policy::Project;

use crate::{Result, launch};

#[derive(Args)]
pub struct Selection {
    /// Only this mod
    #[arg(long = "mod", value_name = "NAME")]
    mod_name: Option<String>,
    /// Only this front end, such as claude, codex, gemini or check
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// Only the project that the current folder is in
    #[arg(long)]
    project: bool,
}

impl Selection {
    pub fn query(self) -> Result<Query> {
        let root = Project::discover(&launch::current_dir()?)
            .root()
            .to_string_lossy()
            .into_owned();
        Ok(Query {
            project: self.project.then_some(root),
            agent: self.agent,
            mod_name: self.mod_name,
            ..Query::default()
        })
    }
}

/// A span back from now, or a date and perhaps a time of day.
pub fn moment(text: &str) -> Result<Timestamp> {
    let moment = if let Ok(span) = text.parse::<Span>() {
        ZonedDateTime::now().checked_sub(span.abs())?.timestamp()
    } else if let Ok(exact) = text.parse() {
        exact
    } else {
        let local: DateTime = text
            .parse()
            .map_err(|_| "give a span such as 30m, 12h or 7d, or a date such as 2027-01-31")?;
        TimeZone::system().to_timestamp(local)?
    };
    Ok(moment)
}
