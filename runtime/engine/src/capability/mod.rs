//! What a mod can ask of the host: one file per interface in `wit/`, all behind one [`Gate`].
//!
//! A refused or failed request is a [`HostError`] that the mod gets to handle; nothing here traps.

mod clock;
mod command;
mod env;
mod error;
mod fs;
mod gate;
mod hooks;
mod http;
mod log;
mod offer;
mod process;
mod session;
mod store;
mod tool;
mod ui;

use std::sync::Arc;

pub(crate) use clock::{TIMER, Timers, run_unattended};
pub use command::Command;
pub(crate) use gate::Gate;
pub(crate) use hooks::{NextRequest, NextState, Passed};
use tokio::sync::OwnedSemaphorePermit;
pub use tool::Tool;
use wasmtime::component::{Accessor, HasSelf};

use crate::{HostError, sandbox::Instance, wit};

type Imports = HasSelf<Instance>;

impl wit::types::Host for Instance {}

/// The gate, for a request that keeps `bytes` of the mod's data on the host until it is done.
fn open_gate<T>(
    store: &Accessor<T, Imports>,
    bytes: usize,
) -> Result<(Arc<Gate>, OwnedSemaphorePermit), HostError> {
    let gate = store.with(|mut store| store.get().open_gate())?;
    let held = gate.hold(bytes)?;
    Ok((gate, held))
}

/// What a list of texts takes on the host.
fn weight<'a>(texts: impl IntoIterator<Item = &'a String>) -> usize {
    texts
        .into_iter()
        .map(|text| size_of::<String>() + text.len())
        .sum()
}
