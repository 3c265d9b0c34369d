//! Choosing a model, and what is done when it fails.

use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};
use tokio::net::{TcpListener, TcpStream};

use super::BYPASS;
use crate::support::{Model, Reply, Run, Scratch, Server, assert_has, bash};

const CHAT: &str = "data: {\"choices\":[{\"delta\":{\"content\":\"Hello.\"},\"finish_reason\":\"stop\"}]}\n\ndata: [DONE]\n\n";

#[tokio::test(flavor = "multi_thread")]
async fn an_alias_comes_from_one_table_that_config_can_change() {
    let scratch = Scratch::new();
    let model_for =
        async |flags: &[&str]| scratch.play(flags, []).await.model.requests()[0]["model"].clone();
    assert_has(model_for(&[]).await.as_str().unwrap(), "claude-sonnet-");
    scratch.write(
        scratch.modhost_home.join("config.toml"),
        "[models]\nsonnet = 'mine'\n",
    );
    assert_eq!(model_for(&[]).await, "mine");
    assert_has(
        model_for(&["--model", "opus"]).await.as_str().unwrap(),
        "claude-opus-",
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn each_provider_gets_its_own_key_and_no_other() {
    let (scratch, server) = (Scratch::new(), Server::start(|_| Reply::events(CHAT)).await);
    let config = format!(
        "[providers.local]\nurl = '{}/named/'\nkey_env = 'LOCAL_KEY'\n",
        server.url
    );
    scratch.write(scratch.modhost_home.join("config.toml"), config);
    for model in ["openai/org/small", "local/small"] {
        let mut agent = scratch.agent(&server.url, &["Begin.", "--model", model]);
        agent.env("OPENAI_BASE_URL", format!("{}/v1", server.url));
        let ran = agent
            .env("OPENAI_API_KEY", "one")
            .env("LOCAL_KEY", "two")
            .run()
            .exits(0);
        assert_eq!(ran.stdout, "Hello.\n");
    }
    let sent = server.requests().into_iter().map(|request| {
        assert!(!request.headers.contains_key("x-api-key"));
        let body: Value = serde_json::from_str(&request.body).unwrap();
        format!(
            "{} {} {}",
            request.path, request.headers["authorization"], body["model"]
        )
    });
    assert_eq!(
        sent.collect::<Vec<_>>(),
        [
            "/v1/chat/completions Bearer one \"org/small\"",
            "/named/chat/completions Bearer two \"small\""
        ]
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn each_request_begins_with_the_one_before() {
    let played = Scratch::new().play(&[], [bash("pwd"), bash("ls")]).await;
    let requests = played.model.requests();
    for pair in requests.windows(2) {
        let mut earlier = pair[0].clone();
        let messages = earlier["messages"].as_array_mut().unwrap();
        let last = messages.last_mut().unwrap()["content"]
            .as_array_mut()
            .unwrap()
            .last_mut()
            .unwrap();
        assert!(
            last.as_object_mut()
                .unwrap()
                .remove("cache_control")
                .is_some()
        );
        let mut later = pair[1].clone();
        later["messages"]
            .as_array_mut()
            .unwrap()
            .truncate(messages.len());
        assert_eq!(earlier, later);
    }
    assert_eq!(
        requests[2]["system"][0]["cache_control"]["type"],
        "ephemeral"
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_busy_server_and_a_cut_stream_are_tried_again_and_half_a_call_never_runs() {
    let count = AtomicUsize::new(0);
    let server = Server::start(move |_| match count.fetch_add(1, Ordering::Relaxed) {
        0 => Reply::Full(429, ("retry-after", "0.01".to_owned()), b"{}".into()),
        1 => Reply::Full(
            529,
            ("retry-after", "Wed, 21 Oct 2015 07:28:00 GMT".to_owned()),
            b"{}".into(),
        ),
        2 => {
            let whole = Model::stream(&bash("touch cut"), 0);
            Reply::events(whole.split("event: message_delta").next().unwrap())
        }
        _ => Reply::events(Model::stream(&json!("At last."), 0)),
    });
    let (scratch, server) = (Scratch::new(), server.await);
    let ran = scratch
        .agent(&server.url, &["Begin."])
        .args(BYPASS)
        .run()
        .exits(0);
    assert_eq!(ran.stdout, "At last.\n");
    assert_has(&ran.stderr, "status 429: {}; trying again in 10.0ms");
    assert_has(&ran.stderr, "status 529: {}; trying again in 0.0ns");
    assert!(!scratch.project.join("cut").exists());
    assert_eq!(server.requests()[0].body, server.requests()[3].body);
}

#[tokio::test(flavor = "multi_thread")]
async fn an_error_that_will_not_pass_is_explained_at_once() {
    for (status, message, explained) in [
        (401, "invalid x-api-key", "check ANTHROPIC_API_KEY"),
        (
            400,
            "prompt is too long: 9 tokens > 8 maximum",
            "context is full",
        ),
        (404, "no such model", "status 404: no such model"),
    ] {
        let body = json!({"error": {"message": message}}).to_string();
        let server = Server::start(move |_| Reply::text(status, body.clone())).await;
        assert_has(
            &Scratch::new()
                .agent(&server.url, &["Begin."])
                .run()
                .exits(1)
                .stderr,
            explained,
        );
        assert_eq!(server.requests().len(), 1);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn the_key_does_not_follow_a_redirect() {
    let other = Model::start(Vec::new()).await;
    let target = other.server.url.clone();
    let server = Server::start(move |_| Reply::redirect(307, &target)).await;
    Scratch::new()
        .agent(&server.url, &["Begin."])
        .run()
        .exits(1);
    assert!(other.server.requests().is_empty());
}

#[tokio::test(flavor = "multi_thread")]
async fn a_connection_that_the_server_has_closed_is_replaced_without_a_word() {
    let (model, front) = (
        Model::start(Vec::new()).await,
        TcpListener::bind("127.0.0.1:0").await.unwrap(),
    );
    let (url, port) = (
        format!("http://{}", front.local_addr().unwrap()),
        model.server.port,
    );
    tokio::spawn(async move {
        front.accept().await?.0.readable().await?;
        let (mut near, mut far) = (
            front.accept().await?.0,
            TcpStream::connect(("127.0.0.1", port)).await?,
        );
        tokio::io::copy_bidirectional(&mut near, &mut far).await
    });
    let ran = Scratch::new().agent(&url, &["Begin."]).run().exits(0);
    assert_eq!((ran.stdout.as_str(), ran.stderr.as_str()), ("done\n", ""));
}
