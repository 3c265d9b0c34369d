//! The two events around a tool, and the calls that wait between them.

use std::sync::Arc;

use modhost_engine::Dispatched;
use modhost_policy::{ModSpec, Mode, Role};
use modhost_protocol::{Refusal, Status, ToolCall, ToolResult};
use tokio::task::JoinError;

use super::{
    Conversation,
    passage::{Judged, Passage, Terms, unheard_of},
    texts,
    tools::fresh_id,
    with_context,
};
use crate::{
    HostResult,
    happening::{Attempt, Ended, Ruling, lines},
    mcp,
    resident::{Address, Link},
};

/// Past this many, the oldest is taken to have ended unseen.
const MOST_WAITING: usize = 128;

const NO_COMMAND: &str = "its guards can read a command only as one string.";

/// An attempt that the agent may run.
pub(super) struct Waiting {
    /// The agent's id for it, if the agent gives one.
    pub id: String,
    pub subagent: Option<String>,
    /// What will run.
    calls: Vec<ToolCall>,
    passages: Vec<Passage>,
    /// For a mod's own tool: what leads `modhost mcp` to this session.
    _link: Option<Link>,
}

impl Waiting {
    fn new(attempt: &Attempt) -> Self {
        Self {
            id: attempt.native.tool_use_id.clone(),
            subagent: attempt.calls.first().and_then(|call| call.subagent.clone()),
            calls: attempt.calls.clone(),
            passages: Vec::new(),
            _link: None,
        }
    }

    /// Whether it holds every call of an attempt.
    fn covers(&self, attempt: &Attempt) -> bool {
        let is_same = |one: &ToolCall, other: &ToolCall| {
            (&one.tool, &one.input, &one.cwd) == (&other.tool, &other.input, &other.cwd)
        };
        let is_held = |call| self.calls.iter().any(|held| is_same(held, call));
        !attempt.calls.is_empty() && attempt.calls.iter().all(is_held)
    }

    fn is_ended_by(&self, attempt: &Attempt) -> bool {
        self.id == attempt.native.tool_use_id && (!self.id.is_empty() || self.covers(attempt))
    }
}

impl Conversation {
    pub(super) async fn before(&self, attempt: Attempt) -> HostResult<Ruling> {
        let lacks_command =
            |call: &ToolCall| ToolCall::SHELLS.contains(&&*call.tool) && call.command().is_none();
        let unread = attempt
            .calls
            .iter()
            .any(lacks_command)
            .then_some(NO_COMMAND);
        if let Some(reason) = unread.or_else(|| self.agent.adapter().unclear(&attempt)) {
            return Ok(Ruling::Deny(format!("Refused by modhost: {reason}")));
        }
        if self.joins_its_parent(&attempt) {
            return Ok(Ruling::Pass);
        }
        let mut waiting = Waiting::new(&attempt);
        let ruling = match self.own_tool(&attempt) {
            // It is judged when `modhost mcp` brings it here, where a person can be asked.
            Some(name) => {
                let call = Address::of_tool_call(self.process, &name, &attempt.native.tool_input)?;
                waiting._link = Some(call.link_to(&self.address)?);
                Ruling::Pass
            }
            None => self.judge(&Arc::new(attempt), &mut waiting).await?,
        };
        if let Ruling::Deny(reason) = &ruling {
            self.release(waiting, &ToolResult::new(Status::Denied, reason))
                .await;
            return Ok(ruling);
        }
        let oldest = {
            let mut all = self.waiting.lock();
            all.push(waiting);
            (all.len() > MOST_WAITING).then(|| all.remove(0))
        };
        if let Some(oldest) = oldest {
            self.release(oldest, &unheard_of()).await;
        }
        Ok(ruling)
    }

    /// A patch in a shell line was judged with the line. If the agent then announces it alone, the
    /// patch's after-event is the only one that comes.
    fn joins_its_parent(&self, attempt: &Attempt) -> bool {
        let mut all = self.waiting.lock();
        let is_parent = |waiting: &&mut Waiting| {
            attempt.parent.as_ref() == Some(&waiting.id) && waiting.covers(attempt)
        };
        let parent = all.iter_mut().find(is_parent);
        parent
            .map(|parent| parent.id.clone_from(&attempt.native.tool_use_id))
            .is_some()
    }

    /// The name of the tool, if a mod of this session offers it.
    fn own_tool(&self, attempt: &Attempt) -> Option<String> {
        let (server, name) = attempt
            .calls
            .first()?
            .tool
            .strip_prefix("mcp__")?
            .split_once("__")?;
        let tools = (server == mcp::SERVER).then(|| self.session.runtime().tools())?;
        // An agent may spell a dash as an underscore.
        let mut offered = tools.iter().map(|tool| tool.name());
        offered
            .find(|own| *own == name || own.replace('-', "_") == name)
            .map(str::to_owned)
    }

    async fn judge(&self, attempt: &Arc<Attempt>, waiting: &mut Waiting) -> HostResult<Ruling> {
        let adapter = self.agent.adapter();
        let input_for = move |attempt: &Attempt, call: &ToolCall| {
            adapter
                .input_for(attempt, call)
                .filter(|_| attempt.calls.len() == 1)
        };
        let mut input = None;
        for (index, call) in attempt.calls.iter().enumerate() {
            let shared = Arc::clone(attempt);
            let terms = Terms {
                can_ask: self.can_ask,
                can_apply: Box::new(move |call| input_for(&shared, call).is_some()),
            };
            let passage = match self.send_down(call, terms).await? {
                Judged::Cleared(passage) => passage,
                Judged::Ended(ended) => return Ok(Ruling::Deny(told_instead(ended))),
            };
            let cleared = &passage.handed.call;
            let is_rewritten = cleared.input != call.input;
            if is_rewritten {
                input = input_for(attempt, cleared);
                waiting.calls[index] = cleared.clone();
            }
            waiting.passages.push(passage);
            if is_rewritten && input.is_none() {
                return Ok(Ruling::Deny(format!(
                    "Refused by modhost: a guard allows this call only in a changed form, which {} \
                     cannot apply. Do it another way, or tell the person.",
                    self.agent
                )));
            }
        }
        let question = lines(
            waiting
                .passages
                .iter()
                .flat_map(|passage| &passage.handed.questions),
        );
        Ok(Ruling::Provided { question, input })
    }

    async fn send_down(&self, call: &ToolCall, terms: Terms) -> Result<Judged, JoinError> {
        let mut call = call.clone();
        if call.id.is_empty() {
            call.id = fresh_id();
        }
        Passage::begin(self.session.runtime(), &self.session.board, call, terms).await
    }

    pub(super) async fn after(&self, attempt: Attempt, ended: Ended) -> HostResult<Ruling> {
        let waiting = {
            let mut all = self.waiting.lock();
            let found = all
                .iter()
                .rposition(|waiting| waiting.is_ended_by(&attempt));
            found.map(|index| all.remove(index))
        };
        let judged = match waiting {
            Some(waiting) => waiting.passages.into_iter().map(Judged::Cleared).collect(),
            None => self.judge_late(&attempt).await?,
        };
        let (mut replacement, mut is_withheld) = (None, false);
        for judged in judged {
            let dispatched = match judged {
                Judged::Cleared(passage) => passage.finish(ended.result.clone()).await?,
                Judged::Ended(dispatched) => dispatched,
            };
            self.session.keep(dispatched.context);
            match dispatched.result {
                Ok(result) if result.text == ended.result.text => {}
                Ok(result) => replacement = replacement.or(Some(result.text)),
                Err(refusal) => {
                    is_withheld = true;
                    replacement = Some(
                        Refusal {
                            ran: true,
                            ..refusal
                        }
                        .to_string(),
                    )
                }
            }
        }
        let Some(mut text) = replacement else {
            return Ok(Ruling::Pass);
        };
        // A block with no reason is ignored.
        if text.trim().is_empty() {
            "(no output)".clone_into(&mut text);
        }
        let ruling = self.agent.adapter().replace(&attempt, ended, &text);
        Ok(ruling.unwrap_or_else(|| {
            self.cannot_replace(&attempt.native.tool_name, is_withheld);
            Ruling::Pass
        }))
    }

    /// A guard may have been keeping a secret from the model, so the turn is to end before the
    /// model reads it. What an observer changes is not worth that.
    fn cannot_replace(&self, tool: &str, is_withheld: bool) {
        let mods = self.session.runtime().mods();
        let mut specs = mods.iter().filter_map(|loaded| loaded.spec().ok());
        let may_mask = |spec: &ModSpec| {
            (spec.manifest.role, spec.mode) == (Role::Guard, Mode::On)
                && spec.grants.replace().is_ok()
        };
        let problem = format!(
            "a mod changed or withheld the result of this {tool} call, but {} cannot apply that",
            self.agent
        );
        if is_withheld || specs.any(may_mask) {
            *self.halt.lock() = Some(format!(
                "modhost: {problem}, so the turn ends before the model reads the original. It is \
                 still in the conversation: use /rewind or /clear before you go on."
            ));
        } else {
            let board = &self.session.board;
            board.tell(&format!("{problem}, so the model has read the original"));
        }
    }

    /// A call that has run with no hook waiting on it, as when the resident process died meanwhile.
    /// The mods get it whole, so that none that would have hidden its result is passed by.
    async fn judge_late(&self, attempt: &Attempt) -> Result<Vec<Judged>, JoinError> {
        let mut judged = Vec::new();
        if self.own_tool(attempt).is_none() {
            for call in &attempt.calls {
                let terms = Terms {
                    can_ask: true,
                    can_apply: Box::new(|_| true),
                };
                judged.push(self.send_down(call, terms).await?);
            }
        }
        Ok(judged)
    }

    /// Ends the calls for which no after-event will come.
    pub(super) async fn abandon(&self, is_over: impl Fn(&Waiting) -> bool, result: &ToolResult) {
        let over: Vec<_> = self
            .waiting
            .lock()
            .extract_if(.., |waiting| is_over(waiting))
            .collect();
        for waiting in over {
            self.release(waiting, result).await;
        }
    }

    pub(super) async fn interrupt(&self, is_over: impl Fn(&Waiting) -> bool) {
        self.abandon(is_over, &unheard_of()).await;
    }

    async fn release(&self, waiting: Waiting, result: &ToolResult) {
        for passage in waiting.passages {
            match passage.finish(result.clone()).await {
                Ok(dispatched) => self.session.keep(dispatched.context),
                Err(crash) => self.session.board.tell(&crash.to_string()),
            }
        }
    }
}

/// What the model reads of a call that never reached the tool.
fn told_instead(ended: Dispatched<ToolCall>) -> String {
    let text = match ended.result {
        Ok(result) if result.status == Status::Denied && !result.text.is_empty() => result.text,
        Ok(result) => format!("A guard answers in the tool's place: {}", result.text),
        Err(refusal) => refusal.to_string(),
    };
    with_context(text, texts(&ended.context))
}
