//! Time and timers. A timer is a task on the host, and each of its runs is a call of its own.

use std::{
    collections::HashMap,
    sync::Arc,
    time::{Duration, SystemTime},
};

use jiff::{Timestamp, tz::TimeZone};
use tokio::{sync::oneshot, time::sleep};
use wasmtime::component::Accessor;

use super::{Gate, Imports, Passed};
use crate::{
    ErrorKind, HostError,
    sandbox::{Instance, Mailbox},
    wit::clock,
};

/// What stands for an event's name in a timer's call.
pub(crate) const TIMER: &str = "timer";
const MOST_TIMERS: usize = 256;
const SHORTEST_PERIOD: Duration = Duration::from_millis(10);

/// An instance's timers. Each runs for as long as its sender is kept.
#[derive(Default)]
pub(crate) struct Timers(HashMap<u32, oneshot::Sender<()>>);

impl clock::Host for Instance {
    fn now(&mut self) -> u64 {
        let elapsed = self
            .gate
            .services
            .world
            .now()
            .duration_since(SystemTime::UNIX_EPOCH);
        elapsed
            .unwrap_or_default()
            .as_millis()
            .try_into()
            .unwrap_or(u64::MAX)
    }

    fn time_zone(&mut self) -> Option<String> {
        let zone = self.gate.services.world.time_zone();
        zone.iana_name().map(str::to_owned)
    }

    fn utc_offset(&mut self, zone: Option<String>, at_ms: i64) -> Option<i32> {
        let zone = match zone {
            Some(name) => TimeZone::get(&name).ok()?,
            None => self.gate.services.world.time_zone(),
        };
        let at = Timestamp::from_millisecond(at_ms).ok()?;
        Some(zone.to_offset(at).seconds())
    }

    fn start(&mut self, timer: u32, ms: u64, repeat: bool) -> Result<(), HostError> {
        let (gate, mailbox) = (self.open_gate()?, self.mailbox.clone());
        self.timers.0.retain(|_, running| !running.is_closed());
        if self.timers.0.len() == MOST_TIMERS {
            let problem = format!("a mod can have at most {MOST_TIMERS} timers");
            return Err(HostError::new(ErrorKind::TooLarge, problem));
        }
        let (running, mut stopped) = oneshot::channel();
        self.timers.0.insert(timer, running);
        let delay = Duration::from_millis(ms);
        let delay = if repeat {
            delay.max(SHORTEST_PERIOD)
        } else {
            delay
        };
        tokio::spawn(async move {
            loop {
                tokio::select! {
                    biased;
                    _ = &mut stopped => break,
                    () = sleep(delay) => {}
                }
                if gate.is_retired() {
                    break;
                }
                run_unattended(&gate, &mailbox, timer, TIMER, "null".into()).await;
                if !repeat {
                    break;
                }
            }
        });
        Ok(())
    }

    fn stop(&mut self, timer: u32) {
        self.timers.0.remove(&timer);
    }
}

impl<T> clock::HostWithStore<T> for Imports {
    async fn sleep(_: &Accessor<T, Self>, ms: u64) {
        sleep(Duration::from_millis(ms)).await;
    }
}

/// Runs a handler that no event waits for. Its fault can only be reported.
pub(crate) async fn run_unattended(
    gate: &Gate,
    mailbox: &Mailbox,
    handler: u32,
    event: &'static str,
    input: Arc<str>,
) {
    let ended = mailbox
        .call(handler, event, input)
        .await
        .finish(Passed::nothing())
        .await;
    if let Err(fault) = ended
        && !gate.is_retired()
    {
        gate.complain(event, &format!("{fault} (in {event})"));
    }
}
