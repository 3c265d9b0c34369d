//! TypeScript mods in the real engine, and their tests through the binary.

mod api;
mod events;
mod kit;
mod limits;
mod tools;

use std::{path::Path, sync::Arc};

use modhost_engine::Show;
use modhost_policy::{Entry, ModSpec};
use modhost_protocol::SessionStart;
use serde_json::{Value, json};

use crate::support::{Scratch, Stage};

/// One of the mods that pass their tests under Claude Code too.
pub fn portable(name: &str) -> String {
    let folder = match name {
        "conformance" => "tests/interpreter",
        _ => "examples/typescript",
    };
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    root.join(folder).join(name).display().to_string()
}

fn entry(scratch: &Scratch, folder: &Path) -> Entry {
    let scripts = scratch.request().scripts.unwrap();
    let package = scripts.open(folder).unwrap();
    let spec = ModSpec::new(package.manifest, package.wasm, "").unwrap();
    scripts.launch(spec, &mut Vec::new()).unwrap().into()
}

/// Makes `m` the one mod, or its next version. `body` is that of its `register`, from line 1.
async fn load(stage: &Stage, role: &str, grants: &str, body: &str) {
    let scratch = &stage.scratch;
    scratch.script("m", body);
    let manifest = format!("role = '{role}'\n[capabilities]\n{grants}");
    scratch.write("m/mod.toml", manifest);
    let entry = entry(scratch, &scratch.project.join("m"));
    stage.runtime.update([entry]).await;
}

async fn started(role: &str, grants: &str, body: &str) -> Stage {
    let stage = Stage::at(Arc::new(Scratch::new()), []).await;
    load(&stage, role, grants, body).await;
    stage.runtime.raise(SessionStart::default()).await;
    stage
}

async fn guard(grants: &str, body: &str) -> Stage {
    started("guard", grants, body).await
}

async fn observer(grants: &str, body: &str) -> Stage {
    started("observer", grants, body).await
}

async fn example(name: &str) -> Stage {
    let stage = Stage::new([]).await;
    let entry = entry(&stage.scratch, Path::new(&portable(name)));
    stage.runtime.update([entry]).await;
    stage.runtime.raise(SessionStart::default()).await;
    stage
}

fn bash(command: &str) -> Value {
    json!({ "command": command })
}

/// Why a command is refused.
async fn reason(stage: &Stage, command: &str) -> String {
    stage.refused(bash(command)).await.objection.reason
}

/// The notes that the mod has left with `$.ui.log`, each of which is JSON.
fn logged(stage: &Stage) -> Value {
    let notes = stage.seen.notes();
    let parse = |note: &String| serde_json::from_str::<Value>(note).unwrap();
    notes.iter().map(parse).collect()
}

fn band(stage: &Stage) -> String {
    let mut shown = stage.seen.shown().into_iter().rev();
    let last = shown.find(|(_, item)| matches!(item, Show::Band(_)));
    last.map(|(_, item)| item.to_string()).unwrap_or_default()
}
