//! `/commands` that mods offer the person.

use std::sync::Arc;

use modhost_protocol::{CommandRun, Plain, Reply};

use super::offer::Offer;
use crate::{
    Cleared, HostError, Mod,
    sandbox::{Instance, Sandbox},
    wit::command,
};

impl command::Host for Instance {
    fn register(
        &mut self,
        name: String,
        description: String,
        handler: u32,
    ) -> Result<(), HostError> {
        self.gate.spec.grants.command(&name)?;
        self.gate.commands.add(name, &description, (), handler)
    }
}

/// A `/command` that a mod offers.
#[derive(Clone)]
pub struct Command {
    owner: Arc<Mod>,
    offer: Arc<Offer<()>>,
}

impl Command {
    pub(crate) fn offered_by(owner: &Arc<Mod>, sandbox: &Sandbox) -> Vec<Self> {
        let offers = sandbox.gate.commands.all().into_iter();
        offers
            .map(|offer| Self {
                owner: Arc::clone(owner),
                offer,
            })
            .collect()
    }

    /// Its name, without the slash.
    pub fn name(&self) -> &str {
        &self.offer.name
    }

    /// What the person is told about it.
    pub fn description(&self) -> &str {
        &self.offer.description
    }

    /// Runs it. The reply, or the error in its place, is safe to show.
    pub async fn run(&self, command: Cleared<CommandRun>) -> Reply {
        let arguments = command.arguments.as_str().into();
        let (Ok(text) | Err(text)) = self.offer.run(&self.owner, "command", &arguments).await;
        Reply {
            text: Plain::new(&text).into(),
        }
    }
}
