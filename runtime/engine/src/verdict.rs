//! Asking the guards about a tool call that will not be run here.

use modhost_protocol::{Objection, Status, ToolCall, ToolResult};
use parking_lot::Mutex;

use crate::{Cleared, Context, Runtime, Steps};

/// What the guards say about a tool call.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// It may not run.
    Deny(Objection),
    /// A guard supplied this result in its place.
    Answer(ToolResult),
    /// It may run as `call`, which a guard may have rewritten, once a person approves each question.
    Clear {
        /// The call that the guards judged.
        call: Box<ToolCall>,
        /// What needs a person. With none, the call is allowed.
        questions: Vec<Objection>,
    },
}

impl Runtime {
    /// Sends a call down the chain and stops short of the tool. Hooks that wait in `next` see it
    /// end as interrupted, and what they decide after that is no part of the verdict.
    pub async fn judge(&self, call: ToolCall) -> (Verdict, Vec<Context>) {
        let dry_run = DryRun::default();
        let dispatched = self.dispatch(call, &dry_run).await;
        let verdict = match (dry_run.cleared.into_inner(), dispatched.result) {
            (Some(call), _) => Verdict::Clear {
                call: Box::new(call.into_inner()),
                questions: dry_run.questions.into_inner(),
            },
            (None, Ok(result)) => Verdict::Answer(result),
            (None, Err(refusal)) => Verdict::Deny(refusal.objection),
        };
        (verdict, dispatched.context)
    }
}

#[derive(Default)]
struct DryRun {
    questions: Mutex<Vec<Objection>>,
    cleared: Mutex<Option<Cleared<ToolCall>>>,
}

impl Steps<ToolCall> for DryRun {
    async fn approve(&self, _call: &ToolCall, questions: &[Objection]) -> bool {
        self.questions.lock().extend_from_slice(questions);
        true
    }

    async fn run(&self, call: Cleared<ToolCall>) -> ToolResult {
        *self.cleared.lock() = Some(call);
        ToolResult::new(Status::Interrupted, "The call was only checked.")
    }
}
