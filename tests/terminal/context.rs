//! Instructions, skills, subagents and compaction, as the terminal shows them.

use serde_json::json;

use super::READY;
use crate::support::{Model, Pty, Scratch, assert_has, bash, until};

#[tokio::test]
async fn memory_opens_a_file_in_the_editor_and_context_then_lists_it() {
    let scratch = Scratch::new();
    let mut modhost = scratch.modhost(&[]);
    let pty = Pty::spawn(modhost.env("EDITOR", "echo Be brief. >"), 100, 50);
    pty.shows(READY);

    pty.send("/memory\r");
    pty.answer("2. CLAUDE.md", 2);
    pty.shows("An edit is read when");
    let file = scratch.project.join("CLAUDE.md");
    until("the editor has ended", || file.exists() && pty.is_raw()).await;
    pty.send("/context\r");

    assert_has(&pty.shows("tokens are in use"), "project   CLAUDE.md");
    assert_eq!(scratch.read("CLAUDE.md"), "Be brief.\n");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_skill_completes_and_runs_by_name_and_compact_makes_room() {
    let scratch = Scratch::new();
    let skill = "---\ndescription: Greets someone\n---\nWave at $ARGUMENTS.";
    scratch.write(scratch.home.join(".claude/skills/greet/SKILL.md"), skill);
    let (pty, model) = scratch.open(&[], [json!("Waved.")]).await;

    pty.send("/gre");
    pty.shows("Greets someone");
    pty.send("\tthe cat\r");
    assert_has(&pty.shows("● Waved."), "% of context");
    assert_has(&model.told(), "Wave at the cat.");

    pty.send("/compact\r");
    pty.shows("A summary replaced the earlier conversation");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_subagent_is_listed_shows_its_progress_and_asks_under_its_own_name() {
    let scratch = Scratch::new();
    let kind = "---\nname: scout\ndescription: Looks about\ntools: Read\n---\nLook.";
    scratch.write(scratch.home.join(".claude/agents/scout.md"), kind);
    let outside = scratch.write(scratch.root.join("outside.txt"), "far");
    let order = json!({"Agent": {
        "subagent_type": "scout", "description": "Look outside", "prompt": "Go.", "run_in_background": false,
    }});
    let asides = vec![json!({"Read": {"file_path": outside}}), json!("It is far.")];
    let (pty, _model) = scratch.open_with(&[], Model::with_asides(vec![order], asides).await);

    pty.send("/agents\r");
    pty.shows("Looks about");
    pty.send("Send the scout\r");
    pty.answer("scout wants this", 1);

    assert_has(&pty.shows("✓ Agent Look outside"), "It is far.");
}

#[tokio::test(flavor = "multi_thread")]
async fn escape_stops_a_fork_that_works_in_the_background() {
    let scratch = Scratch::new();
    let (pty, _model) = scratch
        .open(&["--dangerously-skip-permissions"], [bash("sleep 600")])
        .await;

    pty.send("/fork Wait a while\r");
    pty.shows("call 1: Bash sleep 600");
    pty.shows("in the background · Esc stops it");
    pty.send("\x1b");

    pty.shows("✗ fork");
}

#[tokio::test(flavor = "multi_thread")]
async fn hooks_hear_that_a_session_follows_a_clear() {
    let scratch = Scratch::new();
    let hook =
        json!({"matcher": "clear", "hooks": [{"type": "command", "command": "echo Swept clean"}]});
    scratch.settings(json!({"hooks": {"SessionStart": [hook]}}));
    let (pty, model) = scratch.open(&[], []).await;

    pty.send("/clear\rHello\r");
    pty.shows("● done");

    assert_has(&model.told(), "Swept clean");
}
