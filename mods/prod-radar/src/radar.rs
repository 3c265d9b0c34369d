//! Polling the health endpoints and the disk, and showing what they say.

use std::{collections::BTreeSet, mem};

use modhost_sdk::{join_all, prelude::*};

use crate::Options;
use crate::disk::{Disk, Reading};
use crate::health::{self, Change, Project};
use crate::view::Board;

const HEALTH_PERIOD: Duration = Duration::from_secs(90);
const HEALTH_TIMEOUT: Duration = Duration::from_secs(10);
const DISK_PERIOD: Duration = Duration::from_secs(15 * 60);
const DISK_TIMEOUT: Duration = Duration::from_secs(20);

/// The store's key for the [`Board`].
const BOARD: &str = "board.v1";

pub async fn start(host: Host, options: &'static Options) -> Result<()> {
    let projects = options.projects.iter();
    let home_pages = projects.filter(|(_, project)| project.is_home_page());
    let home_pages = BTreeSet::from_iter(home_pages.map(|(name, _)| name.clone()));
    let mut warned = BTreeSet::new();
    // After a reload, this shows what was known before it.
    redraw(host, options, |board| {
        warned = mem::replace(&mut board.warned, home_pages.clone());
    })
    .await?;
    if !options.projects.is_empty() {
        now_and_every(host, HEALTH_PERIOD, async move |host| {
            check_health(host, options).await
        })?;
    }
    if let Some(disk) = &options.disk {
        now_and_every(host, DISK_PERIOD, async move |host| {
            read_disk(host, options, disk).await
        })?;
    }
    for name in home_pages.difference(&warned) {
        host.toast(format!(
            "The health URL of {name} has no path. A CDN keeps a home page green while the \
             project is down: name its health endpoint."
        ))?;
    }
    Ok(())
}

/// Each run is a task of its own, so that a slow one does not put off the next.
fn now_and_every(
    host: Host,
    period: Duration,
    task: impl AsyncFn(Host) -> Result<()> + Copy + 'static,
) -> Result<()> {
    host.after(Duration::ZERO, task)?;
    host.every(period, async move |host, _timer| {
        host.after(Duration::ZERO, task).map(drop)
    })?;
    Ok(())
}

/// Asks all projects at once, and shows each answer as it comes.
pub async fn check_health(host: Host, options: &Options) -> Result<()> {
    let projects = options.projects.iter();
    let checks = projects.map(|(name, project)| check(host, options, name, project));
    join_all(checks).await.into_iter().collect()
}

async fn check(host: Host, options: &Options, name: &str, project: &Project) -> Result<()> {
    let asked_ms = host.now_ms();
    let response = host
        .get(&project.health)
        .timeout(HEALTH_TIMEOUT)
        .send()
        .await;
    let fault = health::fault(response.map(|response| response.status()));
    let now_ms = host.now_ms();

    let mut change = None;
    redraw(host, options, |board| {
        let health = board.projects.entry(name.to_owned()).or_default();
        change = health.record(name, fault.clone(), asked_ms, now_ms);
    })
    .await?;
    match change {
        Some(Change::Down(outage)) => {
            host.count_with("outage", &outage)?;
            host.notify(format!("{name} is down"), outage.cause)
        }
        Some(Change::Up) => host.notify(format!("{name} is up again"), "Its health check passes."),
        None => Ok(()),
    }
}

async fn read_disk(host: Host, options: &Options, disk: &Disk) -> Result<()> {
    let df = host.program("ssh", disk.ssh_arguments());
    let report = df.timeout(DISK_TIMEOUT).output().await;
    if let Err(error) = &report {
        host.note(format!("the disk could not be read: {error}"));
    }
    let reading = report.map_or(Reading::Unknown, |report| Reading::of(&report));
    redraw(host, options, |board| board.disk = reading).await
}

/// Changes the board in one atomic step, so that of two checks only one sees a change.
async fn redraw(host: Host, options: &Options, change: impl FnMut(&mut Board)) -> Result<()> {
    let board = host.store(Shelf::Session).edit(BOARD, change).await?;
    host.status(board.status(options))?;
    host.band(Tone::Red, board.alarms(options))
}
