//! The `/commands`, and the keys that reach the harness.

use serde_json::json;

use crate::support::{Reply, Scratch, Server, assert_has, bash};

#[tokio::test(flavor = "multi_thread")]
async fn clear_begins_anew_and_resume_goes_back() {
    let scratch = Scratch::new();
    let (mut pty, model) = scratch
        .open(&[], [json!("Noted."), json!("It was teal.")])
        .await;
    pty.send("The colour is teal\r/clear\rSomething else\r/resume\r");

    pty.answer("1. The colour is teal", 1);
    pty.send("What was it?\r");
    pty.shows("It was teal.");

    let sent = Vec::from_iter(
        model
            .requests()
            .iter()
            .map(|body| body["messages"].to_string()),
    );
    assert!(
        !sent[1].contains("teal") && !sent[2].contains("Something else"),
        "{sent:?}"
    );
    pty.send("/exit\r");
    assert!(pty.end().success());
    pty.shows("modhost --resume ");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_mod_is_shown_with_its_grants_and_once_off_draws_nothing() {
    let scratch = Scratch::new();
    let health = Server::start(|_| Reply::text(502, "")).await;
    scratch.with_four_mods(&format!("{}/health", health.url));
    let (pty, _model) = scratch.open(&[], []).await;
    pty.shows("shop is down: HTTP 502");

    pty.send("/mods\r");
    pty.answer("1. prod-radar", 1);
    assert_has(&pty.shows("Switch it off"), &health.port.to_string());
    pty.answer("Switch it off", 2);

    let screen = pty.shows("prod-radar is off in your config");
    assert!(
        !screen.contains("✗ shop") && !screen.contains("■ prod-radar"),
        "{screen}"
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_mod_is_added_only_with_consent() {
    let scratch = Scratch::new();
    scratch.write(
        "tiny/mod.toml",
        "name = 'tiny'\nversion = '1.0.0'\nrole = 'observer'\n",
    );
    scratch.write("tiny/mod.wasm", crate::support::test_mod("empty"));
    let (pty, _model) = scratch.open(&[], []).await;

    pty.send("/mods add tiny\r");
    pty.answer("Add the mod tiny?", 1);
    pty.shows("Nothing was added.");
    assert!(!scratch.modhost_home.join("config.toml").exists());

    pty.send("/mods add tiny\r");
    pty.answer("Add the mod tiny?", 2);
    pty.shows("Added tiny");
    assert_has(
        &scratch.read(scratch.modhost_home.join("config.toml")),
        "sha256",
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn an_always_is_listed_and_can_be_taken_back() {
    let scratch = Scratch::new();
    scratch.fake("deploy");
    let script = [
        bash("deploy"),
        bash("deploy"),
        json!("Twice."),
        bash("deploy"),
    ];
    let (pty, _model) = scratch.open(&[], script).await;
    pty.send("Go\r");
    pty.answer("Run this command?", 4);
    pty.shows("Twice.");

    pty.send("/permissions\r");
    pty.answer("Take back: deploy", 2);
    pty.send("Again\r");

    pty.shows("Run this command?");
    assert_eq!(scratch.calls(), "deploy \ndeploy \n");
}

#[tokio::test(flavor = "multi_thread")]
async fn the_mode_and_the_model_that_the_person_picks_hold_for_the_next_request() {
    let scratch = Scratch::new();
    let write = json!({"Write": {"file_path": "new.txt", "content": "fresh\n"}});
    let (pty, model) = scratch.open(&[], [write]).await;

    pty.send("\x1b[Z");
    pty.shows("accepts edits");
    pty.send("/model claude-other\r!echo aside\rGo\r");
    pty.shows("1 + fresh");
    pty.shows("● done");

    assert_eq!(model.requests()[0]["model"], "claude-other");
    assert_has(&model.told(), "$ echo aside");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_mistyped_command_reaches_no_model_and_comes_back() {
    let scratch = Scratch::new();
    let (pty, model) = scratch.open(&[], []).await;
    pty.send("/resmue\r");
    pty.shows("Did you mean /resume?");
    pty.until("the draft", |screen| {
        screen.contents().matches("❯ /resmue").count() == 2
    });
    assert!(model.requests().is_empty());
}

#[tokio::test(flavor = "multi_thread")]
async fn files_complete_but_for_ignored_ones() {
    let scratch = Scratch::new();
    scratch.git(".", &["init"]);
    scratch.write(".gitignore", "built/\n");
    scratch.write("built/parser.o", "");
    scratch.write("src/parser.rs", "");
    let (pty, _model) = scratch.open(&[], []).await;

    pty.send("Read @pars");
    assert!(!pty.shows("› src/parser.rs").contains("parser.o"));
    pty.send("\tnow");

    pty.shows("❯ Read @src/parser.rs now");
}
