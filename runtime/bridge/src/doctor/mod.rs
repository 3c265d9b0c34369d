//! `modhost doctor`: whether each agent's tool calls really reach the guards.

mod agents;
mod codex;
mod mods;
mod switches;

use std::path::Path;

use crate::{Agent, Host};

/// The name of a tool that no agent has. A resident process refuses it once its mods have loaded,
/// and shows it to none of them.
pub(crate) const PROBE: &str = "modhost doctor";
pub(crate) const PROBE_HEARD: &str = "The probe reached the mods.";

/// One thing that was checked.
#[derive(Debug)]
pub struct Finding {
    /// How it stands.
    pub health: Health,
    /// The agent, mod or project.
    pub subject: String,
    /// What was found.
    pub text: String,
    /// What to do about it.
    pub cure: Option<String>,
}

/// How a thing stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Health {
    /// It works.
    Good,
    /// It is worth knowing, and the guards hold.
    Doubtful,
    /// Calls do not reach a guard that should judge them.
    Unguarded,
}

/// Checks the mods and the agents as they would run in `folder`.
pub async fn examine(host: &dyn Host, folder: &Path) -> Vec<Finding> {
    let mut findings = mods::examine(host, folder).await;
    let mut absent = Vec::new();
    for agent in Agent::ALL {
        match agents::examine(agent, folder).await {
            Some(found) => findings.extend(found),
            None => absent.push(agent),
        }
    }
    if absent.len() == Agent::ALL.len() {
        let cure = "Run `modhost connect` with claude, codex or gemini.";
        findings.push(Finding::unguarded("agents", "none is connected", cure));
    }
    for agent in absent
        .into_iter()
        .filter(|agent| crate::connect::locate(agent.name()).is_some())
    {
        let cure = format!("If you use it, run `modhost connect {}`.", agent.name());
        findings.push(Finding::doubtful(
            agent,
            "it is installed, but not connected",
            cure,
        ));
    }
    findings
}

impl Finding {
    fn good(subject: impl ToString, text: impl ToString) -> Self {
        Self {
            health: Health::Good,
            subject: subject.to_string(),
            text: text.to_string(),
            cure: None,
        }
    }

    fn doubtful(subject: impl ToString, text: impl ToString, cure: impl ToString) -> Self {
        Self {
            health: Health::Doubtful,
            cure: Some(cure.to_string()),
            ..Self::good(subject, text)
        }
    }

    fn unguarded(subject: impl ToString, text: impl ToString, cure: impl ToString) -> Self {
        Self {
            health: Health::Unguarded,
            ..Self::doubtful(subject, text, cure)
        }
    }
}
