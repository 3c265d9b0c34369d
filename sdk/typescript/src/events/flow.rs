//! One call from the host, and what the mod's hooks make of it.

use std::{cell::RefCell, rc::Rc};

use boa_engine::{JsError, JsResult, JsValue};
use futures::lock::Mutex;
use modhost_protocol::{Control, Kind, Objection, Refusal};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{
    hooks::{Chain, Failure, Hook},
    js,
    running::running,
    wit::{
        hooks::{self, Decision, Outcome},
        session,
    },
};

/// An event or a result. One that a hook passes on untouched is not copied back from JavaScript.
pub type Json = Rc<Value>;

pub struct Flow {
    pub call: u64,
    /// Whether a hook's failure is the whole call's. Otherwise that hook is skipped.
    is_strict: bool,
    failure: RefCell<Option<JsError>>,
    context: RefCell<Vec<String>>,
    passed: Mutex<Option<Passed>>,
}

/// What came of the host's `next`: a result, or the text of a refusal.
pub type Passed = Result<Json, String>;

/// The keys of every result by which a hook refuses or adds something.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Said {
    pub deny: Option<String>,
    pub drop: Option<String>,
    pub skip: Option<String>,
    pub ask: Option<String>,
    pub block: Option<String>,
    pub decision: Option<String>,
    pub reason: Option<String>,
    pub prevent_continuation: Option<bool>,
    pub stop_reason: Option<String>,
    pub context: Option<Vec<String>>,
    pub additional_context: Option<Vec<String>>,
    pub updated_input: Option<Value>,
    #[serde(alias = "updatedMCPToolOutput")]
    pub updated_tool_output: Option<Value>,
}

impl Said {
    pub fn of(result: &Value) -> JsResult<Self> {
        let wrong = |error| js::error(format!("a hook's result has the wrong shape: {error}"));
        Self::deserialize(result).map_err(wrong)
    }
}

impl Flow {
    pub fn new(call: u64, event: &str) -> Rc<Self> {
        let fails_closed = |kind: &Kind| kind.name == event && kind.control == Control::FailsClosed;
        Rc::new(Self {
            call,
            is_strict: matches!(event, "tool" | "command" | "ui.render")
                || (running().is_guard && Kind::ALL.iter().any(fails_closed)),
            failure: RefCell::default(),
            context: RefCell::default(),
            passed: Mutex::default(),
        })
    }

    pub fn hooks(event: &str) -> impl Iterator<Item = &'static Rc<Hook>> {
        running().hooks.iter().filter(move |hook| hook.hears(event))
    }

    /// Sends an event through the mod's hooks, and then to `beneath`.
    pub async fn raise(
        self: &Rc<Self>,
        name: &'static str,
        event: Json,
        beneath: impl AsyncFn(Json) -> JsResult<Json> + 'static,
    ) -> JsResult<Json> {
        let hooks: Vec<_> = Self::hooks(name).cloned().collect();
        if hooks.is_empty() {
            return beneath(event).await;
        }
        let (copies, beneath) = (Rc::<Copies>::default(), Rc::new(beneath));
        let (flow, inner) = (Rc::clone(self), Rc::clone(&copies));
        let chain = Chain {
            event: name.to_owned(),
            hooks,
            origin: js::with(|cx| js::frozen(&json!({"plugin": "engine", "tier": "core"}), cx))?,
            beneath: Box::new(move |event| {
                let (copies, beneath) = (Rc::clone(&inner), Rc::clone(&beneath));
                Box::pin(async move { copies.give(beneath(copies.take(&event)?).await?) })
            }),
            failed: Box::new(move |failure| flow.failed(name, failure)),
        };
        copies.take(&Rc::new(chain).run(0, copies.give(event)?).await?)
    }

    /// Raises a `classic.*` event, and keeps what its hooks add for the model.
    pub async fn classic(
        self: &Rc<Self>,
        name: &'static str,
        fields: impl FnOnce() -> Value,
    ) -> JsResult<Said> {
        if Self::hooks(name).next().is_none() {
            return Ok(Said::default());
        }
        let mut event = json!({
            "hook_event_name": name.trim_start_matches("classic."),
            "session_id": session::id(),
            "transcript_path": "",
            "cwd": session::cwd(),
        });
        lay(&mut event, fields());
        let result = self.raise(name, event.into(), async |_| Ok(json!({}).into()));
        let mut said = Said::of(&*result.await?)?;
        self.add(said.additional_context.take());
        Ok(said)
    }

    fn failed(&self, event: &str, Failure { error, .. }: Failure<'_>) -> JsResult<()> {
        if !self.is_strict {
            js::report(&format!("a {event} hook, which was skipped"), error);
            return Ok(());
        }
        self.failure.borrow_mut().get_or_insert(error.clone());
        Err(error)
    }

    /// Adds text for the model. A hook that calls `next` twice adds it once.
    pub fn add(&self, texts: Option<Vec<String>>) {
        let mut context = self.context.borrow_mut();
        for text in texts.into_iter().flatten() {
            if !context.contains(&text) {
                context.push(text);
            }
        }
    }

    /// The host's `next`, which runs once.
    pub async fn next(&self, rewritten: Option<impl Serialize>) -> JsResult<Passed> {
        let mut kept = self.passed.lock().await;
        if let Some(passed) = &*kept {
            return Ok(passed.clone());
        }
        // A hook further out may have caught the failure, but the event has not been judged.
        self.failure.borrow().clone().map_or(Ok(()), Err)?;
        let rewritten = rewritten.map(|event| json!(event).to_string());
        let passed = match js::outside(hooks::next(self.call, rewritten)).await? {
            Some(refusal) => Err(in_words(refusal)),
            None => Ok(super::read::<Value>(hooks::output(self.call)?)?.into()),
        };
        Ok(kept.insert(passed).clone())
    }

    pub async fn pass(&self) -> JsResult<Passed> {
        self.next(None::<()>).await
    }

    /// What came of the host's `next`, if it has returned.
    pub fn passed(&self) -> Option<Passed> {
        self.passed.try_lock()?.clone()
    }

    pub fn conclude(&self, decision: JsResult<Decision>) -> JsResult<Outcome> {
        self.failure.take().map_or(Ok(()), Err)?;
        Ok(Outcome {
            decision: decision?,
            context: self.context.take(),
        })
    }
}

/// An objection, which is counted by the event at which the mod made it.
pub fn objection(event: &str, reason: String) -> hooks::Objection {
    let rule = event.to_owned();
    hooks::Objection { rule, reason }
}

pub fn answer(result: impl Serialize) -> Decision {
    Decision::Answer(json!(result).to_string())
}

/// As `Object.assign`, but a null is left out, as the format leaves out what it does not know.
pub fn lay(under: &mut Value, over: Value) {
    if let (Value::Object(under), Value::Object(over)) = (under, over) {
        under.extend(over.into_iter().filter(|(_, value)| !value.is_null()));
    }
}

fn in_words(hooks::Refusal { by, objection, ran }: hooks::Refusal) -> String {
    let hooks::Objection { rule, reason } = objection;
    let objection = Objection { by, rule, reason };
    Refusal { objection, ran }.to_string()
}

/// What JavaScript has been given, each with the JSON that it was made from.
#[derive(Default)]
struct Copies(RefCell<Vec<(JsValue, Json)>>);

impl Copies {
    fn give(&self, json: Json) -> JsResult<JsValue> {
        let value = js::with(|cx| js::frozen(&json, cx))?;
        self.0.borrow_mut().push((value.clone(), json));
        Ok(value)
    }

    fn take(&self, value: &JsValue) -> JsResult<Json> {
        let copies = self.0.borrow();
        match copies.iter().find(|(given, _)| given == value) {
            Some((_, json)) => Ok(Rc::clone(json)),
            None => js::with(|cx| js::to_value(value, cx)).map(Rc::new),
        }
    }
}
