//! One call into a mod, seen from outside its store: its messages, and the limit on waiting.

use std::{
    collections::VecDeque,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use modhost_policy::Limits;
use tokio::{
    sync::{Notify, OwnedSemaphorePermit, Semaphore, mpsc, oneshot},
    time::{Instant, timeout},
};

use crate::{
    capability::{NextRequest, Passed},
    fault::Fault,
    wit::hooks::Outcome,
};

/// How long a mod that has already run out of time gets to give up the call.
const GRACE: Duration = Duration::from_secs(1);

pub(crate) type Ended = Result<Outcome, Fault>;

/// To the task that owns the store.
pub(super) enum Job {
    Handle {
        call: u64,
        handler: u32,
        event: &'static str,
        input: Arc<str>,
        signals: mpsc::UnboundedSender<Signal>,
    },
    Cancel {
        call: u64,
        /// Whether it ran out of time, and was not just given up.
        is_overdue: bool,
    },
}

/// From the task that owns the store.
pub(crate) enum Signal {
    Turn(Turn),
    /// A person is being asked, until the other end is dropped.
    Asking(oneshot::Receiver<()>),
}

/// A point at which a call hands control back.
pub(crate) enum Turn {
    Next(NextRequest),
    Ended(Ended),
}

/// The way to reach a mod, whichever instance of it is alive.
#[derive(Clone)]
pub(crate) struct Mailbox(Arc<Shared>);

struct Shared {
    jobs: mpsc::UnboundedSender<Job>,
    kill: Notify,
    /// KiB of input that the mod may hold at once, so that parallel calls cannot exhaust it.
    room: Arc<Semaphore>,
    limits: Limits,
    last_call: AtomicU64,
}

impl Mailbox {
    pub(super) fn new(limits: Limits) -> (Self, mpsc::UnboundedReceiver<Job>) {
        let (jobs, inbox) = mpsc::unbounded_channel();
        let shared = Shared {
            jobs,
            kill: Notify::new(),
            room: Arc::new(Semaphore::new(whole_room(&limits))),
            limits,
            last_call: AtomicU64::new(0),
        };
        (Self(Arc::new(shared)), inbox)
    }

    pub async fn call(&self, handler: u32, event: &'static str, input: Arc<str>) -> Call {
        let Shared { limits, .. } = &*self.0;
        let (signals, receiver) = mpsc::unbounded_channel();
        let mut call = Call {
            id: self.0.last_call.fetch_add(1, Ordering::Relaxed),
            mailbox: self.clone(),
            signals: Some(receiver),
            heard: VecDeque::new(),
            room: None,
            cost: Duration::ZERO,
        };
        if input.len() > limits.payload {
            call.fail(Fault::Oversized(limits.payload));
            return call;
        }
        let needed = (input.len() >> 10).min(whole_room(limits));
        let needed = u32::try_from(needed).unwrap_or(u32::MAX);
        let since = Instant::now();
        let room = timeout(
            limits.wait,
            Arc::clone(&self.0.room).acquire_many_owned(needed),
        )
        .await;
        call.cost = since.elapsed();
        let Ok(Ok(room)) = room else {
            call.fail(Fault::Silent(limits.wait));
            return call;
        };
        call.room = Some(room);
        let job = Job::Handle {
            call: call.id,
            handler,
            event,
            input,
            signals,
        };
        if self.0.jobs.send(job).is_err() {
            call.fail(Fault::Unloaded);
        }
        call
    }

    /// Resolves when a call finds the instance unresponsive.
    pub(super) fn killed(&self) -> impl Future<Output = ()> + '_ {
        self.0.kill.notified()
    }

    /// wasmtime cannot end one call, so the mod is asked to. If it does not, the instance goes.
    async fn cancel(
        self,
        call: u64,
        mut signals: mpsc::UnboundedReceiver<Signal>,
        is_overdue: bool,
    ) {
        if self.0.jobs.send(Job::Cancel { call, is_overdue }).is_err() {
            return;
        }
        let grace = if is_overdue {
            GRACE
        } else {
            self.0.limits.wait + GRACE
        };
        let ended = async { while signals.recv().await.is_some() {} };
        if timeout(grace, ended).await.is_err() {
            signals.close();
            self.0.kill.notify_waiters();
        }
    }
}

fn whole_room(limits: &Limits) -> usize {
    (limits.memory / 8) >> 10
}

/// A call in flight. Dropping it cancels the call.
pub(crate) struct Call {
    id: u64,
    mailbox: Mailbox,
    /// None once the mod has ended the call.
    signals: Option<mpsc::UnboundedReceiver<Signal>>,
    heard: VecDeque<Signal>,
    room: Option<OwnedSemaphorePermit>,
    cost: Duration,
}

impl Call {
    /// Waits for the mod. Only this counts against its limit, less the time that a person takes.
    pub async fn turn(&mut self) -> Turn {
        loop {
            let signal = match self.heard.pop_front() {
                Some(signal) => signal,
                None => self.receive().await,
            };
            self.room = None;
            match signal {
                Signal::Asking(over) => self.wait_for_person(over).await,
                Signal::Turn(turn) => {
                    if matches!(turn, Turn::Ended(_)) {
                        self.signals = None;
                    }
                    return turn;
                }
            }
        }
    }

    /// Ends early if the mod goes on without the answer, and leaves that turn to be heard first.
    async fn wait_for_person(&mut self, mut over: oneshot::Receiver<()>) {
        let is_turn = |signal: &Signal| matches!(signal, Signal::Turn(_));
        while let Some(signals) = &mut self.signals {
            if self.heard.iter().any(is_turn) {
                return self.heard.push_back(Signal::Asking(over));
            }
            tokio::select! {
                _ = &mut over => return,
                Some(signal) = signals.recv() => self.heard.push_back(signal),
            }
        }
    }

    /// Waits for the end, and gives each further `next` the same answer (promise 4).
    pub async fn finish(&mut self, passed: Passed) -> Ended {
        loop {
            match self.turn().await {
                Turn::Next(request) => request.answer(Ok(passed.clone())),
                Turn::Ended(ended) => return ended,
            }
        }
    }

    /// The end of a call that was left waiting in `next`, if it has come already.
    pub fn take_early_end(&mut self) -> Option<Ended> {
        while let Ok(signal) = self.signals.as_mut()?.try_recv() {
            if let Signal::Turn(Turn::Ended(ended)) = signal {
                self.signals = None;
                return Some(ended);
            }
            self.heard.push_back(signal);
        }
        None
    }

    /// How long the event has waited on this call.
    pub fn cost(&self) -> Duration {
        self.cost
    }

    async fn receive(&mut self) -> Signal {
        let ended = |fault| Signal::Turn(Turn::Ended(Err(fault)));
        let Some(signals) = &mut self.signals else {
            return ended(Fault::Unloaded);
        };
        let limit = self.mailbox.0.limits.wait;
        let since = Instant::now();
        let received = timeout(limit.saturating_sub(self.cost), signals.recv()).await;
        self.cost += since.elapsed();
        if let Ok(signal) = received {
            return signal.unwrap_or(ended(Fault::Unloaded));
        }
        // Waiting for this keeps the next event from meeting a frozen instance.
        if let Some(signals) = self.signals.take() {
            self.mailbox.clone().cancel(self.id, signals, true).await;
        }
        ended(Fault::Silent(limit))
    }

    fn fail(&mut self, fault: Fault) {
        self.signals = None;
        self.heard.push_back(Signal::Turn(Turn::Ended(Err(fault))));
    }
}

impl Drop for Call {
    fn drop(&mut self) {
        if let Some(signals) = self.signals.take()
            && let Ok(runtime) = tokio::runtime::Handle::try_current()
        {
            runtime.spawn(self.mailbox.clone().cancel(self.id, signals, false));
        }
    }
}
