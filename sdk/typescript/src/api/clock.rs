//! `$.clock`'s waits, and `setTimeout` and its kin.

use std::{
    cell::{Cell, RefCell},
    collections::BTreeMap,
};

use boa_engine::{Context, JsArgs, JsResult, JsValue};
use futures::future::{AbortHandle, abortable};

use crate::{
    call,
    js::{self, Fields},
};

/// As for the host's own timers.
const SHORTEST_PERIOD_MS: u64 = 10;

thread_local! {
    static TIMERS: RefCell<BTreeMap<u32, AbortHandle>> = RefCell::default();
    static LAST: Cell<u32> = const { Cell::new(0) };
}

fn milliseconds(value: &JsValue, cx: &mut Context) -> JsResult<u64> {
    Ok(value.to_number(cx)?.ceil() as u64)
}

pub fn sleep(arguments: &[JsValue], cx: &mut Context) -> JsResult<JsValue> {
    let ms = milliseconds(arguments.get_or_undefined(0), cx)?;
    let signal = arguments.get_or_undefined(1).field("signal", cx)?;
    let slept = call::unless_cancelled(call::sleep(ms));
    let promise = js::promise(async { slept.await.map(JsValue::from) }, cx);
    if signal.is_undefined() {
        return Ok(promise);
    }
    let unless_aborted = js::library("abort", "unlessAborted", cx)?.to_object(cx)?;
    js::call(&unless_aborted, &[promise, signal], cx)
}

pub fn after(arguments: &[JsValue], cx: &mut Context) -> JsResult<JsValue> {
    timer(arguments, false, cx)
}

pub fn every(arguments: &[JsValue], cx: &mut Context) -> JsResult<JsValue> {
    timer(arguments, true, cx)
}

fn timer(arguments: &[JsValue], repeats: bool, cx: &mut Context) -> JsResult<JsValue> {
    let [ms, callback] = [0, 1].map(|index| arguments.get_or_undefined(index).clone());
    let id = start(&[callback, ms], repeats, cx)?;
    let cancel = js::function(move |_, cx| clear(&[id.into()], cx), cx);
    js::object([("cancel", cancel)], cx)
}

pub fn set_timeout(arguments: &[JsValue], cx: &mut Context) -> JsResult<JsValue> {
    start(arguments, false, cx).map(JsValue::from)
}

pub fn set_interval(arguments: &[JsValue], cx: &mut Context) -> JsResult<JsValue> {
    start(arguments, true, cx).map(JsValue::from)
}

pub fn clear(arguments: &[JsValue], cx: &mut Context) -> JsResult<JsValue> {
    let id = arguments.get_or_undefined(0).to_u32(cx)?;
    if let Some(timer) = TIMERS.with_borrow_mut(|timers| timers.remove(&id)) {
        timer.abort();
    }
    Ok(JsValue::undefined())
}

pub fn clear_all() {
    TIMERS.take().values().for_each(AbortHandle::abort);
}

/// Takes the arguments of `setTimeout`.
fn start(arguments: &[JsValue], repeats: bool, cx: &mut Context) -> JsResult<u32> {
    let callback = arguments.get_or_undefined(0).as_callable();
    let callback = callback.ok_or_else(|| js::error("a timer takes a function"))?;
    let ms = milliseconds(arguments.get_or_undefined(1), cx)?;
    let ms = ms.max(if repeats { SHORTEST_PERIOD_MS } else { 0 });
    let given = arguments.get(2..).unwrap_or_default().to_vec();
    let (ticking, timer) = abortable(async move {
        loop {
            if let Err(error) = call::sleep(ms).await {
                return js::report("starting a timer", error);
            }
            if let Err(error) = js::with(|cx| js::call(&callback, &given, cx)) {
                js::report("a timer", error);
            }
            if !repeats {
                return;
            }
        }
    });
    let id = LAST.get().wrapping_add(1);
    LAST.set(id);
    TIMERS.with_borrow_mut(|timers| timers.insert(id, timer));
    js::spawn(async move {
        // A timer that was cleared has nothing to tell.
        ticking.await.ok();
        TIMERS.with_borrow_mut(|timers| timers.remove(&id));
    });
    Ok(id)
}
