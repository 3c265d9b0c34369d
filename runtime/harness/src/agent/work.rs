//! The loop: ask the model, run what it calls, and again until it calls nothing.

use std::sync::Arc;

use futures::future::join_all;
use modhost_protocol::{Status, ToolResult};
use tokio_util::sync::CancellationToken;

use super::Agent;
use crate::{
    Block, Error, Event, Role, ToolUse, Usage,
    model::{Prompt, Reply},
    tools::Tool,
};

const MOST_AT_ONCE: usize = 10;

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
            let calls = self.take_reply(reply?, turn)?;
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
        let specs = tools.iter().map(|tool| tool.spec());
        let offered: Vec<_> = specs
            .filter(|spec| !self.harness.permissions.withdraws(&spec.name))
            .collect();
        let request = model.request(Prompt {
            system: &self.profile.system,
            tools: &offered,
            messages: self.conversation().messages(),
        });
        let reply = request.send(|event| self.show(event)).await?;
        self.show(Event::Replied {
            model: model.name().to_owned(),
            content: reply.content.clone(),
            usage: reply.usage,
        });
        Ok(reply)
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

    /// Runs calls in order, but neighbours that only read side by side. Each gets a result.
    async fn run_calls(
        &self,
        calls: &[ToolUse],
        tools: &[Arc<dyn Tool>],
        stop: &CancellationToken,
    ) -> Result<Option<Ending>, Error> {
        let tool_for = |call: &ToolUse| tools.iter().find(|tool| tool.spec().name == call.name);
        let only_reads =
            |call: &ToolUse| tool_for(call).is_some_and(|tool| tool.spec().nature.is_read_only());
        let runs = calls.chunk_by(|one, next| only_reads(one) && only_reads(next));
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
