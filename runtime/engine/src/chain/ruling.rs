//! What a hook asked for, held against its role, grants and mode.

use std::{sync::Arc, time::Duration};

use modhost_policy::{Limits, Role};
use modhost_protocol::{Control, Event, Objection, Plain};

use super::{Context, Payload, ToJson};
use crate::{
    Action, Decision, HostError, Record,
    capability::Gate,
    fault::{Fault, MESSAGE_LIMIT, clip},
    wit::hooks,
};

const RULE_LIMIT: usize = 100;
const CONTEXT_LIMIT: usize = 64 << 10;

/// What the chain is to do.
pub(super) enum Ruling<E: Event> {
    Pass,
    Refuse(Objection),
    Ask(Objection),
    Answer(E::Output),
}

/// How far the event had come when a hook returned.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stage {
    BeforeNext,
    AfterResult,
    AfterRefusal,
}

/// Rules on one run of one hook, and logs each ruling.
pub(super) struct Referee<'a, E> {
    gate: &'a Gate,
    input: Arc<Payload<E>>,
}

impl<'a, E: Event> Referee<'a, E> {
    pub fn new(gate: &'a Gate, input: Arc<Payload<E>>) -> Self {
        Self { gate, input }
    }

    /// The event that goes on in place of the one that the hook got, if it differs.
    pub fn rewrite(&self, json: Option<String>) -> Result<Option<Arc<Payload<E>>>, HostError> {
        let Some(json) = json else { return Ok(None) };
        let name = E::KIND.name;
        self.gate.fits("the rewritten event", json.len())?;
        let proposed: E = serde_json::from_str(&json)
            .map_err(|error| HostError::invalid(format!("that is no {name} event: {error}")))?;
        if proposed == self.input.value {
            return Ok(None);
        }
        self.gate.spec.grants.rewrite()?;
        let fixed =
            || HostError::invalid(format!("that part of a {name} event cannot be rewritten"));
        let rewritten = Payload::new(self.input.value.rewritten(proposed).ok_or_else(fixed)?);
        self.record(Action::Rewrite, "", &rewritten.json(), Duration::ZERO);
        Ok((!self.gate.is_shadow()).then_some(rewritten))
    }

    pub fn rule(
        &self,
        ended: Result<hooks::Outcome, Fault>,
        stage: Stage,
        cost: Duration,
    ) -> (Ruling<E>, Vec<Context>) {
        let ruled = ended.and_then(|hooks::Outcome { decision, context }| {
            let ruled = self
                .decision(decision, stage)
                .and_then(|ruling| Ok((ruling, self.context(context)?)));
            ruled.map_err(Fault::Failed)
        });
        let (mut ruling, context) = ruled.unwrap_or_else(|fault| (self.fault(&fault), Vec::new()));
        if stage == Stage::AfterRefusal {
            // No mod lifts a refusal, and the first one gives the truest reason.
            ruling = Ruling::Pass;
        }
        match &ruling {
            Ruling::Pass => self.record(Action::Pass, "", "", cost),
            Ruling::Refuse(why) => self.record(Action::Deny, &why.rule, &why.reason, cost),
            Ruling::Ask(why) => self.record(Action::Ask, &why.rule, &why.reason, cost),
            Ruling::Answer(_) => self.record(Action::Replace, "", "", cost),
        }
        for added in &context {
            self.record(Action::Context, "", &added.text, Duration::ZERO);
        }
        if self.gate.is_shadow() {
            return (Ruling::Pass, Vec::new());
        }
        (ruling, context)
    }

    /// Rules on a question that comes with `next`, and not in its place.
    pub fn question(&self, why: hooks::Objection) -> (Ruling<E>, Vec<Context>) {
        let asked = hooks::Outcome {
            decision: hooks::Decision::Ask(why),
            context: Vec::new(),
        };
        self.rule(Ok(asked), Stage::BeforeNext, Duration::ZERO)
    }

    fn decision(&self, decision: hooks::Decision, stage: Stage) -> Result<Ruling<E>, String> {
        let name = E::KIND.name;
        let blocks = match decision {
            hooks::Decision::Pass => false,
            hooks::Decision::Deny(_) | hooks::Decision::Ask(_) => true,
            hooks::Decision::Answer(_) => stage == Stage::BeforeNext,
        };
        if blocks && !self.is_guard() {
            return Err(
                "an observer cannot hold an event back; that takes `role = \"guard\"`".to_owned(),
            );
        }
        if blocks && E::KIND.control == Control::Watched {
            return Err(format!("{name} cannot be held back"));
        }
        match decision {
            hooks::Decision::Pass => Ok(Ruling::Pass),
            hooks::Decision::Deny(why) => {
                Ok(Ruling::Refuse(self.objection(&why.rule, &why.reason)))
            }
            hooks::Decision::Ask(why) if stage == Stage::BeforeNext => {
                Ok(Ruling::Ask(self.objection(&why.rule, &why.reason)))
            }
            hooks::Decision::Ask(_) => {
                Err("`ask` comes in place of `next`, not after it".to_owned())
            }
            hooks::Decision::Answer(json) => {
                self.gate
                    .spec
                    .grants
                    .replace()
                    .map_err(|refusal| refusal.to_string())?;
                let mut output = serde_json::from_str(&json)
                    .map_err(|error| format!("its answer is no result of {name}: {error}"))?;
                E::cut(&mut output, Limits::default().payload);
                Ok(Ruling::Answer(output))
            }
        }
    }

    fn context(&self, texts: Vec<String>) -> Result<Vec<Context>, String> {
        if texts.is_empty() {
            return Ok(Vec::new());
        }
        self.gate
            .spec
            .grants
            .context()
            .map_err(|refusal| refusal.to_string())?;
        if !self.input.value.takes_context() {
            let problem = format!("added context to {}, which takes no more", E::KIND.name);
            self.gate.complain("context", &problem);
            return Ok(Vec::new());
        }
        Ok(vec![Context {
            by: self.gate.name().to_owned(),
            text: Plain::new(&clip(&texts.join("\n"), CONTEXT_LIMIT)).into(),
        }])
    }

    /// Promises 1 and 2: a guard fails closed, and an observer fails open.
    fn fault(&self, fault: &Fault) -> Ruling<E> {
        if self.is_guard() && E::KIND.control == Control::FailsClosed {
            return Ruling::Refuse(self.objection("fault", &format!("This guard {fault}")));
        }
        self.gate.complain(
            E::KIND.name,
            &format!("was skipped for {}: it {fault}", E::KIND.name),
        );
        Ruling::Pass
    }

    fn is_guard(&self) -> bool {
        self.gate.spec.manifest.role == Role::Guard
    }

    fn objection(&self, rule: &str, reason: &str) -> Objection {
        Objection {
            by: self.gate.name().to_owned(),
            rule: Plain::line(&clip(rule, RULE_LIMIT)).into(),
            reason: Plain::new(&clip(reason, MESSAGE_LIMIT)).into(),
        }
    }

    fn record(&self, action: Action, rule: &str, reason: &str, cost: Duration) {
        self.gate.record(Record::Decision(Decision {
            event: E::KIND.name,
            input: &self.input.json(),
            action,
            rule,
            reason,
            shadow: self.gate.is_shadow(),
            cost,
        }));
    }
}
