//! Mods inside other agents, with the test in the agent's place. The agents themselves are in `real`.

mod calls;
mod connect;
mod doctor;
mod faults;
mod forms;
mod mcp;
mod payloads;
mod resident;
mod turns;

use serde_json::{Value, json};

const AGENTS: [&str; 3] = ["claude", "codex", "gemini"];

fn prune() -> Value {
    json!({"command": "docker volume prune"})
}

/// A harmless command, over which the puppet `m` plays these steps.
fn play(steps: Value) -> Value {
    json!({"command": "ls", "m": steps})
}

/// A puppet's option for what it does outside its hook on tool calls.
fn script(script: Value) -> String {
    format!("script = '''{script}'''")
}

#[track_caller]
fn text(value: &Value) -> &str {
    value
        .as_str()
        .unwrap_or_else(|| panic!("expected text, and found {value}"))
}
