//! Running programs.

use modhost_policy::Role;
use wasmtime::component::Accessor;

use super::{Imports, open_gate, weight};
use crate::{Exit, HostError, sandbox::Instance, wit::process};

impl process::Host for Instance {}

impl<T> process::HostWithStore<T> for Imports {
    async fn run(store: &Accessor<T, Self>, program: process::Program) -> Result<Exit, HostError> {
        let process::Program {
            argv,
            folder,
            stdin,
            timeout_ms,
        } = program;
        let (gate, _held) = open_gate(store, weight(argv.iter().chain(&folder)) + stdin.len())?;
        let program =
            gate.spec
                .grants
                .program(argv, folder.as_deref(), &gate.session.protected())?;
        gate.fits("the program's input", stdin.len())?;
        // A guard looks things up to reach its verdict. Any other program may change things.
        if gate.spec.manifest.role == Role::Observer || !program.is_narrow() {
            gate.deny_in_shadow(|| format!("run {}", program.asked().join(" ")))?;
        }
        let running = gate
            .services
            .world
            .run(&program, stdin, gate.spec.manifest.limits.payload);
        gate.limited(program.name(), timeout_ms, running).await
    }
}
