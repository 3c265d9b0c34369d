//! Skills, subagents and compaction, judged by what the model is sent.

mod cast;
mod compaction;
mod skills;
mod subagents;
mod trust;
mod worktrees;

use std::path::Path;

use cast::Cast;
use serde_json::{Value, json};

use crate::support::Scratch;

/// Writes a Markdown file with front matter.
fn define(scratch: &Scratch, path: impl AsRef<Path>, front: &str, body: &str) {
    scratch.write(path, format!("---\n{front}\n---\n{body}\n"));
}

/// One of the user's own skills, which need no trust.
fn own_skill(scratch: &Scratch, name: &str, front: &str, body: &str) {
    define(
        scratch,
        scratch.home.join(format!(".claude/skills/{name}/SKILL.md")),
        front,
        body,
    );
}

/// The user's own kind of subagent, named `helper`.
fn own_helper(scratch: &Scratch, front: &str) {
    let front = format!("name: helper\ndescription: Helps.\n{front}");
    define(
        scratch,
        scratch.home.join(".claude/agents/helper.md"),
        &front,
        "HELPER'S TEXT",
    );
}

fn skill(name: &str) -> Value {
    json!({"Skill": {"skill": name}})
}

/// Starts a subagent that plays `sub`.
fn agent(kind: &str) -> Value {
    json!({"Agent": {"subagent_type": kind, "description": "A task", "prompt": "PLAY:sub"}})
}

/// A hook that adds its input to a file in the user's home.
fn recording(file: &str) -> Value {
    super::hook(&format!("cat >> ~/{file}"))
}

fn recorded(scratch: &Scratch, file: &str) -> Vec<Value> {
    let text = std::fs::read_to_string(scratch.home.join(file)).unwrap_or_default();
    text.lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}
