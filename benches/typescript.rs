//! What a TypeScript mod costs: each hook, and loading it once its interpreter is compiled.

use std::time::Duration;

use modhost_policy::Setup;

use crate::{
    author::typescript_guard,
    chain::{load, time_call},
    measure::{compare, process},
    support::Scratch,
};

pub async fn run() {
    let scratch = Scratch::new();
    typescript_guard(&scratch);
    let check = || process(&mut scratch.modhost(&["check", "ls"]), 0);
    let without = check();
    scratch.configure(&format!(
        "[mods.peer]\npath = '{}/peer'",
        scratch.project.display()
    ));
    compare(
        "what a mod adds to a new process: read, load, one call",
        check().saturating_sub(without),
        ("aim", Duration::from_millis(15)),
        1.0,
    );

    let runtime = load(
        &scratch,
        Setup::resolve(&scratch.request()).unwrap().entries(),
    )
    .await;
    compare(
        "a hook that tests a command and calls next",
        time_call(&runtime, &"x".repeat(200), 200).await,
        ("aim", Duration::from_micros(500)),
        1.0,
    );
}
