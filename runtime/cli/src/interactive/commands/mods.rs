//! `/mods`: each mod's state, grants and cost, and switching or adding one.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use modhost_devkit::Reloader;
use modhost_journal::{Cost, Journal, Query};
use modhost_policy::{Request, Setup};
use modhost_tui::{
    Color, Level, Part, Text,
    dialogs::{Consent, Menu, MenuItem},
};

use super::Open;
use crate::{
    Result, agreement,
    commands::plugin::{
        add, describe_source,
        list::{Row, State},
        switch::Named,
    },
    launch,
};

pub async fn run(arguments: &str, open: &Open) -> Result<()> {
    let (verb, object) = arguments.split_once(' ').unwrap_or((arguments, ""));
    match (verb, object.trim()) {
        ("", _) => browse(open).await,
        ("on" | "off", name) if !name.is_empty() => switch(name, verb == "on", open).await,
        ("add", place) if !place.is_empty() => consent(place, open).await,
        _ => Err("It takes nothing, `on NAME`, `off NAME` or `add PATH|URL`.".into()),
    }
}

async fn browse(open: &Open) -> Result<()> {
    let request = open.mods.request_here()?;
    let rows = Vec::from_iter(
        Setup::resolve(&request)?
            .mods
            .iter()
            .map(|one| as_running(Row::new(one), open)),
    );
    let costs = costs(&request)?;
    let cost = |row: &Row| costs.iter().find(|cost| cost.mod_name == row.name);
    let item = |row: &Row| {
        let role = row.role.map(|role| role.to_string());
        let mean =
            cost(row).map(|cost| format!("{} a call", time(cost.total_us / cost.calls.max(1))));
        let facts = [Some(row.state.word().to_owned()), role, mean]
            .into_iter()
            .flatten();
        MenuItem::new(&row.name, Vec::from_iter(facts).join(" · "))
    };
    let menu = Menu {
        title: "Mods".to_owned(),
        body: vec![Part::line(Text::dim(
            "Also: /mods on NAME, off NAME, add PATH|URL",
        ))],
        items: rows.iter().map(item).collect(),
        start: 0,
    };
    let Some(row) = open.ui.ask(menu).await.map(|index| &rows[index]) else {
        return Ok(());
    };
    let is_off = row.state == State::Off;
    let change = if is_off {
        "Switch it on"
    } else {
        "Switch it off"
    };
    let menu = Menu {
        title: row.name.clone(),
        body: describe(row, cost(row)),
        items: vec![
            MenuItem::new("Close", ""),
            MenuItem::new(change, "in your config"),
        ],
        start: 0,
    };
    match open.ui.ask(menu).await {
        Some(1) => switch(row.name.split('@').next().unwrap_or_default(), is_off, open).await,
        _ => Ok(()),
    }
}

/// The config may say that a mod is on, and yet it did not load, or was stopped.
fn as_running(mut row: Row, open: &Open) -> Row {
    let running = open.agent().harness().runtime.mods();
    let loaded = running.iter().find(|one| one.name() == row.name);
    let failed = loaded.and_then(|one| one.spec().err());
    let failed = failed.map(|why| format!("{}\n{}", why.reason, why.cure));
    let stopped = loaded.and(open.screen.stopped.lock().get(&row.name).cloned());
    if let Some(problem) = stopped.or(failed) {
        (row.state, row.problem) = (State::Unavailable, Some(problem));
    }
    row
}

fn costs(request: &Request) -> Result<Vec<Cost>> {
    let query = Query {
        since: Some(Timestamp::now() - SignedDuration::from_hours(24)),
        ..Query::default()
    };
    Ok(Journal::of(request.scope.home())
        .reader()?
        .stats(&query, None)?
        .costs)
}

fn time(microseconds: i64) -> String {
    format!("{:.1?}", Duration::from_micros(microseconds.unsigned_abs()))
}

fn describe(row: &Row, cost: Option<&Cost>) -> Vec<Part> {
    let cost = cost.map_or("no calls in the last day".to_owned(), |cost| {
        let (all, longest) = (time(cost.total_us), time(cost.longest_us));
        format!(
            "{} calls in the last day: {all} in all, {longest} at most",
            cost.calls
        )
    });
    let facts = [
        (
            "State",
            Some(format!("{}, set by: {}", row.state.word(), row.layer)),
        ),
        ("Role", row.role.map(|role| role.to_string())),
        ("Version", row.version.clone()),
        ("Source", Some(describe_source(&row.source).into())),
        ("Cost", Some(cost)),
    ];
    let facts = facts
        .into_iter()
        .filter_map(|(name, fact)| Some(vec![Text::dim(name), fact?.into()]));
    let mut parts = vec![Part::Table(facts.collect())];
    parts.extend(
        row.problem
            .iter()
            .map(|problem| Part::line(Text::new(problem, Color::Red))),
    );
    parts.extend((!row.abilities.is_empty()).then_some(Part::Gap));
    parts.extend(agreement::abilities(
        Text::bold("It can", Color::Plain),
        &row.abilities,
    ));
    parts
}

async fn switch(name: &str, is_on: bool, open: &Open) -> Result<()> {
    let named = Named {
        name: name.to_owned(),
    };
    let request = match is_on {
        true => named.switch_on(&open.mods)?,
        false => named.switch_off(&open.mods)?,
    };
    apply(&request, open).await?;
    match (is_on, named.still_runs(&request)?) {
        (true, Some(_)) => open
            .ui
            .note(Level::Plain, format!("{name} is on in your config.")),
        (true, None) => open.ui.note(
            Level::Warning,
            format!("{name} is on in your config, and still does not run here."),
        ),
        (false, Some(warning)) => open.ui.note(Level::Warning, warning),
        (false, None) => open
            .ui
            .note(Level::Plain, format!("{name} is off in your config.")),
    }
    Ok(())
}

async fn consent(place: &str, open: &Open) -> Result<()> {
    let request = open.mods.request_here()?;
    let path = request.scope.absolute(place, &open.agent().cwd());
    let place = if place.contains("://") {
        place.into()
    } else {
        path.to_string_lossy()
    };
    let offer = add::offer(&place, &request).await?;
    let name = &offer.spec.manifest.name;
    let consent = Consent {
        name: name.clone(),
        grants: agreement::offer(&offer),
    };
    if !open.ui.ask(consent).await {
        open.ui.note(Level::Plain, "Nothing was added.");
        return Ok(());
    }
    offer.accept()?;
    apply(&request, open).await?;
    open.ui
        .note(Level::Plain, format!("Added {name} to your config."));
    Ok(())
}

/// The reloader would get there too, but perhaps after the next command.
async fn apply(request: &Request, open: &Open) -> Result<()> {
    let setup = launch::resolve_as_built(request).await?;
    Reloader::apply(&open.agent().harness().runtime, &setup).await;
    Ok(())
}
