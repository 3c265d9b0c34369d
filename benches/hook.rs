//! One `modhost hook` process beside two other guards' hooks, and the resident process behind it.

use std::{
    fs::{self, File},
    path::Path,
    process::{Command, Stdio},
    time::{Duration, Instant},
};

use modhost_journal::Kind;
use serde_json::json;

use crate::{
    measure::{Runs, compare, row},
    support::{Reply, Scratch, Server},
};

const CALLS: usize = 1000;
const IDLE: Duration = Duration::from_secs(5);

pub async fn run() {
    let scratch = Scratch::new();
    scratch.git(".", &["init"]);
    let health = Server::start(|_| Reply::text(200, "{}")).await;
    scratch.with_four_mods(&health.url);
    let hooks = scratch.hooks("claude");
    let peers = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../target/peers");
    let mut longline = scratch.program(peers.join("bin/longline"));
    let mut safety_net = scratch.program(peers.join("node_modules/.bin/cc-safety-net"));
    safety_net.args(["hook", "--coding-cli"]);

    for (work, command, is_held) in [
        ("passed", "ls -la && git status", false),
        ("refused", "git push --force origin main", true),
    ] {
        let event = hooks.shell_event(json!({"command": command}));
        let input = scratch.write("../event.json", event.to_string());
        let ours = time(&mut hooks.command(), &input, is_held);
        let longline = time(&mut longline, &input, is_held);
        let safety_net = time(&mut safety_net, &input, is_held);
        let work = format!("one hook process, {work}");
        compare(&work, ours, ("longline", longline), 0.5);
        compare(&work, ours, ("cc-safety-net", safety_net), 0.5);
    }
    idle(&scratch).await;
}

/// It fails on a wrong verdict, a lost row of the log or a process left behind.
pub async fn crowd() {
    let scratch = Scratch::new();
    let start = Instant::now();
    scratch.crowd(&["claude", "codex", "gemini"], CALLS);
    row(
        &format!("eight agents at once, {CALLS} calls each"),
        start.elapsed(),
    );
    let refusals = scratch
        .logged()
        .into_iter()
        .filter(|entry| entry.kind == Kind::Deny);
    assert_eq!(refusals.count(), 8 * CALLS / 2);
}

/// From start to exit. Each run must stop the call, or not, as expected.
fn time(hook: &mut Command, input: &Path, is_held: bool) -> Duration {
    let mut runs = Runs::new();
    while runs.want_more() {
        hook.stdin(File::open(input).unwrap()).stderr(Stdio::null());
        let start = Instant::now();
        let output = hook.output().unwrap();
        runs.add(start.elapsed());
        let answer = String::from_utf8_lossy(&output.stdout);
        let holds = answer.contains("\"deny\"") || answer.contains("\"ask\"");
        assert!(
            output.status.success() && holds == is_held,
            "{hook:?}: {answer}"
        );
    }
    runs.median()
}

async fn idle(scratch: &Scratch) {
    let process = Path::new("/proc").join(scratch.await_residents(1)[0].to_string());
    let number = |text: &str| {
        text.split_whitespace()
            .next()
            .unwrap()
            .parse::<u64>()
            .unwrap()
    };
    let cpu = || -> Duration {
        let threads = fs::read_dir(process.join("task")).unwrap().flatten();
        let times =
            threads.filter_map(|thread| fs::read_to_string(thread.path().join("schedstat")).ok());
        times.map(|text| Duration::from_nanos(number(&text))).sum()
    };
    // Until the last refusal is in the journal.
    tokio::time::sleep(Duration::from_secs(1)).await;
    let before = cpu();
    tokio::time::sleep(IDLE).await;
    row(
        &format!("CPU of a resident process, idle for {IDLE:?}"),
        cpu().saturating_sub(before),
    );

    let status = fs::read_to_string(process.join("status")).unwrap();
    let mebibytes = number(status.split_once("VmRSS:").unwrap().1) as f64 / 1024.0;
    let verdict = if mebibytes < 30.0 { "met" } else { "MISSED" };
    println!(
        "  {:58}{mebibytes:>6.1} MiB  goal 30 MiB: {verdict}",
        "its memory"
    );
}
