//! A TypeScript mod that misbehaves is stopped as a Rust one is.

use serde_json::json;

use super::{bash, guard, logged, observer, reason};
use crate::support::assert_has;

/// What a hook does, and what is said of it.
const MISDEEDS: [(&str, &str); 7] = [
    ("for (;;) {}", "of CPU"),
    ("for (;;) await 0", "of CPU"),
    ("/(a+)+$/.test('a'.repeat(64) + 'b')", "of CPU"),
    (
        "const kept = []; for (;;) kept.push(new Uint8Array(1 << 20))",
        "64 MiB of memory",
    ),
    (
        "await 0; const down = () => down() + 1; down()",
        "used more than",
    ),
    ("const down = () => [0].map(down); down()", "crashed"),
    (
        "await $.fs.read('/etc/hostname')",
        r#"read = ["/etc/hostname"]"#,
    ),
];

fn misbehaving(misdeed: &str) -> String {
    format!(
        "on('session.start', ($, e, next) => ($.ui.log('1'), next(e)))
        on('tool.call', {{ command: 'bad' }}, async ($, e, next) => {{ {misdeed}; return next(e) }})
        on('tool.call', ($, e, next) => next(e))"
    )
}

#[tokio::test]
async fn a_guard_refuses_that_call_and_serves_the_next() {
    for (misdeed, fault) in MISDEEDS {
        let stage = guard("", &misbehaving(misdeed)).await;
        assert_has(&reason(&stage, "bad").await, fault);
        stage.allowed(bash("ls")).await;
        assert_eq!(stage.ran(), ["ls"], "{misdeed}");
    }
}

#[tokio::test]
async fn an_observer_is_skipped_and_starts_again() {
    let (misdeed, fault) = MISDEEDS[3];
    let stage = observer("", &misbehaving(misdeed)).await;
    stage.allowed(bash("bad")).await;
    stage.allowed(bash("ls")).await;
    assert_has(&stage.seen.notices()[0], fault);
    assert_eq!(logged(&stage), json!([1, 1]));
}

#[tokio::test]
async fn a_hook_that_never_settles_runs_out_of_time() {
    let body = misbehaving("await new Promise(() => {})");
    let stage = guard("[limits]\nwait_ms = 2000", &body).await;
    assert_has(&reason(&stage, "bad").await, "did not answer within");
    stage.allowed(bash("ls")).await;
}

#[tokio::test]
async fn hooks_leave_nothing_behind() {
    let body = "on('tool.call', async ($, e, next) => { next.signal; await $.clock.now(); return { ...await next(e) } })";
    let stage = guard("[limits]\nmemory_mib = 32", body).await;
    let long = "x".repeat(100 << 10);
    for _ in 0..500 {
        stage.allowed(bash(&long)).await;
    }
}
