//! The life of the process that keeps a session's mods.

use std::{
    fs,
    io::{Read, Write},
    os::unix::fs::PermissionsExt,
    process::Stdio,
    thread,
    time::{Duration, SystemTime},
};

use modhost_journal::Kind;
use serde_json::{Value, json};

use super::{AGENTS, play, prune, script, text};
use crate::support::{Puppet, Run, Scratch, assert_has};

fn with_puppet() -> Scratch {
    let scratch = Scratch::new();
    scratch.install(&Puppet::guard("m"), "");
    scratch
}

fn tally() -> Value {
    play(json!(["tally"]))
}

#[test]
fn ten_racing_hooks_share_one_process_whose_mods_keep_their_memory() {
    let scratch = with_puppet();
    let hooks = scratch.hooks("claude");
    thread::scope(|scope| {
        for _ in 0..10 {
            scope.spawn(|| assert_eq!(hooks.before_shell(tally()), Value::Null));
        }
    });
    assert_eq!(scratch.residents().len(), 1);
    assert_eq!(
        hooks.end(),
        Vec::from_iter((1..=10).map(|count| format!("ok: {count}")))
    );
    scratch.await_residents(0);
    let left = fs::read_dir(scratch.modhost_home.join("cache/sessions")).unwrap();
    assert_eq!(
        Vec::from_iter(left.map(|file| file.unwrap().file_name())),
        ["start.lock"]
    );
}

#[test]
fn its_socket_is_in_a_private_folder_however_long_the_path() {
    let mut scratch = Scratch::new();
    let far = scratch.root.join("long ".repeat(40));
    fs::rename(&scratch.modhost_home, &far).unwrap();
    scratch.modhost_home = far;
    let hooks = scratch.hooks("claude");
    assert_has(
        hooks.refusal(&hooks.before_shell(prune())).unwrap(),
        "volume-prune",
    );
    let folder = fs::metadata(scratch.modhost_home.join("cache/sessions")).unwrap();
    assert_eq!(folder.permissions().mode() & 0o777, 0o700);
}

#[test]
fn it_holds_no_key_but_gets_each_variable_once_a_mod_is_granted_it() {
    let scratch = with_puppet();
    let hooks = scratch.hooks("claude");
    let mut hook = hooks.command();
    hook.envs([
        ("ANTHROPIC_API_KEY", "sk-dummy"),
        ("MY_PROVIDER", "sk-dummy"),
        ("STAGE", "blue"),
        ("SSH_AUTH_SOCK", "/none"),
    ]);
    hooks.through(&mut hook, &hooks.event("SessionStart", json!({})));
    let environment =
        || fs::read_to_string(format!("/proc/{}/environ", scratch.await_residents(1)[0])).unwrap();
    assert_has(&environment(), "SSH_AUTH_SOCK=/none");
    assert!(!environment().contains("blue"));

    scratch.install(&Puppet::guard("m").grant("env = ['STAGE']"), "");
    hooks.through(
        &mut hook,
        &hooks.shell_event(play(json!([{"env": "STAGE"}]))),
    );
    assert!(!environment().contains("sk-dummy"));
    assert_eq!(hooks.end(), [r#"ok: Some("blue")"#]);
}

#[test]
fn it_ends_when_the_agent_exits_without_a_word_and_its_mods_hear_of_that() {
    let scratch = Scratch::new();
    scratch.install(
        &Puppet::observer("m"),
        &script(json!({"event": "session.end"})),
    );
    let hooks = scratch.hooks("claude");
    let event = scratch.write("event.json", hooks.shell_event(prune()).to_string());
    // xargs is the agent here: it runs the hook through a shell, and exits when its input closes.
    let mut agent = scratch.program("xargs");
    agent.args([
        "-n1",
        "sh",
        "-c",
        r#""$0" hook claude < "$1" || true"#,
        env!("CARGO_BIN_EXE_modhost"),
    ]);
    let mut agent = agent
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    writeln!(
        agent.stdin.as_ref().unwrap(),
        "{}",
        event.file_name().unwrap().display()
    )
    .unwrap();
    agent.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    assert_eq!(scratch.residents().len(), 1);

    agent.wait().unwrap();
    scratch.await_residents(0);
    assert_eq!(
        scratch.logged().pop().unwrap().reason,
        r#"session.end {"reason":"exit"}"#
    );
}

#[test]
fn it_ends_when_idle_and_its_successor_keeps_the_sessions_project() {
    let scratch = Scratch::new();
    scratch.write(".modhost/config.toml", "[mods.m]\npath = 'm'");
    Puppet::guard("m").save(&scratch, "m");
    scratch.modhost(&["trust"]).feed("y\n").exits(0);
    let hooks = scratch.hooks("codex");
    hooks.through(
        hooks.command().args(["--idle", "1"]),
        &hooks.event("SessionStart", json!({})),
    );
    scratch.await_residents(0);

    let mut elsewhere = hooks.shell_event(play(json!([{"deny": "Still here."}])));
    elsewhere["cwd"] = json!(scratch.home);
    let answer = hooks.through(&mut hooks.command(), &elsewhere);
    assert_has(hooks.refusal(&answer).unwrap(), "Still here.");
}

#[test]
fn a_newer_binary_replaces_it_once_no_call_is_in_flight_and_an_older_one_does_not() {
    let scratch = with_puppet();
    let newer = scratch.root.join("modhost");
    // Not written from this process, whose other threads' children would keep it open and busy.
    scratch
        .program("cp")
        .arg(env!("CARGO_BIN_EXE_modhost"))
        .arg(&newer)
        .run()
        .exits(0);
    fs::File::open(&newer)
        .unwrap()
        .set_modified(SystemTime::now() + Duration::from_secs(60))
        .unwrap();
    let hooks = scratch.hooks("claude");
    let through_newer =
        |event: Value| hooks.through(scratch.program(&newer).args(["hook", "claude"]), &event);
    let waits = play(json!(["tally", "next"]));
    hooks.before_shell(waits.clone());
    let old = scratch.await_residents(1);

    through_newer(hooks.event("Notification", json!({})));
    assert_eq!(scratch.residents(), old);
    hooks.after_shell(waits, "done");
    assert_has(
        hooks
            .refusal(&through_newer(hooks.shell_event(prune())))
            .unwrap(),
        "volume-prune",
    );
    let new = scratch.await_residents(1);
    assert_ne!(new, old);

    hooks.before_shell(tally());
    assert_eq!(scratch.residents(), new);
    let notes = hooks.end();
    assert_eq!([&notes[0], &notes[2]], ["ok: 1", "ok: 1"]);
    assert_has(&notes[1], "done");
}

#[test]
fn a_config_saved_just_before_a_hook_applies_to_it_and_a_broken_save_keeps_the_old_one() {
    let scratch = Scratch::new();
    let hooks = scratch.hooks("claude");
    for (mode, is_refused) in [
        ("on", true),
        ("off", false),
        ("on", true),
        ("shadow", false),
        ("on", true),
    ] {
        scratch.configure(&format!("[mods.vps-guard]\nmode = '{mode}'"));
        assert_eq!(
            hooks.refusal(&hooks.before_shell(prune())).is_some(),
            is_refused,
            "{mode}"
        );
    }
    scratch.configure("[mods");
    let answer = hooks.before_shell(prune());
    assert_has(hooks.refusal(&answer).unwrap(), "volume-prune");
    assert_has(
        text(&answer["systemMessage"]),
        "keeps the config that it had",
    );
}

#[test]
fn eight_agents_at_once_get_no_wrong_verdict_lose_no_log_row_and_leave_no_process() {
    const CALLS: usize = 30;
    let scratch = Scratch::new();
    scratch.crowd(&AGENTS, CALLS);
    let refusals = scratch
        .logged()
        .into_iter()
        .filter(|entry| entry.kind == Kind::Deny);
    assert_eq!(refusals.count(), 8 * CALLS / 2);
}
