//! Following a push through its GitHub Actions runs.
//!
//! `push` finds what was sent, `gh` asks about its runs, and `watch` decides what is news.

mod gh;
mod push;
mod watch;

use std::{cell::RefCell, collections::BTreeMap};

use modhost_sdk::{Timer, prelude::*};
pub use push::Line;
use push::Sent;
use watch::{News, Watch};

use crate::{Options, radar};

const PERIOD: Duration = Duration::from_secs(30);

/// The store's key for the last [`Watch`] of each branch.
const WATCHES: &str = "watches.v1";
type Watches = BTreeMap<String, Watch>;

thread_local! {
    /// The timer that polls for each watch, by the same key.
    static TIMERS: RefCell<BTreeMap<String, Timer>> = RefCell::default();
}

/// Starts to watch a branch, in place of any earlier watch of it.
pub async fn watch(host: Host, options: &'static Options, sent: Sent, began_ms: u64) -> Result<()> {
    let (key, now_ms) = (sent.key(), host.now_ms());
    let begin = |watches: &mut Watches| {
        let watch = Watch::new(sent.clone(), began_ms, now_ms, watches.get(&key));
        watches.insert(key.clone(), watch);
    };
    host.store(Shelf::Session).edit(WATCHES, begin).await?;
    follow(host, options, sent)
}

/// Goes on with the watches that a reload interrupted.
pub async fn resume(host: Host, options: &'static Options) -> Result<()> {
    let watches: Option<Watches> = host.store(Shelf::Session).get(WATCHES).await?;
    let watches = watches.into_iter().flat_map(Watches::into_values);
    let mut open = watches.filter(|watch| !watch.is_over);
    open.try_for_each(|watch| follow(host, options, watch.sent))
}

fn follow(host: Host, options: &'static Options, sent: Sent) -> Result<()> {
    let key = sent.key();
    let poll = async move |host, timer| poll(host, options, &sent, timer).await;
    let timer = host.every(PERIOD, poll)?;
    if let Some(earlier) = TIMERS.with_borrow_mut(|timers| timers.insert(key, timer)) {
        earlier.stop();
    }
    Ok(())
}

async fn poll(host: Host, options: &'static Options, sent: &Sent, timer: Timer) -> Result<()> {
    let answer = gh::runs(host, sent).await;
    let (key, now_ms) = (sent.key(), host.now_ms());
    let mut news = Vec::new();
    let advance = |watches: &mut Watches| {
        let watch = watches.get_mut(&key);
        news = watch.map_or_else(Vec::new, |watch| watch.advance(&answer, now_ms));
    };
    let watches = host.store(Shelf::Session).edit(WATCHES, advance).await?;
    if watches.get(&key).is_none_or(|watch| watch.is_over) {
        timer.stop();
    }

    let branch = &sent.branch;
    for item in news {
        match item {
            News::Finished(run) => {
                let text = format!("{} on {branch}: {}", run.workflow_name, run.conclusion);
                host.toast(&text)?;
                if run.has_failed() {
                    host.notify(text, run.url)?;
                }
            }
            News::AllFinished => {
                host.after(Duration::ZERO, async move |host| {
                    radar::check_health(host, options).await
                })?;
            }
            News::GaveUp(why) => host.toast(format!("Stopped watching {branch}: {why}"))?,
        }
    }
    Ok(())
}
