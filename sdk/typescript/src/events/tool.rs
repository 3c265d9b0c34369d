//! A tool call: `tool.call`, `classic.PreToolUse` and `tool.check` on the way down, and
//! `classic.PostToolUse` or `classic.PostToolUseFailure` on the way back.

use std::{cell::OnceCell, rc::Rc};

use boa_engine::JsResult;
use modhost_protocol::{Status, ToolCall, ToolResult};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{
    Flow,
    flow::{Json, Said, answer, lay, objection},
    offers, tool_result,
};
use crate::{
    js,
    wit::hooks::{self, Decision},
};

/// The keys that `tool.call`'s event has beside the tool's input.
pub const ENVELOPE: [&str; 3] = ["tool", "tool_use_id", "agentId"];

const BEFORE: &str = "classic.PreToolUse";

struct Passage {
    flow: Rc<Flow>,
    call: ToolCall,
    /// The tool's name, as the mod knows it.
    name: String,
    event: Json,
    /// The tool's result, and what the hooks were shown of it.
    result: OnceCell<(ToolResult, Json)>,
}

pub async fn call(flow: &Rc<Flow>, call: ToolCall) -> JsResult<Decision> {
    let own_name = offers::own_tool(&call.tool);
    let name = own_name.clone().unwrap_or_else(|| call.tool.clone());
    let passage = Rc::new(Passage {
        flow: Rc::clone(flow),
        event: event(&name, &call).into(),
        result: OnceCell::new(),
        call,
        name,
    });
    let (event, inner) = (Rc::clone(&passage.event), Rc::clone(&passage));
    let beneath = async move |event| inner.go_on(event).await;
    let result = match own_name {
        // Its `tool.call` hooks are the tool itself, so they run once every guard has passed it.
        Some(_) => beneath(event).await?,
        None => flow.raise("tool.call", event, beneath).await?,
    };
    let said = Said::of(&result)?;
    flow.add(said.context);
    Ok(match (said.deny, flow.passed()) {
        (_, Some(Err(_))) => Decision::Pass,
        (Some(reason), _) => Decision::Deny(objection("tool.call", reason)),
        (None, _) => match passage.result.get() {
            Some((real, shown)) => {
                tool_result::changed(real, shown, &result).map_or(Decision::Pass, answer)
            }
            None => answer(tool_result::supplied(&result)),
        },
    })
}

/// The event of `tool.call`, in which the input's keys stand beside the tool's name.
pub fn event(name: &str, call: &ToolCall) -> Value {
    let mut event = Value::Object(without_envelope(&call.input));
    let envelope = json!({"tool": name, "tool_use_id": call.id, "agentId": call.subagent});
    lay(&mut event, envelope);
    event
}

fn without_envelope(fields: &Value) -> Map<String, Value> {
    let mut fields = fields.as_object().cloned().unwrap_or_default();
    fields.retain(|key, _| !ENVELOPE.contains(&key.as_str()));
    fields
}

impl Passage {
    /// All that lies beneath the mod's `tool.call` hooks.
    async fn go_on(&self, event: Json) -> JsResult<Json> {
        let given = Rc::clone(&event);
        let beneath = async move |passed: Json| {
            let changed = (passed != given).then(|| without_envelope(&passed));
            Ok(json!({"updatedInput": changed}).into())
        };
        let before = Said::of(&*self.flow.raise(BEFORE, Rc::clone(&event), beneath).await?)?;
        self.flow.add(before.additional_context);
        if let Some(reason) = before.deny {
            return Ok(json!({"deny": reason}).into());
        }
        let rewritten = self.rewritten(&event, before.updated_input);
        let call = rewritten.as_ref().unwrap_or(&self.call);

        let checked = self.check(call, before.ask.clone()).await?;
        let reason = || {
            checked
                .reason
                .clone()
                .unwrap_or("No reason was given.".to_owned())
        };
        let question = match checked.decision.as_deref() {
            Some("deny") => return Ok(json!({"deny": reason()}).into()),
            Some("ask") => Some(objection("tool.check", reason())),
            _ => before.ask.map(|reason| objection(BEFORE, reason)),
        };
        if let Some(question) = question.filter(|_| self.flow.passed().is_none()) {
            hooks::ask_first(self.flow.call, &question)?;
        }
        match self.flow.next(rewritten.as_ref()).await? {
            Err(refusal) => Ok(json!({"deny": refusal}).into()),
            Ok(output) => {
                let real = ToolResult::deserialize(&*output).map_err(js::error)?;
                let shown = tool_result::shown(call, &real).into();
                let (real, shown) = self.result.get_or_init(|| (real, shown));
                self.after(call, real, shown).await
            }
        }
    }

    fn rewritten(&self, event: &Json, updated: Option<Value>) -> Option<ToolCall> {
        if updated.is_none() && (Rc::ptr_eq(event, &self.event) || *event == self.event) {
            return None;
        }
        let mut input = without_envelope(updated.as_ref().unwrap_or(event));
        // The hooks never saw a key of the input that has the name of one of the envelope's.
        let hidden = |key: &&str| Some(((*key).to_owned(), self.call.input.get(key)?.clone()));
        input.extend(ENVELOPE.iter().filter_map(hidden));
        Some(ToolCall {
            input: input.into(),
            ..self.call.clone()
        })
    }

    /// The rules and the person come after every mod, so a hook is told the most that can happen:
    /// `allow`. Its own `allow` changes nothing.
    async fn check(&self, call: &ToolCall, question: Option<String>) -> JsResult<Said> {
        if Flow::hooks("tool.check").next().is_none() {
            return Ok(Said::default());
        }
        let mut event = json!({"tool": self.name, "input": call.input, "tool_use_id": call.id});
        let is_read_only = ToolCall::READERS.contains(&&*call.tool).then_some(true);
        let known = json!({"agentId": call.subagent, "isReadOnly": is_read_only});
        lay(&mut event, known);
        let verdict = Json::new(match question {
            Some(reason) => json!({"decision": "ask", "reason": reason, "hook": "PreToolUse"}),
            None => json!({"decision": "allow"}),
        });
        let beneath = async move |_| Ok(Rc::clone(&verdict));
        Said::of(&*self.flow.raise("tool.check", event.into(), beneath).await?)
    }

    async fn after(&self, call: &ToolCall, real: &ToolResult, shown: &Json) -> JsResult<Json> {
        let has_failed = tool_result::has_failed(real);
        let name = match has_failed {
            true => "classic.PostToolUseFailure",
            false => "classic.PostToolUse",
        };
        let fields = || {
            let mut fields = match has_failed {
                true => {
                    json!({"error": real.text, "is_interrupt": real.status == Status::Interrupted})
                }
                false => json!({"tool_response": shown["result"]}),
            };
            let call = json!({
                "tool_name": self.name, "tool_input": call.input, "tool_use_id": call.id,
                "cwd": call.cwd, "agent_id": call.subagent,
            });
            lay(&mut fields, call);
            fields
        };
        let said = self.flow.classic(name, fields).await?;
        self.flow.add(said.block.map(|reason| vec![reason]));
        Ok(match said.updated_tool_output {
            Some(result) => json!({"text": tool_result::text(&result), "result": result}).into(),
            None => Rc::clone(shown),
        })
    }
}
