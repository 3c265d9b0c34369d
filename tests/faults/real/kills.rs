//! `kill -9` before each system call that changes a file, one after another.

use std::{fs, process::Command};

use modhost_journal::Kind;
use serde_json::json;

use super::job::Job;
use crate::support::{Puppet, Run, Scratch, assert_has, test_mod};

const CHANGES: &str = "write fchmod fsync linkat rename renameat renameat2";

/// Has `command` killed at the first of its calls of each of these names, then at the second and so on,
/// until it lives. `check` follows each death, and `reset` each run.
fn kill_at_each(
    calls: &str,
    command: &Command,
    input: &str,
    mut check: impl FnMut(&str),
    reset: impl Fn(),
) {
    let mut deaths = 0;
    for call in calls.split(' ') {
        for count in 1.. {
            let mut traced = Command::new("/usr/bin/strace");
            let variables = command.get_envs();
            traced
                .env_clear()
                .envs(variables.filter_map(|(name, value)| Some((name, value?))))
                .current_dir(command.get_current_dir().unwrap())
                // As its parent, strace would be taken for the agent, whose end is the session's.
                .arg("--daemonize")
                .args(["--follow-forks", "--detach-on=execve", "--output=/dev/null"])
                .arg(format!("--trace=?{call}"))
                .arg(format!("--inject=?{call}:signal=KILL:when={count}"))
                .arg(command.get_program())
                .args(command.get_args());
            let was_killed = traced.feed(input).code < 0;
            if was_killed {
                deaths += 1;
                check(&format!("killed at {call} {count}"));
            }
            reset();
            if !was_killed {
                break;
            }
        }
    }
    println!("{deaths} deaths");
    assert!(deaths > 0, "strace killed nothing");
}

#[tokio::test(flavor = "multi_thread")]
async fn config_grants_settings_and_a_persons_files_are_old_or_new_and_never_half_written() {
    for arguments in Job::ALL {
        let job = Job::new(arguments).await;
        let check = |how: &str| {
            // No system call replaces a file with one that has no name yet.
            for (path, draft) in job.check_interrupted(how) {
                let is_whole = job.after.values().any(|after| *after == draft);
                assert!(is_whole, "`{arguments}`, {how}: half a draft in {path:?}");
            }
            job.check_next_run(how);
        };
        kill_at_each(CHANGES, &job.command(), "", check, || job.reset());
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_transcript_holds_all_that_the_model_was_sent_and_the_session_goes_on() {
    let job = Job::new(Job::AGENT).await;
    let (mut heard, mut resumed) = (job.model.requests().len(), 0);
    let check = |how: &str| {
        let requests = job.model.requests();
        if let Some(last) = requests[heard..].last() {
            let ran = job.command().arg("--continue").run();
            assert_eq!(ran.code, 0, "{how}: {}", ran.stderr);
            let (sent, next) = (
                &last["messages"],
                &job.model.requests()[requests.len()]["messages"],
            );
            assert!(
                next.as_array().unwrap().len() >= sent.as_array().unwrap().len(),
                "{how}"
            );
            resumed += 1;
        }
        heard = job.model.requests().len();
    };
    kill_at_each("write", &job.command(), "", check, || job.reset());
    assert!(resumed > 0);
}

#[test]
fn a_journal_stays_sound_and_keeps_its_rows_and_stored_values() {
    let scratch = Scratch::new();
    scratch.install(&Puppet::guard("m"), "");
    let steps = json!([{"insist": {"increment": ["user", "calls", 1]}}, {"get": ["user", "calls"]}, {"deny": "No."}]);
    let call = json!({"tool": "Other", "input": {"m": steps}}).to_string();
    let check = || scratch.modhost(&["check", "--batch"]);
    // How many refusals are on record after one more call, and what the mod has counted.
    let call_again = || {
        let ran = check().feed(&call).exits(1);
        assert_eq!(
            (&ran.json()["rule"], &*ran.stderr),
            (&json!("scripted"), "")
        );
        let rows = scratch.logged();
        let note = &rows
            .iter()
            .rfind(|row| row.kind == Kind::Note)
            .unwrap()
            .reason;
        let refusals = rows.iter().filter(|row| row.kind == Kind::Deny).count();
        (refusals, note["ok: ".len()..].parse::<usize>().unwrap())
    };
    let folder = scratch.modhost_home.join("data/journal");
    let mut known = call_again();
    let grows = |how: &str| {
        let now = call_again();
        assert!(
            now.0 > known.0 && now.1 > known.1,
            "{how}: {known:?} became {now:?}"
        );
        known = now;
    };
    kill_at_each("pwrite64", &check(), &call, grows, || ());
    let database = rusqlite::Connection::open(folder.join("journal.sqlite")).unwrap();
    let verdict =
        database.pragma_query_value(None, "integrity_check", |row| row.get::<_, String>(0));
    assert_eq!(verdict.unwrap(), "ok");
    drop(database);

    let remove = || fs::remove_dir_all(&folder).unwrap();
    remove();
    kill_at_each(
        "pwrite64 fsync unlink",
        &check(),
        &call,
        |_| _ = call_again(),
        remove,
    );
}

#[test]
fn a_guard_loads_after_a_kill_while_its_code_was_being_cached() {
    let scratch = Scratch::with_cold_cache();
    scratch.configure("mods.vps-guard.mode = 'off'");
    scratch.write("m/mod.toml", "name = 'm'\nversion = '1'\nrole = 'guard'");
    scratch.write("m/mod.wasm", test_mod("empty"));
    let check = || scratch.modhost(&["check", "--plugin-dir", "m", "ls"]);
    let loads = |how: &str| assert_eq!(check().run().exits(0).stderr, "", "{how}");
    let empty = || fs::remove_dir_all(scratch.modhost_home.join("cache")).unwrap();
    kill_at_each("rename,?renameat,?renameat2", &check(), "", loads, empty);
}

#[test]
fn a_session_keeps_its_project_when_the_hook_that_restarts_its_mods_is_killed() {
    let scratch = Scratch::new();
    scratch.write(".modhost/config.toml", "[mods.m]\npath = 'm'");
    Puppet::guard("m").save(&scratch, "m");
    scratch.modhost(&["trust", "--yes"]).run().exits(0);
    let hooks = scratch.hooks("claude");
    let mut elsewhere = hooks.shell_event(json!({"command": "ls", "m": [{"deny": "Still here."}]}));
    elsewhere["cwd"] = json!(scratch.home);
    hooks.send("SessionStart", json!({}));
    scratch.kill_resident();

    let is_guarded = |_: &str| {
        let answer = hooks.through(&mut hooks.command(), &elsewhere);
        assert_has(hooks.refusal(&answer).unwrap_or_default(), "Still here.");
    };
    kill_at_each(
        "write",
        &hooks.command(),
        &elsewhere.to_string(),
        is_guarded,
        || scratch.kill_resident(),
    );
}
