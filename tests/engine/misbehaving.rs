//! Promises 1, 2, 4, 6 and 7, against each way in which a mod can go wrong.

use std::sync::Arc;

use futures::future::join_all;
use modhost_protocol::{PromptSubmit, ToolCall, TurnComplete};
use serde_json::{Value, json};

use crate::support::{Puppet, Scratch, Stage, assert_has, until};

/// The culprit has a neighbour on each side, which must notice nothing.
async fn stage(role: &str, limit: &str) -> Stage {
    let culprit = Puppet::new(role, "culprit").limit(limit);
    Stage::new([Puppet::observer("outer"), culprit, Puppet::guard("inner")]).await
}

async fn assert_all_serve_again(stage: &Stage) {
    let before = stage.seen.notes().len();
    let script = json!({"outer": ["tally"], "culprit": [{"note": "back"}], "inner": ["tally"]});
    assert_eq!(stage.allowed(script).await, "output");
    assert_eq!(stage.seen.notes()[before..], ["ok: 2", "back", "ok: 2"]);
}

async fn warm_up(stage: &Stage) {
    stage
        .allowed(json!({"command": "first", "outer": ["tally"], "inner": ["tally"]}))
        .await;
}

async fn assert_guard_refuses(limit: &str, step: Value, cause: &str) {
    let stage = stage("guard", limit).await;
    warm_up(&stage).await;

    let refusal = stage.refused(json!({"culprit": [step]})).await;
    assert_eq!((&*refusal.objection.by, refusal.ran), ("culprit", false));
    assert_has(&refusal.objection.reason, cause);
    assert_eq!(stage.ran(), ["first"]);

    let refusal = stage.refused(json!({"culprit": ["next", step]})).await;
    assert_has(
        &refusal.to_string(),
        "The tool did run, but its result is withheld by culprit",
    );
    assert_has(&refusal.objection.reason, cause);
    assert_eq!(stage.ran(), ["first", "ls"]);

    assert_all_serve_again(&stage).await;
}

async fn assert_observer_is_skipped(limit: &str, step: Value, cause: &str) {
    let stage = stage("observer", limit).await;
    warm_up(&stage).await;

    assert_eq!(
        stage
            .allowed(json!({"command": "before", "culprit": [step]}))
            .await,
        "output"
    );
    assert_eq!(
        stage
            .allowed(json!({"command": "after", "culprit": ["next", step]}))
            .await,
        "output"
    );
    assert_eq!(stage.ran(), ["first", "before", "after"]);

    let (notices, log) = (stage.seen.notices(), stage.seen.log());
    assert_eq!(
        (notices.len(), log.len()),
        (1, 2),
        "shown once, logged each time: {notices:?} {log:?}"
    );
    for report in notices.iter().chain(&log) {
        assert_has(report, "culprit");
        assert_has(report, cause);
    }
    assert_all_serve_again(&stage).await;
}

macro_rules! misdeeds {
    ($($name:ident: $limit:expr, $step:expr, $cause:expr;)*) => {$(
        mod $name {
            use super::*;

            #[tokio::test]
            async fn in_a_guard_refuses_before_next_and_withholds_after() {
                assert_guard_refuses($limit, $step, $cause).await;
            }

            #[tokio::test]
            async fn in_an_observer_changes_nothing() {
                assert_observer_is_skipped($limit, $step, $cause).await;
            }
        }
    )*};
}

misdeeds! {
    an_error: "", json!("fail"), "failed: on purpose";
    a_panic: "", json!("panic"), "crashed: panicked at tests/mods/puppet/src/misdeed.rs";
    an_exit: "", json!("exit"), "crashed";
    an_endless_loop: "cpu_ms = 100", json!("loop"), "used more than its 100ms of CPU";
    a_memory_hog: "", json!("hoard"), "used more than its 64 MiB of memory";
    a_stack_overflow: "", json!("recurse"), "crashed: wasm trap";
    never_answering: "wait_ms = 1000", json!("hang"), "did not answer within 1s";
    a_blocking_sleep: "wait_ms = 1000", json!("block"), "did not answer within 1s";
    an_output_flood: "cpu_ms = 100", json!("flood"), "used more than its 100ms of CPU";
    a_call_beyond_its_grant: "", json!({"insist": {"run": {"argv": ["id", "-u"]}}}), r#"["id", "-u"]"#;
}

#[tokio::test]
async fn much_output_is_no_fault_and_only_its_tail_is_kept() {
    let stage = Stage::new([Puppet::guard("g")]).await;
    assert_eq!(stage.allowed(json!({"g": ["chatter"]})).await, "output");
    assert_eq!(stage.runtime.mods()[0].take_output().len(), 4096);
}

#[tokio::test]
async fn the_standard_library_reaches_no_file_variable_or_socket() {
    let stage = Stage::new([Puppet::guard("g")]).await;
    assert_eq!(stage.allowed(json!({"g": ["escape"]})).await, "output");
}

#[tokio::test]
async fn catch_answers_an_error_but_not_a_crash() {
    let stage = Stage::new([Puppet::guard("g").script(json!({"catch": true}))]).await;
    assert_eq!(
        stage.refused(json!({"g": ["fail"]})).await.objection.rule,
        "caught"
    );
    assert_eq!(
        stage.refused(json!({"g": ["panic"]})).await.objection.rule,
        "fault"
    );
}

#[tokio::test]
async fn a_loop_in_one_mod_does_not_stall_another_even_on_one_thread() {
    let looper = Puppet::observer("looper")
        .only("loop")
        .limit("cpu_ms = 30000");
    let stage = Stage::new([looper, Puppet::guard("g")]).await;
    let others = async {
        until("the loop starts", || !stage.seen.notes().is_empty()).await;
        for _ in 0..5 {
            stage.allowed(json!({"g": ["next"]})).await;
        }
    };
    tokio::select! {
        _ = stage.call(json!({"command": "loop", "looper": [{"note": "looping"}, "loop"]})) => panic!("the loop ended first"),
        () = others => assert_eq!(stage.ran().len(), 5),
    }
}

#[tokio::test]
async fn cpu_is_charged_to_each_call_and_not_to_the_mod() {
    let stage = Stage::new([Puppet::guard("g").limit("cpu_ms = 200")]).await;
    let calls = (0..12).map(|_| stage.allowed(json!({"g": [{"work": 30}, "next", {"work": 30}]})));
    join_all(calls).await;
    assert_eq!(stage.ran().len(), 12);
}

#[tokio::test]
async fn cpu_adds_up_over_the_waits_of_one_call() {
    let stage = Stage::new([Puppet::guard("g").limit("cpu_ms = 100")]).await;
    let bursts = (0..2000).flat_map(|_| [json!({"work": 4}), json!({"sleep": 0})]);
    let refusal = stage.refused(json!({"g": bursts.collect::<Value>()})).await;
    assert_has(&refusal.objection.reason, "of CPU");
}

#[tokio::test]
async fn a_hook_that_never_answers_is_cancelled_and_its_mod_keeps_its_state() {
    let stage = Stage::new([Puppet::guard("g").limit("wait_ms = 1000")]).await;
    stage.refused(json!({"g": ["tally", "hang"]})).await;
    assert_eq!(stage.reach(json!("tally")).await, "ok: 2");
}

#[tokio::test]
async fn a_mod_that_keeps_crashing_is_stopped_and_a_stopped_guard_keeps_refusing() {
    for (role, goes_on) in [("guard", false), ("observer", true)] {
        let stage = Stage::new([Puppet::new(role, "m")]).await;
        for _ in 0..5 {
            stage.call(json!({"m": ["panic"]})).await;
        }
        let result = stage.call(json!({"m": [{"note": "alive"}]})).await.result;
        assert_eq!(result.is_ok(), goes_on);
        assert_eq!(stage.seen.notes(), [""; 0]);
        assert_has(
            &stage.seen.notices().join("\n"),
            "m is stopped because it keeps failing",
        );
    }
}

#[tokio::test]
async fn crashes_with_good_calls_between_them_do_not_stop_a_mod() {
    let stage = Stage::new([Puppet::guard("g")]).await;
    for _ in 0..8 {
        stage.refused(json!({"g": ["panic"]})).await;
        stage.allowed(json!({})).await;
    }
    assert_eq!(stage.ran().len(), 8);
}

#[tokio::test]
async fn a_guards_fault_refuses_a_prompt_but_never_holds_up_the_end_of_a_turn() {
    let stage =
        Stage::new([Puppet::guard("g").script(json!({"event": "*", "steps": ["panic"]}))]).await;
    assert!(
        stage
            .runtime
            .raise(PromptSubmit::default())
            .await
            .result
            .is_err()
    );
    let completed = stage.runtime.raise(TurnComplete::default()).await;
    assert_eq!((completed.result, completed.context), (Ok(()), vec![]));
    assert_has(&stage.seen.notices()[0], "g was skipped for turn.complete");
}

#[tokio::test]
async fn a_damaged_guard_refuses_every_tool_but_reading() {
    let stage = Stage::new([Puppet::guard("g").damaged()]).await;
    let refusal = stage.refused(json!({})).await;
    assert_eq!(refusal.objection.by, "g");
    assert_has(&refusal.objection.reason, "damaged");
    for (tool, may_run) in [
        ("Read", true),
        ("Grep", true),
        ("Write", false),
        ("mcp__a__b", false),
    ] {
        let result = stage
            .dispatch(ToolCall::new(tool, json!({}), "/"))
            .await
            .result;
        assert_eq!(result.is_ok(), may_run, "{tool}");
    }
    assert!(
        stage
            .runtime
            .raise(PromptSubmit::default())
            .await
            .result
            .is_ok()
    );
}

#[tokio::test]
async fn a_damaged_guard_refuses_within_its_last_known_filter() {
    let scratch = Arc::new(Scratch::new());
    Stage::at(Arc::clone(&scratch), [Puppet::guard("g").only("docker")]).await;
    let stage = Stage::at(scratch, [Puppet::guard("g").damaged()]).await;
    stage.refused(json!({"command": "docker ps"})).await;
    stage.allowed(json!({"command": "ls"})).await;
    assert_eq!(stage.ran(), ["ls"]);
}

#[tokio::test]
async fn a_damaged_observer_is_reported_and_changes_nothing() {
    let stage = Stage::new([Puppet::observer("o").damaged()]).await;
    assert_eq!(stage.allowed(json!({})).await, "output");
    assert_has(
        &stage.seen.notices()[0],
        "o is not running: its wasm is damaged",
    );
}

#[tokio::test]
async fn a_guard_that_misbehaves_in_register_refuses() {
    for (misdeed, cause) in [
        ("loop", "of CPU"),
        ("panic", "panicked"),
        ("block", "did not answer"),
        ("fail", "on purpose"),
    ] {
        let guard = Puppet::guard("g").limit("cpu_ms = 100\nwait_ms = 2000");
        let stage = Stage::new([guard.script(json!({"register": misdeed}))]).await;
        assert_has(&stage.refused(json!({})).await.objection.reason, cause);
    }
}

#[tokio::test]
async fn a_filter_on_a_field_that_cannot_exist_stops_the_mod_from_loading() {
    let stage = Stage::new([Puppet::guard("g").only("x").script(json!({"field": "tol"}))]).await;
    assert_has(
        &stage.refused(json!({})).await.objection.reason,
        "has no field `tol`; did you mean `tool`?",
    );
}

#[tokio::test]
async fn an_input_past_the_limit_is_refused_by_a_guard_and_skips_an_observer() {
    let input = json!({"command": "x".repeat(9 << 20)});
    let refusal = Stage::new([Puppet::guard("g")])
        .await
        .refused(input.clone())
        .await;
    assert_has(&refusal.objection.reason, "more than 8 MiB");
    assert_eq!(
        Stage::new([Puppet::observer("o")])
            .await
            .allowed(input)
            .await,
        "output"
    );
}

#[tokio::test]
async fn many_large_calls_at_once_do_not_exhaust_a_mod() {
    let stage = Stage::new([Puppet::guard("g")]).await;
    let input = json!({"padding": "x".repeat(1 << 20), "g": [{"sleep": 5}, "next"]});
    join_all((0..80).map(|_| stage.allowed(input.clone()))).await;
    assert_eq!(stage.ran().len(), 80);
}
