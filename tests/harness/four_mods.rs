//! The bundled mods, all at work in one headless run.

use serde_json::json;

use super::BYPASS;
use crate::support::{Reply, Scratch, Server, assert_has, bash};

#[tokio::test(flavor = "multi_thread")]
async fn each_of_the_four_mods_is_at_work() {
    let scratch = Scratch::new();
    scratch.fake("docker");
    scratch.fake("psql");
    scratch.git(".", &["init"]);
    scratch.write("docs/wiki/log.md", "# Log\n");
    scratch.git(".", &["add", "."]);
    scratch.commit(".", "Start");
    let polled = scratch.root.join("polled");
    let health = Server::start(move |_| {
        std::fs::write(&polled, "").unwrap();
        Reply::text(200, "{}")
    })
    .await;
    scratch.with_four_mods(&format!("{}/health", health.url));
    let query =
        |sql| json!({"prod_query": {"database": "shop", "purpose": "To count.", "sql": sql}});
    let script = [
        bash("docker volume prune -f"),
        query("DELETE FROM orders"),
        query("SELECT count(*) FROM orders"),
        bash("echo x > export.rs && git add -A && git commit -m Export"),
        bash("until [ -e ../polled ]; do sleep 0.01; done"),
    ];

    let model = scratch.play(BYPASS, script).await.model;

    let results = model.results();
    assert_has(&results[0], "! Refused by vps-guard (volume-prune)");
    assert_has(&results[1], "! Refused (");
    assert!(
        results[2].starts_with('!') && !results[2].contains("Refused ("),
        "{results:?}"
    );
    assert_eq!(scratch.calls(), "", "no one was there to approve the query");
    assert_has(&model.told(), "From the mod finish-task");
    assert_eq!(health.requests()[0].path, "/health");
}

#[tokio::test(flavor = "multi_thread")]
async fn no_mode_or_allow_rule_skips_the_question_of_prod_query() {
    let scratch = Scratch::new();
    scratch.fake("psql");
    let health = Server::start(|_| Reply::text(200, "{}")).await;
    scratch.with_four_mods(&format!("{}/health", health.url));
    scratch.settings(json!({"permissions": {"allow": ["prod_query"]}}));
    let input = json!({"database": "shop", "purpose": "To count.", "sql": "SELECT 1"});

    let played = scratch.play(BYPASS, [json!({"prod_query": input})]).await;

    assert_has(&played.model.results()[0], "did not run");
    assert_eq!(scratch.calls(), "");
}
