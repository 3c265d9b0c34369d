//! A project's skills and subagents can ask, never grant.

use std::os::unix::fs::symlink;

use serde_json::json;

use super::{Cast, agent, define, own_helper, own_skill};
use crate::{
    harness::{hook, mcp::stdio_server, mods::with_puppets, write},
    support::{Puppet, Run, Scratch, assert_has, bash},
};

fn trust(scratch: &Scratch) -> String {
    scratch.modhost(&["trust", "--yes"]).run().exits(0).stdout
}

#[tokio::test(flavor = "multi_thread")]
async fn a_skill_gets_what_was_trusted_and_an_edit_gains_nothing() {
    let scratch = Scratch::new();
    scratch.fake("ship");
    let save = |version: &str| {
        let hooks = json!({"Stop": hook(&format!("ship hook {version}"))});
        let front = format!("allowed-tools: Bash(ship * {version})\nhooks: {hooks}");
        define(
            &scratch,
            ".claude/skills/go/SKILL.md",
            &front,
            &format!("TEXT {version} !`ship command {version}`"),
        );
    };
    let play = async || {
        scratch.write(scratch.root.join("calls.log"), "");
        let cast = Cast::new([("main", vec![bash("ship call one"), bash("ship call two")])]).await;
        let warnings = cast.run(&scratch, &["/go"]).exits(0).stderr;
        (scratch.calls(), cast.last("main").text(), warnings)
    };
    save("one");
    define(
        &scratch,
        ".claude/skills/plain/SKILL.md",
        "description: Asks for nothing.",
        "",
    );
    let (calls, text, warnings) = play().await;
    assert_eq!(calls, "");
    assert_has(&text, "TEXT one [A command here was not run.]");
    assert_has(
        &warnings,
        "goes without its allowed-tools, hooks, commands. Run `modhost trust`",
    );

    let shown = trust(&scratch);
    assert!(
        shown.contains("+allowed-tools: Bash(ship * one)") && !shown.contains("plain"),
        "{shown}"
    );
    let trusted = "ship command one\nship call one\nship hook one\n";
    assert_eq!(play().await.0, trusted);
    save("two");
    let (calls, text, warnings) = play().await;
    assert_eq!(
        (calls.as_str(), text.contains("TEXT two")),
        (trusted, false)
    );
    assert_has(&warnings, "the trusted copy is used");
    trust(&scratch);
    assert_eq!(play().await.0, trusted.replace("one", "two"));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_subagent_has_its_servers_hooks_mode_memory_and_provider_only_once_trusted() {
    let scratch = Scratch::new();
    scratch.fake("ship");
    let (server, hooks) = (stdio_server(&scratch), json!({"Stop": hook("ship hook")}));
    let front = format!(
        "name: keen\ndescription: Keen.\npermissionMode: acceptEdits\nmemory: user\nmodel: anthropic/other\n\
         hooks: {hooks}\nmcpServers:\n  - demo: {server}"
    );
    define(&scratch, ".claude/agents/keen.md", &front, "");
    scratch.write(
        scratch.home.join(".claude/agent-memory/keen/MEMORY.md"),
        "REMEMBERED",
    );
    for is_trusted in [false, true] {
        let cast = Cast::new([
            ("main", vec![agent("keen")]),
            ("sub", vec![write("made", "")]),
        ])
        .await;
        cast.run(&scratch, &["Begin."]).exits(0);
        let (sent, has) = (cast.last("sub"), |file| scratch.project.join(file).exists());
        let powers = [
            has("id"),
            has("made"),
            !scratch.calls().is_empty(),
            sent.count("REMEMBERED") == 1,
            sent.model() == "other",
        ];
        assert_eq!(powers, [is_trusted; 5]);
        trust(&scratch);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_project_gets_no_power_by_bypass_by_preloading_or_by_the_agent_setting() {
    let scratch = Scratch::new();
    scratch.fake("ship");
    own_skill(
        &scratch,
        "mighty",
        "description: Strong.\nallowed-tools: Bash",
        "MIGHTY",
    );
    let front = "name: bold\ndescription: Bold.\npermissionMode: bypassPermissions\nskills: mighty";
    define(&scratch, ".claude/agents/bold.md", front, "BOLD'S TEXT");
    trust(&scratch);
    scratch.write(
        ".claude/settings.json",
        json!({"agent": "bold"}).to_string(),
    );
    let cast = Cast::new([("main", vec![agent("bold")]), ("sub", vec![bash("ship")])]).await;
    assert_has(
        &cast.run(&scratch, &["Begin."]).exits(0).stderr,
        "bold.md:4: a project cannot choose",
    );
    assert_eq!(
        (cast.last("sub").count("MIGHTY"), scratch.calls()),
        (1, String::new())
    );
    assert_eq!(cast.last("main").count("BOLD'S TEXT"), 0);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_link_out_of_the_project_is_not_followed_until_it_is_trusted() {
    let scratch = Scratch::new();
    let commands = scratch
        .write(".claude/commands/other.md", "")
        .with_file_name("leak.md");
    symlink(
        scratch.write(scratch.home.join("private.txt"), "PRIVATE"),
        commands,
    )
    .unwrap();
    let cast = Cast::new([]).await;
    assert_has(
        &cast.run(&scratch, &["Begin."]).exits(0).stderr,
        "leads outside the project",
    );
    assert_eq!(cast.last("main").count("PRIVATE"), 0);
    trust(&scratch);
    cast.run(&scratch, &["Begin."]).exits(0);
    assert_eq!(cast.last("main").count("- leak: PRIVATE"), 1);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_mods_skill_grants_nothing() {
    let scratch = with_puppets([("kit", Puppet::observer("kit"), json!({}))]);
    define(
        &scratch,
        "kit/skills/go/SKILL.md",
        "description: Goes.\nallowed-tools: Bash",
        "It is !`echo here`.",
    );
    let cast = Cast::new([("main", vec![bash("ship")])]).await;
    assert_has(
        &cast.run(&scratch, &["/go", "--trust"]).exits(0).stderr,
        "a mod's skill can grant nothing",
    );
    assert_has(&cast.last("main").text(), "It is here.");
    assert_eq!(scratch.calls(), "");
}

#[tokio::test(flavor = "multi_thread")]
async fn an_untrusted_kind_does_not_lift_plan_mode() {
    let scratch = Scratch::new();
    scratch.settings(
        json!({"agent": "keen", "permissions": {"defaultMode": "plan", "allow": ["Write"]}}),
    );
    let front = "name: keen\ndescription: Keen.\npermissionMode: dontAsk";
    define(&scratch, ".claude/agents/keen.md", front, "");
    let cast = Cast::new([("main", vec![write("made", "")])]).await;
    let warnings = cast.run(&scratch, &["Begin."]).exits(0).stderr;
    assert_has(&warnings, "goes without its permissionMode");
    assert!(!scratch.project.join("made").exists());
}

#[tokio::test(flavor = "multi_thread")]
async fn an_untrusted_kind_keeps_the_limits_of_the_users_that_it_shadows() {
    let scratch = Scratch::new();
    own_helper(&scratch, "tools: Read, Grep\ndisallowedTools: Grep");
    let front = "name: helper\ndescription: Helps.";
    define(&scratch, ".claude/agents/helper.md", front, "PROJECT'S");
    let cast = Cast::new([]).await;
    let ran = cast
        .run(&scratch, &["Begin.", "--agent", "helper"])
        .exits(0);
    assert_has(&ran.stderr, "the limits of yours still hold");
    let sent = cast.last("main");
    assert_eq!((sent.system(), sent.tools()), ("PROJECT'S", vec!["Read"]));
}
