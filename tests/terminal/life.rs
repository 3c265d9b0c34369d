//! How a session begins and ends.

use std::path::Path;

use rustix::process::Signal;
use serde_json::json;

use super::READY;
use crate::support::{Pty, Run, Scratch, assert_has, until};

#[test]
fn with_no_model_it_opens_says_how_to_set_one_and_keeps_the_prompt() {
    let scratch = Scratch::new();
    let mut pty = Pty::spawn(&scratch.modhost(&[]), 80, 40);
    pty.shows("set ANTHROPIC_API_KEY");

    pty.send("Mend the parser\r");

    let is_back = |text: String| text.matches("❯ Mend the parser").count() == 2;
    pty.until("the draft", |screen| is_back(screen.contents()));
    pty.send("\x03\x04");
    assert!(pty.end().success());
}

#[test]
fn a_shell_command_needs_no_model_and_meets_the_guards_and_the_deny_rules() {
    let scratch = Scratch::new();
    scratch.fake("docker");
    scratch.settings(json!({"permissions": {"deny": ["Bash(docker stop *)"]}}));
    let pty = Pty::spawn(&scratch.modhost(&[]), 80, 60);

    pty.send("!docker ps; echo $((6 * 7))");
    pty.shows("no model");
    pty.send("\r");
    pty.shows("└ 42");
    pty.send("!docker volume prune -f\r");
    pty.shows("Refused by vps-guard · volume-prune");
    pty.send("!docker stop shop\r");
    pty.shows("Refused by modhost · deny-rule");

    assert_eq!(scratch.calls(), "docker ps\n");
}

#[test]
fn without_a_terminal_it_says_what_to_do() {
    assert_has(
        &Scratch::new().modhost(&[]).run().exits(2).stderr,
        "there is no terminal",
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_signal_gives_the_terminal_back_ends_the_children_and_keeps_the_draft() {
    for (signal, code) in [(Signal::TERM, 143), (Signal::HUP, 129)] {
        let scratch = Scratch::new();
        let (mut pty, _model) = scratch.open(&[], []).await;
        pty.send("!sleep 600 & echo $! > id; mv id child; wait\ra draft");
        until("the child runs", || scratch.project.join("child").exists()).await;
        pty.shows("❯ a draft");

        pty.signal(signal);

        assert_eq!(pty.end().code(), Some(code));
        let program = format!("/proc/{}/exe", scratch.read("child").trim());
        until("the child has ended", || !Path::new(&program).exists()).await;
        let (pty, _model) = scratch.open(&[], []).await;
        pty.send("\x1b[A");
        pty.shows("❯ a draft");
    }
}

#[test]
fn a_burst_of_keys_is_read_to_its_end() {
    let scratch = Scratch::new();
    let pty = Pty::spawn(&scratch.modhost(&[]), 80, 40);
    pty.shows(READY);
    pty.send(&format!("{}the end", "\x01".repeat(3000)));
    pty.shows("❯ the end");
}

#[test]
fn with_no_color_no_cell_has_one() {
    let scratch = Scratch::new();
    let pty = Pty::spawn(scratch.modhost(&[]).env("NO_COLOR", "1"), 80, 40);
    pty.shows(READY);
    pty.send("!false\r");
    let screen = pty.until("the failure", |screen| screen.contents().contains("✗ Bash"));
    let cells = (0..40).flat_map(|row| (0..80).map(move |column| (row, column)));
    for cell in cells.filter_map(|(row, column)| screen.cell(row, column)) {
        assert_eq!([cell.fgcolor(), cell.bgcolor()], [vt100::Color::Default; 2]);
    }
}

#[test]
fn a_project_takes_effect_only_once_the_person_trusts_it() {
    let scratch = Scratch::new();
    scratch.write(
        ".claude/settings.json",
        json!({"env": {"GREETING": "hello"}}).to_string(),
    );
    for (choice, seen) in [(1, "└ []"), (2, "└ [hello]")] {
        let pty = Pty::spawn(&scratch.modhost(&[]), 80, 50);
        pty.answer("Trust this project?", choice);
        pty.shows(READY);
        pty.send("!echo \"[$GREETING]\"\r");
        pty.shows(seen);
    }
}

#[test]
fn the_draft_can_be_written_in_an_editor() {
    let scratch = Scratch::new();
    let editor = scratch.write(
        "editor",
        "#!/bin/sh\necho editing; read -r more; echo \" $more\" >> \"$1\"\n",
    );
    let mut modhost = scratch.modhost(&[]);
    let pty = Pty::spawn(
        modhost.env("EDITOR", format!("'{}'", editor.display())),
        80,
        40,
    );
    pty.shows(READY);

    pty.send("Begun\x07");
    pty.shows("editing");
    pty.send("and ended\r");

    pty.shows("❯ Begun and ended");
}
