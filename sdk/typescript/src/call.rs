//! The host's calls that are in flight, and which of them the running JavaScript works for.
//!
//! Limits are per call. Work that outlives its hook, as a timer's does, therefore goes on in new
//! calls, which the host's timers supply.

use std::{
    cell::{Cell, RefCell},
    collections::BTreeMap,
    pin::pin,
};

use boa_engine::JsResult;
use futures::{
    FutureExt,
    channel::oneshot,
    future::{Either, Shared, select},
};

use crate::{
    js,
    wit::{clock, hooks::Outcome},
};

struct Open {
    cancel: oneshot::Sender<()>,
    cancelled: Shared<oneshot::Receiver<()>>,
}

thread_local! {
    static OPEN: RefCell<BTreeMap<u64, Open>> = RefCell::default();
    static CURRENT: Cell<Option<u64>> = const { Cell::new(None) };
    static TIMERS: RefCell<BTreeMap<u32, oneshot::Sender<Lease>>> = RefCell::default();
    static LAST_TIMER: Cell<u32> = const { Cell::new(0) };
}

/// The call in which the running code was started. It follows promises, and may have ended.
pub fn current() -> Option<u64> {
    CURRENT.get()
}

pub fn within<T>(call: Option<u64>, work: impl FnOnce() -> T) -> T {
    let outer = CURRENT.replace(call);
    let result = work();
    CURRENT.set(outer);
    result
}

/// The current call, if the host still waits for it.
pub fn open() -> Option<u64> {
    current().filter(|call| OPEN.with_borrow(|open| open.contains_key(call)))
}

pub async fn serve(
    call: u64,
    work: impl Future<Output = JsResult<Outcome>> + 'static,
) -> Result<Outcome, String> {
    let (cancel, cancelled) = oneshot::channel();
    let cancelled = cancelled.shared();
    OPEN.with_borrow_mut(|open| open.insert(call, Open { cancel, cancelled }));
    let serving = async move {
        let ended = unless_cancelled(work).await;
        OPEN.with_borrow_mut(|open| open.remove(&call));
        ended.map_err(js::describe)
    };
    within(Some(call), || js::run(serving)).await
}

pub fn cancel(call: u64) {
    if let Some(Open { cancel, .. }) = OPEN.with_borrow_mut(|open| open.remove(&call)) {
        // Its other end is kept beside it.
        cancel.send(()).ok();
        js::pump();
    }
}

/// Resolves when the current call ends, to whether it was cancelled.
pub fn ending() -> impl Future<Output = bool> + use<> {
    let cancelled = OPEN.with_borrow(|open| Some(open.get(&current()?)?.cancelled.clone()));
    async move {
        match cancelled {
            Some(cancelled) => cancelled.await.is_ok(),
            None => false,
        }
    }
}

/// Drops the work if the current call is cancelled. It goes on if the call merely ends.
pub async fn unless_cancelled<T>(work: impl Future<Output = JsResult<T>>) -> JsResult<T> {
    match select(pin!(ending()), pin!(work)).await {
        Either::Left((true, _)) => Err(js::error("the call was cancelled")),
        Either::Left((false, work)) => work.await,
        Either::Right((result, _)) => result,
    }
}

/// Waits for this long. A hook waits within its call, since a mod that has been replaced has no
/// timers but must finish its calls.
pub async fn sleep(ms: u64) -> JsResult<()> {
    match open() {
        Some(_) => js::outside(clock::sleep(ms)).await,
        None => drop(lease(ms).await?),
    }
    Ok(())
}

/// A call of the host's that stays open until this is dropped.
pub struct Lease {
    pub call: u64,
    _end: oneshot::Sender<()>,
}

struct Timer(u32);

impl Drop for Timer {
    fn drop(&mut self) {
        TIMERS.with_borrow_mut(|timers| timers.remove(&self.0));
        clock::stop(self.0);
    }
}

/// Has the host make a new call after this long.
pub async fn lease(ms: u64) -> JsResult<Lease> {
    LAST_TIMER.set(LAST_TIMER.get().wrapping_add(1));
    let timer = Timer(LAST_TIMER.get());
    let (ring, rung) = oneshot::channel();
    TIMERS.with_borrow_mut(|timers| timers.insert(timer.0, ring));
    clock::start(timer.0, ms, false)?;
    rung.await.map_err(js::error)
}

/// Serves a timer's call.
pub async fn ring(call: u64, timer: u32) {
    let (end, ended) = oneshot::channel();
    let waiting = TIMERS.with_borrow_mut(|timers| timers.remove(&timer));
    if waiting.is_some_and(|waiting| waiting.send(Lease { call, _end: end }).is_ok()) {
        // Nothing is ever sent: the lease is dropped.
        ended.await.ok();
    }
}
