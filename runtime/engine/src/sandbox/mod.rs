//! One mod's sandbox: its compiled code, the task that owns its store, and its limits.

mod cache;
mod call;
mod compile;
mod cpu;
mod instance;
mod memory;
mod output;
mod serve;
mod supervisor;

use std::sync::Arc;

pub(crate) use cache::PrivateCache;
pub(crate) use call::{Call, Ended, Mailbox, Signal, Turn};
pub(crate) use compile::Tier;
pub use compile::precompile;
pub(crate) use instance::Instance;
use modhost_policy::ModSpec;
use output::Output;
use supervisor::Supervisor;
use tokio::{sync::oneshot, task::JoinHandle};

use crate::{capability::Gate, fault::Fault, hook::HookRequest};

/// A running mod. Dropping it ends the mod, with its timers and the programs that it started.
pub(crate) struct Sandbox {
    pub gate: Arc<Gate>,
    code: compile::Code,
    mailbox: Mailbox,
    output: Output,
    supervisor: JoinHandle<()>,
}

impl Sandbox {
    /// Compiles the mod and runs its `register`. The error says why it cannot run.
    pub async fn start(gate: Arc<Gate>, tier: Tier) -> Result<(Self, Vec<HookRequest>), String> {
        let compiling = Arc::clone(&gate);
        let code = tokio::task::spawn_blocking(move || compile::compile(&compiling, tier)).await;
        let code = code.map_err(|error| format!("compiling it failed: {error}"))??;
        let (mailbox, inbox) = Mailbox::new(gate.spec.manifest.limits);
        let (ready, registered) = oneshot::channel();
        let output = Output::default();
        let supervisor = Supervisor {
            gate: Arc::clone(&gate),
            code: code.clone(),
            mailbox: mailbox.clone(),
            desk: serve::Desk::new(inbox, gate.spec.manifest.role),
            output: output.clone(),
        };
        let sandbox = Self {
            gate,
            code,
            mailbox,
            output,
            supervisor: tokio::spawn(supervisor.run(ready)),
        };
        let hooks = registered.await.unwrap_or(Err(Fault::Unloaded));
        Ok((
            sandbox,
            hooks.map_err(|fault| format!("while registering, it {fault}"))?,
        ))
    }

    pub async fn call(&self, handler: u32, event: &'static str, input: Arc<str>) -> Call {
        self.mailbox.call(handler, event, input).await
    }

    /// The quickest way to the code of a version that is to replace this one.
    pub fn tier_for(&self, successor: &ModSpec) -> Tier {
        if successor.wasm.digest() == self.gate.spec.wasm.digest() {
            return Tier::Reused(self.code.clone());
        }
        Tier::Quick
    }

    /// Silences a version that has been replaced. It still finishes its calls in flight.
    pub fn retire(&self) {
        self.gate.retire();
    }

    pub fn take_output(&self) -> String {
        self.output.take()
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        self.supervisor.abort();
    }
}
