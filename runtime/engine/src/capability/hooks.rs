//! `on` and `next`. Here `next` only messages the chain, which runs outside the store.

use std::sync::Arc;

use modhost_protocol::Refusal;
use tokio::sync::oneshot;
use wasmtime::component::Accessor;

use super::Imports;
use crate::{
    HostError,
    chain::{Payload, ToJson},
    fault::Fault,
    hook::HookRequest,
    sandbox::{Instance, Signal, Turn},
    wit::hooks,
};

const MOST_HOOKS: usize = 256;
const MOST_CONDITIONS: usize = 32;

/// A hook's wish that the chain go on.
pub(crate) struct NextRequest {
    pub rewritten: Option<String>,
    pub question: Option<hooks::Objection>,
    reply: oneshot::Sender<Result<Passed, HostError>>,
}

impl NextRequest {
    pub fn answer(self, answer: Result<Passed, HostError>) {
        // A hook that has died or moved on no longer listens, and its end tells the chain so.
        self.reply.send(answer).ok();
    }
}

/// What came of the rest of the chain.
#[derive(Clone)]
pub(crate) struct Passed {
    refusal: Option<hooks::Refusal>,
    output: Arc<dyn ToJson>,
}

impl Passed {
    pub fn new(refusal: Option<&Refusal>, output: Arc<dyn ToJson>) -> Self {
        let refusal = refusal
            .cloned()
            .map(|Refusal { objection, ran }| hooks::Refusal {
                by: objection.by,
                objection: hooks::Objection {
                    rule: objection.rule,
                    reason: objection.reason,
                },
                ran,
            });
        Self { refusal, output }
    }

    /// For a call that has no chain beneath it.
    pub fn nothing() -> Self {
        Self::new(None, Payload::new(()))
    }
}

/// How far one call has come with `next`.
#[derive(Default)]
pub(crate) enum NextState {
    #[default]
    Unasked,
    Asked,
    Answered(Arc<dyn ToJson>),
}

impl hooks::Host for Instance {
    /// It traps, so that no mod can carry on with a hook missing.
    fn on(
        &mut self,
        event: String,
        filter: Vec<hooks::Condition>,
        handler: u32,
    ) -> wasmtime::Result<()> {
        let problem = match &mut self.registering {
            None => "hooks can be set only in `register`".to_owned(),
            Some(hooks) if hooks.len() == MOST_HOOKS => {
                format!("a mod can set at most {MOST_HOOKS} hooks")
            }
            Some(_) if filter.len() > MOST_CONDITIONS => {
                format!("a filter can have at most {MOST_CONDITIONS} conditions")
            }
            Some(hooks) => {
                let hook = HookRequest {
                    event,
                    filter,
                    handler,
                };
                if serde_json::to_vec(&hook)?.len() <= 256 << 10 {
                    hooks.push(hook);
                    return Ok(());
                }
                "a filter can take at most 256 KiB".to_owned()
            }
        };
        Err(Fault::Failed(problem).into())
    }

    fn ask_first(&mut self, call: u64, objection: hooks::Objection) -> Result<(), HostError> {
        let frame = self.frame(call)?;
        if !matches!(frame.next, NextState::Unasked) {
            return Err(HostError::invalid("a question comes before `next`"));
        }
        frame.question = Some(objection);
        Ok(())
    }

    fn output(&mut self, call: u64) -> Result<String, HostError> {
        match &self.frame(call)?.next {
            NextState::Answered(output) => Ok(output.json().as_ref().to_owned()),
            _ => Err(HostError::invalid(
                "there is no result before `next` has returned",
            )),
        }
    }
}

impl<T> hooks::HostWithStore<T> for Imports {
    async fn next(
        store: &Accessor<T, Self>,
        call: u64,
        rewritten: Option<String>,
    ) -> Result<Option<hooks::Refusal>, HostError> {
        let (reply, answer) = oneshot::channel();
        store.with(|mut store| {
            let frame = store.get().frame(call)?;
            let is_first = matches!(frame.next, NextState::Unasked);
            if is_first {
                frame.next = NextState::Asked;
            }
            let rewritten = rewritten.filter(|_| is_first);
            let request = NextRequest {
                rewritten,
                question: frame.question.clone(),
                reply,
            };
            frame.signal(Signal::Turn(Turn::Next(request)))
        })?;
        let answer = answer.await.map_err(|_| HostError::call_is_over())?;
        store.with(|mut store| {
            let frame = store.get().frame(call)?;
            frame.next = NextState::Unasked;
            let Passed { refusal, output } = answer?;
            frame.next = NextState::Answered(output);
            Ok(refusal)
        })
    }
}
