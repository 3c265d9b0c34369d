//! What a hook returns.

use modhost_protocol::{Objection, Refusal};

use crate::{
    Error, Host, Result,
    events::Hookable,
    wit::hooks::{self, Decision},
};

/// What is to become of an event.
#[must_use = "a hook must return its outcome"]
pub struct Outcome<E: Hookable> {
    ruling: Ruling<E>,
    context: Vec<String>,
}

enum Ruling<E: Hookable> {
    Pass,
    Passed(Host, Option<Refusal>),
    Deny(hooks::Objection),
    Ask(hooks::Objection),
    Answer(E::Output),
}

/// Lets the event go on. Use it in place of `next` when the hook has no use for the result.
pub fn pass<E: Hookable>() -> Outcome<E> {
    Outcome::new(Ruling::Pass)
}

/// Refuses the event. The model reads the reason and tries again, so say what to do instead.
/// After `next`, it withholds the result. Only a guard can.
pub fn deny<E: Hookable>(rule: impl Into<String>, reason: impl Into<String>) -> Outcome<E> {
    Outcome::new(Ruling::Deny(objection(rule, reason)))
}

/// Lets the event go on only if a person approves. Only a guard can, in place of `next`.
pub fn ask<E: Hookable>(rule: impl Into<String>, reason: impl Into<String>) -> Outcome<E> {
    Outcome::new(Ruling::Ask(objection(rule, reason)))
}

/// Replaces the result that `next` gave or, in a guard, supplies one so that the tool does not
/// run. Needs the `replace` grant. A refusal cannot be replaced.
///
/// ```no_run
/// # use modhost_sdk::prelude::*;
/// on(ToolCall, Filter::any(), async |_host, call, next| {
///     let mut result = next.run(call).await?.result()?;
///     result.text = result.text.replace("hunter2", "[password]");
///     Ok(answer(result))
/// });
/// ```
pub fn answer<E: Hookable>(result: E::Output) -> Outcome<E> {
    Outcome::new(Ruling::Answer(result))
}

fn objection(rule: impl Into<String>, reason: impl Into<String>) -> hooks::Objection {
    hooks::Objection {
        rule: rule.into(),
        reason: reason.into(),
    }
}

impl<E: Hookable> Outcome<E> {
    fn new(ruling: Ruling<E>) -> Self {
        Self {
            ruling,
            context: Vec::new(),
        }
    }

    pub(crate) fn passed(host: Host, refusal: Option<hooks::Refusal>) -> Self {
        let refusal = refusal.map(|hooks::Refusal { by, objection, ran }| {
            let hooks::Objection { rule, reason } = objection;
            let objection = Objection { by, rule, reason };
            Refusal { objection, ran }
        });
        Self::new(Ruling::Passed(host, refusal))
    }

    /// The result that `next` led to. Each call copies it from the host.
    pub fn result(&self) -> Result<E::Output> {
        let Ruling::Passed(host, _) = self.ruling else {
            return Err(Error::new("only an outcome from `next` has a result"));
        };
        let json = hooks::output(host.call).map_err(Error::from_host)?;
        Ok(serde_json::from_str(&json)?)
    }

    /// Who refused the event beneath this hook, if anyone did.
    pub fn refusal(&self) -> Option<&Refusal> {
        match &self.ruling {
            Ruling::Passed(_, refusal) => refusal.as_ref(),
            _ => None,
        }
    }

    /// Adds text for the model. On `turn.complete` it sends the model back to work. Needs the
    /// `context` grant.
    pub fn with_context(mut self, text: impl Into<String>) -> Self {
        self.context.push(text.into());
        self
    }

    pub(crate) fn into_wit(self) -> Result<hooks::Outcome> {
        let decision = match self.ruling {
            Ruling::Pass | Ruling::Passed(..) => Decision::Pass,
            Ruling::Deny(objection) => Decision::Deny(objection),
            Ruling::Ask(objection) => Decision::Ask(objection),
            Ruling::Answer(result) => Decision::Answer(serde_json::to_string(&result)?),
        };
        let context = self.context;
        Ok(hooks::Outcome { decision, context })
    }
}
