//! The built-in tools.

use std::{
    fs,
    os::unix::fs::{PermissionsExt, symlink},
};

use serde_json::json;

use super::{BYPASS, has_ended, read, write};
use crate::support::{Reply, Scratch, Server, assert_has, bash, until};

#[tokio::test(flavor = "multi_thread")]
async fn bash_has_no_key_no_input_and_its_outputs_in_order() {
    let calls = [
        bash("env"),
        bash("echo a; echo b >&2; cat; echo c $#"),
        bash("grep x /dev/null"),
        bash("kill -9 $$"),
    ];
    let results = Scratch::new().play(BYPASS, calls).await.model.results();
    assert_has(&results[0], "HOME=");
    assert!(!results[0].contains("sk-ant-dummy"));
    assert_eq!(
        results[1..],
        ["a\nb\nc 0", "\n(exit code 1)", "! Exit code 137\n"]
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_timeout_kills_the_whole_group_and_keeps_the_output() {
    let scratch = Scratch::new();
    let call = json!({"Bash": {"command": "sleep 600 & echo $! > id; echo so far; wait", "timeout": 2000}});
    assert_eq!(
        scratch.play(BYPASS, [call]).await.model.results(),
        ["! The command timed out after 2s.\nso far"]
    );
    until("the child is gone", || has_ended(&scratch.read("id"))).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_background_process_outlives_its_call_and_does_not_hold_it_up() {
    let start = bash("mkfifo in out; (cat in; echo alive > out) & echo started");
    let results = Scratch::new()
        .play(BYPASS, [start, bash("echo go > in; cat out")])
        .await
        .model
        .results();
    assert_eq!(results, ["started", "alive"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_long_output_loses_its_middle_and_a_long_command_runs() {
    let long = format!("wc -c <<'END'\n{}\nEND", "x".repeat(200_000));
    let results = Scratch::new()
        .play(BYPASS, [bash("seq 200000"), bash(&long)])
        .await
        .model
        .results();
    assert!(
        results[0].starts_with("1\n2\n")
            && results[0].ends_with("\n200000")
            && results[0].len() < 30_100
    );
    assert_has(&results[0], "bytes are left out here");
    assert_eq!(results[1], "200001");
}

#[tokio::test(flavor = "multi_thread")]
async fn the_folder_is_put_back_when_it_leaves_the_project_or_is_gone() {
    let scratch = Scratch::new();
    let calls = [
        bash("cd /usr"),
        bash("mkdir a; cd a"),
        bash("rmdir ../a"),
        bash("touch lost"),
        bash("pwd"),
    ];
    let results = scratch.play(BYPASS, calls).await.model.results();
    assert_has(&results[0], "put back");
    assert_eq!(results[4], scratch.project.to_str().unwrap());
}

#[tokio::test(flavor = "multi_thread")]
async fn a_file_that_changed_since_it_was_read_is_not_overwritten() {
    let scratch = Scratch::new();
    scratch.write("a", "one\n");
    let edit = json!({"Edit": {"file_path": "a", "old_string": "o", "new_string": "0"}});
    let calls = [
        read("a"),
        bash("echo two > a"),
        write("a", "mine\n"),
        edit.clone(),
        read("a"),
        edit,
    ];
    let results = scratch.play(BYPASS, calls).await.model.results();
    assert_has(&results[2], "has changed since you read it");
    assert_has(&results[3], "has changed since you read it");
    assert_eq!(scratch.read("a"), "tw0\n");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_write_keeps_the_mode_the_link_the_line_ends_and_the_byte_order_mark() {
    let scratch = Scratch::new();
    let script = scratch.write("run", "#!/bin/sh\n");
    scratch.write("dos", "\u{feff}a\r\n");
    symlink("run", scratch.project.join("link")).unwrap();
    let usual = scratch.write("usual", "");
    let calls = [
        read("link"),
        write("link", "new\n"),
        read("dos"),
        write("dos", "b\nc\n"),
        write("a/b/fresh", "x"),
    ];
    assert_eq!(
        scratch.play(BYPASS, calls).await.model.results()[2],
        "1\ta\n"
    );
    let mode = |path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    assert_eq!(
        (scratch.read("run").as_str(), mode(script)),
        ("new\n", 0o755)
    );
    assert_eq!(scratch.read("dos"), "\u{feff}b\r\nc\r\n");
    assert_eq!(mode(scratch.project.join("a/b/fresh")), mode(usual));
}

#[tokio::test(flavor = "multi_thread")]
async fn read_shows_pictures_and_refuses_what_is_no_text() {
    let scratch = Scratch::new();
    scratch.write("shot", b"\x89PNG\r\n");
    scratch.write("program.png", b"\x7fELF\0");
    scratch.write("latin", b"caf\xe9 a\n");
    let edit = json!({"Edit": {"file_path": "latin", "old_string": " a", "new_string": " b"}});
    let calls = [
        read("shot"),
        read("program.png"),
        bash("mkfifo pipe"),
        read("pipe"),
        read("latin"),
        edit,
    ];
    let model = scratch.play(BYPASS, calls).await.model;
    let source = json!({"type": "base64", "media_type": "image/png", "data": "iVBORw0K"});
    assert_eq!(
        model.tool_results()[0]["content"][1],
        json!({"type": "image", "source": source})
    );
    assert_has(&model.results()[1], "is binary");
    assert_has(&model.results()[3], "not a regular file");
    assert_has(&model.results()[5], "an edit would damage it");
}

#[tokio::test(flavor = "multi_thread")]
async fn grep_has_ripgreps_modes_and_leaves_out_what_git_ignores() {
    let scratch = Scratch::new();
    scratch.git(".", &["init"]);
    scratch.write(".gitignore", "built.rs\n");
    scratch.write("built.rs", "needle\n");
    scratch.write("src/a.rs", "one\r\nNeedle\r\nneedle\r\n");
    scratch.write("b.py", "needle\n");
    symlink(
        scratch.write(scratch.home.join("key"), "needle\n"),
        scratch.project.join("link"),
    )
    .unwrap();
    let calls = [
        json!({"pattern": "needle$"}),
        json!({"pattern": "needle", "glob": "*.rs", "-i": true, "output_mode": "count"}),
        json!({"pattern": "Needle", "type": "rust", "-B": 1, "output_mode": "content"}),
        json!({"pattern": "one.+Needle", "multiline": true, "path": "src/a.rs"}),
        json!({"pattern": "needle", "head_limit": 1}),
    ];
    let calls = [
        calls.map(|input| json!({"Grep": input})).into(),
        json!({"Grep": {"pattern": "("}}),
        json!({"Glob": {"pattern": "../home/*"}}),
    ];
    let results = scratch.play(&[], calls).await.model.results();
    let more = "b.py\n[There is more. Go on with offset 1.]";
    assert_eq!(
        results[..5],
        [
            "b.py\nsrc/a.rs\n",
            "src/a.rs:2\n",
            "src/a.rs-1-one\nsrc/a.rs:2:Needle\n",
            "src/a.rs\n",
            more
        ]
    );
    assert_has(&results[5], "unclosed group");
    assert_has(&results[6], "leaves the folder");
}

#[tokio::test(flavor = "multi_thread")]
async fn web_fetch_gives_text_and_stays_on_the_approved_origin() {
    let other = Server::start(|_| Reply::text(200, "private")).await;
    let away = other.url.clone();
    let site = Server::start(move |request| match request.path.as_str() {
        "/old" => Reply::redirect(301, "/page"),
        "/page" => Reply::Full(
            200,
            ("content-type", "text/html".to_owned()),
            b"<h1>Caf&eacute;</h1><script>x()</script>".into(),
        ),
        "/long" => Reply::text(200, "word ".repeat(10_000)),
        _ => Reply::redirect(302, &away),
    })
    .await;
    let fetch =
        |path| json!({"WebFetch": {"url": format!("{}/{path}", site.url), "prompt": "the gist"}});
    let scratch = Scratch::new();
    assert_has(
        &scratch.play(&[], [fetch("page")]).await.model.results()[0],
        "No rule allows 127.0.0.1",
    );
    assert!(site.requests().is_empty());

    let allowed = ["--allowedTools", "WebFetch(domain:127.0.0.1)"];
    let model = scratch
        .play(&allowed, ["old", "away", "long"].map(fetch))
        .await
        .model;
    assert_eq!(model.results()[0], "# Café\n");
    assert_has(&model.results()[1], &format!("redirects to {}", other.url));
    assert!(other.requests().is_empty());
    assert_has(&model.asides()[0].to_string(), "The request: the gist");
    assert_eq!(model.results()[2], "done");
}

#[tokio::test(flavor = "multi_thread")]
async fn the_task_list_lasts_into_a_resumed_session() {
    let scratch = Scratch::new();
    let create = |subject| json!({"TaskCreate": {"subject": subject}});
    let update = json!({"TaskUpdate": {"taskId": "2", "status": "in_progress"}});
    let script = [
        create("Plan"),
        create("Build"),
        update,
        json!("Later."),
        json!({"TaskList": {}}),
    ];
    scratch.play(&[], script.clone()).await;
    let results = scratch.play(&["--continue"], script).await.model.results();
    assert_eq!(results[3], "1. [pending] Plan\n2. [in_progress] Build");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_cat_counts_as_a_read_only_if_it_showed_the_whole_file() {
    let scratch = Scratch::new();
    scratch.write("short", "one\n");
    scratch.write("long", "one\n".repeat(20_000));
    let calls = [
        bash("cat short"),
        write("short", "x"),
        bash("cat long"),
        write("long", "x"),
    ];
    let results = scratch.play(BYPASS, calls).await.model.results();
    assert_eq!(scratch.read("short"), "x");
    assert_has(&results[3], "has not been read yet");
}

#[tokio::test(flavor = "multi_thread")]
async fn numbers_may_be_in_quotes_and_bash_is_marked_and_has_no_background_mode() {
    let scratch = Scratch::new();
    scratch.write("7", "one\ntwo\n");
    let calls = [
        json!({"Read": {"file_path": "7", "offset": "2"}}),
        bash("echo $CLAUDECODE"),
        json!({"Bash": {"command": "touch ran", "run_in_background": true}}),
    ];
    let results = scratch.play(BYPASS, calls).await.model.results();
    assert_eq!(results[..2], ["2\ttwo\n", "1"]);
    assert_has(&results[2], "there is no run_in_background");
    assert!(!scratch.project.join("ran").exists());
}

#[tokio::test(flavor = "multi_thread")]
async fn write_keeps_the_lines_that_read_left_out_until_they_are_read() {
    let scratch = Scratch::new();
    scratch.write("long", "line\n".repeat(3000));
    let read = |offset| json!({"Read": {"file_path": "long", "offset": offset}});
    let write = json!({"Write": {"file_path": "long", "content": "new"}});
    let calls = [read(1), write.clone(), read(2001), write];
    let results = scratch
        .play(&["--allowedTools", "Write"], calls)
        .await
        .model
        .results();
    assert_has(&results[1], "from line 2001 on");
    assert_eq!(scratch.read("long"), "new");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_secret_in_the_environment_is_not_shown_unasked() {
    let calls = [
        bash(r#"echo "${GITHUB_TOKEN} $PWD""#),
        bash("echo '$GITHUB_TOKEN'"),
    ];
    let results = Scratch::new().play(&[], calls).await.model.results();
    assert_has(&results[0], "No rule allows showing $GITHUB_TOKEN");
    assert_eq!(results[1], "$GITHUB_TOKEN");
}
