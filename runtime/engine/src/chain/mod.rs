//! The path of one event: down through the hooks, to the front end's steps, and back out.
//!
//! The chain runs in the dispatcher's task, outside every sandbox. A hook's `next` only asks it to
//! go on, so a mod that crashes can neither lose a tool's result nor make the tool run again.

mod payload;
mod ruling;
mod steps;

use std::{any::Any, mem, ops::Range, ptr, sync::Arc, time::Duration};

use modhost_policy::Limits;
use modhost_protocol::{Control, Event, Objection, Refusal, ToolCall};
pub(crate) use payload::{Payload, ToJson};
use ruling::{Referee, Ruling, Stage};
pub use steps::{Cleared, Context, Dispatched, Steps};

use crate::{
    Action, Decision, Hook, Mod, Record, Services, Session,
    capability::{NextRequest, Passed},
    loaded::State,
    sandbox::{Call, Sandbox, Turn},
};

/// How an event ends, so far as the chain has unwound.
type End<E> = Result<Arc<Payload<<E as Event>::Output>>, Refusal>;

pub(crate) struct Chain<'a, E: Event> {
    mods: &'a [Arc<Mod>],
    session: &'a Session,
    services: &'a Services,
    event: Arc<Payload<E>>,
    /// The hooks that wait in `next`, outermost first.
    waiting: Vec<Waiting<'a, E>>,
    questions: Vec<Objection>,
    context: Vec<Context>,
    ran: bool,
}

struct Waiting<'a, E: Event> {
    referee: Referee<'a, E>,
    call: Call,
    request: NextRequest,
}

impl<'a, E: Event> Chain<'a, E> {
    pub fn new(
        mods: &'a [Arc<Mod>],
        session: &'a Session,
        services: &'a Services,
        event: E,
    ) -> Self {
        Self {
            mods,
            session,
            services,
            event: Payload::new(event),
            waiting: Vec::new(),
            questions: Vec::new(),
            context: Vec::new(),
            ran: false,
        }
    }

    pub async fn run(mut self, steps: &impl Steps<E>) -> Dispatched<E> {
        let mut end = match self.descend(steps).await {
            Some(end) => end,
            None => self.finish(steps).await,
        };
        while let Some(waiting) = self.waiting.pop() {
            end = self.leave(waiting, end).await;
        }
        Dispatched {
            event: Payload::into_value(self.event),
            result: end.map(Payload::into_value),
            context: self.context,
        }
    }

    /// Observers, then the front end, then guards.
    async fn descend(&mut self, steps: &impl Steps<E>) -> Option<End<E>> {
        let observers = self.mods.partition_point(|loaded| loaded.depth() == 0);
        if let Some(end) = self.visit(0..observers).await {
            return Some(end);
        }
        match steps.admit(&self.event.value).await {
            Ok(Some(rewritten)) => self.event = Payload::new(rewritten),
            Ok(None) => {}
            Err(objection) => return Some(self.refuse(objection)),
        }
        self.visit(observers..self.mods.len()).await
    }

    /// Gives the event to each hook that it matches, unless one of them ends it.
    async fn visit(&mut self, depths: Range<usize>) -> Option<End<E>> {
        for (depth, loaded) in depths.clone().zip(&self.mods[depths]) {
            for hook in loaded.hooks() {
                if !hook.matches(&self.event) {
                    continue;
                }
                let end = match &loaded.state {
                    State::Running(sandbox) => self.enter(depth, sandbox, hook).await,
                    State::Unavailable(_) if E::KIND.control != Control::FailsClosed => None,
                    State::Unavailable(unavailable) => Some(self.refuse(Objection {
                        by: unavailable.name.clone(),
                        rule: "unavailable".to_owned(),
                        reason: format!(
                            "This guard is not running: {}. Only a person can mend that; tell them.",
                            unavailable.reason.trim_end_matches('.')
                        ),
                    })),
                };
                if end.is_some() {
                    return end;
                }
            }
        }
        None
    }

    /// Runs a hook until it calls `next` or returns.
    async fn enter(&mut self, depth: usize, sandbox: &'a Sandbox, hook: &Hook) -> Option<End<E>> {
        let referee = Referee::new(&sandbox.gate, Arc::clone(&self.event));
        let mut call = sandbox
            .call(hook.handler, E::KIND.name, self.event.json())
            .await;
        loop {
            let mut request = match call.turn().await {
                Turn::Next(request) => request,
                Turn::Ended(ended) => {
                    let ruling = referee.rule(ended, Stage::BeforeNext, call.cost());
                    return self.apply_early(ruling);
                }
            };
            match referee.rewrite(request.rewritten.take()) {
                Err(error) => request.answer(Err(error)),
                Ok(rewritten) => {
                    let asked = request.question.take().map(|why| referee.question(why));
                    if let Some(end) = asked.and_then(|asked| self.apply_early(asked)) {
                        return Some(end);
                    }
                    self.waiting.push(Waiting {
                        referee,
                        call,
                        request,
                    });
                    return self.change_input(depth, hook, rewritten?);
                }
            }
        }
    }

    /// Promise 3. A guard's hook further out is bypassed if it passed the old input, and also if
    /// its filter let the old input by but would catch the new one.
    fn change_input(
        &mut self,
        depth: usize,
        rewriter: &Hook,
        rewritten: Arc<Payload<E>>,
    ) -> Option<End<E>> {
        let is_bypassed = |guard: &&Arc<Mod>| {
            let mut outer = guard
                .hooks()
                .iter()
                .take_while(|hook| !ptr::eq(*hook, rewriter));
            guard.guards()
                && outer.any(|hook| hook.matches(&self.event) || hook.matches(&rewritten))
        };
        let Some(bypassed) = self.mods[..=depth].iter().find(is_bypassed) else {
            self.event = rewritten;
            return None;
        };
        let (rewriter, bypassed) = (self.mods[depth].name(), bypassed.name());
        Some(self.refuse(Objection {
            by: Objection::HOST.to_owned(),
            rule: "unjudged-rewrite".to_owned(),
            reason: format!("{rewriter} changed the input beneath the guard {bypassed}, which has not judged it."),
        }))
    }

    /// Applies what a hook decided before the front end's step has run.
    fn apply_early(&mut self, (ruling, context): (Ruling<E>, Vec<Context>)) -> Option<End<E>> {
        self.context.extend(context);
        match ruling {
            Ruling::Pass => None,
            Ruling::Ask(question) => {
                self.questions.push(question);
                None
            }
            Ruling::Refuse(objection) => Some(Err(objection.into())),
            Ruling::Answer(output) => Some(Ok(Payload::new(output))),
        }
    }

    /// The bottom of the chain: the person, if needed, and then the front end's step.
    async fn finish(&mut self, steps: &impl Steps<E>) -> End<E> {
        self.protect_modhost();
        let mut is_permitted = false;
        loop {
            if let Some(end) = self.hear_early_leavers() {
                return end;
            }
            let questions = mem::take(&mut self.questions);
            let was_asked = !questions.is_empty();
            if is_permitted && !was_asked {
                break;
            }
            match steps.permit(&self.event.value, questions).await {
                Ok(()) => is_permitted = true,
                // The questions are on record already.
                Err(objection) if was_asked => return Err(objection.into()),
                Err(objection) => return self.refuse(objection),
            }
        }
        self.ran = true;
        let mut output = steps.run(Cleared(Arc::clone(&self.event))).await;
        E::cut(&mut output, Limits::default().payload);
        Ok(Payload::new(output))
    }

    /// Promise 10, judged on the input that would run.
    fn protect_modhost(&mut self) {
        let call = (&self.event.value as &dyn Any).downcast_ref::<ToolCall>();
        if let Some(reason) =
            call.and_then(|call| modhost_policy::needs_person(call, &self.session.protected()))
        {
            let question = Objection {
                by: Objection::HOST.to_owned(),
                rule: "self-protection".to_owned(),
                reason,
            };
            self.record(Action::Ask, &question);
            self.questions.push(question);
        }
    }

    /// A guard may die, or change its mind, while it waits in `next`. It still stops a tool that
    /// has not started.
    fn hear_early_leavers(&mut self) -> Option<End<E>> {
        let mut index = 0;
        while let Some(waiting) = self.waiting.get_mut(index) {
            let Some(ended) = waiting.call.take_early_end() else {
                index += 1;
                continue;
            };
            let Waiting { referee, call, .. } = self.waiting.remove(index);
            if let Some(end) = self.apply_early(referee.rule(ended, Stage::BeforeNext, call.cost()))
            {
                return Some(end);
            }
        }
        None
    }

    /// Answers a hook's `next`, and applies what it then decides.
    async fn leave(&mut self, waiting: Waiting<'a, E>, end: End<E>) -> End<E> {
        let Waiting {
            referee,
            mut call,
            request,
        } = waiting;
        let passed = match &end {
            Ok(output) => Passed::new(None, output.clone()),
            Err(refusal) => Passed::new(Some(refusal), Payload::new(E::refused(refusal))),
        };
        request.answer(Ok(passed.clone()));
        let ended = call.finish(passed).await;
        let stage = if end.is_ok() {
            Stage::AfterResult
        } else {
            Stage::AfterRefusal
        };
        let (ruling, context) = referee.rule(ended, stage, call.cost());
        let end = match ruling {
            Ruling::Pass | Ruling::Ask(_) => end,
            Ruling::Answer(output) => Ok(Payload::new(output)),
            Ruling::Refuse(objection) => {
                // What mods further in added may quote the result that is now withheld.
                self.context.clear();
                Err(Refusal {
                    objection,
                    ran: self.ran,
                })
            }
        };
        self.context.extend(context);
        end
    }

    fn refuse(&self, objection: Objection) -> End<E> {
        self.record(Action::Deny, &objection);
        Err(objection.into())
    }

    fn record(&self, action: Action, objection: &Objection) {
        let decision = Decision {
            event: E::KIND.name,
            input: &self.event.json(),
            action,
            rule: &objection.rule,
            reason: &objection.reason,
            shadow: false,
            cost: Duration::ZERO,
        };
        self.services
            .log
            .record(&objection.by, Record::Decision(decision));
    }
}
