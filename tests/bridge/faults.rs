//! Faults of modhost's own: closed before a tool while a guard is on, and otherwise open.

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use super::{AGENTS, play, prune, text};
use crate::support::{Puppet, Run, Scratch, assert_has};

const NO_GUARD: &str = "[mods.vps-guard]\nmode = 'off'";

#[test]
fn empty_cut_off_misshapen_and_oversized_input_are_refused() {
    let scratch = Scratch::new();
    for agent in AGENTS {
        let hooks = scratch.hooks(agent);
        let whole = hooks.shell_event(prune());
        let mut misshapen = whole.clone();
        misshapen["tool_name"] = json!(7);
        for (input, cause) in [
            (String::new(), "cannot be read"),
            (whole.to_string()[..60].to_owned(), "cannot be read"),
            (misshapen.to_string(), "cannot be read"),
            (" ".repeat(33 << 20), "larger than 32 MiB"),
        ] {
            let answer = hooks.command().feed(input).exits(0).json();
            assert!(hooks.refusal(&answer).is_some(), "{agent}: {answer}");
            assert_has(text(&answer["systemMessage"]), cause);
        }
    }
}

#[test]
fn a_bad_config_refuses_tools_until_it_is_mended_and_only_the_person_reads_why() {
    let scratch = Scratch::new();
    for agent in AGENTS {
        scratch.configure("[mods");
        let hooks = scratch.hooks(agent);
        let answer = hooks.before_shell(json!({"command": "ls"}));
        assert_has(text(&answer["systemMessage"]), "config.toml:1");
        assert!(!hooks.refusal(&answer).unwrap().contains("config"));

        let other = hooks.send("SessionStart", json!({}));
        assert_eq!(
            Vec::from_iter(other.as_object().unwrap().keys()),
            ["systemMessage"]
        );

        scratch.configure("");
        assert_eq!(hooks.before_shell(json!({"command": "ls"})), Value::Null);
    }
}

#[test]
fn with_no_resident_process_to_be_had_a_tool_is_refused_only_while_a_guard_is_on() {
    let scratch = Scratch::new();
    scratch.write(
        scratch.modhost_home.join("cache/sessions"),
        "a file in the folder's place",
    );
    let hooks = scratch.hooks("codex");
    assert!(
        hooks
            .refusal(&hooks.before_shell(json!({"command": "ls"})))
            .is_some()
    );

    scratch.configure(NO_GUARD);
    let answer = hooks.before_shell(json!({"command": "ls"}));
    assert_eq!(hooks.refusal(&answer), None);
    assert_has(text(&answer["systemMessage"]), "cache/sessions");
}

#[test]
fn a_guard_that_outlasts_the_deadline_is_a_refusal() {
    let scratch = Scratch::new();
    scratch.install(&Puppet::guard("m"), "");
    let hooks = scratch.hooks("gemini");
    let event = hooks.shell_event(play(json!(["hang"])));
    let answer = hooks.through(hooks.command().args(["--deadline", "1"]), &event);
    assert!(hooks.refusal(&answer).is_some());
    assert_has(text(&answer["systemMessage"]), "did not answer within 1s");
}

#[test]
fn cut_off_input_stops_a_prompt_or_a_result_but_never_sends_the_model_back_to_work() {
    let scratch = Scratch::new();
    let hooks = scratch.hooks("gemini");
    for (event, is_blocked) in [
        ("BeforeAgent", true),
        ("AfterTool", true),
        ("AfterAgent", false),
    ] {
        let input = format!(r#"{{"hook_event_name": "{event}", "prompt": "cut o"#);
        let answer = hooks.command().feed(input).exits(0).json();
        assert_eq!(answer["decision"] == "block", is_blocked, "{event}");
        assert_has(text(&answer["systemMessage"]), "cannot be read");
    }
}

#[test]
fn a_result_that_the_mods_cannot_be_shown_is_withheld_only_while_a_guard_is_on() {
    let scratch = Scratch::new();
    scratch.write(scratch.modhost_home.join("cache/sessions"), "no folder");
    for agent in AGENTS {
        let hooks = scratch.hooks(agent);
        let answer = || {
            hooks
                .after_shell(json!({"command": "ls"}), "secret")
                .to_string()
        };
        scratch.configure("");
        assert_has(&answer(), "its result is withheld");
        scratch.configure(NO_GUARD);
        assert!(!answer().contains("withheld"));
    }
}

#[test]
fn a_resident_process_that_hangs_is_replaced() {
    let scratch = Scratch::new();
    let hooks = scratch.hooks("claude");
    hooks.before_shell(prune());
    let hung = scratch.await_residents(1);
    kill_process(Pid::from_raw(hung[0]).unwrap(), Signal::STOP).unwrap();
    assert_has(
        hooks.refusal(&hooks.before_shell(prune())).unwrap(),
        "volume-prune",
    );
    assert_ne!(scratch.await_residents(1), hung);
}
