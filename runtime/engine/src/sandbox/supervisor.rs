//! The task that owns a mod's store: it keeps an instance alive, or stops the mod.

use std::sync::Arc;

use modhost_protocol::{Event, Plain, SessionStart};
use tokio::{sync::oneshot, time::timeout};
use wasmtime::{Store, component::TypedFunc};

use super::{
    Instance, Mailbox,
    compile::Code,
    cpu::Meter,
    output::Output,
    serve::{Desk, Exports},
};
use crate::{
    Notice,
    capability::{Gate, run_unattended},
    fault::{Fault, MESSAGE_LIMIT, clip},
    hook::HookRequest,
};

pub(super) struct Supervisor {
    pub gate: Arc<Gate>,
    pub code: Code,
    pub mailbox: Mailbox,
    pub desk: Desk,
    pub output: Output,
}

/// An instance that has registered.
struct Life {
    store: Store<Instance>,
    meter: Meter,
    exports: Exports,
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
        self.desk.fail_all(&stopped).await;
    }

    /// Returns only when the mod must be stopped.
    async fn keep_alive(&mut self, mut life: Life) -> Fault {
        loop {
            let fault = self.serve(&mut life).await;
            let Life { store, hooks, .. } = life;
            let dead = store.into_data();
            for frame in dead.frames.into_values() {
                frame.end(Err(fault.clone()));
            }
            drop(dead.timers);
            if self.desk.strike() {
                return fault;
            }
            life = match self.begin().await {
                Ok(life) if life.hooks == hooks => life,
                Ok(_) => return Fault::Failed("it set other hooks after a restart".to_owned()),
                Err(fault) => return fault,
            };
            for (handler, input) in self.desk.expect_greetings() {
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
            wasmtime::error::Ok(Exports { handle, cancel })
        };
        let limit = self.gate.spec.manifest.limits.wait;
        let registered = timeout(limit, meter.run(self.code.ticker, register)).await;
        let exports = registered
            .map_err(|_| Fault::Silent(limit))?
            .map_err(|error| self.diagnose(&error))?;
        let hooks = store.data_mut().registering.take().unwrap_or_default();
        Ok(Life {
            store,
            meter,
            exports,
            hooks,
        })
    }

    /// Serves calls until the instance dies.
    async fn serve(&mut self, life: &mut Life) -> Fault {
        let (desk, exports) = (&mut self.desk, life.exports);
        let serving = life
            .store
            .run_concurrent(async |store| desk.serve(store, exports).await);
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
