//! `on`, and the hooks that it has set.

use std::{
    cell::{Cell, OnceCell, RefCell},
    collections::BTreeMap,
    rc::Rc,
};

use boa_engine::{Context, JsArgs, JsObject, JsResult, JsValue};
use modhost_protocol::script::{Standing, selects};

use crate::{
    js::{self, Place},
    wit::log,
};

pub struct Hook {
    /// The name of the mod that set it.
    pub owner: String,
    pub pattern: String,
    /// A part of the events that it wants, or `undefined`.
    pub matcher: JsValue,
    /// Where `on` was called.
    pub place: Place,
    pub(super) api: JsValue,
    pub(super) run: JsObject,
    /// What `.catch` was given.
    pub(super) rescue: OnceCell<JsObject>,
}

impl Hook {
    pub fn hears(&self, event: &str) -> bool {
        selects(&self.pattern, event)
    }
}

/// One mod's hooks.
#[derive(Clone, Copy)]
pub struct Registry(pub u32);

struct Entry {
    owner: String,
    api: JsValue,
    hooks: Vec<Rc<Hook>>,
    is_open: bool,
}

thread_local! {
    static ENTRIES: RefCell<BTreeMap<u32, Entry>> = RefCell::default();
    static LAST: Cell<u32> = const { Cell::new(0) };
}

impl Registry {
    /// `api` is the `$` that its hooks get.
    pub fn open(owner: &str, api: JsValue) -> Self {
        LAST.set(LAST.get() + 1);
        let entry = Entry {
            owner: owner.to_owned(),
            api,
            hooks: Vec::new(),
            is_open: true,
        };
        ENTRIES.with_borrow_mut(|entries| entries.insert(LAST.get(), entry));
        Self(LAST.get())
    }

    /// Gives the hooks, outermost first. From now on `on` throws.
    pub fn close(self) -> Vec<Rc<Hook>> {
        let closed = self.with(|entry| {
            entry.is_open = false;
            entry.hooks.clone()
        });
        closed.unwrap_or_default()
    }

    pub fn remove(self) {
        ENTRIES.with_borrow_mut(|entries| entries.remove(&self.0));
    }

    pub fn on(self, cx: &Context) -> JsValue {
        js::function(move |arguments, cx| self.add(arguments, cx), cx)
    }

    fn with<T>(self, work: impl FnOnce(&mut Entry) -> T) -> Option<T> {
        ENTRIES.with_borrow_mut(|entries| entries.get_mut(&self.0).map(work))
    }

    fn add(self, arguments: &[JsValue], cx: &mut Context) -> JsResult<JsValue> {
        let pattern = js::text(arguments.get_or_undefined(0), cx)?;
        if Standing::of(&pattern) == Standing::Unknown {
            return Err(js::error(format!("no event is named `{pattern}`")));
        }
        let (matcher, run) = match arguments {
            [_, run] => (JsValue::undefined(), run.as_callable()),
            [_, matcher, run] if matcher.is_object() || matcher.is_undefined() => {
                (matcher.clone(), run.as_callable())
            }
            _ => (JsValue::undefined(), None),
        };
        let run =
            run.ok_or_else(|| js::error("`on` takes an event, any filter, and a function"))?;
        let place = Place::of_caller(cx);
        let late =
            format!("on(\"{pattern}\") comes too late: hooks are set before the first event");
        let added = self.with(|entry| {
            entry.is_open.then(|| {
                entry.hooks.push(Rc::new(Hook {
                    owner: entry.owner.clone(),
                    api: entry.api.clone(),
                    place: place.clone(),
                    rescue: OnceCell::new(),
                    pattern,
                    matcher,
                    run,
                }));
                entry.hooks.len() - 1
            })
        });
        let Some(index) = added.flatten() else {
            // The mod may swallow the error, and the person must know that a hook is missing.
            log::fault(&format!("lacks a hook: {late}{place}"));
            return Err(js::error(late));
        };
        let catch = js::function(move |arguments, _| self.catch(index, arguments), cx);
        js::object([("catch", catch)], cx)
    }

    fn catch(self, index: usize, arguments: &[JsValue]) -> JsResult<JsValue> {
        let handler = arguments.get_or_undefined(0).as_callable();
        let set = handler
            .and_then(|handler| self.with(|entry| entry.hooks[index].rescue.set(handler).ok())?);
        set.map(JsValue::from)
            .ok_or_else(|| js::error("a hook takes one `.catch`, with a function"))
    }
}
