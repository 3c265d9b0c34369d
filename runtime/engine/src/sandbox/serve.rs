//! Serving calls inside a mod's store, and what is remembered of them from one instance to the next.

use std::{
    collections::{BTreeMap, VecDeque},
    convert::Infallible,
    sync::Arc,
};

use futures::{FutureExt, StreamExt, stream::FuturesUnordered};
use modhost_policy::Role;
use modhost_protocol::{Event, SessionStart};
use tokio::sync::mpsc;
use wasmtime::{
    AsContextMut,
    component::{Accessor, ComponentNamedList, Lift, Lower, TypedFunc},
};

use super::{Instance, call::Job, instance::Frame};
use crate::{
    capability::TIMER,
    fault::{Fault, MESSAGE_LIMIT, clip},
    wit::hooks::Outcome,
};

/// Faults in a row, with no event served between them, after which a mod is stopped.
const MOST_STRIKES: u32 = 5;
const GREETING: &str = SessionStart::KIND.name;

type Arguments = (u64, u32, &'static str, Arc<str>);

#[derive(Clone, Copy)]
pub(super) struct Exports {
    pub handle: TypedFunc<Arguments, (Result<Outcome, String>,)>,
    pub cancel: TypedFunc<(u64,), ()>,
}

pub(super) struct Desk {
    inbox: mpsc::UnboundedReceiver<Job>,
    role: Role,
    strikes: u32,
    /// The `session.start` that each handler has been through, which a new instance gets again.
    greetings: BTreeMap<u32, Arc<str>>,
    greetings_due: usize,
    /// What came while greetings were due. A guard must not judge before it is set up.
    deferred: VecDeque<Job>,
}

/// What a finished call tells about the mod.
enum Finished {
    Greeting(u32, Arc<str>),
    Event,
    Other,
}

impl Desk {
    pub fn new(inbox: mpsc::UnboundedReceiver<Job>, role: Role) -> Self {
        Self {
            inbox,
            role,
            strikes: 0,
            greetings: BTreeMap::new(),
            greetings_due: 0,
            deferred: VecDeque::new(),
        }
    }

    /// Counts a crash, and says whether it was one too many.
    pub fn strike(&mut self) -> bool {
        self.strikes += 1;
        self.strikes >= MOST_STRIKES
    }

    /// The greetings that the caller must now send a new instance. Other calls wait for them.
    pub fn expect_greetings(&mut self) -> BTreeMap<u32, Arc<str>> {
        self.greetings_due = self.greetings.len();
        self.greetings.clone()
    }

    /// Answers for a stopped mod.
    pub async fn fail_all(&mut self, fault: &Fault) {
        self.greetings_due = 0;
        while let Some(job) = self.next_job().await {
            if let Job::Handle { signals, .. } = job {
                Frame::new(signals).end(Err(fault.clone()));
            }
        }
    }

    /// Returns only when the instance must go.
    pub async fn serve(
        &mut self,
        store: &Accessor<Instance>,
        exports: Exports,
    ) -> wasmtime::Result<Infallible> {
        let mut in_flight = FuturesUnordered::new();
        loop {
            let job = tokio::select! {
                biased;
                Some(finished) = in_flight.next() => {
                    self.note(finished?);
                    continue;
                }
                Some(job) = self.next_job() => job,
            };
            match job {
                Job::Handle { signals, .. } if signals.is_closed() => {}
                Job::Handle {
                    call,
                    handler,
                    event,
                    input,
                    signals,
                } => {
                    store.with(|mut store| store.get().frames.insert(call, Frame::new(signals)));
                    in_flight
                        .push(handle(store, exports, (call, handler, event, input)).left_future());
                }
                Job::Cancel { call, is_overdue } => {
                    // A silent observer only holds calls up. A silent guard refuses, as a stopped
                    // one would, and may yet recover.
                    if is_overdue && self.role == Role::Observer && self.strike() {
                        return Err(Fault::Frozen.into());
                    }
                    let cancelling = invoke(store, exports.cancel, (call,));
                    in_flight.push(
                        cancelling
                            .map(|done| done.map(|()| Finished::Other))
                            .right_future(),
                    );
                }
            }
        }
    }

    async fn next_job(&mut self) -> Option<Job> {
        if self.greetings_due == 0 && !self.deferred.is_empty() {
            return self.deferred.pop_front();
        }
        loop {
            let job = self.inbox.recv().await?;
            match &job {
                Job::Handle { event, .. } if self.greetings_due > 0 && *event != GREETING => {
                    self.deferred.push_back(job);
                    continue;
                }
                Job::Cancel {
                    call: cancelled, ..
                } => {
                    self.deferred.retain(
                        |job| !matches!(job, Job::Handle { call, .. } if call == cancelled),
                    );
                }
                Job::Handle { .. } => {}
            }
            return Some(job);
        }
    }

    fn note(&mut self, finished: Finished) {
        match finished {
            Finished::Greeting(handler, input) => {
                self.greetings.insert(handler, input);
                self.greetings_due = self.greetings_due.saturating_sub(1);
            }
            Finished::Event => self.strikes = 0,
            Finished::Other => {}
        }
    }
}

async fn handle(
    store: &Accessor<Instance>,
    exports: Exports,
    arguments: Arguments,
) -> wasmtime::Result<Finished> {
    let (call, handler, event, ref input) = arguments;
    let greeting = (event == GREETING).then(|| Finished::Greeting(handler, Arc::clone(input)));
    let (outcome,) = invoke(store, exports.handle, arguments).await?;
    let finished = greeting.unwrap_or(if outcome.is_ok() && event != TIMER {
        Finished::Event
    } else {
        Finished::Other
    });
    if let Some(frame) = store.with(|mut store| store.get().frames.remove(&call)) {
        frame.end(outcome.map_err(|error| Fault::Failed(clip(&error, MESSAGE_LIMIT))));
    }
    Ok(finished)
}

/// Calls an export as a task with a CPU budget of its own.
async fn invoke<Given, Returned>(
    store: &Accessor<Instance>,
    export: TypedFunc<Given, Returned>,
    arguments: Given,
) -> wasmtime::Result<Returned>
where
    Given: ComponentNamedList + Lower + 'static,
    Returned: ComponentNamedList + Lift + 'static,
{
    let started = store.with(|mut store| {
        let started = export.start_call_concurrent(store.as_context_mut(), arguments)?;
        store.get().reset_cpu(started.task());
        wasmtime::error::Ok(started)
    })?;
    export.finish_call_concurrent(store, started).await
}
