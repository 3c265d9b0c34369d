//! `isolation: worktree`

use serde_json::{Value, json};

use super::{Cast, agent, own_helper, recorded, recording};
use crate::{
    harness::{BYPASS, read, write},
    support::{Puppet, Scratch, assert_has, bash},
};

fn repository() -> Scratch {
    let scratch = Scratch::new();
    own_helper(&scratch, "isolation: worktree");
    scratch.git(".", &["init"]);
    scratch.write(".gitignore", "ignored\n");
    scratch.write("secrets/key", "SECRET");
    scratch.git(".", &["add", "."]);
    scratch.commit(".", "First");
    scratch
}

async fn isolated(scratch: &Scratch, calls: Vec<Value>) -> Cast {
    let cast = Cast::new([("main", vec![agent("helper")]), ("sub", calls)]).await;
    cast.run(scratch, &[&["Begin."], BYPASS].concat()).exits(0);
    cast
}

#[tokio::test(flavor = "multi_thread")]
async fn a_worktree_is_removed_only_if_nothing_happened_in_it() {
    let scratch = repository();
    let counts = || {
        [["worktree", "list"], ["branch", "--list"]]
            .map(|list| scratch.git(".", &list).lines().count())
    };
    assert_eq!(
        isolated(&scratch, vec![bash("ls")])
            .await
            .last("main")
            .results(),
        ["done"]
    );
    assert_eq!(counts(), [1, 1]);
    let changes = [
        "touch new",
        "touch ignored",
        "rm secrets/key",
        "git commit --allow-empty -m Work",
        "git checkout --detach && git commit --allow-empty -m Work && git checkout -",
    ];
    for (change, kept) in changes.into_iter().zip(2..) {
        let cast = isolated(&scratch, vec![bash(change)]).await;
        assert_has(&cast.last("main").results()[0], "worktree is kept in");
        assert_eq!(counts(), [kept; 2], "{change}");
    }
    assert_eq!(scratch.git(".", &["status", "--porcelain"]), "");
}

#[tokio::test(flavor = "multi_thread")]
async fn its_calls_are_judged_in_the_worktree_and_kept_out_of_the_main_checkout() {
    let scratch = repository();
    scratch.settings(json!({"hooks": {"PreToolUse": recording("calls")}}));
    scratch.write(
        ".claude/settings.json",
        json!({"permissions": {"deny": ["Read(/secrets/**)"]}}).to_string(),
    );
    let gate = scratch
        .project
        .join(Puppet::guard("gate").save(&scratch, "gate"));
    scratch.configure(&format!(
        "[mods.gate]\npath = '{}'\nscript = '{}'\nonly = '/worktrees/agent-'\n",
        gate.display(),
        json!({"field": "cwd"})
    ));
    let calls = vec![
        write("made", ""),
        read("secrets/key"),
        write(scratch.project.join("made").to_str().unwrap(), ""),
        bash("git -C ../../.. commit --allow-empty -m Stray"),
        bash("cd ../../.. && git commit --allow-empty -m Stray"),
        json!({"Bash": {"command": "true", "gate": [{"deny": "The guard sees the worktree."}]}}),
        bash("cd /"),
        bash("pwd"),
    ];
    let results = isolated(&scratch, calls).await.last("sub").results();
    let worktree = &results[7];
    assert!(
        worktree.contains("/.claude/worktrees/agent-")
            && scratch.read(format!("{worktree}/made")).is_empty()
    );
    assert_has(&results[1], "deny-rule");
    for refused in &results[2..5] {
        assert_has(refused, "would act on the main checkout");
    }
    assert_eq!(recorded(&scratch, "calls")[1]["cwd"], **worktree);
    assert_has(&results[5], "The guard sees the worktree.");
}

#[tokio::test(flavor = "multi_thread")]
async fn with_no_repository_the_subagent_does_not_run() {
    let scratch = Scratch::new();
    own_helper(&scratch, "isolation: worktree");
    let cast = isolated(&scratch, Vec::new()).await;
    assert_has(
        &cast.last("main").results()[0],
        "! [The subagent did not finish: it needs a git worktree",
    );
    assert!(cast.heard("sub").is_empty());
}

#[tokio::test(flavor = "multi_thread")]
async fn the_rules_of_its_kind_cover_the_copies() {
    let scratch = repository();
    for (rule, can_read) in [
        ("disallowedTools: Read(/secrets/**)", false),
        ("tools: Read(secrets/**)", true),
    ] {
        own_helper(&scratch, &format!("isolation: worktree\n{rule}"));
        let cast = isolated(&scratch, vec![read("secrets/key")]).await;
        assert_eq!(
            cast.last("sub").results()[0].contains("SECRET"),
            can_read,
            "{rule}"
        );
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn it_gets_the_instructions_that_git_does_not_track() {
    let scratch = repository();
    scratch.write("CLAUDE.md", "THE INSTRUCTIONS");
    scratch.write(".claude/rules/a.md", "---\npaths: secrets/*\n---\nTHE RULE");
    let sent = isolated(&scratch, vec![read("secrets/key")])
        .await
        .last("sub");
    assert_eq!(
        ["THE INSTRUCTIONS", "THE RULE"].map(|mark| sent.count(mark)),
        [1, 1]
    );
}
