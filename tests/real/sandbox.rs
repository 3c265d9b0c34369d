//! The `sandbox` setting, with the real bubblewrap.

use serde_json::json;

use crate::support::{Reply, Scratch, Server, assert_has, bash};

#[tokio::test(flavor = "multi_thread")]
async fn a_confined_command_needs_no_approval_and_reaches_only_the_project() {
    let (scratch, server) = (
        Scratch::new(),
        Server::start(|_| Reply::text(200, "")).await,
    );
    scratch.git(".", &["init"]);
    scratch.write(".env", "hunter2");
    // Scripts, whose effects no rule can see.
    let outside = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let scripts = [
        "touch inside".to_owned(),
        format!("touch '{}/a'", outside.path().display()),
        "touch .git/hooks/pre-commit".to_owned(),
        "mv .git old".to_owned(),
        format!("exec 3<>/dev/tcp/127.0.0.1/{}", server.port),
        "cat .env".to_owned(),
    ];
    let mut calls = Vec::new();
    for (number, script) in scripts.iter().enumerate() {
        scratch.write(format!("s{number}"), format!("#!/bin/bash\n{script}\n"));
        calls.push(bash(&format!("./s{number}")));
    }
    scratch
        .settings(json!({"sandbox": {"enabled": true}, "permissions": {"deny": ["Read(.env)"]}}));
    let results = scratch.play(&[], calls.clone()).await.model.results();
    assert_eq!(results[0], "(no output)");
    assert!(scratch.project.join("inside").exists());
    assert!(
        results[1..5]
            .iter()
            .all(|result| result.starts_with("! Exit code 1")),
        "{results:#?}"
    );
    assert!(!results[5].contains("hunter2"));

    scratch.settings(json!({"sandbox": {"enabled": true, "excludedCommands": ["./s4"]}}));
    assert_has(
        &scratch.play(&[], &calls[4..5]).await.model.results()[0],
        "No rule allows",
    );
    assert_eq!(
        scratch
            .play(&["--allowedTools", "Bash"], &calls[4..5])
            .await
            .model
            .results(),
        ["(no output)"]
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn nothing_runs_when_the_sandbox_cannot_be_made() {
    let scratch = Scratch::new();
    scratch.write(
        scratch.root.join("bin/bwrap"),
        "#!/bin/sh\necho 'bwrap: no namespaces' >&2\nexit 1\n",
    );
    scratch.settings(json!({"sandbox": {"enabled": true}}));
    assert_has(
        &scratch.play(&[], [bash("touch a")]).await.model.results()[0],
        "bwrap: no namespaces",
    );
    assert!(!scratch.project.join("a").exists());
}
