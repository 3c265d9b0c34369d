//! The task that owns a mod's store: it serves calls, and replaces an instance that dies.

use std::{convert::Infallible, sync::Arc};

use futures::{FutureExt, StreamExt, stream::FuturesUnordered};
use modhost_protocol::{Event, Plain, SessionStart};
use tokio::{
    sync::{mpsc, oneshot},
    time::timeout,
};
use wasmtime::{
    AsContextMut, Store,
    component::{Accessor, ComponentNamedList, Lift, Lower, TypedFunc},
};

use super::{
    Instance, Mailbox, call::Job, compile::Code, cpu::Meter, instance::Frame, output::Output,
};
use crate::{
    Notice,
    capability::{Gate, run_unattended},
    fault::{Fault, MESSAGE_LIMIT, clip},
    hook::HookRequest,
    wit::hooks::Outcome,
};

/// Crashes in a row, with no call served between them, after which a mod is stopped.
const MOST_CRASHES: u32 = 5;

type Handle = TypedFunc<(u64, u32, &'static str, Arc<str>), (Result<Outcome, String>,)>;

pub(super) struct Supervisor {
    pub gate: Arc<Gate>,
    pub code: Code,
    pub mailbox: Mailbox,
    pub inbox: mpsc::UnboundedReceiver<Job>,
    pub output: Output,
}

/// An instance that has registered.
struct Life {
    store: Store<Instance>,
    meter: Meter,
    handle: Handle,
    cancel: TypedFunc<(u64,), ()>,
    hooks: Vec<HookRequest>,
}

impl Supervisor {
    pub async fn run(mut self, ready: oneshot::Sender<Result<Vec<HookRequest>, Fault>>) {
        let first = self.begin().await;
        let registered = first
            .as_ref()
            .map(|life| life.hooks.clone())
            .map_err(Fault::clone);
        let (Ok(()), Ok(life)) = (ready.send(registered), first) else {
            return;
        };
        let last_fault = self.keep_alive(life).await;
        let stopped = Fault::Stopped(Box::new(last_fault));
        self.gate.withdraw_display();
        self.gate
            .announce(Notice::Stopped(Plain::new(&stopped.to_string())));
        while let Some(job) = self.inbox.recv().await {
            if let Job::Handle { signals, .. } = job {
                Frame::new(signals).end(Err(stopped.clone()));
            }
        }
    }

    /// Returns only when the mod must be stopped.
    async fn keep_alive(&mut self, mut life: Life) -> Fault {
        let mut crashes = 0;
        loop {
            let fault = self.serve(&mut life).await;
            let Life { store, hooks, .. } = life;
            let dead = store.into_data();
            crashes = if dead.has_served { 1 } else { crashes + 1 };
            for frame in dead.frames.into_values() {
                frame.end(Err(fault.clone()));
            }
            drop(dead.timers);
            if crashes == MOST_CRASHES {
                return fault;
            }
            life = match self.begin().await {
                Ok(life) if life.hooks == hooks => life,
                Ok(_) => return Fault::Failed("it set other hooks after a restart".to_owned()),
                Err(fault) => return fault,
            };
            for (handler, input) in dead.greetings {
                let (gate, mailbox) = (Arc::clone(&self.gate), self.mailbox.clone());
                tokio::spawn(async move {
                    run_unattended(&gate, &mailbox, handler, SessionStart::KIND.name, input).await;
                });
            }
        }
    }

    /// Makes an instance and runs its `register`.
    async fn begin(&self) -> Result<Life, Fault> {
        let meter = Meter::new();
        let (gate, mailbox) = (Arc::clone(&self.gate), self.mailbox.clone());
        let mut store = Instance::store(
            self.code.linked.engine(),
            gate,
            mailbox,
            &self.output,
            meter.clone(),
        );
        let options = self.gate.spec.options.to_string();
        let register = async {
            let instance = self.code.linked.instantiate_async(&mut store).await?;
            let register: TypedFunc<(String,), (Result<(), String>,)> =
                instance.get_typed_func(&mut store, "register")?;
            let handle = instance.get_typed_func(&mut store, "handle")?;
            let cancel = instance.get_typed_func(&mut store, "cancel")?;
            let (registered,) = register.call_async(&mut store, (options,)).await?;
            registered.map_err(|error| Fault::Failed(clip(&error, MESSAGE_LIMIT)))?;
            wasmtime::error::Ok((handle, cancel))
        };
        let limit = self.gate.spec.manifest.limits.wait;
        let registered = timeout(limit, meter.run(self.code.ticker, register)).await;
        let (handle, cancel) = registered
            .map_err(|_| Fault::Silent(limit))?
            .map_err(|error| self.diagnose(&error))?;
        let hooks = store.data_mut().registering.take().unwrap_or_default();
        Ok(Life {
            store,
            meter,
            handle,
            cancel,
            hooks,
        })
    }

    /// Serves calls until the instance dies.
    async fn serve(&mut self, life: &mut Life) -> Fault {
        let (inbox, handle, cancel) = (&mut self.inbox, life.handle, life.cancel);
        let serving = life.store.run_concurrent(async |store| -> wasmtime::Result<Infallible> {
            let mut in_flight = FuturesUnordered::new();
            loop {
                tokio::select! {
                    biased;
                    Some(finished) = in_flight.next() => finished?,
                    Some(job) = inbox.recv() => in_flight.push(match job {
                        Job::Handle { call, handler, event, input, signals } => {
                            if signals.is_closed() {
                                continue;
                            }
                            store.with(|mut store| store.get().frames.insert(call, Frame::new(signals)));
                            handle_call(store, handle, (call, handler, event, input)).left_future()
                        }
                        Job::Cancel(call) => invoke(store, cancel, (call,)).right_future(),
                    }),
                }
            }
        });
        // A guest that blocks, as in `thread::sleep`, freezes all that is inside `run_concurrent`.
        let died = tokio::select! {
            biased;
            () = self.mailbox.killed() => return Fault::Frozen,
            died = life.meter.run(self.code.ticker, serving) => died,
        };
        let (Err(error) | Ok(Err(error))) = died;
        self.diagnose(&error)
    }

    fn diagnose(&self, error: &wasmtime::Error) -> Fault {
        error.downcast_ref::<Fault>().cloned().unwrap_or_else(|| {
            let cause = self.output.take_panic();
            Fault::Crashed(cause.unwrap_or_else(|| error.root_cause().to_string()))
        })
    }
}

async fn handle_call(
    store: &Accessor<Instance>,
    handle: Handle,
    arguments: (u64, u32, &'static str, Arc<str>),
) -> wasmtime::Result<()> {
    let (call, handler, event, ref input) = arguments;
    let greeting = (event == SessionStart::KIND.name).then(|| (handler, Arc::clone(input)));
    let (outcome,) = invoke(store, handle, arguments).await?;
    store.with(|mut store| {
        let instance = store.get();
        match greeting {
            Some(greeting) => instance.greetings.push(greeting),
            None => instance.has_served = true,
        }
        if let Some(frame) = instance.frames.remove(&call) {
            frame.end(outcome.map_err(|error| Fault::Failed(clip(&error, MESSAGE_LIMIT))));
        }
    });
    Ok(())
}

/// Calls an export as a task with a CPU budget of its own.
async fn invoke<Arguments, Returned>(
    store: &Accessor<Instance>,
    export: TypedFunc<Arguments, Returned>,
    arguments: Arguments,
) -> wasmtime::Result<Returned>
where
    Arguments: ComponentNamedList + Lower + 'static,
    Returned: ComponentNamedList + Lift + 'static,
{
    let started = store.with(|mut store| {
        let started = export.start_call_concurrent(store.as_context_mut(), arguments)?;
        store.get().reset_cpu(started.task());
        wasmtime::error::Ok(started)
    })?;
    export.finish_call_concurrent(store, started).await
}
