//! The journal, with real processes on one file.

use std::os::unix::fs::PermissionsExt;

use modhost_journal::{Entry, Journal, JournalError, Kind, Query};
use rusqlite::Connection;
use serde_json::{Value, json};

use crate::support::{Puppet, Ran, Run, Scratch, assert_has};

const PRUNE: &str = "docker volume prune";

fn entries(scratch: &Scratch) -> Vec<Entry> {
    let mut entries = Vec::new();
    let mut reader = Journal::of(scratch.scope().home()).reader().unwrap();
    let read = reader.each(&Query::default(), None, |logged| {
        entries.push(logged.entry);
        Ok::<_, JournalError>(())
    });
    read.unwrap();
    entries
}

fn database(scratch: &Scratch) -> Connection {
    Connection::open(scratch.modhost_home.join("data/journal/journal.sqlite")).unwrap()
}

fn with_puppet() -> Scratch {
    let scratch = Scratch::new();
    Puppet::guard("m").save(&scratch, "m");
    scratch
}

/// Has the puppet play these steps, once for each of `calls`.
fn play(scratch: &Scratch, steps: Value, calls: usize) -> Ran {
    let line = format!("{}\n", json!({"input": {"command": "ls", "m": steps}}));
    scratch
        .modhost(&["check", "--batch", "--plugin-dir", "m"])
        .feed(line.repeat(calls))
}

fn last_note(scratch: &Scratch, steps: Value) -> String {
    play(scratch, steps, 1).exits(0);
    entries(scratch).pop().unwrap().reason
}

#[test]
fn a_refusal_is_kept_privately_with_its_place_input_and_cost_and_a_pass_is_not() {
    let scratch = Scratch::new();
    scratch
        .modhost(&["check", "echo my-password"])
        .run()
        .exits(0);
    scratch.modhost(&["check", PRUNE]).run().exits(1);
    let [entry] = &entries(&scratch)[..] else {
        panic!("{:?}", entries(&scratch))
    };
    assert_eq!(
        (entry.kind, &*entry.mod_name, &*entry.rule),
        (Kind::Deny, "vps-guard", "volume-prune")
    );
    assert_eq!(
        (&*entry.place.agent, Some(&*entry.place.project)),
        ("check", scratch.project.to_str())
    );
    assert_has(&entry.input, PRUNE);
    assert!(entry.cost_us > 0 && !entry.reason.is_empty());
    let folder = scratch.modhost_home.join("data/journal");
    assert_eq!(folder.metadata().unwrap().permissions().mode() & 0o077, 0);
}

#[test]
fn a_huge_input_is_kept_short_and_as_whole_json() {
    let scratch = Scratch::new();
    let input =
        json!({"command": format!("{PRUNE} # {}", "é".repeat(200_000)), "list": vec![1; 100_000]});
    scratch.verdict(&[], json!({"input": input}));
    let kept = entries(&scratch).remove(0).input;
    assert!(kept.len() < 20_000);
    let kept: Value = serde_json::from_str(&kept).unwrap();
    assert!(
        kept["input"]["command"]
            .as_str()
            .unwrap()
            .starts_with(PRUNE)
    );
    assert_eq!(kept["tool"], "Bash");
}

#[test]
fn a_guard_in_shadow_mode_allows_and_logs_what_it_would_have_refused() {
    let scratch = Scratch::new();
    scratch.configure("[mods.vps-guard]\nmode = 'shadow'");
    scratch.modhost(&["check", PRUNE]).run().exits(0);
    let entry = entries(&scratch).remove(0);
    assert_eq!((entry.kind, entry.shadow), (Kind::Deny, true));
}

#[test]
fn sixteen_processes_add_one_a_thousand_times_each_and_lose_nothing() {
    let scratch = with_puppet();
    play(&scratch, json!([]), 1).exits(0);
    std::thread::scope(|scope| {
        for _ in 0..16 {
            scope.spawn(|| play(&scratch, json!([{"increment": ["user", "n", 5]}]), 200).exits(0));
        }
    });
    assert_eq!(
        last_note(&scratch, json!([{"get": ["user", "n"]}])),
        "ok: 16000"
    );
    assert_eq!(
        entries(&scratch)
            .iter()
            .filter(|entry| entry.reason == "ok: ")
            .count(),
        3200
    );
}

#[test]
fn each_shelf_is_shared_as_far_as_its_name_says() {
    let scratch = with_puppet();
    let shelves = ["session", "project", "user"];
    play(
        &scratch,
        shelves
            .map(|shelf| json!({"set": [shelf, "key", 1]}))
            .into_iter()
            .collect(),
        1,
    )
    .exits(0);
    let keys = |shelf| last_note(&scratch, json!([{"keys": shelf}]));
    assert_eq!(shelves.map(keys), ["ok: ", "ok: key", "ok: key"]);

    let line = json!({"input": {"command": "ls", "m": [{"keys": "project"}, {"keys": "user"}]}})
        .to_string();
    let mut elsewhere = scratch.modhost(&["check", "--batch", "--plugin-dir", "../my café/m"]);
    elsewhere.current_dir(&scratch.home).feed(line).exits(0);
    let notes: Vec<_> = entries(&scratch)
        .into_iter()
        .map(|entry| entry.reason)
        .collect();
    assert_eq!(notes[notes.len() - 2..], ["ok: ", "ok: key"]);
}

#[test]
fn a_full_shelf_refuses_a_write_until_room_is_made() {
    let scratch = with_puppet();
    let set = |key, length| last_note(&scratch, json!([{"set": ["user", key, length]}]));
    assert_eq!(set("big", 3 << 20), "ok: ");
    assert_has(&set("more", 2 << 20), "TooLarge: the store is full");
    assert_eq!(last_note(&scratch, json!([{"keys": "user"}])), "ok: big");
    last_note(&scratch, json!([{"remove": ["user", "big"]}]));
    assert_eq!(set("more", 2 << 20), "ok: ");
}

#[test]
fn a_locked_journal_changes_no_verdict_and_loses_no_decision() {
    let scratch = Scratch::new();
    scratch.modhost(&["check", PRUNE]).run().exits(1);
    let holder = database(&scratch);
    holder.execute_batch("BEGIN IMMEDIATE").unwrap();
    assert_eq!(scratch.modhost(&["check", PRUNE]).run().exits(1).stderr, "");
    drop(holder);
    assert_eq!([entries(&scratch).len(), entries(&scratch).len()], [2, 2]);
}

#[test]
fn a_journal_that_is_damaged_or_too_new_changes_no_verdict_and_is_left_as_it_is() {
    let scratch = Scratch::new();
    scratch.modhost(&["check", PRUNE]).run().exits(1);
    database(&scratch)
        .pragma_update(None, "user_version", 2)
        .unwrap();
    assert_has(
        &scratch.modhost(&["check", PRUNE]).run().exits(1).stderr,
        "from a newer modhost",
    );

    let junk = "junk".repeat(1000);
    let file = scratch.write(
        scratch.modhost_home.join("data/journal/journal.sqlite"),
        &junk,
    );
    for suffix in ["-wal", "-shm"] {
        std::fs::remove_file(format!("{}{suffix}", file.display())).ok();
    }
    assert_has(
        &scratch.modhost(&["check", PRUNE]).run().exits(1).stderr,
        "cannot use the journal",
    );
    scratch.modhost(&["check", "ls"]).run().exits(0);
    assert_eq!(scratch.read(&file), junk);
}

#[test]
fn decisions_and_session_values_go_after_ninety_days_and_other_values_stay() {
    let scratch = with_puppet();
    play(
        &scratch,
        json!([{"set": ["session", "a", 1]}, {"set": ["user", "b", 1]}]),
        1,
    )
    .exits(0);
    let database = database(&scratch);
    let count = |table: &str| -> i64 {
        database
            .query_row(&format!("SELECT count(*) FROM {table}"), [], |row| {
                row.get(0)
            })
            .unwrap()
    };
    for (days, entries, values) in [(89, 3, 2), (2, 2, 1)] {
        let ms = days * 86_400_000_i64;
        database
            .execute_batch(&format!(
                "UPDATE entries SET time = time - {ms}; UPDATE shelves SET written = written - {ms}"
            ))
            .unwrap();
        scratch.modhost(&["check", PRUNE]).run().exits(1);
        assert_eq!(
            (count("entries"), count("stored_values")),
            (entries, values)
        );
    }
}

#[test]
fn a_projects_mod_cannot_read_the_values_of_another_by_taking_its_name() {
    let scratch = with_puppet();
    play(&scratch, json!([{"set": ["user", "token", 1]}]), 1).exits(0);
    scratch.write(".modhost/config.toml", "[mods.m]\npath = 'm'");
    scratch.verdict(
        &["--trust"],
        json!({"input": {"command": "ls", "m": [{"keys": "user"}]}}),
    );
    let notes: Vec<_> = entries(&scratch)
        .into_iter()
        .map(|entry| entry.reason)
        .collect();
    assert_eq!(notes, ["ok: ", "ok: "]);
}

#[test]
fn what_a_mod_takes_out_of_a_prompt_is_not_kept() {
    let scratch = Scratch::new();
    let steps = json!([{"rewrite": ["/text", "Use the key."]}, "next"]);
    let redactor = Puppet::observer("m").grant("rewrite = true");
    let script = json!({"event": "prompt.submit", "steps": steps});
    scratch.install(&redactor, &format!("script = '{script}'"));
    let hooks = scratch.hooks("claude");
    hooks.send(
        "UserPromptSubmit",
        json!({"prompt": "Use the key hunter2."}),
    );
    hooks.end();
    let rewrite = entries(&scratch)
        .into_iter()
        .find(|entry| entry.kind == Kind::Rewrite)
        .unwrap();
    assert_eq!(
        (&*rewrite.input, &*rewrite.reason),
        ("null", r#"{"text":"Use the key."}"#)
    );
}
