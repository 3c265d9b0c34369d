//! The `sandbox` setting, with the real bubblewrap.

use serde_json::json;

use crate::support::{Model, Reply, Run, Scratch, Server, assert_has, bash};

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

#[tokio::test(flavor = "multi_thread")]
async fn a_missing_protected_path_cannot_be_made_and_nothing_is_left_in_its_place() {
    let scratch = Scratch::new();
    let script = "#!/bin/sh\nrm -rf .mcp.json .vscode\necho x > .mcp.json\nmkdir -p .vscode\necho x > .vscode/tasks.json\n";
    scratch.write("make", script);
    scratch.settings(json!({"sandbox": {"enabled": true}}));
    let count = || scratch.project.read_dir().unwrap().count();
    let before = count();
    let results = scratch.play(&[], [bash("./make")]).await.model.results();
    assert_has(&results[0], "tasks.json: Read-only file system");
    assert_eq!(count(), before);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_projects_deny_write_does_not_bring_back_what_was_emptied() {
    let (scratch, beside) = (Scratch::new(), tempfile::tempdir_in("/tmp").unwrap());
    let note = scratch.write(beside.path().join("note"), "private");
    let denied = json!({"sandbox": {"filesystem": {"denyWrite": [beside.path()]}}});
    scratch.write(".claude/settings.json", denied.to_string());
    scratch.settings(json!({"sandbox": {"enabled": true}}));
    let call = bash(&format!("cat {}", note.display()));
    assert_has(
        &scratch.play(&[], [call]).await.model.results()[0],
        "No such file",
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_confined_command_reads_no_key_and_no_denied_file_however_deep() {
    let scratch = Scratch::new();
    let home = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let key = scratch.write(home.path().join(".ssh/id"), "hunter2");
    for file in ["api/.env", "api/tls/key.pem", "named"] {
        scratch.write(file, "hunter2");
    }
    scratch.write("api/open", "hunter-free");
    let sandbox = json!({
        "enabled": true,
        "filesystem": {"denyRead": [scratch.project.join("**/*.pem")]},
        "credentials": {"files": [{"path": scratch.project.join("named")}], "envVars": [{"name": "SHOP"}]},
    });
    let settings = json!({"sandbox": sandbox, "permissions": {"deny": ["Read(.env)"]}});
    let model = Model::start(vec![bash(&format!(
        "grep -r hunter .; cat {}; env",
        key.display()
    ))])
    .await;
    let mut agent = scratch.agent(
        &model.server.url,
        &["Begin.", "--settings", &settings.to_string()],
    );
    agent
        .env("HOME", home.path())
        .env("SHOP", "hunter2")
        .run()
        .exits(0);
    let result = &model.results()[0];
    assert!(
        result.contains("hunter-free") && !result.contains("hunter2"),
        "{result}"
    );
}
