//! The loop: ask the model, run what it calls, and again until it calls nothing.

use std::sync::Arc;

use futures::future::join_all;
use modhost_protocol::{Status, ToolResult};
use tokio_util::sync::CancellationToken;

use super::Agent;
use crate::{
    Block, Error, Event, Message, Model, ModelError, Role, ToolUse, Usage,
    model::{Prompt, Reply, Request},
    tools::Tool,
};

const MOST_AT_ONCE: usize = 10;
const MOST_CONTINUATIONS: usize = 3;
const GO_ON: &str = "Your answer hit its length limit. Go on from exactly where it stopped.";
/// How often one request is made shorter because the server says that it is too long.
const MOST_OVERFLOWS: u32 = 6;

/// The work on one prompt, so far.
#[derive(Clone, Debug, Default)]
pub struct Turn {
    /// Cancel it to interrupt the turn and kill its processes.
    pub stop: CancellationToken,
    /// The words of the model's last reply.
    pub answer: String,
    /// How many requests were made.
    pub requests: u32,
    /// What they cost.
    pub usage: Usage,
}

/// Why work ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ending {
    /// The model is done.
    Done,
    /// A guard or a hook kept the prompt from the model.
    Refused(String),
    /// A hook or the person ended the turn.
    Halted(String),
    /// The turn was interrupted.
    Interrupted,
    /// The model had as many requests as it may.
    OutOfRequests,
}

impl Agent {
    /// Works on what it has been told until the model calls no more tools. To send it back, tell it
    /// more and call this again with the same turn.
    ///
    /// The future may be dropped: processes are killed, and the model later hears that the results
    /// of the open calls are unknown.
    pub async fn work(&self, turn: &mut Turn) -> Result<Ending, Error> {
        let mut cut_answers = Vec::new();
        loop {
            if self
                .profile
                .most_requests
                .is_some_and(|most| turn.requests >= most)
            {
                return Ok(Ending::OutOfRequests);
            }
            let tools = self.tools();
            let Some(reply) = turn.stop.run_until_cancelled(self.ask_model(&tools)).await else {
                return Ok(Ending::Interrupted);
            };
            let reply = reply?;
            let (is_cut_short, is_empty) = (reply.is_cut_short, reply.content.is_empty());
            let calls = self.take_reply(reply, turn)?;
            if calls.is_empty() && is_cut_short {
                cut_answers.push(std::mem::take(&mut turn.answer));
                if cut_answers.len() > MOST_CONTINUATIONS {
                    return Err(ModelError::Unusable(
                        "keeps running into the limit on an answer's length",
                    )
                    .into());
                }
                self.inbox().post([GO_ON.to_owned()]);
                continue;
            }
            turn.answer
                .insert_str(0, &std::mem::take(&mut cut_answers).concat());
            // After its calls, a model may well have nothing to add.
            if is_empty && turn.requests == 1 {
                return Err(ModelError::Unusable("gave an empty answer").into());
            }
            if calls.is_empty() {
                return Ok(Ending::Done);
            }
            if let Some(ending) = self.run_calls(&calls, &tools, &turn.stop).await? {
                return Ok(ending);
            }
        }
    }

    async fn ask_model(&self, tools: &[Arc<dyn Tool>]) -> Result<Reply, Error> {
        let model = self.model()?;
        self.tell(Vec::new()).await?;
        let offered = self.offered(tools);
        self.make_room(&offered).await?;
        let mut overflows = 0;
        let reply = loop {
            let request = self.request(&model, &offered, self.conversation().messages());
            match request.send(|event| self.show(event)).await {
                Ok(reply) => break reply,
                // Otherwise one picture that the server will not take would fail every later request.
                Err(ModelError::Refused(why))
                    if why.to_lowercase().contains("image")
                        && self.conversation().drop_pictures(&why)? => {}
                Err(error) => {
                    let is_full = matches!(error, ModelError::ContextFull(_));
                    if !is_full || overflows == MOST_OVERFLOWS || !self.recover(&offered).await? {
                        return Err(error.into());
                    }
                    overflows += 1;
                }
            }
        };
        self.calibrate(&offered, reply.usage);
        self.show(Event::Replied {
            model: model.name().to_owned(),
            content: reply.content.clone(),
            usage: reply.usage,
        });
        Ok(reply)
    }

    pub(crate) fn request(
        &self,
        model: &Model,
        offered: &[Arc<dyn Tool>],
        messages: &[Message],
    ) -> Request {
        let specs: Vec<_> = offered.iter().map(|tool| tool.spec()).collect();
        model.request(Prompt {
            system: &self.profile.system,
            tools: &specs,
            messages,
        })
    }

    /// Keeps a reply, before any of its calls runs, and gives those.
    fn take_reply(&self, reply: Reply, turn: &mut Turn) -> Result<Vec<ToolUse>, Error> {
        turn.requests += 1;
        turn.usage += reply.usage;
        turn.answer = Block::text_of(&reply.content);
        if reply.is_cut_short {
            self.notice("the model's reply was cut short".to_owned());
        }
        let calls = reply
            .content
            .iter()
            .filter_map(Block::call)
            .cloned()
            .collect();
        self.record(Role::Assistant, reply.content)?;
        Ok(calls)
    }

    /// Runs calls in order, but neighbours that only read or delegate side by side. Each gets a result.
    async fn run_calls(
        &self,
        calls: &[ToolUse],
        tools: &[Arc<dyn Tool>],
        stop: &CancellationToken,
    ) -> Result<Option<Ending>, Error> {
        let tool_for = |call: &ToolUse| tools.iter().find(|tool| tool.spec().name == call.name);
        let may_overlap =
            |call: &ToolUse| tool_for(call).is_some_and(|tool| tool.spec().nature.may_overlap());
        let runs = calls.chunk_by(|one, next| may_overlap(one) && may_overlap(next));
        let batches: Vec<_> = runs.flat_map(|run| run.chunks(MOST_AT_ONCE)).collect();
        let mut ending = None;
        for batch in batches {
            if ending.is_some() {
                let skipped = ToolResult::new(
                    Status::Interrupted,
                    "This call was not run: the turn ended first.",
                );
                let skipped = batch
                    .iter()
                    .map(|call| Block::result(&call.id, &skipped, &[]));
                self.record(Role::User, skipped.collect())?;
                continue;
            }
            let running = batch
                .iter()
                .map(|call| self.call_with(tool_for(call), call, stop));
            for called in join_all(running).await {
                self.record(Role::User, called.blocks())?;
                ending = ending.or(called.halt.map(Ending::Halted));
            }
            if stop.is_cancelled() {
                ending = Some(Ending::Interrupted);
            }
        }
        Ok(ending)
    }
}
