//! What the agent's model is sent of instructions, rules, memory and git, and `modhost context`.

mod git;
mod instructions;
mod memory;
mod reach;
mod report;
mod rules;

use std::{os::unix::fs::symlink, path::Path};

use serde_json::{Value, json};

use crate::support::{Model, Run, Scratch};

const EDITS: &[&str] = &["--permission-mode", "acceptEdits"];

/// A repository with these files. `~/` is the user's folder.
fn project(files: &[(&str, &str)]) -> Scratch {
    let scratch = Scratch::new();
    scratch.git(".", &["init"]);
    for (name, text) in files {
        scratch.write(scratch.scope().absolute(name, &scratch.project), text);
    }
    scratch
}

fn link(scratch: &Scratch, name: impl AsRef<Path>, target: impl AsRef<Path>) {
    let path = scratch.project.join(name);
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    symlink(target, path).unwrap();
}

fn read(path: &str) -> Value {
    json!({"Read": {"file_path": path}})
}

fn write(path: impl AsRef<Path>, content: &str) -> Value {
    json!({"Write": {"file_path": path.as_ref(), "content": content}})
}

fn edit(path: impl AsRef<Path>, old: &str, new: &str) -> Value {
    json!({"Edit": {"file_path": path.as_ref(), "old_string": old, "new_string": new}})
}

/// For each request, the `NAME` of every `MK_NAME` in its last message, in order.
fn marks(model: &Model) -> Vec<String> {
    let marks = |request: &Value| {
        let last = request["messages"]
            .as_array()
            .unwrap()
            .last()
            .unwrap()
            .to_string();
        let names = last.split("MK_").skip(1).map(|rest| {
            let end = rest.find(|letter: char| !letter.is_ascii_alphanumeric());
            &rest[..end.unwrap()]
        });
        names.collect::<Vec<_>>().join(" ")
    };
    model.requests().iter().map(marks).collect()
}

/// The same, for a run that begins in a folder of the project.
async fn marks_in(
    scratch: &Scratch,
    folder: &str,
    flags: &[&str],
    replies: Vec<Value>,
) -> Vec<String> {
    let model = Model::start(replies).await;
    let mut agent = scratch.agent(&model.server.url, &["Begin."]);
    agent
        .args(flags)
        .current_dir(scratch.project.join(folder))
        .run()
        .exits(0);
    marks(&model)
}
