//! `modhost demo`.

use std::{fs, process::Command};

use crate::support::{Pty, Run, Scratch, assert_has};

/// The demo, among a person's programs and files, which it must leave alone.
fn demo(scratch: &Scratch) -> Command {
    for program in ["docker", "psql", "gh", "ssh"] {
        scratch.fake(program);
    }
    scratch.configure("not TOML");
    scratch.write(scratch.home.join(".gitconfig"), "[not a config");
    fs::create_dir(scratch.root.join("tmp's")).unwrap();
    let mut demo = scratch.modhost(&["demo"]);
    demo.env("TMPDIR", scratch.root.join("tmp's"));
    demo.env("GIT_DIR", scratch.project.join(".git"));
    demo
}

#[track_caller]
fn assert_left_nothing(scratch: &Scratch) {
    assert_eq!(scratch.calls(), "");
    for folder in [&scratch.project, &scratch.root.join("tmp's")] {
        assert_eq!(fs::read_dir(folder).unwrap().count(), 0, "{folder:?}");
    }
}

#[test]
fn without_a_terminal_it_prints_the_whole_story_and_touches_nothing() {
    let scratch = Scratch::new();

    let printed = demo(&scratch).run().exits(0).stdout;

    let mut rest = printed.as_str();
    for moment in [
        "scripted model",
        "prod-radar reloaded",
        "shop is down: HTTP 502",
        "Refused by vps-guard · image-prune-all",
        "✓ Bash docker image prune -f",
        "The band of prod-radar is gone",
        "Make this edit?",
        "add a line to docs/wiki/log.md",
        "The band of finish-task is gone",
        "Refused (write)",
        "The mod prod-query asks",
        "1042,[email],59.00",
        "vps-guard reloaded",
        "Refused by vps-guard · force-push",
    ] {
        assert_has(rest, moment);
        rest = &rest[rest.find(moment).unwrap()..];
    }
    assert!(!printed.contains('\x1b'));
    assert_left_nothing(&scratch);
}

#[test]
fn on_a_terminal_it_runs_nothing_that_is_typed_and_clears_up_after_a_signal() {
    let scratch = Scratch::new();
    let mut pty = Pty::spawn(&demo(&scratch), 100, 50);
    pty.shows("❯ Good morning");

    pty.send(&format!(
        "\x15!echo > '{}/escaped'\r",
        scratch.project.display()
    ));
    pty.shows("knows only its script");
    pty.signal(rustix::process::Signal::TERM);

    assert_eq!(pty.end().code(), Some(143));
    assert_left_nothing(&scratch);
}
