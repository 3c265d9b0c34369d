//! One loop for JavaScript's jobs and for the Rust tasks that wait on them.
//!
//! A call to the host belongs to the export in which it began, so it runs [`outside`] the loop.
//! Whichever export has news runs the loop until nothing more can happen.

use std::{
    cell::RefCell,
    collections::VecDeque,
    future::poll_fn,
    pin::pin,
    rc::Rc,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    task::{self, Poll, Wake, Waker},
};

use boa_engine::{
    Context, JsError, JsObject, JsResult, JsValue,
    builtins::promise::PromiseState,
    job::{Job, JobExecutor},
    object::builtins::JsPromise,
};
use futures::{
    FutureExt, StreamExt,
    channel::oneshot,
    future::{Either, LocalBoxFuture, select},
    stream::FuturesUnordered,
};

use super::{Place, describe, report, values, with};
use crate::call;

/// What a promise will settle with.
pub type Pending = LocalBoxFuture<'static, JsResult<JsValue>>;

type Task = LocalBoxFuture<'static, ()>;

thread_local! {
    static JOBS: RefCell<VecDeque<Job>> = RefCell::default();
    static TASKS: RefCell<FuturesUnordered<Task>> = RefCell::default();
    static NEW_TASKS: RefCell<Vec<Task>> = RefCell::default();
    static IDLERS: RefCell<VecDeque<oneshot::Sender<()>>> = RefCell::default();
    static UNHANDLED: RefCell<Vec<JsObject>> = RefCell::default();
    static WOKEN: Arc<Woken> = Arc::default();
}

#[derive(Default)]
struct Woken(AtomicBool);

impl Wake for Woken {
    fn wake(self: Arc<Self>) {
        self.0.store(true, Relaxed);
    }
}

pub(super) struct Jobs;

impl JobExecutor for Jobs {
    fn enqueue_job(self: Rc<Self>, job: Job, _: &mut Context) {
        JOBS.with_borrow_mut(|jobs| jobs.push_back(job));
    }

    fn run_jobs(self: Rc<Self>, cx: &mut Context) -> JsResult<()> {
        while let Some(job) = JOBS.with_borrow_mut(VecDeque::pop_front) {
            match job {
                Job::PromiseJob(job) => drop(job.call(cx)?),
                Job::GenericJob(job) => drop(job.call(cx)?),
                // These load modules, which are all in memory.
                Job::AsyncJob(job) => {
                    let cx = RefCell::new(&mut *cx);
                    job.call(&cx).now_or_never().transpose()?;
                }
                _ => {}
            }
        }
        cx.clear_kept_objects();
        Ok(())
    }
}

/// Runs jobs and tasks until each waits for the host.
pub fn pump() {
    let woken = WOKEN.with(Arc::clone);
    let waker = Waker::from(Arc::clone(&woken));
    while poll_tasks(&waker, &woken) || wake_an_idler() {
        if let Err(error) = with(Context::run_jobs) {
            // Only Boa's own faults come this way, and they leave some promise pending for ever.
            panic!("{}", describe(error));
        }
    }
    for promise in UNHANDLED.take() {
        let state = JsPromise::from_object(promise).map(|promise| promise.state());
        if let Ok(PromiseState::Rejected(reason)) = state {
            report(
                "a promise that nothing awaits",
                JsError::from_opaque(reason),
            );
        }
    }
}

/// Says whether there is more to do.
fn poll_tasks(waker: &Waker, woken: &Woken) -> bool {
    woken.0.store(false, Relaxed);
    TASKS.with_borrow_mut(|tasks| {
        tasks.extend(NEW_TASKS.take());
        let mut cx = task::Context::from_waker(waker);
        while tasks.poll_next_unpin(&mut cx) == Poll::Ready(Some(())) {}
    });
    woken.0.load(Relaxed)
        || NEW_TASKS.with_borrow(|tasks| !tasks.is_empty())
        || JOBS.with_borrow(|jobs| !jobs.is_empty())
}

fn wake_an_idler() -> bool {
    IDLERS.with_borrow_mut(VecDeque::pop_front).is_some()
}

pub(super) fn track_rejection(promise: JsObject, is_handled: bool) {
    UNHANDLED.with_borrow_mut(|unhandled| match is_handled {
        true => unhandled.retain(|other| *other != promise),
        false => unhandled.push(promise),
    });
}

/// Starts a task, which works for the current call.
pub fn spawn(task: impl Future<Output = ()> + 'static) {
    let (started_in, mut task) = (call::current(), Box::pin(task));
    let task = poll_fn(move |cx| call::within(started_in, || task.as_mut().poll(cx)));
    NEW_TASKS.with_borrow_mut(|tasks| tasks.push(Box::pin(task)));
}

/// Has the loop do an export's work.
pub fn run<T: 'static>(work: impl Future<Output = T> + 'static) -> impl Future<Output = T> {
    let (done, result) = oneshot::channel();
    spawn(async move { drop(done.send(work.await)) });
    async {
        pump();
        result.await.expect("the loop drops no task")
    }
}

/// Lets a task wait for a call to the host. Dropping it cancels that call.
pub async fn outside<T: 'static>(work: impl Future<Output = T> + 'static) -> T {
    let (mut done, result) = oneshot::channel();
    wit_bindgen::spawn_local(async move {
        let finished = match select(done.cancellation(), pin!(work)).await {
            Either::Left(_) => return,
            Either::Right((finished, _)) => finished,
        };
        if done.send(finished).is_ok() {
            pump();
        }
    });
    result
        .await
        .expect("it ends early only when this is dropped")
}

/// Resolves when all else waits for the host.
pub async fn idle() {
    let (idler, woken) = oneshot::channel::<()>();
    IDLERS.with_borrow_mut(|idlers| idlers.push_back(idler));
    // Nothing is ever sent: the other end is dropped.
    woken.await.ok();
}

/// A promise of a task's result. An error that Rust makes points at the code that started it.
pub fn promise(
    work: impl Future<Output = JsResult<JsValue>> + 'static,
    cx: &mut Context,
) -> JsValue {
    let (promise, settlers) = JsPromise::new_pending(cx);
    let place = Place::of_caller(cx);
    spawn(async move {
        let result = work.await;
        let settled = with(|cx| match result {
            Ok(value) => values::call(&settlers.resolve, &[value], cx),
            Err(error) => values::call(&settlers.reject, &[place.mark(error, cx)?], cx),
        });
        if let Err(error) = settled {
            report("settling a promise", error);
        }
    });
    promise.into()
}

/// As JavaScript's `await`.
pub async fn settled(value: JsValue) -> JsResult<JsValue> {
    with(|cx| JsPromise::resolve(value, cx)?.into_js_future(cx))?.await
}
