//! One turn: from what the person typed until nothing sends the model back to work.

use modhost_classic_hooks::HookEvent;
use modhost_engine::{Cleared, Command, Steps};
use modhost_protocol::{CommandRun, Objection, PromptSubmit, Reply, TurnComplete, TurnStart};

use super::Session;
use crate::{Agent, Block, Ending, Error, Turn, context, objection};

/// How often `Stop` hooks may send the model back in one turn.
const MOST_STOPS_BLOCKED: u32 = 8;

impl Session {
    /// Takes what the person typed: a mod's `/command`, or else a prompt for the model.
    pub async fn submit(&self, text: &str, turn: &mut Turn) -> Result<Ending, Error> {
        let stop = turn.stop.clone();
        if let Some((command, run)) = self.command_in(text) {
            let ending = stop
                .run_until_cancelled(self.run_command(command, run, turn))
                .await;
            return Ok(ending.unwrap_or(Ending::Interrupted));
        }
        self.agent.model()?;
        match stop.run_until_cancelled(self.admit_prompt(text)).await {
            Some(Ok(blocks)) => self.agent.tell(blocks).await?,
            Some(Err(refusal)) => return Ok(Ending::Refused(refusal)),
            None => return Ok(Ending::Interrupted),
        }
        self.work(turn, false).await
    }

    /// Lets the model work on what woke it. Call it once the agent's inbox is urgent.
    pub async fn wake(&self, turn: &mut Turn) -> Result<Ending, Error> {
        self.work(turn, true).await
    }

    fn command_in(&self, text: &str) -> Option<(Command, CommandRun)> {
        let typed = text.trim().strip_prefix('/')?;
        let (name, arguments) = typed.split_once(char::is_whitespace).unwrap_or((typed, ""));
        let commands = self.agent.harness().runtime.commands();
        let command = commands
            .into_iter()
            .find(|command| command.name() == name)?;
        let (name, arguments) = (name.to_owned(), arguments.trim_start().to_owned());
        Some((command, CommandRun { name, arguments }))
    }

    async fn run_command(&self, command: Command, run: CommandRun, turn: &mut Turn) -> Ending {
        let steps = CommandSteps {
            agent: &self.agent,
            command,
        };
        let dispatched = self.agent.harness().runtime.dispatch(run, &steps).await;
        self.agent
            .inbox()
            .post(context::from_mods(dispatched.context));
        match dispatched.result {
            Ok(reply) => {
                turn.answer = reply.text;
                Ending::Done
            }
            Err(refusal) => Ending::Refused(refusal.to_string()),
        }
    }

    /// Sends a prompt through the mods and hooks, and gives what the model is to be told.
    async fn admit_prompt(&self, text: &str) -> Result<Vec<Block>, String> {
        let harness = self.agent.harness();
        let steps = PromptSteps {
            agent: &self.agent,
            notes: Default::default(),
        };
        let submitted = harness
            .runtime
            .dispatch(
                PromptSubmit {
                    text: text.to_owned(),
                },
                &steps,
            )
            .await;
        submitted.result.map_err(|refusal| refusal.to_string())?;
        let prompt = submitted.event.text;
        harness.requests.lock().push(prompt.clone());
        let started = harness
            .runtime
            .raise(TurnStart {
                prompt: prompt.clone(),
            })
            .await;
        let from_mods = context::from_mods([submitted.context, started.context].concat());
        let notes = steps.notes.into_inner().into_iter().chain(from_mods);
        Ok([Block::text(prompt)]
            .into_iter()
            .chain(notes.map(|note| Block::reminder(&note)))
            .collect())
    }

    async fn work(&self, turn: &mut Turn, is_woken: bool) -> Result<Ending, Error> {
        let (agent, mut by_hooks, mut by_mods) = (&self.agent, 0, 0);
        loop {
            let ending = agent.work(turn).await?;
            if ending != Ending::Done {
                return Ok(ending);
            }
            let hooks = agent.fire(HookEvent::Stop {
                stop_hook_active: is_woken || by_hooks > 0,
                last_assistant_message: Some(turn.answer.clone()),
            });
            let Some(hooks) = turn.stop.run_until_cancelled(hooks).await else {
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
                    agent.notice(format!(
                        "Stop hooks sent the model back {by_hooks} times, which is the limit"
                    ));
                }
                let complete = TurnComplete {
                    answer: turn.answer.clone(),
                    sent_back: by_mods,
                };
                notes = context::from_mods(agent.harness().runtime.raise(complete).await.context)
                    .collect();
                by_mods += 1;
            }
            if notes.is_empty() {
                return Ok(Ending::Done);
            }
            agent.inbox().post(notes);
        }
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

struct CommandSteps<'a> {
    agent: &'a Agent,
    command: Command,
}

impl Steps<CommandRun> for CommandSteps<'_> {
    async fn permit(&self, run: &CommandRun, questions: Vec<Objection>) -> Result<(), Objection> {
        let text = format!("/{} {}", run.name, run.arguments);
        self.agent.approve_input(&text, &questions).await
    }

    async fn run(&self, run: Cleared<CommandRun>) -> Reply {
        self.command.run(run).await
    }
}
