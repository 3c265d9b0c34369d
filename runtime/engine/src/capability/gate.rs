//! What stands between one mod and the front end's services.

use std::{
    collections::HashSet,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use modhost_policy::{ModSpec, Mode, UiKind};
use modhost_protocol::Plain;
use parking_lot::Mutex;
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore},
    time::{Instant, timeout},
};

use super::{offer::Offers, tool::InputSchema};
use crate::{
    ErrorKind, HostError, Notice, Record, Services, Session, Show,
    fault::{MESSAGE_LIMIT, clip},
};

/// Programs, requests and file operations that one mod may have under way. More wait their turn.
const MOST_AT_ONCE: usize = 16;

/// A mod's grants, limits and mode, with the services that they guard. It outlives an instance.
pub(crate) struct Gate {
    pub spec: ModSpec,
    pub session: Arc<Session>,
    pub(super) services: Services,
    pub(super) tools: Offers<InputSchema>,
    pub(super) commands: Offers<()>,
    pub(super) log_lines: Allowance,
    pub(super) interruptions: Allowance,
    under_way: Semaphore,
    /// KiB that requests may keep on the host: as much as the mod's own memory.
    room: Arc<Semaphore>,
    complaints: Mutex<HashSet<&'static str>>,
    retired: AtomicBool,
}

impl Gate {
    pub fn new(spec: ModSpec, session: Arc<Session>, services: Services) -> Self {
        Self {
            room: Arc::new(Semaphore::new(spec.manifest.limits.memory >> 10)),
            spec,
            session,
            services,
            tools: Offers::default(),
            commands: Offers::default(),
            log_lines: Allowance::per_minute(6000),
            interruptions: Allowance::per_minute(30),
            under_way: Semaphore::new(MOST_AT_ONCE),
            complaints: Mutex::default(),
            retired: AtomicBool::new(false),
        }
    }

    pub fn name(&self) -> &str {
        &self.spec.manifest.name
    }

    pub fn is_shadow(&self) -> bool {
        self.spec.mode == Mode::Shadow
    }

    /// Logs what a mod in shadow mode may not do, and says whether this one is such a mod.
    pub(super) fn shadows(&self, action: impl FnOnce() -> String) -> bool {
        if self.is_shadow() {
            self.note(&format!("would have {}", action()));
        }
        self.is_shadow()
    }

    /// As [`Self::shadows`], for an action whose result cannot be made up.
    pub(super) fn deny_in_shadow(&self, action: impl FnOnce() -> String) -> Result<(), HostError> {
        if self.shadows(action) {
            return Err(HostError::new(
                ErrorKind::NotGranted,
                "a mod in shadow mode changes nothing",
            ));
        }
        Ok(())
    }

    pub fn fits(&self, what: &str, bytes: usize) -> Result<(), HostError> {
        let limit = self.spec.manifest.limits.payload;
        if bytes > limit {
            return Err(HostError::too_large(what, limit));
        }
        Ok(())
    }

    pub(super) fn hold(&self, bytes: usize) -> Result<OwnedSemaphorePermit, HostError> {
        let needed = u32::try_from(bytes >> 10).unwrap_or(u32::MAX);
        let held = Arc::clone(&self.room).try_acquire_many_owned(needed);
        held.map_err(|_| {
            HostError::too_large(
                "what its requests hold together",
                self.spec.manifest.limits.memory,
            )
        })
    }

    /// Runs work in the outside world, within the mod's limits on time and parallel work.
    pub(super) async fn limited<T>(
        &self,
        what: &str,
        timeout_ms: Option<u64>,
        work: impl Future<Output = Result<T, HostError>>,
    ) -> Result<T, HostError> {
        let wait = self.spec.manifest.limits.wait;
        let limit = timeout_ms.map_or(wait, |ms| Duration::from_millis(ms).min(wait));
        let in_turn = async {
            let _turn = self.under_way.acquire().await;
            work.await
        };
        timeout(limit, in_turn)
            .await
            .map_err(|_| HostError::timed_out(what, limit))?
    }

    pub fn record(&self, record: Record<'_>) {
        self.services.log.record(self.name(), record);
    }

    pub(super) fn note(&self, text: &str) {
        if self.log_lines.take() {
            self.record(Record::Note(&Plain::new(&clip(text, MESSAGE_LIMIT))));
        }
    }

    /// Logs a fault that stopped nothing, and shows the first one on each topic.
    pub fn complain(&self, topic: &'static str, problem: &str) {
        let problem = Plain::new(problem);
        if self.log_lines.take() {
            self.record(Record::Fault(&problem));
        }
        if !self.is_shadow() && self.complaints.lock().insert(topic) {
            self.announce(Notice::Fault(problem));
        }
    }

    pub fn announce(&self, notice: Notice) {
        self.services.screen.notice(self.name(), notice);
    }

    pub fn retire(&self) {
        self.retired.store(true, Ordering::Relaxed);
        self.withdraw_display();
    }

    pub(super) fn is_retired(&self) -> bool {
        self.retired.load(Ordering::Relaxed)
    }

    /// Clears the status and band of a mod that will not keep them true.
    pub fn withdraw_display(&self) {
        for (kind, nothing) in [
            (UiKind::Status, Show::Status(Vec::new())),
            (UiKind::Band, Show::Band(None)),
        ] {
            if self.spec.grants.ui(kind).is_ok() {
                self.services.screen.show(self.name(), nothing);
            }
        }
    }
}

/// How often a mod may do something that costs the person attention or disk.
pub(super) struct Allowance {
    most: u32,
    window: Mutex<(Instant, u32)>,
}

impl Allowance {
    fn per_minute(most: u32) -> Self {
        let window = Mutex::new((Instant::now(), 0));
        Self { most, window }
    }

    pub fn take(&self) -> bool {
        let (since, taken) = &mut *self.window.lock();
        if since.elapsed() >= Duration::from_secs(60) {
            (*since, *taken) = (Instant::now(), 0);
        }
        *taken = taken.saturating_add(1);
        *taken <= self.most
    }
}
