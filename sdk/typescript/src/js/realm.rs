//! The one Boa context, and what it asks of its host.

use std::{cell::RefCell, collections::BTreeMap, rc::Rc, time::Instant};

use boa_engine::{
    Context, JsObject, JsResult, JsValue,
    builtins::promise::{OperationType, Promise},
    context::{Clock, HostHooks, time::JsInstant},
    job::JobCallback,
    object::builtins::JsFunction,
};
use modhost_protocol::script::Module;

use super::{event_loop, globals, modules};
use crate::{call, wit::clock};

thread_local! {
    static CONTEXT: RefCell<Option<Context>> = const { RefCell::new(None) };
}

/// Makes the context in which these modules will run.
pub fn begin(sources: BTreeMap<String, Module>) -> JsResult<()> {
    let host = Rc::new(Host(Instant::now()));
    let mut cx = Context::builder()
        .host_hooks(Rc::clone(&host))
        .clock(host)
        .job_executor(Rc::new(event_loop::Jobs))
        .module_loader(modules::loader(sources))
        .build()?;
    // Past these limits Boa leaves an async function's promise pending for ever. Without them,
    // endless recursion meets the sandbox's limit on memory, which ends the call at once.
    cx.runtime_limits_mut().set_recursion_limit(usize::MAX);
    cx.runtime_limits_mut().set_stack_size_limit(usize::MAX);
    globals::install(&mut cx)?;
    CONTEXT.set(Some(cx));
    Ok(())
}

/// Lends the context to a task. A native function uses the one that it is given.
pub fn with<T>(work: impl FnOnce(&mut Context) -> T) -> T {
    CONTEXT.with_borrow_mut(|cx| work(cx.as_mut().expect("`begin` comes first")))
}

struct Host(Instant);

impl Clock for Host {
    fn now(&self) -> JsInstant {
        let elapsed = self.0.elapsed();
        JsInstant::new(elapsed.as_secs(), elapsed.subsec_nanos())
    }

    fn system_time_millis(&self) -> i64 {
        clock::now().cast_signed()
    }
}

impl HostHooks for Host {
    fn make_job_callback(&self, callback: JsFunction, _: &mut Context) -> JobCallback {
        JobCallback::new(callback, call::current())
    }

    fn call_job_callback(
        &self,
        job: &JobCallback,
        this: &JsValue,
        arguments: &[JsValue],
        cx: &mut Context,
    ) -> JsResult<JsValue> {
        let started_in = job.host_defined().downcast_ref::<Option<u64>>();
        call::within(started_in.copied().flatten(), || {
            job.callback().call(this, arguments, cx)
        })
    }

    fn promise_rejection_tracker(
        &self,
        promise: &JsObject<Promise>,
        operation: OperationType,
        _: &mut Context,
    ) {
        let is_handled = matches!(operation, OperationType::Handle);
        event_loop::track_rejection(promise.clone().upcast(), is_handled);
    }

    fn local_timezone_offset_seconds(&self, unix_time_seconds: i64) -> i32 {
        clock::utc_offset(None, unix_time_seconds.saturating_mul(1000)).unwrap_or_default()
    }
}
