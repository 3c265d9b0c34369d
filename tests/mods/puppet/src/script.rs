//! What a hook can do with its event.

use futures::FutureExt;
use modhost_sdk::{events::Hookable, prelude::*};
use serde::Deserialize;
use serde_json::Value;

use crate::{misdeed::Misdeed, reach::Reach};

#[derive(Clone, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Step {
    /// Calls `next`, and notes the result.
    Next,
    /// Calls `next` twice, as the SDK will not.
    NextTwice,
    /// Calls `next`, and after this many milliseconds goes on without its answer.
    NextImpatiently(u64),
    /// Sets the value at a JSON pointer in the event.
    Rewrite(String, Value),
    Deny(String),
    Ask(String),
    Answer(Value),
    Context(String),
    Sleep(u64),
    /// Waits without end, in a way that can be cancelled.
    Hang,
    /// Keeps the CPU busy for this many milliseconds.
    Work(u64),
    Note(String),
    /// Does something after each period, this many times.
    Every(u64, u32, Box<Act>),
    After(u64, Box<Act>),
    /// As the act itself, but its error is the hook's.
    Insist(Reach),
    #[serde(untagged)]
    Act(Act),
}

#[derive(Clone, Deserialize)]
#[serde(untagged)]
pub enum Act {
    Misdeed(Misdeed),
    Reach(Reach),
}

impl Act {
    async fn perform(self, host: Host) -> Result<()> {
        match self {
            Self::Misdeed(misdeed) => misdeed.commit()?,
            Self::Reach(reach) => host.note(match reach.attempt(host).await {
                Ok(found) => format!("ok: {found}"),
                Err(error) => format!("{:?}: {error}", error.kind()).replace("ErrorKind::", ""),
            }),
        }
        Ok(())
    }
}

pub async fn play<E: Hookable>(
    host: Host,
    steps: Vec<Step>,
    event: Input<E>,
    next: Next<E>,
) -> Result<Outcome<E>> {
    let mut unsent = Some((event, next));
    let mut outcome = pass();
    let sent = || Error::new("the script has used `next` already");
    for step in steps {
        match step {
            Step::Next => {
                let (event, next) = unsent.take().ok_or_else(sent)?;
                outcome = next.run(event).await?;
                host.note(format!(
                    "saw {}",
                    serde_json::to_string(&outcome.result()?)?
                ));
            }
            Step::NextTwice => next_twice(host).await?,
            Step::NextImpatiently(ms) => {
                let (event, next) = unsent.take().ok_or_else(sent)?;
                futures::select_biased! {
                    _ = next.run(event).fuse() => {}
                    () = host.sleep(Duration::from_millis(ms)).fuse() => {}
                }
            }
            Step::Rewrite(pointer, value) => {
                let (event, _) = unsent.as_mut().ok_or_else(sent)?;
                let mut fields = serde_json::to_value(&**event)?;
                *fields
                    .pointer_mut(&pointer)
                    .ok_or(Error::new("no such field"))? = value;
                **event = serde_json::from_value(fields)?;
            }
            Step::Deny(reason) => outcome = deny("scripted", reason),
            Step::Ask(reason) => outcome = ask("scripted", reason),
            Step::Answer(result) => outcome = answer(serde_json::from_value(result)?),
            Step::Context(text) => outcome = outcome.with_context(text),
            Step::Sleep(ms) => host.sleep(Duration::from_millis(ms)).await,
            Step::Hang => std::future::pending().await,
            Step::Work(ms) => {
                let start = std::time::Instant::now();
                while start.elapsed() < Duration::from_millis(ms) {}
            }
            Step::Note(text) => host.note(text),
            Step::Every(ms, times, act) => {
                let left = std::cell::Cell::new(times);
                host.every(Duration::from_millis(ms), async move |host, timer| {
                    if left.replace(left.get() - 1) == 1 {
                        timer.stop();
                    }
                    act.clone().perform(host).await
                })?;
            }
            Step::After(ms, act) => {
                host.after(Duration::from_millis(ms), async |host| {
                    act.perform(host).await
                })?;
            }
            Step::Insist(reach) => drop(reach.attempt(host).await?),
            Step::Act(act) => act.perform(host).await?,
        }
    }
    Ok(outcome)
}

async fn next_twice(host: Host) -> Result<()> {
    use modhost_sdk::bindings::modhost::mods::hooks;
    let call = host.call;
    let (first, second) = futures::join!(hooks::next(call, None), hooks::next(call, None));
    for answer in [first, second, hooks::next(call, None).await] {
        answer?;
        host.note(format!("saw {}", hooks::output(call)?));
    }
    Ok(())
}
