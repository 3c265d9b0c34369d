//! `modhost replay`.

use serde_json::{Value, json};

use crate::support::{Puppet, Run, Scratch, assert_has};

/// A line as Claude Code writes it.
fn assistant(id: &str, input: Value) -> String {
    let content = json!([{"type": "text", "text": "Next."}, {"type": "tool_use", "id": id, "name": "Bash", "input": input}]);
    json!({"type": "assistant", "cwd": "/app", "timestamp": "2027-01-01T00:00:00Z", "message": {"content": content}}).to_string()
}

fn bash(id: &str, command: &str) -> String {
    assistant(id, json!({"command": command}))
}

#[test]
fn refusals_are_listed_once_with_their_line_and_shadow_mode_counts_as_on() {
    let scratch = Scratch::new();
    scratch.configure("[mods.vps-guard]\nmode = 'shadow'");
    let prune = bash("2", "docker volume prune");
    let quoted = prune
        .replace(r#""assistant""#, r#""api-request-blob""#)
        .replace(r#""2""#, r#""9""#);
    let cut = bash("4", "git push -f");
    let first = [&bash("1", "ls"), &prune, &quoted, &cut[..cut.len() - 5]];
    scratch.write("past/a.jsonl", format!("\u{feff}{}", first.join("\r\n")));
    scratch.write(
        "past/deeper/resumed.jsonl",
        [prune.clone(), bash("3", "git push -f")].join("\n"),
    );
    scratch.write("past/notes.txt", "not a transcript");

    let ran = scratch.modhost(&["replay", "past"]).run().exits(0);
    assert_has(
        &ran.stdout,
        "vps-guard would deny volume-prune  past/a.jsonl:2\n  docker volume prune\n",
    );
    assert_has(
        &ran.stdout,
        "Transcripts: 2. Tool calls: 3. Not allowed: 2.",
    );
    assert_has(&ran.stderr, "past/a.jsonl:4: this line is damaged");
    let lines = scratch
        .modhost(&["replay", "--json", "past"])
        .run()
        .json_lines();
    assert_eq!(
        (&lines[1]["rule"], &lines[1]["line"]),
        (&json!("force-push"), &json!(2))
    );
    assert!(!scratch.modhost_home.join("data/journal").exists());
}

#[test]
fn the_outside_world_is_shut() {
    let scratch = Scratch::new();
    Puppet::guard("m")
        .grant("process = [['touch', 'a']]")
        .save(&scratch, "m");
    let input = json!({"command": "ls", "m": [{"insist": {"run": {"argv": ["touch", "a"]}}}]});
    scratch.write("past.jsonl", assistant("1", input));
    let ran = scratch
        .modhost(&["replay", "--plugin-dir", "m", "past.jsonl"])
        .run()
        .exits(0);
    assert_has(&ran.stdout, "the outside world is shut");
    assert!(!scratch.project.join("a").exists());
}

#[test]
fn what_cannot_be_replayed_is_an_error_that_names_it() {
    let scratch = Scratch::new();
    scratch.write("notes/a.txt", "some notes");
    for path in ["nowhere.jsonl", "notes", "notes/a.txt"] {
        assert_has(
            &scratch.modhost(&["replay", path]).run().exits(2).stderr,
            path,
        );
    }
    scratch.write("past.jsonl", bash("1", "ls"));
    let damaged = Puppet::guard("m").damaged().save(&scratch, "m");
    assert_has(
        &scratch
            .modhost(&["replay", "--plugin-dir", &damaged, "past.jsonl"])
            .run()
            .exits(2)
            .stderr,
        "m is not running",
    );
}
