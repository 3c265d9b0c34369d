//! The harness's steps in the chain of one tool call.

use std::{
    mem,
    time::{Duration, Instant},
};

use modhost_classic_hooks::{HookEvent, ToolUse};
use modhost_engine::{Cleared, Steps};
use modhost_protocol::{Event as _, Objection, Status, ToolCall, ToolResult};
use parking_lot::Mutex;
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use super::{Agent, approval::Declined};
use crate::{
    Called, Event, context, objection,
    permissions::{Advice, Answerer, Circumstances, Judgement},
    tools::{Output, Tool},
};

pub(super) struct Passage<'a> {
    agent: &'a Agent,
    tool: &'a dyn Tool,
    stop: &'a CancellationToken,
    /// The input that a `PermissionRequest` hook has approved already, or that the person typed.
    approved: Option<Value>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// What hooks said, and of which input.
    advice: Option<(Advice, Value)>,
    notes: Vec<String>,
    halt: Option<String>,
    substitute: Option<Value>,
    has_started: bool,
    took: Option<Duration>,
    output: Option<Output>,
}

impl<'a> Passage<'a> {
    pub fn new(agent: &'a Agent, tool: &'a dyn Tool, stop: &'a CancellationToken) -> Self {
        Self {
            agent,
            tool,
            stop,
            approved: None,
            state: Mutex::default(),
        }
    }

    pub fn approving(self, input: &Value) -> Self {
        let approved = Some(input.clone());
        Self { approved, ..self }
    }

    /// The input that a hook approved in place of this call's.
    pub fn take_substitute(&self) -> Option<Value> {
        self.state.lock().substitute.take()
    }

    /// How long the tool ran, if it did.
    pub fn took(&self) -> Option<Duration> {
        self.state.lock().took
    }

    pub async fn dispatch(&self, call: ToolCall) -> Called {
        let given_up = async {
            self.stop.cancelled().await;
            // A tool that has started stops by itself, and the mods hear how it ended.
            if self.state.lock().has_started {
                std::future::pending::<()>().await;
            }
        };
        let dispatched = tokio::select! {
            biased;
            () = given_up => {
                let text = "The person interrupted this call before it ran.";
                return Called::new(call, ToolResult::new(Status::Interrupted, text));
            }
            dispatched = self.agent.harness.runtime.dispatch(call.clone(), self) => dispatched,
        };
        let mut called = match dispatched.result {
            Ok(result) => Called::new(dispatched.event, result),
            Err(refusal) => Called {
                refusal: Some(refusal.clone()),
                ..Called::new(dispatched.event, ToolCall::refused(&refusal))
            },
        };
        let mut state = self.state.lock();
        // If a mod changed the words, the rest of the tool's output could give away what it took out.
        if let Some(output) = state
            .output
            .take()
            .filter(|output| output.result == called.result)
        {
            called.images = output.images;
            if !output.details.is_null() {
                called.details = output.details;
            }
        }
        called.halt = state.halt.take();
        called.notes = mem::take(&mut state.notes);
        called.notes.extend(context::from_mods(dispatched.context));
        called
    }

    /// An allow is for the input that the hook saw or gave. A question holds for any.
    fn advice_on(&self, call: &ToolCall) -> Option<Advice> {
        let (advice, input) = self.state.lock().advice.clone()?;
        (advice != Advice::Allow || input == call.input).then_some(advice)
    }
}

impl Steps<ToolCall> for Passage<'_> {
    async fn admit(&self, call: &ToolCall) -> Result<Option<ToolCall>, Objection> {
        let outcome = self
            .agent
            .fire(HookEvent::PreToolUse(for_hooks(call)))
            .await;
        let rewritten = outcome.input.and_then(|input| {
            call.rewritten(ToolCall {
                input,
                ..call.clone()
            })
        });
        let call = rewritten.as_ref().unwrap_or(call);
        *self.state.lock() = State {
            advice: outcome.advice.map(|advice| (advice, call.input.clone())),
            halt: outcome.halt.clone(),
            notes: outcome.context,
            ..State::default()
        };
        if let Some(reason) = outcome
            .block
            .or(outcome.halt.map(|_| "It ended the turn.".to_owned()))
        {
            return Err(objection("hook", reason));
        }
        match self.agent.permissions().denial(call) {
            Some(denial) => Err(denial),
            None => Ok(rewritten),
        }
    }

    async fn permit(&self, call: &ToolCall, questions: Vec<Objection>) -> Result<(), Objection> {
        let (harness, advice) = (&self.agent.harness, self.advice_on(call));
        let sandbox = call.command().and_then(|line| harness.sandbox_for(line));
        let circumstances = Circumstances {
            nature: self.tool.nature_of(&call.input, self.agent),
            advice: advice.as_ref(),
            is_confined: sandbox.is_some_and(|sandbox| sandbox.approves),
        };
        let is_approved = self.approved.as_ref() == Some(&call.input);
        let ask = match self.agent.permissions().judge(call, &circumstances) {
            Judgement::Deny(objection) => return Err(objection),
            Judgement::Ask(ask) if !(is_approved && ask.answerer == Answerer::Model) => Some(ask),
            Judgement::Ask(_) | Judgement::Allow => None,
        };
        let approval = self.agent.approve_call(call, questions, ask).await;
        approval.map_err(
            |Declined {
                 objection,
                 halt,
                 substitute,
             }| {
                let mut state = self.state.lock();
                (state.halt, state.substitute) = (halt, substitute);
                objection
            },
        )
    }

    async fn run(&self, call: Cleared<ToolCall>) -> ToolResult {
        self.state.lock().has_started = true;
        self.agent.show(Event::Running(ToolCall::clone(&call)));
        let start = Instant::now();
        let output = self
            .stop
            .run_until_cancelled(self.tool.run(call, self.agent))
            .await;
        let output = output.unwrap_or_else(|| {
            ToolResult::new(
                Status::Interrupted,
                "The person interrupted this call while it ran.",
            )
            .into()
        });
        let (mut state, result) = (self.state.lock(), output.result.clone());
        (state.took, state.output) = (Some(start.elapsed()), Some(output));
        result
    }
}

pub(super) fn for_hooks(call: &ToolCall) -> ToolUse {
    ToolUse {
        tool_name: call.tool.clone(),
        tool_input: call.input.clone(),
        tool_use_id: call.id.clone(),
    }
}
