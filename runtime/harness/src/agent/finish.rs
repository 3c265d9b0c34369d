//! The end of a turn, at which hooks and mods may send the model back to work.

use modhost_classic_hooks::HookEvent;
use modhost_protocol::TurnComplete;

use super::{Agent, Ending, Identity, Turn};
use crate::{Error, context};

/// How often `Stop` hooks may send the model back in one turn.
const MOST_STOPS_BLOCKED: u32 = 8;

impl Agent {
    /// Works until nothing sends it back.
    pub(crate) async fn finish(&self, turn: &mut Turn, is_woken: bool) -> Result<Ending, Error> {
        let (mut by_hooks, mut by_mods) = (0, 0);
        loop {
            let ending = self.work(turn).await?;
            if ending != Ending::Done {
                return Ok(ending);
            }
            let event = self.stop_event(is_woken || by_hooks > 0, &turn.answer);
            let name = event.name();
            let Some(hooks) = turn.stop.run_until_cancelled(self.fire(event)).await else {
                return Ok(Ending::Interrupted);
            };
            if let Some(reason) = hooks.halt {
                return Ok(Ending::Halted(reason));
            }
            let objection = hooks
                .block
                .map(|reason| format!("A hook says that you are not done: {reason}"));
            let mut notes: Vec<_> = objection.into_iter().chain(hooks.context).collect();
            if !notes.is_empty() && by_hooks < MOST_STOPS_BLOCKED {
                by_hooks += 1;
            } else {
                if !notes.is_empty() {
                    self.notice(format!(
                        "{name} hooks sent the model back {by_hooks} times, which is the limit"
                    ));
                }
                notes = self.complete(&turn.answer, by_mods).await;
                by_mods += 1;
            }
            if notes.is_empty() {
                return Ok(Ending::Done);
            }
            self.inbox.post(notes);
        }
    }

    fn stop_event(&self, stop_hook_active: bool, answer: &str) -> HookEvent {
        let last_assistant_message = Some(answer.to_owned());
        match self.profile.identity.id() {
            None => HookEvent::Stop {
                stop_hook_active,
                last_assistant_message,
            },
            Some(id) => HookEvent::SubagentStop {
                stop_hook_active,
                agent_transcript_path: Some(
                    self.harness
                        .transcript_of(id)
                        .to_string_lossy()
                        .into_owned(),
                ),
                last_assistant_message,
            },
        }
    }

    /// A turn is the person's. Mods get a subagent's answer from `agent.spawn`.
    async fn complete(&self, answer: &str, sent_back: u32) -> Vec<String> {
        if self.profile.identity != Identity::Main {
            return Vec::new();
        }
        let answer = answer.to_owned();
        let complete = self
            .harness
            .runtime
            .raise(TurnComplete { answer, sent_back });
        context::from_mods(complete.await.context).collect()
    }
}
