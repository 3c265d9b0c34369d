//! The http capability, against the test's own servers on loopback.

use serde_json::{Value, json};

use crate::support::{Puppet, Reply, Server, Stage, assert_has};

async fn stage(origins: &[&str]) -> Stage {
    Stage::new([Puppet::observer("m").grant(&format!("http = {origins:?}"))]).await
}

async fn greeter() -> Server {
    Server::start(|_| Reply::text(200, "hello")).await
}

async fn redirector(status: u16, target: &str) -> Server {
    let target = target.to_owned();
    Server::start(move |request| match request.path.as_str() {
        "/here" => Reply::text(200, "here"),
        _ => Reply::redirect(status, &target),
    })
    .await
}

fn get(url: &str) -> Value {
    json!({"fetch": {"url": url}})
}

fn post_with_secrets(url: &str) -> Value {
    let headers = [
        ("Authorization", "secret"),
        ("X-Api-Key", "secret"),
        ("Accept", "text/plain"),
    ];
    json!({"fetch": {"url": url, "method": "post", "headers": headers, "body": "data"}})
}

#[tokio::test]
async fn a_mod_reaches_a_granted_origin() {
    let server = greeter().await;
    let stage = stage(&[&server.url]).await;
    assert_eq!(
        stage
            .reach(post_with_secrets(&format!("{}/a?b=c", server.url)))
            .await,
        "ok: 200 hello"
    );
    let request = &server.requests()[0];
    assert_eq!(
        (&*request.method, &*request.path, &*request.body),
        ("POST", "/a?b=c", "data")
    );
    assert_eq!(request.headers["authorization"], "secret");
}

#[tokio::test]
async fn no_grant_or_another_host_port_or_scheme_is_refused() {
    let (granted, other) = (greeter().await, greeter().await);
    assert_has(
        &stage(&[]).await.reach(get(&other.url)).await,
        &format!(r#"http = ["{}"]"#, other.url),
    );
    let stage = stage(&[&granted.url]).await;
    let port = granted.port;
    let disguised = format!("http://127.0.0.1:{port}@127.0.0.1:{}/", other.port);
    for url in [
        &other.url,
        &format!("http://localhost:{port}"),
        &format!("https://127.0.0.1:{port}"),
        &disguised,
    ] {
        assert_has(&stage.reach(get(url)).await, "NotGranted: ");
    }
    assert!(granted.requests().is_empty() && other.requests().is_empty());
}

#[tokio::test]
async fn a_wildcard_does_not_reach_loopback_but_the_exact_name_does() {
    let server = greeter().await;
    let url = format!("http://a.shop.localhost:{}", server.port);
    let wildcard = format!("http://*.shop.localhost:{}", server.port);
    assert_has(
        &stage(&[&wildcard]).await.reach(get(&url)).await,
        "NotGranted: ",
    );
    assert!(server.requests().is_empty());
    assert_eq!(stage(&[&url]).await.reach(get(&url)).await, "ok: 200 hello");
}

#[tokio::test]
async fn a_redirect_out_of_the_grant_is_refused() {
    let outside = greeter().await;
    let server = redirector(302, &outside.url).await;
    let outcome = stage(&[&server.url]).await.reach(get(&server.url)).await;
    assert_has(&outcome, "NotGranted: the server redirected");
    assert!(outside.requests().is_empty());
}

#[tokio::test]
async fn credentials_follow_a_redirect_only_within_their_origin() {
    let other = greeter().await;
    let (away, within) = (
        redirector(307, &other.url).await,
        redirector(303, "/here").await,
    );
    let stage = stage(&[&other.url, &away.url, &within.url]).await;

    assert_eq!(
        stage.reach(post_with_secrets(&away.url)).await,
        "ok: 200 hello"
    );
    let request = &other.requests()[0];
    assert_eq!(
        (&*request.method, &*request.headers["accept"]),
        ("POST", "text/plain")
    );
    assert!(!request.headers.values().any(|value| value == "secret"));

    assert_eq!(
        stage.reach(post_with_secrets(&within.url)).await,
        "ok: 200 here"
    );
    let request = &within.requests()[1];
    assert_eq!(
        (
            &*request.method,
            &*request.body,
            &*request.headers["x-api-key"]
        ),
        ("GET", "", "secret")
    );
}

#[tokio::test]
async fn a_header_cannot_redirect_or_split_a_request() {
    let server = greeter().await;
    let stage = stage(&[&server.url]).await;
    for header in [
        ("Host", "other.example"),
        ("X-A", "b\r\nX-B: c"),
        ("X A", "b"),
    ] {
        let outcome = stage
            .reach(json!({"fetch": {"url": server.url, "headers": [header]}}))
            .await;
        assert_has(&outcome, "Invalid: ");
    }
    assert!(server.requests().is_empty());
}

#[tokio::test]
async fn each_failure_has_its_own_kind() {
    let server = Server::start(|request| match request.path.as_str() {
        "/huge" => Reply::text(200, vec![b'x'; (8 << 20) + 1]),
        "/circle" => Reply::redirect(302, "/circle"),
        "/hang" => Reply::Never,
        _ => Reply::text(404, "gone"),
    })
    .await;
    // Bound and not listening, so that connections are refused and no other test takes the port.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let closed = format!("http://{}", socket.local_addr().unwrap());
    let stage = stage(&[&server.url, &closed]).await;
    let at = |path: &str| format!("{}{path}", server.url);

    assert_eq!(stage.reach(get(&at("/missing"))).await, "ok: 404 gone");
    assert_eq!(
        stage.reach(get(&at("/huge"))).await,
        "TooLarge: the response is larger than 8 MiB"
    );
    assert_has(
        &stage.reach(get(&at("/circle"))).await,
        "redirected more than 10 times",
    );
    assert_has(
        &stage
            .reach(json!({"fetch": {"url": at("/hang"), "timeout_ms": 50}}))
            .await,
        "TimedOut: ",
    );
    assert_has(&stage.reach(get(&closed)).await, "Unreachable: ");
}

#[tokio::test]
async fn a_server_that_does_not_speak_tls_is_a_tls_error() {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("https://{}", listener.local_addr().unwrap());
    let stage = stage(&[&url]).await;
    let answer_in_plain_text = async {
        let (mut stream, _) = listener.accept().await.unwrap();
        tokio::io::AsyncWriteExt::write_all(&mut stream, b"HTTP/1.1 400 Bad\r\n\r\n")
            .await
            .unwrap();
        stream
    };
    assert_has(
        &tokio::join!(stage.reach(get(&url)), answer_in_plain_text).0,
        "Tls: ",
    );
}
