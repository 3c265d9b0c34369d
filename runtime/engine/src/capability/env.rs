//! Environment variables.

use crate::{HostError, sandbox::Instance, wit::env};

impl env::Host for Instance {
    fn get(&mut self, name: String) -> Result<Option<String>, HostError> {
        let gate = self.open_gate()?;
        Ok(gate
            .services
            .world
            .variable(&gate.spec.grants.variable(&name)?))
    }
}
