//! One event's way down through hooks, and back.

use std::rc::Rc;

use boa_engine::{Context, JsError, JsResult, JsString, JsValue};
use modhost_protocol::script::{Call, Hookable};

use super::{Hook, matcher, next::Link};
use crate::js::{self, Fields, Pending};

pub struct Chain {
    pub event: String,
    /// Those that hear the event, outermost first.
    pub hooks: Vec<Rc<Hook>>,
    /// `next.origin`.
    pub origin: JsValue,
    /// What the last `next` reaches.
    pub beneath: Box<dyn Fn(JsValue) -> Pending>,
    /// Hears of a hook that failed with no `.catch` to answer for it. The event goes on without
    /// that hook, unless this gives an error.
    pub failed: Box<dyn Fn(Failure<'_>) -> JsResult<()>>,
}

pub struct Failure<'a> {
    pub hook: &'a Hook,
    pub error: JsError,
    /// Whether it returned the wrong thing, and did not throw.
    pub is_misfit: bool,
}

impl Chain {
    /// Gives the event to the hooks from this position on.
    pub fn run(self: Rc<Self>, from: usize, event: JsValue) -> Pending {
        Box::pin(async move {
            match js::with(|cx| self.first_to_fit(from, &event, cx))? {
                Some(index) => self.enter(index, event).await,
                None => (self.beneath)(event).await,
            }
        })
    }

    fn first_to_fit(
        &self,
        from: usize,
        event: &JsValue,
        cx: &mut Context,
    ) -> JsResult<Option<usize>> {
        for (index, hook) in self.hooks.iter().enumerate().skip(from) {
            if hook.matcher.is_undefined() || matcher::fits(&hook.matcher, event, cx)? {
                return Ok(Some(index));
            }
        }
        Ok(None)
    }

    async fn enter(self: Rc<Self>, index: usize, event: JsValue) -> JsResult<JsValue> {
        let hook = &self.hooks[index];
        let link = Link::open(Rc::clone(&self), index, event.clone());
        let (error, is_misfit) = match link.call(&hook.run, None).await {
            Err(error) => (error, false),
            Ok(result) => match js::with(|cx| misfit(&self.event, &result, cx))? {
                None => return Ok(result),
                Some(problem) => (js::with(|cx| blame(hook, problem, cx))?, true),
            },
        };
        if let Some(rescue) = hook.rescue.get()
            && let Ok(result) = link.call(rescue, Some(&error)).await
            && js::with(|cx| misfit(&self.event, &result, cx))?.is_none()
        {
            return Ok(result);
        }
        if link.has_rejected_with(&error) {
            return Err(error);
        }
        (self.failed)(Failure {
            hook,
            error,
            is_misfit,
        })?;
        match link.last() {
            Some(promise) => js::settled(promise).await,
            None => Rc::clone(&self).run(index + 1, event).await,
        }
    }
}

fn blame(hook: &Hook, problem: &str, cx: &mut Context) -> JsResult<JsError> {
    let error = js::error(format!("the hook returned {problem}"));
    hook.place.mark(error, cx).map(JsError::from_opaque)
}

/// What is wrong with a hook's result, if anything.
fn misfit(event: &str, result: &JsValue, cx: &mut Context) -> JsResult<Option<&'static str>> {
    let Some(object) = result.as_object() else {
        return Ok(Some("no result"));
    };
    let is_call = || Call::named(event).is_some() && Hookable::selected_by(event).count() == 0;
    let (answer, refusal, problem) = match event {
        "tool.call" => ("result", "deny", "neither { result } nor { deny }"),
        "prompt.submit" => ("text", "drop", "neither { text } nor { drop }"),
        "ui.render" => ("type", "type", "no element"),
        "tool.check" => {
            let decision = js::text(&result.field("decision", cx)?, cx)?;
            let is_known = ["allow", "ask", "deny"].contains(&decision.as_str());
            return Ok((!is_known).then_some("no { decision } of allow, ask or deny"));
        }
        _ if is_call() => ("value", "deny", "neither { value } nor { deny }"),
        _ => return Ok(None),
    };
    let fits =
        object.has_property(JsString::from(answer), cx)? || result.field(refusal, cx)?.is_string();
    Ok((!fits).then_some(problem))
}
