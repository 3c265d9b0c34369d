//! What starts work and can be refused: a prompt, a command, and a subagent.

use std::rc::Rc;

use boa_engine::JsResult;
use modhost_protocol::{AgentSpawn, CommandRun, PromptSubmit, Reply};
use serde_json::{Value, json};

use super::{
    Flow,
    flow::{Json, Said, answer, objection},
    offers,
};
use crate::{
    band, js,
    wit::{hooks::Decision, log},
};

fn text_at(event: &Value, key: &str) -> JsResult<String> {
    let text = event[key].as_str().map(str::to_owned);
    text.ok_or_else(|| js::error(format!("`next` was given an event with no text in `{key}`")))
}

/// The mod's refusal, unless it only repeats one from further in.
fn refusal(flow: &Flow, event: &str, reason: Option<String>) -> Decision {
    match (reason, flow.passed()) {
        (None, _) | (_, Some(Err(_))) => Decision::Pass,
        (Some(reason), _) => Decision::Deny(objection(event, reason)),
    }
}

pub async fn submit(flow: &Rc<Flow>, prompt: PromptSubmit) -> JsResult<Decision> {
    let event = json!({"text": prompt.text, "wait": false, "origin": {"kind": "composer"}});
    let inner = Rc::clone(flow);
    let beneath = async move |event| enter(&inner, event).await;
    let mut result = flow.raise("prompt.submit", event.into(), beneath).await?;
    // A hook that masks a secret may answer with the new text, and never call `next`.
    if flow.passed().is_none() && Said::of(&result)?.drop.is_none() {
        result = enter(flow, result).await?;
    }
    Ok(refusal(flow, "prompt.submit", Said::of(&result)?.drop))
}

async fn enter(flow: &Rc<Flow>, event: Json) -> JsResult<Json> {
    let text = text_at(&event, "text")?;
    let said = flow.classic("classic.UserPromptSubmit", || json!({"prompt": text}));
    let said = said.await?;
    let stop = said.prevent_continuation.filter(|stops| *stops);
    let stop = stop.map(|_| {
        said.stop_reason
            .unwrap_or("The prompt was stopped.".to_owned())
    });
    if let Some(reason) = said.block.or(stop) {
        return Ok(json!({"drop": reason}).into());
    }
    flow.add(Said::of(&event)?.context);
    Ok(match flow.next(Some(PromptSubmit { text })).await? {
        Ok(_) => event,
        Err(refusal) => json!({"drop": refusal}).into(),
    })
}

pub fn command_event(name: &str, arguments: &str) -> Value {
    json!({
        "command": name, "args": arguments, "origin": {"kind": "composer"},
        "presentation": {"isFullscreen": false, "columns": band::COLUMNS},
    })
}

pub async fn command(flow: &Rc<Flow>, run: CommandRun) -> JsResult<Decision> {
    if offers::is_own_command(&run.name) {
        let has_run = flow.pass().await?.is_ok();
        flow.add(has_run.then(offers::take_left_for_model));
        return Ok(Decision::Pass);
    }
    let (event, inner) = (command_event(&run.name, &run.arguments), Rc::clone(flow));
    let beneath = async move |event: Json| {
        let (name, arguments) = (run.name.clone(), text_at(&event, "args")?);
        let passed = inner.next(Some(CommandRun { name, arguments })).await?;
        Ok(passed.unwrap_or_else(|refusal| json!({"text": refusal}).into()))
    };
    let result = flow.raise("command.run", event.into(), beneath).await?;
    flow.add(Said::of(&result)?.context);
    let text = result["text"].as_str().unwrap_or_default().to_owned();
    Ok(match flow.passed() {
        Some(Err(_)) => Decision::Pass,
        Some(Ok(reply)) if reply["text"] == text => Decision::Pass,
        _ => answer(Reply { text }),
    })
}

pub async fn spawn(flow: &Rc<Flow>, spawn: AgentSpawn) -> JsResult<Decision> {
    let event = json!({
        "subagentType": spawn.agent, "prompt": spawn.prompt, "description": "",
        "background": false, "fork": false,
    });
    let inner = Rc::clone(flow);
    let beneath = async move |event: Json| {
        if event.get("model").is_some() || event["subagentType"] != spawn.agent {
            log::fault("can change only a subagent's prompt, not its model or kind");
        }
        let (agent, prompt) = (spawn.agent.clone(), text_at(&event, "prompt")?);
        delegate(&inner, AgentSpawn { agent, prompt }).await
    };
    let result = flow.raise("agent.spawn", event.into(), beneath).await?;
    Ok(refusal(flow, "agent.spawn", Said::of(&result)?.deny))
}

async fn delegate(flow: &Rc<Flow>, spawn: AgentSpawn) -> JsResult<Json> {
    let started = || json!({"agent_type": spawn.agent});
    flow.classic("classic.SubagentStart", started).await?;
    let reply = match flow.next(Some(&spawn)).await? {
        Ok(reply) => reply,
        Err(refusal) => return Ok(json!({"deny": refusal}).into()),
    };
    let stopped = || {
        json!({
            "agent_type": spawn.agent, "last_assistant_message": reply["text"],
            "stop_hook_active": false,
        })
    };
    let said = flow.classic("classic.SubagentStop", stopped).await?;
    if said.block.is_some() {
        log::fault("cannot send a subagent back to work");
    }
    Ok(json!({}).into())
}
