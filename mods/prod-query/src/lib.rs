//! A tool that runs one read-only SQL query on production, when a person says so.
//!
//! `sql` refuses what is not a plain read, before anyone is asked. `database` builds the psql
//! command, and `script.sql` is all that the server is sent. `answer` reads what comes back, and
//! passes every part of it through `mask`.

mod answer;
mod database;
mod mask;
mod question;
mod refusal;
mod sql;

use std::collections::BTreeMap;

use answer::Answer;
use database::Database;
use modhost_sdk::prelude::*;
use refusal::Refusal;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use sql::Query;

/// The server's own 20 s, and time to connect.
const PATIENCE: Duration = Duration::from_secs(35);

#[derive(Deserialize)]
struct Options {
    databases: BTreeMap<String, Database>,
}

#[derive(Deserialize, JsonSchema)]
struct Request {
    /// The name of a configured database.
    database: String,
    /// Why the data is needed, in one sentence, for the person who approves the query.
    purpose: String,
    /// One PostgreSQL statement that only reads: SELECT, WITH, VALUES, TABLE, SHOW or EXPLAIN.
    sql: String,
}

/// Why a request has no result.
enum Stop {
    Refused(Refusal),
    Declined,
    /// The text is masked.
    Failed(String),
}

register!(hooks);

fn hooks(options: &'static Options) {
    if options.databases.is_empty() {
        return;
    }
    let description = format!(
        "Runs one read-only SQL query on a production PostgreSQL database: {}. A person sees each \
         query and must approve it, so ask for what you need in few queries. It gives at most 500 \
         rows as CSV, within 20 s. E-mail addresses and phone numbers are masked.",
        options.names()
    );
    tool("prod_query", &description, async |host, request| {
        respond(host, options, &request).await
    });
}

async fn respond(host: Host, options: &Options, request: &Request) -> Result<String> {
    let (counter, rule, reply) = match serve(host, options, request).await {
        Ok(table) => ("query-run", None, Ok(table)),
        Err(Stop::Refused(refusal)) => {
            let reason = mask::all(&format!("Refused ({}): {refusal}", refusal.rule()));
            ("query-refused", Some(refusal.rule()), Err(reason))
        }
        Err(Stop::Declined) => ("query-declined", None, Err(question::DECLINED.into())),
        Err(Stop::Failed(error)) => ("query-failed", None, Err(error)),
    };
    // The journal gets configured names alone, never the model's text or the server's.
    let database = Some(&request.database).filter(|name| options.databases.contains_key(*name));
    host.count_with(counter, &json!({ "database": database, "rule": rule }))?;
    reply.map_err(Error::new)
}

async fn serve(host: Host, options: &Options, request: &Request) -> Result<String, Stop> {
    let database = options.databases.get(&request.database);
    let database = database.ok_or_else(|| Refusal::UnknownDatabase(options.names()))?;
    let query = Query::check(&request.sql)?;
    let question = question::about(&request.database, database, &request.purpose, &query)?;
    if !host.confirm(question, "Run").await? {
        return Err(Stop::Declined);
    }

    let command = database.command();
    let psql = host.program(&command[0], &command[1..]).timeout(PATIENCE);
    let exit = psql.stdin(database.script(&query)).run().await?;
    match Answer::read(&exit.stdout()) {
        Some(Answer::Table(table)) => Ok(table.to_text()),
        Some(Answer::Volatile(name)) => Err(Refusal::Volatile(name).into()),
        Some(Answer::Samples) => Err(Refusal::Samples.into()),
        Some(Answer::Error(error)) => Err(Stop::Failed(answer::error(&error))),
        None => Err(Stop::Failed(answer::none(&command[0], &exit.stderr()))),
    }
}

impl Options {
    fn names(&self) -> String {
        Vec::from_iter(self.databases.keys().map(String::as_str)).join(", ")
    }
}

impl From<Refusal> for Stop {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(refusal)
    }
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Failed(answer::error(&error.to_string()))
    }
}

/// Property tests try the same cases in every run.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    }
}
