//! The mods of one session: loading them, replacing them, and raising events.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

use futures::future::join_all;
use modhost_policy::{Entry, ModSpec, Mode, UiKind, Unavailable};
use modhost_protocol::{Event, SessionStart, StartCause};
use parking_lot::RwLock;

use crate::{
    Cleared, Command, Dispatched, Mod, Notice, Services, Session, Show, Steps, Tool,
    chain::Chain,
    sandbox::{Sandbox, Tier},
};

/// The mods of one session. Share it by reference or in an `Arc`; events may overlap and nest.
pub struct Runtime {
    session: Arc<Session>,
    services: Services,
    mods: RwLock<Arc<[Arc<Mod>]>>,
    updating: tokio::sync::Mutex<()>,
    has_started: AtomicBool,
}

impl Runtime {
    /// Loads mods, given in config order. It cannot fail: a mod that does not load is reported
    /// on the screen and, if it is a guard, refuses in its own place.
    pub async fn load(
        session: Session,
        services: Services,
        entries: impl IntoIterator<Item = Entry>,
    ) -> Self {
        let runtime = Self {
            session: Arc::new(session),
            services,
            mods: RwLock::new(Arc::new([])),
            updating: tokio::sync::Mutex::default(),
            has_started: AtomicBool::new(false),
        };
        runtime.update(entries).await;
        runtime
    }

    /// Makes these the mods that run, reloading only those that changed.
    ///
    /// An old version serves until the new one has registered and, in a session that has started,
    /// had `session.start`. It finishes its calls in flight, and stays if the new one cannot load.
    pub async fn update(&self, entries: impl IntoIterator<Item = Entry>) {
        let entries: Vec<_> = entries.into_iter().collect();
        let _one_at_a_time = self.updating.lock().await;
        let before = self.mods();
        let resolved = join_all(
            entries
                .into_iter()
                .map(|entry| self.resolve(entry, &before)),
        )
        .await;
        let mut after: Vec<_> = resolved.into_iter().flatten().collect();
        after.sort_by_key(|loaded| loaded.depth());

        let only_in = |these: &[Arc<Mod>], those: &[Arc<Mod>]| -> Vec<Arc<Mod>> {
            let absent = |one: &&Arc<Mod>| !those.iter().any(|other| Arc::ptr_eq(one, other));
            these.iter().filter(absent).cloned().collect()
        };
        for sandbox in only_in(&before, &after)
            .iter()
            .filter_map(|old| old.sandbox())
        {
            sandbox.retire();
        }
        if self.has_started.load(Ordering::Relaxed) {
            let cause = StartCause::Reload;
            let new = only_in(&after, &before);
            let chain = Chain::new(&new, &self.session, &self.services, SessionStart { cause });
            chain.run(&|_: Cleared<SessionStart>| async {}).await;
        }
        for old in before.iter() {
            let runs = |new: &Arc<Mod>| new.name() == old.name() && new.sandbox().is_some();
            if let Some(spec) = old.spec().ok().filter(|_| !after.iter().any(runs)) {
                self.erase(spec);
            }
        }
        *self.mods.write() = after.into();
    }

    /// Takes away what a mod that no longer runs may have drawn.
    fn erase(&self, spec: &ModSpec) {
        for (kind, nothing) in [
            (UiKind::Status, Show::Status(Vec::new())),
            (UiKind::Band, Show::Band(None)),
        ] {
            if spec.grants.ui(kind).is_ok() {
                self.services.screen.show(&spec.manifest.name, nothing);
            }
        }
    }

    async fn resolve(&self, entry: Entry, before: &[Arc<Mod>]) -> Option<Arc<Mod>> {
        let (name, mode) = match &entry {
            Entry::Ready(spec) => (spec.manifest.name.clone(), spec.mode),
            Entry::Unavailable(unavailable) => (unavailable.name.clone(), unavailable.mode),
        };
        if mode == Mode::Off {
            return None;
        }
        let old = before.iter().find(|old| old.name() == name);
        let running = old.and_then(|old| old.spec().ok());
        let loaded = match entry {
            Entry::Ready(spec) if running.is_some_and(|running| is_same(running, &spec)) => {
                return old.cloned();
            }
            Entry::Ready(spec) => {
                let sandbox = old.and_then(|old| old.sandbox());
                let tier = sandbox.map_or(Tier::Optimised, |old| old.tier_for(&spec));
                Mod::load(*spec, tier, &self.session, &self.services).await
            }
            Entry::Unavailable(unavailable) => Err(unavailable),
        };
        let notify = |notice| self.services.screen.notice(&name, notice);
        match loaded {
            Ok(loaded) => {
                if old.is_some() {
                    notify(Notice::Reloaded);
                }
                Some(Arc::new(loaded))
            }
            Err(unavailable) if running.is_some_and(|running| may_stay(running, &unavailable)) => {
                notify(Notice::kept_old(&unavailable));
                old.cloned()
            }
            Err(unavailable) => {
                let told = old.and_then(|old| old.spec().err());
                if told.is_none_or(|told| told.reason != unavailable.reason) {
                    notify(Notice::unavailable(&unavailable));
                }
                Some(Arc::new(Mod::stand_in(unavailable, &self.session)))
            }
        }
    }

    /// Sends an event through the mods that hook it, then to the front end's steps, then back out.
    ///
    /// Dropping the future cancels the hooks in flight. Raise `session.start` once per runtime.
    pub async fn dispatch<E: Event>(&self, event: E, steps: &impl Steps<E>) -> Dispatched<E> {
        if E::KIND.name == SessionStart::KIND.name {
            self.has_started.store(true, Ordering::Relaxed);
        }
        let mods = self.mods();
        Chain::new(&mods, &self.session, &self.services, event)
            .run(steps)
            .await
    }

    /// Dispatches an event that has no step of its own, such as `turn.start`.
    pub async fn raise<E: Event<Output = ()>>(&self, event: E) -> Dispatched<E> {
        self.dispatch(event, &|_: Cleared<E>| async {}).await
    }

    /// The mods, outermost first.
    pub fn mods(&self) -> Arc<[Arc<Mod>]> {
        Arc::clone(&self.mods.read())
    }

    /// The tools that mods offer. Of two with one name, the outer mod's is offered.
    pub fn tools(&self) -> Vec<Tool> {
        self.offered(Tool::offered_by, Tool::name)
    }

    /// The `/commands` that mods offer. Of two with one name, the outer mod's is offered.
    pub fn commands(&self) -> Vec<Command> {
        self.offered(Command::offered_by, Command::name)
    }

    fn offered<T>(&self, by: fn(&Arc<Mod>, &Sandbox) -> Vec<T>, name: fn(&T) -> &str) -> Vec<T> {
        let mut offers = Vec::new();
        for owner in self.mods().iter() {
            let sandbox = owner.sandbox().filter(|sandbox| !sandbox.gate.is_shadow());
            offers.extend(sandbox.into_iter().flat_map(|sandbox| by(owner, sandbox)));
        }
        offers.sort_by(|one, other| name(one).cmp(name(other)));
        offers.dedup_by(|later, earlier| name(later) == name(earlier));
        offers
    }

    /// The session that the mods run in.
    pub fn session(&self) -> &Session {
        &self.session
    }
}

fn is_same(one: &ModSpec, other: &ModSpec) -> bool {
    one.wasm.digest() == other.wasm.digest()
        && one.options == other.options
        && one.grants == other.grants
        && one.mode == other.mode
        && one.manifest.role == other.manifest.role
        && one.manifest.limits == other.manifest.limits
}

/// An old version stands in for a broken one, unless a guard is wanted and it would not be one.
fn may_stay(running: &ModSpec, wanted: &Unavailable) -> bool {
    running.mode == wanted.mode && !wanted.undecided
}
