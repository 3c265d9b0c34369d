//! One instance of a mod: what its store holds, and how that store is set up.

use std::{collections::HashMap, sync::Arc, time::Duration};

use tokio::sync::mpsc;
use wasmtime::{
    Engine, Store, UpdateDeadline,
    component::{GuestTaskId, ResourceTable},
};
use wasmtime_wasi::{WasiCtx, WasiCtxView, WasiView};

use super::{
    Ended, Mailbox, Signal, Turn,
    cpu::{Meter, TICK},
    memory::MemoryBudget,
    output::Output,
};
use crate::{
    HostError,
    capability::{Gate, NextState, Timers},
    fault::Fault,
    hook::HookRequest,
    wit::hooks::Objection,
};

/// Handles of every kind, such as host calls in flight, that one instance may hold.
const MOST_HANDLES: usize = 10_000;

/// The data of a mod's store. Each capability is a trait that it implements.
pub(crate) struct Instance {
    pub gate: Arc<Gate>,
    pub mailbox: Mailbox,
    /// The hooks set so far, for as long as `register` runs.
    pub registering: Option<Vec<HookRequest>>,
    pub timers: Timers,
    pub(super) frames: HashMap<u64, Frame>,
    cpu: HashMap<Option<GuestTaskId>, Duration>,
    memory: MemoryBudget,
    wasi: WasiCtx,
    table: ResourceTable,
}

/// One call in flight, seen from inside the store.
pub(crate) struct Frame {
    pub next: NextState,
    /// What a person must approve before `next` goes on.
    pub question: Option<Objection>,
    signals: mpsc::UnboundedSender<Signal>,
}

impl Frame {
    pub(super) fn new(signals: mpsc::UnboundedSender<Signal>) -> Self {
        Self {
            next: NextState::default(),
            question: None,
            signals,
        }
    }

    pub fn signal(&self, signal: Signal) -> Result<(), HostError> {
        self.signals
            .send(signal)
            .map_err(|_| HostError::call_is_over())
    }

    pub(super) fn end(self, ended: Ended) {
        let Self { next, signals, .. } = self;
        // The chain can then take the result without copying it.
        drop(next);
        // No one listens to a call that was given up.
        signals.send(Signal::Turn(Turn::Ended(ended))).ok();
    }
}

impl Instance {
    pub(super) fn store(
        engine: &Engine,
        gate: Arc<Gate>,
        mailbox: Mailbox,
        output: &Output,
        meter: Meter,
    ) -> Store<Self> {
        let limits = gate.spec.manifest.limits;
        // Rust's standard library imports WASI. It gets clocks and randomness, and nothing else.
        let mut wasi = WasiCtx::builder();
        wasi.stdout(output.clone())
            .stderr(output.clone())
            .max_random_size(1 << 20);
        wasi.allow_tcp(false)
            .allow_udp(false)
            .allow_ip_name_lookup(false);
        let mut table = ResourceTable::new();
        table.set_max_capacity(MOST_HANDLES);
        let instance = Self {
            gate,
            mailbox,
            registering: Some(Vec::new()),
            timers: Timers::default(),
            frames: HashMap::new(),
            cpu: HashMap::new(),
            memory: MemoryBudget::new(limits.memory),
            wasi: wasi.build(),
            table,
        };
        let mut store = Store::new(engine, instance);
        store.limiter(|instance| &mut instance.memory);
        store.set_max_component_handles(MOST_HANDLES);
        store.set_hostcall_fuel(limits.memory);
        store.set_epoch_deadline(1);
        store.epoch_deadline_callback(move |mut store| {
            let task = store.async_call_stack().ok().and_then(Iterator::last);
            let sample = meter.sample();
            let used = store.data_mut().cpu.entry(task).or_default();
            *used += sample;
            if *used > limits.cpu {
                return Err(Fault::Cpu(limits.cpu).into());
            }
            Ok(if *used < TICK / 2 {
                UpdateDeadline::Continue(1)
            } else {
                UpdateDeadline::YieldCustom(1, Box::pin(tokio::task::yield_now()))
            })
        });
        store
    }

    /// Gives a new task its whole budget. wasmtime reuses the ids of tasks that have ended.
    pub(super) fn reset_cpu(&mut self, task: GuestTaskId) {
        self.cpu.remove(&Some(task));
        self.cpu.remove(&None);
    }

    pub fn frame(&mut self, call: u64) -> Result<&mut Frame, HostError> {
        self.frames
            .get_mut(&call)
            .ok_or_else(HostError::call_is_over)
    }

    /// The gate to the outside world, which is shut while `register` runs.
    pub fn open_gate(&self) -> Result<Arc<Gate>, HostError> {
        match self.registering {
            Some(_) => Err(HostError::invalid(
                "`register` cannot reach outside; hook `session.start`",
            )),
            None => Ok(Arc::clone(&self.gate)),
        }
    }
}

impl WasiView for Instance {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        WasiCtxView {
            ctx: &mut self.wasi,
            table: &mut self.table,
        }
    }
}
