//! A mod in the chain: running in its sandbox, or standing in for one that could not load.

use std::sync::Arc;

use modhost_policy::{ModSpec, Mode, Role, Unavailable};

use crate::{
    Hook, Services, Session,
    capability::Gate,
    known_hooks::KnownHooks,
    sandbox::{Sandbox, Tier},
};

/// A mod that a [`Runtime`](crate::Runtime) holds.
pub struct Mod {
    hooks: Vec<Hook>,
    pub(crate) state: State,
}

pub(crate) enum State {
    Running(Sandbox),
    Unavailable(Unavailable),
}

impl Mod {
    pub(crate) async fn load(
        spec: ModSpec,
        tier: Tier,
        session: &Arc<Session>,
        services: &Services,
    ) -> Result<Self, Unavailable> {
        let gate = Arc::new(Gate::new(spec, Arc::clone(session), services.clone()));
        let unavailable = |reason| Unavailable {
            name: gate.name().to_owned(),
            role: gate.spec.manifest.role,
            mode: gate.spec.mode,
            reason,
            cure: "Mend it, or switch it off in modhost's config.".to_owned(),
            undecided: false,
        };
        let (sandbox, requests) = Sandbox::start(Arc::clone(&gate), tier)
            .await
            .map_err(unavailable)?;
        let hooks = requests.iter().map(Hook::parse).collect::<Result<_, _>>();
        let hooks = hooks.map_err(unavailable)?;
        if gate.spec.manifest.role == Role::Guard {
            let known = KnownHooks::of(gate.name(), &session.scope);
            if let Err(error) = known.and_then(|known| known.remember(requests)) {
                gate.complain("cache", &format!("could not use the cache: {error}"));
            }
        }
        let state = State::Running(sandbox);
        Ok(Self { hooks, state })
    }

    /// A guard refuses within its last known hooks or, with none, every tool but reading.
    pub(crate) fn stand_in(unavailable: Unavailable, session: &Session) -> Self {
        let last_known = || {
            let known = KnownHooks::of(&unavailable.name, &session.scope).ok()?;
            known.recall().filter(|_| !unavailable.undecided)
        };
        let hooks = match (unavailable.role, unavailable.mode) {
            (Role::Guard, Mode::On) => {
                last_known().unwrap_or_else(|| vec![Hook::every_tool_but_reading()])
            }
            _ => Vec::new(),
        };
        let state = State::Unavailable(unavailable);
        Self { hooks, state }
    }

    /// Its name.
    pub fn name(&self) -> &str {
        match &self.state {
            State::Running(sandbox) => sandbox.gate.name(),
            State::Unavailable(unavailable) => &unavailable.name,
        }
    }

    /// What it was loaded from, or why it could not be.
    pub fn spec(&self) -> Result<&ModSpec, &Unavailable> {
        match &self.state {
            State::Running(sandbox) => Ok(&sandbox.gate.spec),
            State::Unavailable(unavailable) => Err(unavailable),
        }
    }

    /// The hooks that it set or, if it could not load, those within which it refuses.
    pub fn hooks(&self) -> &[Hook] {
        &self.hooks
    }

    /// Takes the last few KiB of what it has printed.
    pub fn take_output(&self) -> String {
        self.sandbox().map(Sandbox::take_output).unwrap_or_default()
    }

    pub(crate) fn sandbox(&self) -> Option<&Sandbox> {
        match &self.state {
            State::Running(sandbox) => Some(sandbox),
            State::Unavailable(_) => None,
        }
    }

    /// Whether it can refuse, and so must have judged the input that runs.
    pub(crate) fn guards(&self) -> bool {
        let (role, mode) = match self.spec() {
            Ok(spec) => (spec.manifest.role, spec.mode),
            Err(unavailable) => (unavailable.role, unavailable.mode),
        };
        role == Role::Guard && mode == Mode::On
    }

    /// Observers are outermost, then guards that may rewrite, then the other guards.
    pub(crate) fn depth(&self) -> u8 {
        match self.spec() {
            Ok(spec) if spec.manifest.role == Role::Observer => 0,
            Ok(spec) if spec.grants.rewrite().is_ok() => 1,
            _ => 2,
        }
    }
}
