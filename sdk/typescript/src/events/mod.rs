//! Raising the format's events within the host's.
//!
//! The mod has one hook on the host for each kind of event, and all of its own hooks run inside
//! that one. So the host's rules hold for it as a whole, in every agent.

mod filter;
mod flow;
mod lifecycle;
pub mod offers;
mod pattern;
mod prompt;
mod tool;
mod tool_result;

use boa_engine::JsResult;
pub use flow::Flow;
pub use lifecycle::is_working;
use modhost_protocol::{Kind, script::Hookable};
use serde::de::DeserializeOwned;

use crate::{
    band, call, js,
    running::running,
    wit::hooks::{self, Decision, Outcome},
};

/// Sets the host's hooks.
pub fn subscribe() -> JsResult<()> {
    for kind in Kind::ALL {
        let within = Hookable::ALL.iter();
        let within = within.filter(|event| event.within == Some(kind.name));
        let hooks: Vec<_> = within
            .flat_map(|event| Flow::hooks(event.name).map(|hook| (event.name, hook)))
            .collect();
        if !hooks.is_empty() {
            hooks::on(kind.name, &js::with(|cx| filter::for_any(&hooks, cx))?, 0);
        } else if is_followed(kind.name)? {
            hooks::on(kind.name, &[], 0);
        }
    }
    Ok(())
}

/// Whether the mod depends on a kind of event that it does not hook.
fn is_followed(kind: &str) -> JsResult<bool> {
    let times_turns = || running().counts_turns || Flow::hooks("turn.complete").count() > 0;
    Ok(match kind {
        "turn.start" => times_turns() || band::is_drawn()?,
        "session.start" | "turn.complete" => band::is_drawn()?,
        _ => false,
    })
}

pub async fn handle(call: u64, handler: u32, event: String, input: String) -> JsResult<Outcome> {
    let flow = Flow::new(call, &event);
    let decision = match event.as_str() {
        "tool.call" => tool::call(&flow, read(input)?).await,
        "prompt.submit" => prompt::submit(&flow, read(input)?).await,
        "command.run" => prompt::command(&flow, read(input)?).await,
        "agent.spawn" => prompt::spawn(&flow, read(input)?).await,
        "session.start" => lifecycle::start(&flow, read(input)?).await,
        "session.end" => lifecycle::end(&flow, read(input)?).await,
        "session.compact" => lifecycle::compact(&flow, read(input)?).await,
        "turn.start" => lifecycle::turn_start(&flow, read(input)?).await,
        "turn.complete" => lifecycle::turn_complete(&flow, read(input)?).await,
        "tool" => offers::run_tool(&flow, handler, read(input)?).await,
        "command" => offers::run_command(&flow, handler, read(input)?).await,
        _ => {
            call::ring(call, handler).await;
            Ok(Decision::Pass)
        }
    };
    flow.conclude(decision)
}

fn read<T: DeserializeOwned>(json: String) -> JsResult<T> {
    serde_json::from_str(&json).map_err(js::error)
}
