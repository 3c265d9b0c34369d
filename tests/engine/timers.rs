//! The clock, on virtual time.

use std::time::{Duration, SystemTime};

use modhost_protocol::SessionStart;
use serde_json::json;
use tokio::time::{pause, sleep};

use crate::support::{Puppet, Stage, assert_has};

const MINUTE: Duration = Duration::from_secs(60);

#[tokio::test]
async fn a_timer_fires_once_or_until_it_is_stopped() {
    let stage = Stage::new([Puppet::observer("o")]).await;
    pause();
    stage.allowed(json!({"o": [{"every": [60_000, 3, "tally"]}, {"after": [90_000, {"keys": "session"}]}]})).await;
    sleep(MINUTE * 10).await;
    assert_eq!(stage.seen.notes(), ["ok: 1", "ok: ", "ok: 2", "ok: 3"]);
}

#[tokio::test]
async fn a_failing_timer_is_shown_once_and_goes_on() {
    let stage = Stage::new([Puppet::guard("g")]).await;
    pause();
    stage
        .allowed(json!({"g": [{"every": [60_000, 3, "fail"]}]}))
        .await;
    sleep(MINUTE * 10).await;
    assert_eq!(stage.seen.notices(), ["g failed: on purpose (in timer)"]);
    assert_eq!(stage.seen.log().len(), 3);
}

#[tokio::test]
async fn a_restarted_mod_gets_session_start_again_and_has_one_timer() {
    let script = json!({"event": "session.start", "steps": [{"every": [60_000, 100, "tally"]}]});
    let stage = Stage::new([Puppet::observer("o").script(script)]).await;
    pause();
    stage.runtime.raise(SessionStart::default()).await;
    sleep(MINUTE * 3 / 2).await;
    stage.allowed(json!({"o": ["panic"]})).await;
    sleep(MINUTE * 5 / 2).await;
    let start = r#"session.start {"cause":"startup"}"#;
    assert_eq!(
        stage.seen.notes(),
        [start, "ok: 1", start, "ok: 1", "ok: 2"]
    );
}

#[tokio::test]
async fn a_mod_has_a_limited_number_of_timers() {
    let stage = Stage::new([Puppet::guard("g")]).await;
    let timers = vec![json!({"after": [60_000, "tally"]}); 257];
    assert_has(
        &stage.refused(json!({"g": timers})).await.objection.reason,
        "at most 256 timers",
    );
}

#[tokio::test]
async fn a_mod_knows_the_time_and_its_session() {
    let stage = Stage::new([Puppet::observer("o")]).await;
    let now = || SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs();
    let (before, told) = (now(), stage.reach(json!("now")).await);
    assert!((before..=now()).contains(&told["ok: ".len()..].parse().unwrap()));
    let project = stage.scratch.project.display();
    assert_eq!(
        stage.reach(json!("session")).await,
        format!("ok: test session-1 {project} {project}")
    );
}

#[tokio::test]
async fn a_restarted_guard_judges_nothing_before_its_session_start_is_over() {
    let script = json!({"event": "session.start", "steps": [{"sleep": 1000}, "tally"]});
    let stage = Stage::new([Puppet::guard("g").script(script)]).await;
    pause();
    stage.runtime.raise(SessionStart::default()).await;
    for _ in 0..2 {
        stage.refused(json!({"g": ["panic"]})).await;
    }
    stage.allowed(json!({"g": ["tally"]})).await;
    assert_eq!(stage.seen.notes().last().unwrap(), "ok: 2");
}

#[tokio::test]
async fn an_observer_that_keeps_hanging_is_stopped_whatever_its_timers_do() {
    let stage = Stage::new([Puppet::observer("o")]).await;
    pause();
    stage
        .allowed(json!({"o": [{"every": [10_000, 100, "tally"]}]}))
        .await;
    for _ in 0..5 {
        stage.allowed(json!({"o": ["hang"]})).await;
    }
    let before = tokio::time::Instant::now();
    stage.allowed(json!({"o": ["hang"]})).await;
    assert_eq!(before.elapsed(), Duration::ZERO);
    assert_has(&stage.seen.notices().join("\n"), "o is stopped");
}
