//! One tool call through mods whose hooks only pass it on, in process.

use std::{
    path::Path,
    time::{Duration, Instant},
};

use modhost_engine::{Cleared, Runtime, Services, Session};
use modhost_policy::{Entry, Manifest, ModSpec, Wasm};
use modhost_protocol::{ToolCall, ToolResult};

use crate::{
    measure::{Runs, compare, row},
    support::{Scratch, test_mod},
};

pub async fn run() {
    let scratch = Scratch::new();
    for count in [1, 4, 32] {
        let runtime = load(&scratch, empty_mods(count)).await;
        let small = time_call(&runtime, &"x".repeat(200), 200).await;
        compare(
            &format!("{count} empty hooks, 200 bytes in and out"),
            small,
            ("aim", Duration::from_micros(10) * count),
            1.0,
        );
        row(
            &format!("{count} empty hooks, 1 MB result"),
            time_call(&runtime, &"x".repeat(200), 1_000_000).await,
        );
        row(
            &format!("{count} empty hooks, 1 MB input"),
            time_call(&runtime, &"x".repeat(1_000_000), 200).await,
        );
    }
}

pub fn empty_mods(count: u32) -> Vec<Entry> {
    let wasm = Wasm::new(test_mod("empty"));
    let empty = |number| {
        let manifest = format!("name = 'empty-{number}'\nversion = '1.0.0'\nrole = 'guard'");
        let manifest = Manifest::parse(&manifest, Path::new("mod.toml")).unwrap();
        ModSpec::new(manifest, wasm.clone(), "").unwrap().into()
    };
    (0..count).map(empty).collect()
}

pub async fn load(scratch: &Scratch, entries: Vec<Entry>) -> Runtime {
    let session = Session::new("bench", "1", &scratch.project, scratch.scope());
    let runtime = Runtime::load(session, Services::default(), entries).await;
    assert!(runtime.mods().iter().all(|loaded| loaded.spec().is_ok()));
    runtime
}

/// The median time of a Bash call whose tool answers at once with `result_size` bytes.
pub async fn time_call(runtime: &Runtime, command: &str, result_size: usize) -> Duration {
    let cwd = runtime.session().cwd.to_string_lossy();
    let result = parking_lot::Mutex::new(ToolResult::ok("line of text\n".repeat(result_size / 13)));
    let tool = |_: Cleared<ToolCall>| async { std::mem::take(&mut *result.lock()) };
    let mut runs = Runs::new();
    while runs.want_more() {
        let call = ToolCall::bash(command, &*cwd);
        let start = Instant::now();
        let dispatched = runtime.dispatch(call, &tool).await;
        runs.add(start.elapsed());
        *result.lock() = dispatched.result.unwrap();
    }
    runs.median()
}
