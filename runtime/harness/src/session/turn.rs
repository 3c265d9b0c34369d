//! One turn: from what the person typed until nothing sends the model back to work.

use std::{mem, sync::atomic::Ordering};

use modhost_classic_hooks::HookEvent;
use modhost_engine::{Cleared, Steps};
use modhost_protocol::{Objection, PromptSubmit, TurnStart};

use super::Session;
use crate::{Agent, Block, Ending, Error, Turn, context, objection};

/// What is left to do once the person's input has been taken.
pub(super) enum Next {
    Work,
    End(Ending),
}

/// A prompt that the mods and hooks have passed.
pub(super) struct Admitted {
    pub text: String,
    /// What they add for the model.
    pub notes: Vec<String>,
}

impl Session {
    /// Takes what the person typed: one of the [commands](Self::commands), or else a prompt for the
    /// model. A command's answer is the turn's.
    pub async fn submit(&self, text: &str, turn: &mut Turn) -> Result<Ending, Error> {
        self.agent.end_loan();
        if self.has_had_input.swap(true, Ordering::Relaxed) {
            self.agent.harness().read_library();
        }
        let stop = turn.stop.clone();
        let ending = match stop.run_until_cancelled(self.take(text, turn)).await {
            Some(Ok(Next::Work)) => self.agent.finish(turn, false).await,
            Some(Ok(Next::End(ending))) => Ok(ending),
            Some(Err(error)) => Err(error),
            None => Ok(Ending::Interrupted),
        };
        self.close_turn(turn);
        ending
    }

    /// Lets the model work on what woke it. Call it once the agent's inbox is urgent.
    pub async fn wake(&self, turn: &mut Turn) -> Result<Ending, Error> {
        let ending = self.agent.finish(turn, true).await;
        self.close_turn(turn);
        ending
    }

    /// An interrupt reaches the subagents in the background too.
    fn close_turn(&self, turn: &mut Turn) {
        self.agent.end_loan();
        turn.usage += mem::take(&mut *self.agent.harness().spent_aside.lock());
        if turn.stop.is_cancelled() {
            self.stop_subagents(None);
        }
    }

    async fn take(&self, text: &str, turn: &mut Turn) -> Result<Next, Error> {
        if let Some((target, run)) = self.command_in(text) {
            return self.run_command(target, run, turn).await;
        }
        self.agent.model()?;
        match self.admit_prompt(text).await {
            Ok(prompt) => self.start_on_prompt(prompt).await,
            Err(refusal) => Ok(Next::End(Ending::Refused(refusal))),
        }
    }

    pub(super) async fn start_on_prompt(&self, mut prompt: Admitted) -> Result<Next, Error> {
        let attached = self.agent.attach_mentioned(&prompt.text).await;
        prompt.notes.extend(attached.notes);
        let images = attached
            .images
            .into_iter()
            .map(|source| Block::Image { source });
        self.start_turn(prompt, images.collect()).await
    }

    pub(super) async fn start_turn(
        &self,
        Admitted { text, notes }: Admitted,
        images: Vec<Block>,
    ) -> Result<Next, Error> {
        let start = TurnStart {
            prompt: text.clone(),
        };
        let started = self.agent.harness().runtime.raise(start).await;
        let notes = notes.into_iter().chain(context::from_mods(started.context));
        let blocks = [Block::text(text)].into_iter().chain(images);
        self.agent
            .tell(
                blocks
                    .chain(notes.map(|note| Block::reminder(&note)))
                    .collect(),
            )
            .await?;
        Ok(Next::Work)
    }

    /// Sends a prompt through the mods and hooks.
    pub(super) async fn admit_prompt(&self, text: &str) -> Result<Admitted, String> {
        let harness = self.agent.harness();
        let steps = PromptSteps {
            agent: &self.agent,
            notes: Default::default(),
        };
        let text = text.to_owned();
        let submitted = harness
            .runtime
            .dispatch(PromptSubmit { text }, &steps)
            .await;
        submitted.result.map_err(|refusal| refusal.to_string())?;
        let (text, mut notes) = (submitted.event.text, steps.notes.into_inner());
        harness.requests.lock().push(text.clone());
        notes.extend(context::from_mods(submitted.context));
        Ok(Admitted { text, notes })
    }
}

struct PromptSteps<'a> {
    agent: &'a Agent,
    notes: parking_lot::Mutex<Vec<String>>,
}

impl Steps<PromptSubmit> for PromptSteps<'_> {
    async fn admit(&self, submitted: &PromptSubmit) -> Result<Option<PromptSubmit>, Objection> {
        let prompt = submitted.text.clone();
        let outcome = self
            .agent
            .fire(HookEvent::UserPromptSubmit { prompt })
            .await;
        *self.notes.lock() = outcome.context;
        match outcome.block.or(outcome.halt) {
            Some(reason) => Err(objection("hook", reason)),
            None => Ok(None),
        }
    }

    async fn permit(
        &self,
        submitted: &PromptSubmit,
        questions: Vec<Objection>,
    ) -> Result<(), Objection> {
        self.agent.approve_input(&submitted.text, &questions).await
    }

    async fn run(&self, _: Cleared<PromptSubmit>) {}
}
