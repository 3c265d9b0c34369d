//! What can only be watched: the start and end of a session and of a turn, and compaction.

use std::{cell::Cell, rc::Rc};

use boa_engine::JsResult;
use modhost_protocol::{
    SessionCompact, SessionEnd, SessionStart, StartCause, TurnComplete, TurnStart,
};
use serde_json::{Value, json};

use super::{
    Flow,
    flow::{Json, Said, lay, objection},
};
use crate::{
    api, band,
    running::running,
    wit::{clock, hooks::Decision, log, session, ui},
};

#[derive(Clone, Copy, Default)]
struct Turn {
    number: u32,
    began_ms: Option<u64>,
    is_running: bool,
}

thread_local! {
    static TURN: Cell<Turn> = Cell::default();
}

pub fn is_working() -> bool {
    TURN.get().is_running
}

impl Turn {
    fn id(self) -> String {
        format!("turn-{}-{}", self.began_ms.unwrap_or_default(), self.number)
    }
}

/// Raises an event that hooks cannot change, whose `next` gives `result`.
async fn watch(flow: &Rc<Flow>, name: &'static str, event: Value, result: Value) -> JsResult<Json> {
    let (inner, result) = (Rc::clone(flow), Json::new(result));
    let beneath = async move |_| inner.pass().await.map(|_| Rc::clone(&result));
    flow.raise(name, event.into(), beneath).await
}

pub async fn start(flow: &Rc<Flow>, SessionStart { cause }: SessionStart) -> JsResult<Decision> {
    let cwd = session::cwd();
    // A guard may go easy where no one watches. Whether a person is there shows when it asks.
    let event = json!({"cwd": cwd, "surface": band::SURFACE, "isInteractive": true});
    watch(flow, "session.start", event, json!({"cwd": cwd})).await?;
    if cause != StartCause::Reload {
        flow.classic("classic.SessionStart", || json!({"source": cause}))
            .await?;
    }
    band::invalidate();
    Ok(Decision::Pass)
}

pub async fn end(flow: &Rc<Flow>, SessionEnd { reason }: SessionEnd) -> JsResult<Decision> {
    let id = session::id();
    flow.classic("classic.SessionEnd", || json!({"reason": reason}))
        .await?;
    let event = json!({"reason": reason, "sessionId": id, "resume": {"id": id}});
    watch(flow, "session.end", event, json!({"sessionId": id})).await?;
    Ok(Decision::Pass)
}

pub async fn compact(flow: &Rc<Flow>, compact: SessionCompact) -> JsResult<Decision> {
    let trigger = if compact.manual { "manual" } else { "auto" };
    let fields = || json!({"trigger": trigger, "custom_instructions": compact.focus});
    let before = flow.classic("classic.PreCompact", fields).await?;
    let mut event = json!({"trigger": trigger, "messages": []});
    lay(&mut event, json!({"instructions": compact.focus}));
    let result = watch(flow, "session.compact", event, json!({"messages": []})).await?;
    // The host answers this by telling the person that compaction cannot be held back.
    let held = before.block.or(Said::of(&result)?.skip);
    Ok(held.map_or(Decision::Pass, |reason| {
        Decision::Deny(objection("session.compact", reason))
    }))
}

pub async fn turn_start(flow: &Rc<Flow>, TurnStart { prompt }: TurnStart) -> JsResult<Decision> {
    let turn = Turn {
        number: TURN.get().number + 1,
        began_ms: Some(clock::now()),
        is_running: true,
    };
    TURN.set(turn);
    if running().counts_turns {
        api::store::count_turn().await?;
    }
    let event = json!({"text": prompt, "turnId": turn.id()});
    watch(flow, "turn.start", event, json!({"turnId": turn.id()})).await?;
    band::invalidate();
    Ok(Decision::Pass)
}

pub async fn turn_complete(flow: &Rc<Flow>, complete: TurnComplete) -> JsResult<Decision> {
    let TurnComplete { answer, sent_back } = complete;
    let fields = || json!({"stop_hook_active": sent_back > 0, "last_assistant_message": answer});
    let stop = flow.classic("classic.Stop", fields).await?;
    if let Some(reason) = stop.block {
        flow.add(Some(vec![reason]));
        if sent_back < TurnComplete::MOST_SENT_BACK {
            return Ok(Decision::Pass);
        }
    }
    let turn = TURN.get();
    TURN.set(Turn {
        is_running: false,
        ..turn
    });
    let took = turn
        .began_ms
        .map(|began| clock::now().saturating_sub(began));
    let event = json!({
        "answer": answer, "turnId": turn.id(), "durationMs": took.unwrap_or_default(),
        "isAborted": false, "reason": "answer",
    });
    let result = watch(flow, "turn.complete", event, json!({"text": answer})).await?;
    let line = result["text"].as_str().unwrap_or_default();
    let line = line.strip_prefix(&answer).unwrap_or(line).trim();
    // The format shows this line beneath the answer.
    if !line.is_empty() && ui::toast(line).is_err() {
        log::note(line);
    }
    band::invalidate();
    Ok(Decision::Pass)
}
