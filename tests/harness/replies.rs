//! Replies that are cut, declined or empty, and requests that a server will never take.

use serde_json::{Value, json};

use super::BYPASS;
use crate::support::{Model, Reply, Run, Scratch, Server, assert_has, bash};

/// Gives each reply in turn, with the reason for which it stops.
async fn stopping(replies: Vec<(Value, &'static str)>) -> Server {
    Server::start(move |request| {
        let turn = request.body.matches(r#""role":"assistant""#).count();
        let (reply, reason) = &replies[turn.min(replies.len() - 1)];
        let usual = if reply.is_string() {
            "end_turn"
        } else {
            "tool_use"
        };
        let field = |reason| format!(r#""stop_reason":"{reason}""#);
        Reply::events(Model::stream(reply, turn).replace(&field(usual), &field(reason)))
    })
    .await
}

#[tokio::test(flavor = "multi_thread")]
async fn an_answer_that_hits_its_limit_goes_on_and_is_printed_whole() {
    let server = stopping(vec![
        (json!("One, tw"), "max_tokens"),
        (json!("o."), "end_turn"),
    ])
    .await;
    let ran = Scratch::new()
        .agent(&server.url, &["Count."])
        .run()
        .exits(0);
    assert_eq!(ran.stdout, "One, two.\n");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_declined_empty_or_endless_answer_is_a_failure_and_runs_nothing() {
    for (reply, reason, told) in [
        (json!([bash("touch ran"), "No."]), "refusal", "declined"),
        (json!(""), "end_turn", "empty answer"),
        (json!("And "), "max_tokens", "keeps running into the limit"),
    ] {
        let (scratch, server) = (Scratch::new(), stopping(vec![(reply, reason)]).await);
        let ran = scratch.agent(&server.url, &["Begin."]).args(BYPASS).run();
        assert_has(&ran.exits(1).stderr, told);
        assert!(!scratch.project.join("ran").exists());
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_picture_that_the_server_refuses_does_not_end_the_session() {
    let scratch = Scratch::new();
    scratch.write("tall.png", b"\x89PNG and so on");
    let server = Server::start(|request| match &request.body {
        body if body.contains(r#""type":"image""#) => Reply::text(400, "image is too tall"),
        body if body.contains("too tall") => Reply::events(Model::stream(&json!("Noted."), 1)),
        _ => Reply::events(Model::stream(
            &json!({"Read": {"file_path": "tall.png"}}),
            0,
        )),
    });
    let server = server.await;
    assert_eq!(
        scratch.agent(&server.url, &["Look."]).run().exits(0).stdout,
        "Noted.\n"
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_gateway_gets_its_token_and_headers_and_work_for_another_cloud_goes_nowhere() {
    let (scratch, model) = (Scratch::new(), Model::start(Vec::new()).await);
    let mut agent = scratch.agent(&model.server.url, &["Begin."]);
    agent
        .env("ANTHROPIC_AUTH_TOKEN", "token")
        .env("ANTHROPIC_CUSTOM_HEADERS", "X-Team: shop\n")
        .run()
        .exits(0);
    let refused = agent.env("CLAUDE_CODE_USE_BEDROCK", "1").run();
    assert_has(&refused.stderr, "CLAUDE_CODE_USE_BEDROCK is set");
    let [sent] = &model.server.requests()[..] else {
        panic!("not one request")
    };
    assert_eq!(
        [&sent.headers["authorization"], &sent.headers["x-team"]],
        ["Bearer token", "shop"]
    );
}
