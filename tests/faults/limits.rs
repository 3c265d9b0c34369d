//! Globs that are too big to compile, and paths that are too long for any file.

use serde_json::json;

use crate::support::{Puppet, Run, Scratch, assert_has, bash};

const LIMIT: &str = "a glob may have at most 4096 bytes and 64 pairs of braces";

/// Each matches a file called `a`.
fn too_big() -> [String; 2] {
    let deep = format!("{}*{}", "{a,b".repeat(95), "}".repeat(95));
    [deep, format!("{{a,{}}}", "?".repeat(5000))]
}

#[test]
fn a_huge_glob_in_a_manifest_is_an_error_on_its_line() {
    let scratch = Scratch::new();
    for glob in too_big() {
        let puppet = Puppet::guard("m").grant(&format!("read = ['{glob}']"));
        let folder = puppet.save(&scratch, "m");
        let ran = scratch
            .modhost(&["check", "--plugin-dir", &folder, "ls"])
            .run();
        assert_has(&ran.exits(2).stderr, &format!("mod.toml:11: {LIMIT}"));
    }
}

#[test]
fn a_huge_glob_in_a_sweep_could_match_modhosts_files() {
    let scratch = Scratch::new();
    scratch.write(".modhost/config.toml", "");
    for glob in too_big() {
        let call = json!({"command": format!("find . -name '{glob}' -delete")});
        assert_eq!(scratch.verdict(&[], call), "ask modhost/self-protection");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_huge_glob_from_the_model_or_in_a_deny_rule_stops_that_call_and_not_the_agent() {
    let scratch = Scratch::new();
    scratch.write("a", "secret");
    for glob in too_big() {
        scratch.settings(json!({"permissions": {"deny": [format!("Read({glob})")]}}));
        let calls = [
            json!({"Read": {"file_path": "a"}}),
            bash(&format!("cat {glob}")),
        ];
        let results = scratch.play(&[], calls).await.model.results();
        assert!(
            results.len() == 2 && results.iter().all(|result| result.starts_with("! ")),
            "{results:?}"
        );

        scratch.settings(json!({}));
        let played = scratch
            .play(&[], [json!({"Glob": {"pattern": glob}})])
            .await;
        assert_has(&played.model.results()[0], LIMIT);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_huge_path_is_a_tools_error_and_no_wait() {
    let write = json!({"Write": {"file_path": "a/".repeat(500_000) + "b", "content": ""}});
    let scratch = Scratch::new();
    let played = scratch
        .play(&["--permission-mode", "acceptEdits"], [write])
        .await;
    assert!(played.model.results()[0].contains("File name too long"));
}
