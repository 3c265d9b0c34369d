//! Playing one case.
//!
//! Tokio's paused clock jumps to the next timer when, and only when, nothing is left to do. So a mod
//! that works never sees time pass, and one that waits on a scripted hang meets its timeout at once.

use std::{
    io,
    sync::{Arc, mpsc},
    thread,
    time::Duration,
};

use modhost_engine::{Cleared, HostError, Runtime, Steps};
use modhost_policy::{Entry, Home, ModSpec};
use modhost_protocol::{CommandRun, Event, Objection, Reply, SessionStart, ToolCall};
use parking_lot::Mutex;
use serde_json::json;
use tokio::sync::oneshot;

use super::{
    action::Raised,
    case::{Case, Step},
    expect::{Seen, Verdict},
    report::Failure,
    stage::Stage,
};
use crate::nowhere;

/// A timer that keeps starting another with no delay never lets the virtual clock move.
const REAL_TIME_LIMIT: Duration = Duration::from_secs(120);

/// The clock's smallest move. Sleeping for it ends once the mod has done all that it can do now.
const SETTLE: Duration = Duration::from_millis(1);

pub fn play(case: &Case, home: &Home) -> io::Result<Vec<Failure>> {
    let playing = async { play_steps(case, home).await.map_err(|error| error.message) };
    Ok(on_virtual_clock(playing)?.unwrap_or_else(|text| {
        vec![Failure {
            line: case.line,
            text,
        }]
    }))
}

/// Does the work in a runtime of its own, whose clock is paused.
pub fn on_virtual_clock<T>(
    work: impl Future<Output = Result<T, String>>,
) -> io::Result<Result<T, String>> {
    let tokio = tokio::runtime::Builder::new_current_thread()
        .enable_time()
        .start_paused(true)
        .build()?;
    let (_playing, over) = mpsc::channel::<()>();
    let (alarm, alarmed) = oneshot::channel::<()>();
    thread::Builder::new().spawn(move || {
        over.recv_timeout(REAL_TIME_LIMIT).ok();
        drop(alarm);
    })?;
    Ok(tokio.block_on(async {
        tokio::select! {
            done = work => done,
            _ = alarmed => Err(format!("the mod was still busy after {REAL_TIME_LIMIT:?} of real time")),
        }
    }))
}

/// Stops at the first step that fails, since the later ones rest on it.
async fn play_steps(case: &Case, home: &Home) -> Result<Vec<Failure>, HostError> {
    let stage = Stage::new(&case.mod_name, case.now);
    let runtime = Runtime::load(nowhere::session(home), stage.services(), []).await;
    let player = Player { runtime, stage };
    for (index, step) in case.steps.iter().enumerate() {
        let mut failures = player
            .play(index, step)
            .await?
            .judge(step.line, &step.expectations);
        if let Some(last) = failures.last_mut() {
            let printed: String = player
                .runtime
                .mods()
                .iter()
                .map(|one| one.take_output())
                .collect();
            if !printed.is_empty() {
                last.text += &format!("\nthe mod printed:\n{}", printed.trim_end());
            }
            return Ok(failures);
        }
    }
    Ok(Vec::new())
}

struct Player {
    runtime: Runtime,
    stage: Arc<Stage>,
}

impl Player {
    async fn play(&self, index: usize, step: &Step) -> Result<Seen, HostError> {
        for script in &step.scripts {
            self.stage.lay(script)?;
        }
        if let Some(spec) = &step.load {
            self.load(spec).await;
            if index == 0 && !matches!(step.raised, Some(Raised::SessionStart(_))) {
                let started = self.runtime.raise(SessionStart::default()).await;
                if step.raised.is_none() {
                    self.stage.seen().context =
                        joined(started.context.iter().map(|added| &added.text));
                }
            }
            if step.raised.is_some() {
                tokio::time::sleep(SETTLE).await;
            }
        }
        if let Some(raised) = &step.raised {
            self.raise(raised, index, step).await;
        }
        step.wait.pass().await;
        tokio::time::sleep(SETTLE).await;
        let mut seen = self.stage.take_seen()?;
        seen.tools = self
            .runtime
            .tools()
            .iter()
            .map(|tool| tool.name().to_owned())
            .collect();
        Ok(seen)
    }

    async fn load(&self, spec: &ModSpec) {
        // The engine would keep a version that has not changed.
        self.runtime.update([]).await;
        self.runtime.update([Entry::from(spec.clone())]).await;
        if let Some(Err(unavailable)) = self.runtime.mods().first().map(|loaded| loaded.spec()) {
            self.stage
                .fault(&format!("it did not load: {}", unavailable.reason));
        }
    }

    async fn raise(&self, raised: &Raised, index: usize, step: &Step) {
        let reply = || async {
            Reply {
                text: step.returns.result().await.text,
            }
        };
        match raised {
            Raised::SessionStart(event) => self.dispatch(event, |_| async {}).await,
            Raised::SessionEnd(event) => self.dispatch(event, |_| async {}).await,
            Raised::SessionCompact(event) => self.dispatch(event, |_| async {}).await,
            Raised::PromptSubmit(event) => self.dispatch(event, |_| async {}).await,
            Raised::TurnStart(event) => self.dispatch(event, |_| async {}).await,
            Raised::TurnComplete(event) => self.dispatch(event, |_| async {}).await,
            Raised::AgentSpawn(event) => self.dispatch(event, |_| reply()).await,
            Raised::CommandRun(event) => {
                let run = |run: Cleared<CommandRun>| async move {
                    match self
                        .runtime
                        .commands()
                        .iter()
                        .find(|own| own.name() == run.name)
                    {
                        Some(own) => own.run(run).await,
                        None => reply().await,
                    }
                };
                self.dispatch(event, run).await;
            }
            Raised::ToolCall(call) => {
                let run = |call: Cleared<ToolCall>| async move {
                    self.stage.seen().input = call.input.clone();
                    match self
                        .runtime
                        .tools()
                        .iter()
                        .find(|own| own.name() == call.tool)
                    {
                        Some(own) => own.run(call).await,
                        None => step.returns.result().await,
                    }
                };
                let mut call = call.clone();
                if call.id.is_empty() {
                    call.id = format!("call-{}", index + 1);
                }
                self.dispatch(&call, run).await;
            }
        }
    }

    async fn dispatch<E: Event, Run: Future<Output = E::Output> + Send>(
        &self,
        event: &E,
        run: impl Fn(Cleared<E>) -> Run + Sync,
    ) {
        let beneath = Beneath {
            stage: &self.stage,
            run,
            asked: Mutex::default(),
        };
        let dispatched = self.runtime.dispatch(event.clone(), &beneath).await;
        let mut seen = self.stage.seen();
        let (verdict, reason) = match (beneath.asked.into_inner(), dispatched.result.clone()) {
            (Some(asked), result) if result.is_ok() || !seen.ran => {
                (Verdict::Ask(asked.rule), asked.reason)
            }
            (_, Err(refusal)) => (
                Verdict::Deny(refusal.objection.rule),
                refusal.objection.reason,
            ),
            (_, Ok(_)) if seen.ran => (Verdict::Allow, String::new()),
            (_, Ok(_)) => (Verdict::Answer, String::new()),
        };
        (seen.verdict, seen.reason) = (Some(verdict.to_string()), reason);
        seen.result = json!(
            dispatched
                .result
                .unwrap_or_else(|refusal| E::refused(&refusal))
        );
        seen.context = joined(dispatched.context.iter().map(|added| &added.text));
    }
}

fn joined<'a>(texts: impl Iterator<Item = &'a String>) -> String {
    texts.cloned().collect::<Vec<_>>().join("\n")
}

/// The person and the agent, as the case plays them.
struct Beneath<'a, Run> {
    stage: &'a Stage,
    run: Run,
    asked: Mutex<Option<Objection>>,
}

impl<E: Event, Run: Steps<E>> Steps<E> for Beneath<'_, Run> {
    async fn approve(&self, _event: &E, questions: &[Objection]) -> bool {
        // A case is about the mod, so what modhost itself would ask is passed over.
        let Some(question) = questions
            .iter()
            .find(|question| question.by != Objection::HOST)
        else {
            return true;
        };
        *self.asked.lock() = Some(question.clone());
        self.stage.person_agrees()
    }

    async fn run(&self, event: Cleared<E>) -> E::Output {
        self.stage.seen().ran = true;
        self.stage.seen().input = json!(*event);
        self.run.run(event).await
    }
}
