//! Promise 9: replacing mods in a running engine.

use std::time::Duration;

use modhost_engine::{Cleared, Show};
use modhost_protocol::{SessionStart, ToolCall, ToolResult};
use serde_json::json;

use crate::support::{Puppet, Stage, assert_has};

#[tokio::test]
async fn only_the_mod_that_changed_is_reloaded() {
    let stage = Stage::new([Puppet::observer("same"), Puppet::guard("g")]).await;
    let tallies = json!({"same": ["tally"], "g": ["tally"]});
    stage.allowed(tallies.clone()).await;
    stage
        .update([Puppet::observer("same"), Puppet::guard("g").only("ls")])
        .await;
    stage.allowed(tallies).await;
    assert_eq!(stage.seen.notes()[2..], ["ok: 2", "ok: 1"]);
    assert_eq!(stage.seen.notices(), ["g reloaded"]);
}

#[tokio::test]
async fn a_call_in_flight_finishes_on_the_old_version() {
    let stage = Stage::new([Puppet::guard("g")]).await;
    let reloading_tool = |_: Cleared<ToolCall>| async {
        stage.update([Puppet::guard("g").only("ls")]).await;
        ToolResult::ok("output")
    };
    let call = stage.bash(json!({"g": ["tally", "next", "tally"]}));
    assert!(
        stage
            .runtime
            .dispatch(call, &reloading_tool)
            .await
            .result
            .is_ok()
    );
    assert_eq!(stage.seen.notes()[2], "ok: 2");
}

#[tokio::test]
async fn a_broken_version_leaves_the_old_one_serving() {
    let stage = Stage::new([Puppet::guard("g")]).await;
    stage.reach(json!("tally")).await;
    stage.update([Puppet::guard("g").damaged()]).await;
    stage
        .update([Puppet::guard("g").script(json!({"register": "panic"}))])
        .await;
    assert_eq!(stage.reach(json!("tally")).await, "ok: 2");
    assert_has(
        &stage.seen.notices()[0],
        "g keeps its old version: its wasm is damaged",
    );
}

#[tokio::test]
async fn a_mended_guard_stops_refusing() {
    let stage = Stage::new([Puppet::guard("g").damaged()]).await;
    stage.refused(json!({})).await;
    stage.update([Puppet::guard("g")]).await;
    assert_eq!(stage.allowed(json!({})).await, "output");
}

#[tokio::test]
async fn timers_tools_and_display_go_with_the_old_version_and_stored_values_stay() {
    let puppet = Puppet::observer("m").grant("tools = ['divide']\nui = ['status']");
    let steps = json!([{"status": "old"}, {"set": ["session", "kept", 1]}, {"every": [60_000, 100, "tally"]}]);
    let stage = Stage::new([puppet
        .clone()
        .script(json!({"tool": "divide", "event": "session.start", "steps": steps}))])
    .await;
    stage.runtime.raise(SessionStart::default()).await;
    let before = stage.seen.notes().len();

    stage
        .update([puppet
            .script(json!({"event": "session.start", "steps": [{"get": ["session", "kept"]}]}))])
        .await;
    tokio::time::pause();
    tokio::time::sleep(Duration::from_secs(600)).await;
    assert_eq!(
        stage.seen.notes()[before..],
        [r#"session.start {"cause":"reload"}"#, r#"ok: "x""#]
    );
    assert!(stage.runtime.tools().is_empty());
    assert_eq!(
        stage.seen.shown().last().unwrap().1,
        Show::Status(Vec::new())
    );
}

#[tokio::test]
async fn the_old_version_serves_until_the_new_one_has_had_session_start() {
    let stage = Stage::new([Puppet::guard("g")]).await;
    stage.runtime.raise(SessionStart::default()).await;
    stage.reach(json!("tally")).await;
    let slow_start = json!({"event": "session.start", "steps": [{"confirm": "Ready?"}]});
    let meanwhile = async {
        let (_, answer) = stage.seen.question().await;
        assert_eq!(stage.reach(json!("tally")).await, "ok: 2");
        answer.send(Some(0)).unwrap();
    };
    tokio::join!(
        stage.update([Puppet::guard("g").grant("ui = ['ask']").script(slow_start)]),
        meanwhile
    );
    assert_eq!(stage.reach(json!("tally")).await, "ok: 1");
}
