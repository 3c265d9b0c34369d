//! After a commit, reminds the model of the wiki page, log line or task key that it left out.
//!
//! `line` says where to look, and `position` finds the commits that a call made there. `checklist`
//! judges each one, and `ledger` keeps what is still owed. Only `repository` runs git.

mod checklist;
mod commit;
mod ledger;
mod line;
mod position;
mod repository;

use std::collections::BTreeMap;

use checklist::{Review, Wiki};
use ledger::{Ledger, Tally};
use line::Line;
use modhost_sdk::{join, prelude::*};
use regex_lite::Regex;
use repository::Repository;
use serde::Deserialize;

/// The store's key for the [`Ledger`] of each repository, by its top folder.
const LEDGERS: &str = "ledgers.v1";
type Ledgers = BTreeMap<String, Ledger>;

const USUAL_KEY: &str = r"\b[A-Z][A-Z0-9]+-[0-9]+\b";

#[derive(Deserialize)]
struct Options {
    wiki: Option<String>,
    log: Option<String>,
    task_key: Option<String>,
}

impl Options {
    fn task_key(&self) -> Result<Regex> {
        Regex::new(self.task_key.as_deref().unwrap_or(USUAL_KEY))
            .map_err(|error| Error::new(format!("the option `task_key` is invalid: {error}")))
    }
}

register!(hooks);

fn hooks(options: &'static Options) -> Result<()> {
    // The usual pattern is known to be valid, so a start need not compile it.
    if options.task_key.is_some() {
        options.task_key()?;
    }

    let may_commit = Filter::shell().regex("input.command", "commit|reset");
    on(ToolCall, may_commit, async |host, call, next| {
        let line = Line::read(call.commands());
        if line.folders.is_empty() {
            return Ok(pass());
        }
        let folders = line.folders.iter().filter_map(|folder| call.locate(folder));
        let folders: Vec<_> = folders.collect();

        let started = host.now_ms() / 1000;
        let before = Repository::find(host, &folders).await?;
        let mut outcome = next.run(call).await?;
        if outcome.refusal().is_some_and(|refusal| !refusal.ran) {
            return Ok(outcome);
        }

        for repository in Repository::find(host, &folders).await? {
            let earlier = before.iter().find(|other| other.top == repository.top);
            let earlier = earlier.map(|other| &other.position);
            let now = &repository.position;
            if earlier == Some(now) {
                continue;
            }
            let made = now.commits_since(earlier, started, line.only_commits);
            if let Some(reminder) = settle(host, options, &repository, &made).await? {
                outcome = outcome.with_context(reminder);
            }
        }
        Ok(outcome)
    });

    let goes_on = Filter::any().one_of("cause", ["reload", "resume"]);
    on(SessionStart, goes_on, async |host, _event, _next| {
        if let Some(ledgers) = host.store(Shelf::Session).get(LEDGERS).await? {
            draw(host, &ledgers)?;
        }
        Ok(pass())
    });
    Ok(())
}

/// Enters new commits in the repository's ledger, and gives what the model is to be told.
async fn settle(
    host: Host,
    options: &Options,
    repository: &Repository,
    made: &[&str],
) -> Result<Option<String>> {
    let mut reviews = Vec::new();
    for id in made {
        reviews.extend(review(options, repository, id).await?);
    }
    let living = repository.living_commits().await?;

    let mut tally = Tally::default();
    let enter = |ledgers: &mut Ledgers| {
        let ledger = ledgers.entry(repository.top.clone()).or_default();
        tally = ledger.enter(&reviews, &living);
    };
    let ledgers = host.store(Shelf::Session).edit(LEDGERS, enter).await?;

    (0..tally.raised).for_each(|_| host.count("reminder"));
    (0..tally.followed).for_each(|_| host.count("reminder-followed"));
    draw(host, &ledgers)?;
    match ledgers.get(&repository.top) {
        Some(ledger) if !ledger.is_empty() && !reviews.is_empty() => {
            let pushed = repository.pushed_commits().await?;
            Ok(Some(ledger.for_the_model(&repository.top, &pushed)))
        }
        _ => Ok(None),
    }
}

/// None for a merge, which only brings together work that has had its own review.
async fn review(options: &Options, repository: &Repository, id: &str) -> Result<Option<Review>> {
    let history = repository.history(id).await?;
    let Some((commit, earlier)) = history.split_first().filter(|(first, _)| first.id == id) else {
        return Ok(None);
    };
    let (wiki, changes) = join(wiki(options, repository, id), repository.changes(id)).await;
    let task_key = options.task_key()?;
    let review = Review::of(commit, &changes?, earlier, wiki?.as_ref(), &task_key);
    Ok(Some(review))
}

/// A configured folder is a wiki whatever it holds. One in a usual place must look like one.
async fn wiki(options: &Options, repository: &Repository, id: &str) -> Result<Option<Wiki>> {
    let places = Wiki::places(options.wiki.as_deref());
    for folder in repository.folders(id, &places).await? {
        let wiki = Wiki::new(folder, options.log.as_deref());
        if options.wiki.is_some() || wiki.is_shown_by(&repository.files(id, folder).await?) {
            return Ok(Some(wiki));
        }
    }
    Ok(None)
}

fn draw(host: Host, ledgers: &Ledgers) -> Result<()> {
    host.band(Tone::Yellow, ledgers.values().flat_map(Ledger::lines))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_invalid_task_key_stops_the_mod_from_loading() {
        let options = Options {
            wiki: None,
            log: None,
            task_key: Some("(".into()),
        };
        let error = hooks(Box::leak(Box::new(options))).unwrap_err();
        assert!(error.to_string().contains("`task_key` is invalid"));
    }
}
