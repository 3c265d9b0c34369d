//! Running a tool that a mod offers. It goes through the guards here, under its own name, and
//! their questions go to the person as the mod's own do.

use std::sync::{
    Arc,
    atomic::{AtomicU64, Ordering},
};

use async_trait::async_trait;
use modhost_engine::{Cleared, Steps, Tool};
use modhost_protocol::{Event, Objection, Plain, Status, ToolCall, ToolResult};
use serde_json::Value;

use super::{Session, texts, with_context};
use crate::{happening::lines, resident::Query};

#[async_trait]
pub(crate) trait Person: Send + Sync {
    /// The index of their choice, or none if they decline or cannot be asked.
    async fn ask(&self, query: Query) -> Option<usize>;
}

struct Running<'a> {
    tool: Tool,
    person: &'a dyn Person,
}

impl Session {
    pub async fn run_tool(&self, name: &str, input: Value, person: Arc<dyn Person>) -> ToolResult {
        self.begin(None).await;
        self.mods.catch_up().await;
        let mut tools = self.runtime().tools().into_iter();
        let Some(tool) = tools.find(|tool| tool.name() == name) else {
            return ToolResult::new(
                Status::Failed,
                format!("No mod offers a tool named {name}."),
            );
        };
        let call = ToolCall {
            id: fresh_id(),
            ..ToolCall::new(name, input, self.runtime().session().cwd.to_string_lossy())
        };

        let _one_at_a_time = self.one_tool.lock().await;
        *self.board.person.lock() = Some(Arc::clone(&person));
        let person = &*person;
        let dispatched = self
            .runtime()
            .dispatch(call, &Running { tool, person })
            .await;
        *self.board.person.lock() = None;
        let result = dispatched
            .result
            .unwrap_or_else(|refusal| ToolCall::refused(&refusal));
        ToolResult {
            text: with_context(result.text, texts(&dispatched.context)),
            ..result
        }
    }
}

impl Steps<ToolCall> for Running<'_> {
    async fn approve(&self, call: &ToolCall, questions: &[Objection]) -> bool {
        let questions = lines(questions).unwrap_or_default();
        let text = format!("{questions}\n\n{} {:#}", call.tool, call.input);
        let query = Query {
            text: Plain::new(&text).into(),
            choices: vec![Plain::new("Run")],
        };
        self.person.ask(query).await.is_some()
    }

    async fn run(&self, call: Cleared<ToolCall>) -> ToolResult {
        self.tool.run(call).await
    }
}

/// An id for a call that came without one.
pub(super) fn fresh_id() -> String {
    static COUNT: AtomicU64 = AtomicU64::new(0);
    let count = COUNT.fetch_add(1, Ordering::Relaxed);
    format!("call-{}-{count}", std::process::id())
}
