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

pub(crate) use clock::{Timers, run_unattended};
pub use command::Command;
pub(crate) use gate::Gate;
pub(crate) use hooks::{NextRequest, NextState, Passed};
pub use tool::Tool;
use wasmtime::component::{Accessor, HasSelf};

use crate::{HostError, sandbox::Instance, wit};

type Imports = HasSelf<Instance>;

impl wit::types::Host for Instance {}

fn open_gate<T>(store: &Accessor<T, Imports>) -> Result<Arc<Gate>, HostError> {
    store.with(|mut store| store.get().open_gate())
}
