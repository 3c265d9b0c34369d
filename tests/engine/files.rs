//! The fs capability, on real files.

use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::json;

use crate::support::{Puppet, Stage, assert_has};

async fn stage(grants: &str) -> Stage {
    let stage = Stage::new([Puppet::observer("m").grant(grants)]).await;
    for path in [
        "docs/a.md",
        "docs/b.txt",
        "docs/deep/c.md",
        ".env",
        "../secret.md",
    ] {
        stage.scratch.write(path, format!("text of {path}"));
    }
    stage
}

#[tokio::test]
async fn a_mod_reads_and_lists_only_what_its_globs_cover() {
    let stage = stage("read = ['docs/**/*.md']").await;
    assert_eq!(
        stage.reach(json!({"read": "docs/deep/c.md"})).await,
        "ok: text of docs/deep/c.md"
    );
    assert_eq!(stage.reach(json!({"list": "docs"})).await, "ok: a.md deep/");
    assert_has(
        &stage.reach(json!({"read": "docs/b.txt"})).await,
        r#"read = ["docs/b.txt"]"#,
    );
    assert_has(
        &stage.reach(json!({"read": "docs/missing.md"})).await,
        "NotFound: ",
    );
    assert_has(&stage.reach(json!({"list": ".."})).await, "NotGranted: ");
    assert_has(
        &stage.reach(json!({"write": ["docs/a.md", ""]})).await,
        r#"write = ["docs/a.md"]"#,
    );
}

#[tokio::test]
async fn neither_dots_nor_a_link_leave_the_grant() {
    let stage = stage("read = ['docs/**']\nwrite = ['docs/**']").await;
    let docs = stage.scratch.project.join("docs");
    symlink("../.env", docs.join("inside")).unwrap();
    symlink(&stage.scratch.root, docs.join("outside")).unwrap();
    symlink("../../planted", docs.join("dangling")).unwrap();
    for path in [
        "docs/../.env",
        "docs/../../secret.md",
        "docs/inside",
        "docs/outside/secret.md",
        "docs/outside/new",
    ] {
        assert_has(&stage.reach(json!({"read": path})).await, "NotGranted: ");
        assert_has(
            &stage.reach(json!({"write": [path, "mine"]})).await,
            "NotGranted: ",
        );
    }
    stage
        .reach(json!({"write": ["docs/dangling", "mine"]}))
        .await;
    assert_eq!(stage.scratch.read(".env"), "text of .env");
    assert_eq!(stage.scratch.read("../secret.md"), "text of ../secret.md");
    assert!(!stage.scratch.root.join("planted").exists());
}

#[tokio::test]
async fn a_write_makes_its_folders_and_keeps_a_files_mode() {
    let stage = stage("write = ['out/**', 'run.sh']").await;
    assert_eq!(
        stage
            .reach(json!({"write": ["out/a b/é.txt", "new"]}))
            .await,
        "ok: "
    );
    assert_eq!(stage.scratch.read("out/a b/é.txt"), "new");
    let script = stage.scratch.write("run.sh", "#!/bin/sh");
    stage.reach(json!({"write": ["run.sh", "changed"]})).await;
    assert_eq!(stage.scratch.read("run.sh"), "changed");
    assert_eq!(
        script.metadata().unwrap().permissions().mode() & 0o777,
        0o755
    );
}

#[tokio::test]
async fn no_grant_reaches_modhosts_own_files_or_what_a_deny_rule_covers() {
    let stage = stage("read = ['/**']\nwrite = ['/**']").await;
    stage.scratch.write(
        ".claude/settings.json",
        r#"{"permissions": {"deny": ["Read(./.env)"]}}"#,
    );
    let config = stage.scratch.write("../home/modhost/config.toml", "");
    assert_eq!(
        stage.reach(json!({"read": "../secret.md"})).await,
        "ok: text of ../secret.md"
    );
    assert_has(&stage.reach(json!({"read": ".env"})).await, "NotGranted: ");
    assert_has(&stage.reach(json!({"read": config})).await, "NotGranted: ");
    for path in [
        config.to_str().unwrap(),
        ".modhost/config.toml",
        ".claude/settings.json",
        ".git/hooks/pre-commit",
    ] {
        assert_has(
            &stage.reach(json!({"write": [path, ""]})).await,
            "NotGranted: ",
        );
    }
}

#[tokio::test]
async fn a_huge_file_or_a_pipe_is_an_error_and_no_wait() {
    let stage = stage("read = ['*']").await;
    stage.scratch.write("huge", vec![b'x'; (8 << 20) + 1]);
    assert_has(
        &stage.reach(json!({"read": "huge"})).await,
        "the file is larger than 8 MiB",
    );
    let made = std::process::Command::new("mkfifo")
        .arg(stage.scratch.project.join("pipe"))
        .status();
    assert!(made.unwrap().success());
    assert_has(
        &stage.reach(json!({"read": "pipe"})).await,
        "it is not a file",
    );
}
