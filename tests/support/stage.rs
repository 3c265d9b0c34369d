//! An engine with puppets in it, and a tool that only records that it ran.

use std::sync::Arc;

use modhost_engine::{Cleared, Dispatched, Runtime, Services, Session};
use modhost_policy::Entry;
use modhost_protocol::{Refusal, ToolCall, ToolResult};
use parking_lot::Mutex;
use serde_json::{Value, json};

use super::{Puppet, Recorder, Scratch};

pub struct Stage {
    pub runtime: Runtime,
    pub seen: Arc<Recorder>,
    pub scratch: Arc<Scratch>,
    ran: Mutex<Vec<String>>,
}

impl Stage {
    pub async fn new(puppets: impl IntoIterator<Item = Puppet>) -> Self {
        Self::at(Arc::new(Scratch::new()), puppets).await
    }

    pub async fn at(scratch: Arc<Scratch>, puppets: impl IntoIterator<Item = Puppet>) -> Self {
        let seen = Arc::<Recorder>::default();
        let services = Services {
            screen: seen.clone(),
            log: seen.clone(),
            ..Services::default()
        };
        let session = Session::new("test", "session-1", &scratch.project, scratch.scope());
        let runtime = Runtime::load(session, services, puppets.into_iter().map(Entry::from)).await;
        Self {
            runtime,
            seen,
            scratch,
            ran: Mutex::default(),
        }
    }

    pub async fn update(&self, puppets: impl IntoIterator<Item = Puppet>) {
        self.runtime
            .update(puppets.into_iter().map(Entry::from))
            .await;
    }

    /// A Bash call whose input holds each puppet's script. The command is `ls` unless it says.
    pub fn bash(&self, mut input: Value) -> ToolCall {
        input
            .as_object_mut()
            .unwrap()
            .entry("command")
            .or_insert("ls".into());
        ToolCall::new("Bash", input, self.scratch.project.to_str().unwrap())
    }

    pub async fn call(&self, input: Value) -> Dispatched<ToolCall> {
        self.dispatch(self.bash(input)).await
    }

    pub async fn dispatch(&self, call: ToolCall) -> Dispatched<ToolCall> {
        let tool = |call: Cleared<ToolCall>| async move {
            self.ran
                .lock()
                .push(call.command().unwrap_or(&call.tool).to_owned());
            ToolResult::ok("output")
        };
        self.runtime.dispatch(call, &tool).await
    }

    /// The text of a call that must not be refused.
    pub async fn allowed(&self, input: Value) -> String {
        self.call(input).await.result.unwrap().text
    }

    pub async fn refused(&self, input: Value) -> Refusal {
        self.call(input).await.result.unwrap_err()
    }

    /// Has the outermost puppet use a capability, and gives what it found.
    pub async fn reach(&self, step: Value) -> String {
        let name = self.runtime.mods()[0].name().to_owned();
        let before = self.seen.notes().len();
        self.allowed(json!({ name: [step] })).await;
        let notes = self.seen.notes().split_off(before);
        assert!(
            !notes.is_empty(),
            "no note; the notices are {:?}",
            self.seen.notices()
        );
        notes.join("\n")
    }

    /// The commands that the tool has run.
    pub fn ran(&self) -> Vec<String> {
        self.ran.lock().clone()
    }
}
