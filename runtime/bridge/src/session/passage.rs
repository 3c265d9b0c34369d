//! One call's way through the chain, when the tool runs in another process. The chain runs as a
//! task, and the hooks in it wait in `next` from the agent's before-event to its after-event.

use std::{mem, sync::Arc};

use modhost_engine::{Cleared, Dispatched, Runtime, Steps};
use modhost_protocol::{AgentSpawn, Event, Objection, Reply, Status, ToolCall, ToolResult};
use parking_lot::Mutex;
use tokio::{
    sync::{mpsc, oneshot},
    task::{JoinError, JoinHandle},
};

use super::Board;

/// What the agent can do with a call.
pub(super) struct Terms {
    pub can_ask: bool,
    pub can_apply: Box<dyn Fn(&ToolCall) -> bool + Send + Sync>,
}

pub(super) enum Judged {
    /// It was refused, or a guard answered in the tool's place.
    Ended(Dispatched<ToolCall>),
    Cleared(Passage),
}

/// A call that every guard has passed, and that waits for its result.
pub(super) struct Passage {
    pub handed: Handed,
    chain: JoinHandle<Dispatched<ToolCall>>,
}

pub(super) struct Handed {
    /// As the last rewrite left it.
    pub call: ToolCall,
    /// What the agent must put to a person first.
    pub questions: Vec<Objection>,
    result: oneshot::Sender<ToolResult>,
}

impl Passage {
    pub async fn begin(
        runtime: &Arc<Runtime>,
        board: &Arc<Board>,
        call: ToolCall,
        terms: Terms,
    ) -> Result<Judged, JoinError> {
        let (handover, mut handed) = mpsc::unbounded_channel();
        let steps = Elsewhere {
            runtime: Arc::clone(runtime),
            board: Arc::clone(board),
            asked: call.clone(),
            questions: Mutex::default(),
            terms,
            handover,
        };
        let chain = tokio::spawn(async move { steps.runtime.dispatch(call, &steps).await });
        Ok(match handed.recv().await {
            Some(handed) => Judged::Cleared(Self { handed, chain }),
            None => Judged::Ended(chain.await?),
        })
    }

    pub async fn finish(self, result: ToolResult) -> Result<Dispatched<ToolCall>, JoinError> {
        // If the chain no longer waits, its task tells why.
        self.handed.result.send(result).ok();
        self.chain.await
    }
}

/// The end of a call whose after-event never came.
pub(super) fn unheard_of() -> ToolResult {
    ToolResult::new(
        Status::Interrupted,
        "The agent did not tell how this call ended.",
    )
}

/// The steps of a tool that the agent runs.
struct Elsewhere {
    runtime: Arc<Runtime>,
    board: Arc<Board>,
    asked: ToolCall,
    terms: Terms,
    questions: Mutex<Vec<Objection>>,
    handover: mpsc::UnboundedSender<Handed>,
}

impl Elsewhere {
    /// A yes here only lets the call on to the agent, which then asks.
    fn defer(&self, questions: &[Objection]) -> bool {
        self.questions.lock().extend_from_slice(questions);
        self.terms.can_ask
    }

    async fn hand_over(&self, call: ToolCall) -> ToolResult {
        let (result, heard) = oneshot::channel();
        let questions = mem::take(&mut *self.questions.lock());
        // With no one to take it, the sender of the result is dropped too.
        self.handover
            .send(Handed {
                call,
                questions,
                result,
            })
            .ok();
        heard.await.unwrap_or_else(|_| unheard_of())
    }

    /// `agent.spawn`, beneath the call that starts the subagent.
    async fn spawn(&self, call: ToolCall) -> ToolResult {
        let text = |key: &str| call.input[key].as_str().unwrap_or_default().to_owned();
        let spawn = AgentSpawn {
            agent: text("subagent_type"),
            prompt: text("prompt"),
        };
        let steps = Spawning {
            elsewhere: self,
            call,
            heard: Mutex::default(),
        };
        let dispatched = self.runtime.dispatch(spawn, &steps).await;
        match dispatched.result {
            Ok(Reply { text }) => ToolResult {
                text: super::with_context(text, super::texts(&dispatched.context)),
                ..steps.heard.into_inner()
            },
            Err(refusal) => ToolCall::refused(&refusal),
        }
    }
}

impl Steps<ToolCall> for Elsewhere {
    /// An observer cannot hold a call back, so a rewrite of theirs that the agent cannot apply is
    /// undone, and the guards judge what will run.
    async fn admit(&self, call: &ToolCall) -> Result<Option<ToolCall>, Objection> {
        let is_lost = *call != self.asked && !(self.terms.can_apply)(call);
        Ok(is_lost.then(|| {
            let tool = &call.tool;
            self.board.tell(&format!(
                "a mod's change to this {tool} call cannot be applied here"
            ));
            self.asked.clone()
        }))
    }

    async fn approve(&self, _call: &ToolCall, questions: &[Objection]) -> bool {
        self.defer(questions)
    }

    async fn run(&self, call: Cleared<ToolCall>) -> ToolResult {
        match call.tool.as_str() {
            "Agent" => self.spawn(call.into_inner()).await,
            _ => self.hand_over(call.into_inner()).await,
        }
    }
}

struct Spawning<'a> {
    elsewhere: &'a Elsewhere,
    call: ToolCall,
    heard: Mutex<ToolResult>,
}

impl Steps<AgentSpawn> for Spawning<'_> {
    async fn approve(&self, _spawn: &AgentSpawn, questions: &[Objection]) -> bool {
        self.elsewhere.defer(questions)
    }

    async fn run(&self, spawn: Cleared<AgentSpawn>) -> Reply {
        let mut call = self.call.clone();
        if let Some(prompt) = call.input.get_mut("prompt") {
            *prompt = spawn.prompt.as_str().into();
        }
        let mut result = self.elsewhere.hand_over(call).await;
        let text = mem::take(&mut result.text);
        *self.heard.lock() = result;
        Reply { text }
    }
}
