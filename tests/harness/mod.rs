//! modhost's own agent, against a scripted model.

mod agents;
mod four_mods;
mod headless;
mod hooks;
mod mcp;
mod models;
mod mods;
mod person;
mod replies;
mod sessions;
mod settings;
mod tools;

use serde_json::{Value, json};

const BYPASS: &[&str] = &["--permission-mode", "bypassPermissions"];

/// The groups of an event with one command hook.
fn hook(command: &str) -> Value {
    json!([{"hooks": [{"type": "command", "command": command}]}])
}

/// The same, for a hook that prints this as its `hookSpecificOutput`.
fn answering(specific: Value) -> Value {
    hook(&format!(
        "printf %s '{}'",
        json!({"hookSpecificOutput": specific})
    ))
}

fn read(path: &str) -> Value {
    json!({"Read": {"file_path": path}})
}

fn write(path: &str, content: &str) -> Value {
    json!({"Write": {"file_path": path, "content": content}})
}

/// Whether the process whose id is in a file has gone.
fn has_ended(id: &str) -> bool {
    let status = std::fs::read_to_string(format!("/proc/{}/status", id.trim()));
    status
        .ok()
        .is_none_or(|status| status.contains("State:\tZ"))
}
