//! The `next` that a hook is given.

use std::{
    cell::{Cell, OnceCell, RefCell},
    collections::BTreeMap,
    rc::{Rc, Weak},
};

use boa_engine::{
    Context, JsArgs, JsError, JsObject, JsResult, JsValue, NativeFunction,
    builtins::promise::PromiseState, js_string, property::PropertyDescriptor,
};
use modhost_protocol::script::selects;
use serde_json::json;

use super::Chain;
use crate::{
    call,
    js::{self, Fields},
};

/// One run of one hook.
pub struct Link {
    id: u64,
    chain: Rc<Chain>,
    index: usize,
    event: JsValue,
    /// The promise that `next` last gave.
    last: RefCell<Option<JsValue>>,
}

thread_local! {
    static LINKS: RefCell<BTreeMap<u64, Weak<Link>>> = RefCell::default();
    static LAST: Cell<u64> = const { Cell::new(0) };
    static PROTOTYPE: OnceCell<JsObject> = const { OnceCell::new() };
}

impl Link {
    pub fn open(chain: Rc<Chain>, index: usize, event: JsValue) -> Rc<Self> {
        LAST.set(LAST.get() + 1);
        let link = Rc::new(Self {
            id: LAST.get(),
            chain,
            index,
            event,
            last: RefCell::default(),
        });
        LINKS.with_borrow_mut(|links| links.insert(link.id, Rc::downgrade(&link)));
        link
    }

    /// Runs the hook or, with the error that it failed with, its `.catch` handler.
    pub async fn call(&self, function: &JsObject, caught: Option<&JsError>) -> JsResult<JsValue> {
        let returned = js::with(|cx| {
            let api = self.chain.hooks[self.index].api.clone();
            let arguments = [api, self.event.clone(), self.next(caught, cx)?];
            js::call(function, &arguments, cx)
        })?;
        js::settled(returned).await
    }

    pub fn last(&self) -> Option<JsValue> {
        self.last.borrow().clone()
    }

    /// Whether an error is what `next` gave, and so not the hook's own.
    pub fn has_rejected_with(&self, error: &JsError) -> bool {
        let state = self
            .last()
            .and_then(|last| Some(last.as_promise()?.state()));
        matches!(state, Some(PromiseState::Rejected(reason)) if error.as_opaque() == Some(&reason))
    }

    fn next(&self, caught: Option<&JsError>, cx: &mut Context) -> JsResult<JsValue> {
        let (id, replays) = (self.id, caught.is_some());
        let body = move |arguments: &[JsValue], cx: &mut Context| {
            let link = LINKS.with_borrow(|links| links.get(&id)?.upgrade());
            let link =
                link.ok_or_else(|| js::error("`next` was called after its hook returned"))?;
            match link.last().filter(|_| replays) {
                Some(promise) => Ok(promise),
                None => link.go_on(arguments.get_or_undefined(0), cx),
            }
        };
        let next = js::function(body, cx);
        next.to_object(cx)?.set_prototype(Some(prototype(cx)?));
        next.put("event", js::string(&self.chain.event), cx)?;
        next.put("origin", self.chain.origin.clone(), cx)?;
        if let Some(error) = caught {
            let (message, _) = js::explain(error.clone(), cx);
            let error = json!({"kind": "throw", "message": message, "budget": 0});
            next.put("error", js::frozen(&error, cx)?, cx)?;
            next.put("called", self.last().is_some().into(), cx)?;
        }
        Ok(next)
    }

    fn go_on(&self, event: &JsValue, cx: &mut Context) -> JsResult<JsValue> {
        if !event.is_object() {
            return Err(js::error("`next` takes the event: `next(e)`"));
        }
        if self.chain.event == "tool.call"
            && event.field("tool", cx)? != self.event.field("tool", cx)?
        {
            return Err(js::error(
                "a hook may change a tool's input, but not `tool`",
            ));
        }
        let rest = Rc::clone(&self.chain).run(self.index + 1, event.clone());
        let promise = js::promise(rest, cx);
        self.last.replace(Some(promise.clone()));
        Ok(promise)
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        LINKS.with_borrow_mut(|links| links.remove(&self.id));
    }
}

/// What every `next` has alike.
fn prototype(cx: &mut Context) -> JsResult<JsObject> {
    if let Some(prototype) = PROTOTYPE.with(|kept| kept.get().cloned()) {
        return Ok(prototype);
    }
    // This is the format's way to say that the time left is not known.
    let unmetered = [("ms", 0.into()), ("remainingMs", f64::INFINITY.into())];
    let is = NativeFunction::from_fn_ptr(is).to_js_function(cx.realm());
    let fields = [
        ("is", is.into()),
        ("budget", js::object(unmetered, cx)?),
        ("trace", js::frozen(&json!([]), cx)?),
    ];
    let prototype = js::object(fields, cx)?.to_object(cx)?;
    prototype.set_prototype(Some(cx.intrinsics().constructors().function().prototype()));
    let signal = NativeFunction::from_fn_ptr(signal).to_js_function(cx.realm());
    let signal = PropertyDescriptor::builder().get(signal);
    prototype.define_property_or_throw(js_string!("signal"), signal, cx)?;
    Ok(PROTOTYPE.with(|kept| kept.get_or_init(|| prototype).clone()))
}

fn is(next: &JsValue, arguments: &[JsValue], cx: &mut Context) -> JsResult<JsValue> {
    let pattern = js::text(arguments.get_or_undefined(0), cx)?;
    Ok(selects(&pattern, &js::text(&next.field("event", cx)?, cx)?).into())
}

/// Aborts if the host cancels the call.
fn signal(next: &JsValue, _: &[JsValue], cx: &mut Context) -> JsResult<JsValue> {
    let class = js::library("abort", "AbortController", cx)?.to_object(cx)?;
    let controller = JsValue::from(class.construct(&[], None, cx)?);
    let signal = controller.field("signal", cx)?;
    next.put("signal", signal.clone(), cx)?;
    let abort = controller.field("abort", cx)?.to_object(cx)?;
    let ending = call::ending();
    js::spawn(async move {
        if ending.await
            && let Err(error) = js::with(|cx| abort.call(&controller, &[], cx))
        {
            js::report("a listener of `next.signal`", error);
        }
    });
    Ok(signal)
}
