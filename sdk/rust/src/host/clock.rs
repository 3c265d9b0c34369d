//! Time and timers.

use std::{
    cell::Cell,
    time::{Duration, SystemTime},
};

use super::milliseconds;
use crate::{
    Error, Host, Result,
    export::Handler,
    wit::{clock, hooks},
};

/// A running timer. It goes on when dropped, and ends when the mod is reloaded or restarted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Timer(Handler);

impl Timer {
    /// Ends the timer. A run that has begun goes on.
    pub fn stop(self) {
        clock::stop(self.0.0);
        self.0.remove();
    }

    fn start(self, delay: Duration, repeat: bool) -> Result<Self> {
        clock::start(self.0.0, milliseconds(delay), repeat)
            .inspect_err(|_| self.0.remove())
            .map_err(Error::from_host)?;
        Ok(self)
    }
}

/// What a timer's handler returns to the host.
pub(crate) fn finished() -> Result<hooks::Outcome> {
    Ok(hooks::Outcome {
        decision: hooks::Decision::Pass,
        context: Vec::new(),
    })
}

impl Host {
    /// The time. Unlike `SystemTime::now`, it follows a test's clock.
    pub fn now(self) -> SystemTime {
        SystemTime::UNIX_EPOCH + Duration::from_millis(self.now_ms())
    }

    /// The time in milliseconds since the Unix epoch, to store or to count with.
    pub fn now_ms(self) -> u64 {
        clock::now()
    }

    /// Waits, without holding up the mod's other calls. It counts against the limit on waiting, so
    /// use a timer for anything long.
    pub async fn sleep(self, duration: Duration) {
        clock::sleep(milliseconds(duration)).await;
    }

    /// Runs `task` once, after a delay, with limits of its own. With no delay, it is the way to
    /// do work that the event should not wait for.
    pub fn after(
        self,
        delay: Duration,
        task: impl AsyncFnOnce(Host) -> Result<()> + 'static,
    ) -> Result<Timer> {
        let timer = Timer(Handler::reserve());
        let task = Cell::new(Some(task));
        timer.0.set(async move |host, _| {
            timer.stop();
            if let Some(task) = task.take() {
                task(host).await?;
            }
            finished()
        });
        timer.start(delay, false)
    }

    /// Runs `task` after each `period` until the timer is stopped. Runs do not overlap, each has
    /// limits of its own, and an error in one does not stop the next.
    ///
    /// ```no_run
    /// # use modhost_sdk::prelude::*;
    /// on(SessionStart, Filter::any(), async |host, _event, _next| {
    ///     host.every(Duration::from_secs(3600), async |host, _timer| host.toast("Stretch."))?;
    ///     Ok(pass())
    /// });
    /// ```
    pub fn every(
        self,
        period: Duration,
        task: impl AsyncFn(Host, Timer) -> Result<()> + 'static,
    ) -> Result<Timer> {
        let timer = Timer(Handler::reserve());
        timer.0.set(async move |host, _| {
            task(host, timer).await?;
            finished()
        });
        timer.start(period, true)
    }
}
