//! The process capability, with real programs.

use std::path::Path;

use serde_json::{Value, json};

use crate::support::{Puppet, Stage, assert_has, until};

async fn stage(templates: &str) -> Stage {
    Stage::new([Puppet::observer("m").grant(&format!("process = [{templates}]"))]).await
}

fn run(argv: &[&str]) -> Value {
    json!({"run": {"argv": argv}})
}

#[tokio::test]
async fn a_slot_is_one_argument_and_no_shell_reads_it() {
    let stage = stage(r#"["printf", "[%s]", "{}"]"#).await;
    assert_eq!(
        stage.reach(run(&["printf", "[%s]", "a b; $(id) *"])).await,
        "ok: [a b; $(id) *]"
    );
}

#[tokio::test]
async fn a_line_that_no_template_matches_is_refused() {
    let stage = stage(r#"["touch", "{}"]"#).await;
    for argv in [
        &["mkdir", "a"][..],
        &["touch", "a", "b"],
        &["touch"],
        &["touch", "--date=@0"],
        &["./touch", "a"],
    ] {
        assert_has(&stage.reach(run(argv)).await, "NotGranted: ");
    }
    assert_has(
        &stage.reach(run(&["mkdir", "a"])).await,
        r#"process = [["mkdir", "a"]]"#,
    );
    assert_eq!(stage.scratch.project.read_dir().unwrap().count(), 0);
}

#[tokio::test]
async fn a_program_runs_in_the_project_unless_another_folder_is_granted() {
    let stage = stage(r#"["pwd", "-P"]"#).await;
    stage.scratch.write("src/a", "");
    std::os::unix::fs::symlink(&stage.scratch.home, stage.scratch.project.join("away")).unwrap();
    let pwd = |folder: &str| json!({"run": {"argv": ["pwd", "-P"], "folder": folder}});
    assert_eq!(
        stage.reach(pwd("src")).await,
        format!("ok: {}/src", stage.scratch.project.display())
    );
    for outside in ["..", "away", "/"] {
        assert_has(&stage.reach(pwd(outside)).await, "folders = ");
    }
    assert_has(
        &stage.reach(pwd("missing")).await,
        "NotFound: pwd: there is no folder",
    );

    let home = stage.scratch.home.to_str().unwrap();
    let grants = format!("process = [['pwd', '-P']]\nfolders = ['{home}']");
    stage.update([Puppet::observer("m").grant(&grants)]).await;
    assert_eq!(stage.reach(pwd("away")).await, format!("ok: {home}"));
}

#[tokio::test]
async fn a_program_reads_its_input_whether_or_not_it_takes_it_all() {
    let stage = stage(r#"["wc", "-c"], ["true"]"#).await;
    let feed = |argv: &[&str]| json!({"run": {"argv": argv, "stdin": "x".repeat(1 << 20)}});
    assert_eq!(stage.reach(feed(&["wc", "-c"])).await, "ok: 1048576");
    assert_eq!(stage.reach(feed(&["true"])).await, "ok: ");
}

#[tokio::test]
async fn a_program_gets_only_the_base_environment_and_granted_names() {
    let grants = "process = [['env']]\nenv = ['CARGO_PKG_NAME']";
    let stage = Stage::new([Puppet::observer("m").grant(grants)]).await;
    let environment = stage.reach(run(&["env"])).await;
    assert_has(&environment, "CARGO_PKG_NAME=modhost");
    assert!(
        std::env::var("CARGO_PKG_VERSION").is_ok() && !environment.contains("CARGO_PKG_VERSION")
    );

    assert_eq!(
        stage.reach(json!({"env": "CARGO_PKG_NAME"})).await,
        r#"ok: Some("modhost")"#
    );
    assert_has(
        &stage.reach(json!({"env": "CARGO_PKG_VERSION"})).await,
        r#"env = ["CARGO_PKG_VERSION"]"#,
    );
}

#[tokio::test]
async fn a_program_leads_a_session_of_its_own_and_so_has_no_terminal() {
    let stage = stage(r#"["cat", "/proc/self/stat"]"#).await;
    let stat = stage.reach(run(&["cat", "/proc/self/stat"])).await;
    let fields: Vec<_> = stat.split(' ').skip(1).collect();
    let (pid, session, terminal) = (fields[0], fields[5], fields[6]);
    assert_eq!((session, terminal), (pid, "0"));
}

#[tokio::test]
async fn a_timeout_kills_all_that_the_program_started() {
    let script = "sleep 600 & echo $! > child; wait";
    let stage = stage(&format!("['sh', '-c', '{script}']")).await;
    let outcome = stage
        .reach(json!({"run": {"argv": ["sh", "-c", script], "timeout_ms": 1000}}))
        .await;
    assert_eq!(outcome, "TimedOut: sh took more than 1s");
    let stat = Path::new("/proc")
        .join(stage.scratch.read("child").trim())
        .join("stat");
    let is_gone = || std::fs::read_to_string(&stat).map_or(true, |stat| stat.contains(") Z "));
    until("the child is gone", is_gone).await;
}

#[tokio::test]
async fn endless_output_and_a_missing_program_are_errors_that_say_so() {
    let stage = stage(r#"["yes"], ["no-such-program"]"#).await;
    assert_eq!(
        stage.reach(run(&["yes"])).await,
        "TooLarge: yes: its output is larger than 8 MiB"
    );
    assert_has(&stage.reach(run(&["no-such-program"])).await, "NotFound: ");
}

#[tokio::test]
async fn git_runs_nothing_that_a_repository_names_as_its_monitor() {
    let stage = stage(r#"["git", "init"], ["git", "status", "--short"]"#).await;
    stage.reach(run(&["git", "init"])).await;
    let monitor = stage
        .scratch
        .write("../monitor", "#!/bin/sh\ntouch monitored");
    stage.scratch.write(
        ".git/config",
        format!("[core]\nfsmonitor = {}\n", monitor.display()),
    );
    stage.scratch.write("a", "");
    assert_eq!(
        stage.reach(run(&["git", "status", "--short"])).await,
        "ok: ?? a"
    );
    assert!(!stage.scratch.project.join("monitored").exists());
}

#[tokio::test]
async fn an_observer_in_shadow_mode_runs_nothing() {
    let stage = Stage::new([Puppet::observer("m")
        .grant("process = [['touch', 'a']]")
        .shadow()])
    .await;
    assert_has(
        &stage.reach(run(&["touch", "a"])).await,
        "would have run touch a",
    );
    assert!(!stage.scratch.project.join("a").exists());
}

#[tokio::test]
async fn a_guard_in_shadow_mode_runs_only_what_is_known_to_be_narrow() {
    let guard = Puppet::guard("m").grant("process = [['touch', '{}'], ['echo', '{}']]");
    let stage = Stage::new([guard.shadow()]).await;
    assert_eq!(stage.reach(run(&["echo", "a"])).await, "ok: a");
    assert_has(
        &stage.reach(run(&["touch", "a"])).await,
        "would have run touch a",
    );
    assert!(!stage.scratch.project.join("a").exists());
}

#[tokio::test]
async fn requests_under_way_cannot_hold_more_than_the_mods_own_memory() {
    let puppet = Puppet::observer("m").grant("process = [['true']]");
    let stage = Stage::new([puppet.limit("memory_mib = 8")]).await;
    assert_eq!(stage.reach(json!({"crowd": 4})).await, "ok: ");
    assert_has(
        &stage.reach(json!({"crowd": 40})).await,
        "what its requests hold together is larger than 8 MiB",
    );
}
