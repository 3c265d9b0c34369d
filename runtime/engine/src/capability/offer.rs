//! What tools and commands share: a name, a description, and a handler that answers with text.

use std::{collections::BTreeMap, sync::Arc};

use modhost_protocol::Plain;
use parking_lot::Mutex;
use serde_json::Value;

use super::Passed;
use crate::{
    HostError, Mod, Record,
    fault::{Fault, MESSAGE_LIMIT, clip},
    wit::hooks::Decision,
};

pub(super) struct Offer<Detail> {
    pub name: String,
    pub description: Plain,
    pub detail: Detail,
    handler: u32,
}

/// One mod's tools, or its commands.
pub(super) struct Offers<Detail>(Mutex<BTreeMap<String, Arc<Offer<Detail>>>>);

impl<Detail> Default for Offers<Detail> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<Detail> Offers<Detail> {
    /// Only lower case is taken, so that no mod can pose as a tool such as `Bash`.
    pub fn add(
        &self,
        name: String,
        description: &str,
        detail: Detail,
        handler: u32,
    ) -> Result<(), HostError> {
        let allowed = |letter| matches!(letter, 'a'..='z' | '0'..='9' | '_' | '-');
        if !(1..=48).contains(&name.len()) || !name.chars().all(allowed) || name.contains("__") {
            return Err(HostError::invalid(format!(
                "`{name}` is no name: use up to 48 lower-case letters, digits, dashes and single underscores"
            )));
        }
        let description = Plain::new(&clip(description, MESSAGE_LIMIT));
        let offer = Offer {
            name: name.clone(),
            description,
            detail,
            handler,
        };
        self.0.lock().insert(name, Arc::new(offer));
        Ok(())
    }

    pub fn all(&self) -> Vec<Arc<Offer<Detail>>> {
        self.0.lock().values().cloned().collect()
    }
}

impl<Detail> Offer<Detail> {
    /// The handler's answer, or its error in words for whoever called it.
    pub async fn run(
        &self,
        owner: &Mod,
        event: &'static str,
        input: &Value,
    ) -> Result<String, String> {
        let ended = match owner.sandbox() {
            Some(sandbox) => {
                let mut call = sandbox
                    .call(self.handler, event, input.to_string().into())
                    .await;
                call.finish(Passed::nothing()).await
            }
            None => Err(Fault::Unloaded),
        };
        let answer = match ended.map(|outcome| outcome.decision) {
            Ok(Decision::Answer(json)) => serde_json::from_str(&json).ok(),
            Ok(_) => None,
            Err(Fault::Failed(error)) => return Err(Plain::new(&error).into()),
            Err(fault) => {
                let fault = Plain::new(&fault.to_string());
                if let Some(sandbox) = owner.sandbox() {
                    sandbox.gate.record(Record::Fault(&fault));
                }
                return Err(format!("{} {fault}", owner.name()));
            }
        };
        answer.ok_or_else(|| format!("{} did not answer with text", owner.name()))
    }
}
