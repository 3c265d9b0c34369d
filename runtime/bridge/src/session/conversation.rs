//! An agent's events, raised in a session's mods.

use std::sync::atomic::{AtomicU32, Ordering};

use modhost_engine::{Cleared, Steps};
use modhost_protocol::{
    Objection, PromptSubmit, SessionEnd, Status, ToolResult, TurnComplete, TurnStart,
};
use parking_lot::Mutex;

use super::{Board, Session, calls::Waiting, texts, with_context};
use crate::{
    Agent, HostResult, doctor,
    happening::{Happening, Reply, Ruling},
    resident::{Address, AgentProcess},
};

pub(crate) struct Conversation {
    pub session: Session,
    pub(super) agent: Agent,
    pub(super) process: Option<AgentProcess>,
    pub(super) address: Address,
    pub(super) can_ask: bool,
    /// The calls between their two events, oldest first.
    pub(super) waiting: Mutex<Vec<Waiting>>,
    /// Why the turn must end with the present batch of calls.
    pub(super) halt: Mutex<Option<String>>,
    sent_back: AtomicU32,
}

impl Conversation {
    pub fn new(
        session: Session,
        agent: Agent,
        process: Option<AgentProcess>,
        address: Address,
    ) -> Self {
        Self {
            can_ask: agent.adapter().can_ask(process),
            waiting: Mutex::default(),
            halt: Mutex::default(),
            sent_back: AtomicU32::new(0),
            session,
            agent,
            process,
            address,
        }
    }

    /// Whether no call waits for its end.
    pub fn is_settled(&self) -> bool {
        self.waiting.lock().is_empty()
    }

    pub async fn hear(&self, happening: Happening) -> HostResult<Reply> {
        let session = &self.session;
        match &happening {
            Happening::Before(attempt) if attempt.native.tool_name == doctor::PROBE => {
                let ruling = Ruling::Deny(doctor::PROBE_HEARD.to_owned());
                return Ok(Reply {
                    ruling,
                    ..Reply::default()
                });
            }
            Happening::Start(cause) => session.begin(Some(*cause)).await,
            _ => session.begin(None).await,
        }
        Ok(match happening {
            Happening::Start(_) => self.reply_with_context(Ruling::Pass),
            Happening::Prompt(text) => self.prompt(text).await,
            Happening::Before(attempt) => self.reply(self.before(attempt).await?),
            Happening::After(attempt, ended) => {
                self.reply_with_context(self.after(attempt, ended).await?)
            }
            Happening::Stop {
                answer,
                was_sent_back,
            } => self.reply(self.stop(answer, was_sent_back).await),
            // The agent shows no message in a reply to the rest.
            Happening::Compact(compact) => {
                session.keep(session.runtime().raise(compact).await.context);
                Reply::default()
            }
            Happening::Over(calls) => {
                for (id, text) in calls {
                    let denied = ToolResult::new(Status::Denied, text);
                    self.abandon(|waiting| waiting.id == id, &denied).await;
                }
                Reply {
                    ruling: self.halt.lock().take().map_or(Ruling::Pass, Ruling::Halt),
                    ..Reply::default()
                }
            }
            Happening::Halt { subagent } => {
                self.interrupt(|waiting| waiting.subagent == subagent).await;
                Reply::default()
            }
            Happening::End(_) | Happening::Other => Reply::default(),
        })
    }

    pub async fn end(&self, end: SessionEnd) {
        self.interrupt(|_| true).await;
        self.session.end(end).await;
    }

    async fn prompt(&self, text: String) -> Reply {
        // A subagent may work on in the background, across turns.
        self.interrupt(|waiting| waiting.subagent.is_none()).await;
        let (runtime, board) = (self.session.runtime(), &*self.session.board);
        let written = PromptSubmit { text };
        let steps = AsWritten {
            written: &written,
            board,
        };
        let submitted = runtime.dispatch(written.clone(), &steps).await;
        let refusal = match submitted.result {
            Err(refusal) => refusal.to_string(),
            Ok(()) if submitted.event != written => format!(
                "A guard changed this prompt, which {} cannot apply. It would have sent:\n{}",
                self.agent, submitted.event.text
            ),
            Ok(()) => {
                self.session.keep(submitted.context);
                let prompt = written.text;
                self.session
                    .keep(runtime.raise(TurnStart { prompt }).await.context);
                return self.reply_with_context(Ruling::Pass);
            }
        };
        self.reply(Ruling::Block(refusal))
    }

    async fn stop(&self, answer: String, was_sent_back: bool) -> Ruling {
        self.interrupt(|waiting| waiting.subagent.is_none()).await;
        let sent_back = match was_sent_back {
            true => self.sent_back.load(Ordering::Relaxed) + 1,
            false => 0,
        };
        self.sent_back.store(sent_back, Ordering::Relaxed);
        let completed = self
            .session
            .runtime()
            .raise(TurnComplete { answer, sent_back })
            .await;
        if !self.agent.adapter().has_status_line() {
            self.session.board.post_bands();
        }
        texts(&completed.context).map_or(Ruling::Pass, Ruling::Block)
    }

    fn reply(&self, ruling: Ruling) -> Reply {
        Reply {
            ruling,
            context: None,
            message: self.session.board.take_messages(),
        }
    }

    /// For an event at which every agent passes text on to the model.
    fn reply_with_context(&self, ruling: Ruling) -> Reply {
        let context = self.session.take_context();
        match ruling {
            Ruling::Block(text) => self.reply(Ruling::Block(with_context(text, context))),
            ruling => Reply {
                context,
                ..self.reply(ruling)
            },
        }
    }
}

/// No agent takes a changed prompt, so the guards judge the one that the model will get.
struct AsWritten<'a> {
    written: &'a PromptSubmit,
    board: &'a Board,
}

impl Steps<PromptSubmit> for AsWritten<'_> {
    async fn admit(&self, prompt: &PromptSubmit) -> Result<Option<PromptSubmit>, Objection> {
        Ok((prompt != self.written).then(|| {
            self.board
                .tell("a mod's change to the prompt cannot be applied here, so it went as written");
            self.written.clone()
        }))
    }

    async fn run(&self, _prompt: Cleared<PromptSubmit>) {}
}
