//! What a mod can make of a tool call, in each dialect.

use serde_json::{Value, json};

use super::{AGENTS, play, prune, script, text};
use crate::support::{Puppet, Run, Scratch, assert_has};

fn with(puppet: Puppet) -> Scratch {
    let scratch = Scratch::new();
    let grants = ["rewrite = true", "replace = true", "context = true"];
    scratch.install(&grants.into_iter().fold(puppet, Puppet::grant), "");
    scratch
}

fn rewrite() -> Value {
    play(json!([{"rewrite": ["/input/command", "ls -l"]}, "next"]))
}

fn mask() -> Value {
    play(json!(["next", {"answer": {"text": "[masked]"}}]))
}

#[test]
fn a_refusal_is_in_the_agents_dialect_and_a_pass_says_nothing() {
    let scratch = Scratch::new();
    for agent in AGENTS {
        let hooks = scratch.hooks(agent);
        assert_eq!(hooks.before_shell(json!({"command": "ls"})), Value::Null);
        let answer = hooks.before_shell(prune());
        assert_has(
            hooks.refusal(&answer).unwrap(),
            "Refused by vps-guard (volume-prune)",
        );
    }
}

#[test]
fn a_question_is_asked_where_it_can_be_and_is_otherwise_a_refusal() {
    let scratch = with(Puppet::guard("m"));
    let ask = play(json!([{"ask": "Sure?"}]));
    let asked = &scratch.hooks("claude").before_shell(ask.clone())["hookSpecificOutput"];
    assert_eq!(asked["permissionDecision"], "ask");
    assert_eq!(asked["permissionDecisionReason"], "m (scripted): Sure?");

    let codex = scratch.hooks("codex");
    assert_has(
        codex.refusal(&codex.before_shell(ask.clone())).unwrap(),
        "needs a person's approval",
    );
    // Whether or not this test has a terminal, Gemini CLI is headless in CI.
    let gemini = scratch.hooks("gemini");
    let answer = gemini.through(gemini.command().env("CI", "true"), &gemini.shell_event(ask));
    assert_has(
        gemini.refusal(&answer).unwrap(),
        "needs a person's approval",
    );
}

#[test]
fn a_rewrite_is_in_the_agents_dialect() {
    let scratch = with(Puppet::guard("m"));
    for (agent, key, decision) in [
        ("claude", "updatedInput", Value::Null),
        ("codex", "updatedInput", json!("allow")),
        ("gemini", "tool_input", Value::Null),
    ] {
        let specific = &scratch.hooks(agent).before_shell(rewrite())["hookSpecificOutput"];
        assert_eq!(specific[key]["command"], "ls -l", "{agent}");
        assert_eq!(specific["permissionDecision"], decision, "{agent}");
    }
}

#[test]
fn a_rewrite_that_cannot_be_applied_is_a_refusal_from_a_guard_and_is_undone_from_an_observer() {
    let drops_a_key = play(json!([{"rewrite": ["/input", {"command": "ls -l"}]}, "next"]));
    let mut hides_a_prune = drops_a_key.clone();
    hides_a_prune["command"] = prune()["command"].take();
    let (guarded, observed) = (with(Puppet::guard("m")), with(Puppet::observer("m")));
    for agent in ["codex", "gemini"] {
        let hooks = guarded.hooks(agent);
        assert_has(
            hooks
                .refusal(&hooks.before_shell(drops_a_key.clone()))
                .unwrap(),
            "cannot apply",
        );

        let hooks = observed.hooks(agent);
        let answer = hooks.before_shell(drops_a_key.clone());
        assert_eq!(
            answer,
            json!({"systemMessage": "modhost: a mod's change to this Bash call cannot be applied here"})
        );
        assert_has(
            hooks
                .refusal(&hooks.before_shell(hides_a_prune.clone()))
                .unwrap(),
            "volume-prune",
        );
    }
}

#[test]
fn a_hook_waits_in_next_until_the_after_event_and_then_adds_context() {
    for agent in AGENTS {
        let scratch = with(Puppet::observer("m"));
        let (hooks, input) = (
            scratch.hooks(agent),
            play(json!(["next", {"context": "Mind this."}])),
        );
        assert_eq!(hooks.before_shell(input.clone()), Value::Null);
        let answer = hooks.after_shell(input, "a.txt");
        assert_eq!(
            answer["hookSpecificOutput"]["additionalContext"],
            "Mind this."
        );
        let [saw] = &hooks.end()[..] else {
            panic!("the hook must run once")
        };
        assert_has(saw, r#""status":"ok","text":"a.txt""#);
    }
}

#[test]
fn a_result_is_replaced_even_if_the_resident_process_died_while_the_tool_ran() {
    let scratch = with(Puppet::observer("m"));
    for agent in AGENTS {
        let hooks = scratch.hooks(agent);
        let expected = match agent {
            "claude" => json!({"hookSpecificOutput": {
                "hookEventName": "PostToolUse", "updatedToolOutput": {"stdout": "[masked]", "stderr": ""},
            }}),
            _ => json!({"decision": "block", "reason": "[masked]"}),
        };
        hooks.before_shell(mask());
        assert_eq!(hooks.after_shell(mask(), "secret"), expected);
        hooks.before_shell(mask());
        scratch.kill_resident();
        assert_eq!(hooks.after_shell(mask(), "secret"), expected);
    }
}

#[test]
fn the_person_is_told_when_a_result_cannot_be_replaced() {
    let scratch = with(Puppet::observer("m"));
    let hooks = scratch.hooks("claude");
    hooks.before_shell(mask());
    let failure = json!({"tool_name": "Bash", "tool_input": mask(), "tool_use_id": "1", "error": "Exit code 1\nsecret"});
    let answer = hooks.send("PostToolUseFailure", failure);
    assert_has(
        text(&answer["systemMessage"]),
        "the model has read the original",
    );
}

#[test]
fn a_guard_that_dies_after_the_tool_withholds_its_result() {
    let scratch = with(Puppet::guard("m"));
    let (hooks, input) = (scratch.hooks("codex"), play(json!(["next", "panic"])));
    hooks.before_shell(input.clone());
    let answer = hooks.after_shell(input, "secret");
    assert_has(
        text(&answer["reason"]),
        "The tool did run, but its result is withheld by m",
    );
}

#[test]
fn a_call_with_no_after_event_ends_as_denied_or_interrupted_but_a_subagents_outlives_the_turn() {
    let scratch = with(Puppet::observer("m"));
    let (hooks, input) = (scratch.hooks("claude"), play(json!(["next"])));
    let before = |id: &str, subagent: Option<&str>| {
        hooks.send("PreToolUse", json!({"tool_name": "Bash", "tool_input": input, "tool_use_id": id, "agent_id": subagent}))
    };
    before("1", Some("background"));
    before("2", None);
    hooks.send(
        "PostToolBatch",
        json!({"tool_calls": [{"tool_use_id": "2", "tool_response": "No."}]}),
    );
    for (id, event) in [("3", "Interrupt"), ("4", "Stop")] {
        before(id, None);
        hooks.send(event, json!({}));
    }
    hooks.after_shell(input.clone(), "late");
    let status = |note: &String| note.split('"').nth(3).unwrap().to_owned();
    assert_eq!(
        Vec::from_iter(hooks.end().iter().map(status)),
        ["denied", "interrupted", "interrupted", "ok"]
    );
}

#[test]
fn a_guard_sees_every_file_of_a_patch_however_it_is_sent() {
    let scratch = Scratch::new();
    scratch.install_example("no-env");
    let hooks = scratch.hooks("codex");
    for last in [
        "Add File: .env\n+A=1",
        "Delete File: .env",
        "Update File: b\n*** Move to: .env",
        "Update File: .env\n*** Move to: b",
    ] {
        let patch = format!("*** Begin Patch\n*** Add File: a\n+a\n*** {last}\n*** End Patch");
        let direct = json!({"tool_name": "apply_patch", "tool_input": {"command": patch}, "tool_use_id": "1"});
        let in_shell = json!({"command": format!("true; apply_patch <<'EOF'\n{patch}\nEOF")});
        for answer in [
            hooks.send("PreToolUse", direct),
            hooks.before_shell(in_shell),
        ] {
            assert_has(hooks.refusal(&answer).unwrap(), "no-env (env-file)");
        }
    }
    let unseen = hooks.before_shell(json!({"command": "apply_patch < some.patch"}));
    assert_has(hooks.refusal(&unseen).unwrap(), "cannot tell which files");
}

#[test]
fn a_guard_can_refuse_a_subagent() {
    let scratch = Scratch::new();
    scratch.install(
        &Puppet::guard("m"),
        &script(json!({"event": "agent.spawn", "steps": [{"deny": "Alone."}]})),
    );
    let hooks = scratch.hooks("gemini");
    let answer = hooks.send("BeforeTool", json!({"tool_name": "invoke_agent", "tool_input": {"agent_name": "scout", "prompt": "Look."}}));
    assert_eq!(
        hooks.refusal(&answer),
        Some("Refused by m (scripted): Alone.")
    );
    assert_eq!(
        hooks.end(),
        [r#"agent.spawn {"agent":"scout","prompt":"Look."}"#]
    );
}

#[test]
fn guards_judge_the_file_that_gemini_would_open() {
    let scratch = Scratch::new();
    scratch.write(".gemini/settings.json", "{}");
    scratch.write("@types/.keep", "");
    scratch.write("a.txt", "a");
    let hooks = scratch.hooks("gemini");
    for (tool, path, old, refusal) in [
        (
            "write_file",
            "@.gemini/settings.json",
            "",
            "self-protection",
        ),
        (
            "write_file",
            "@/.gemini/settings.json",
            "",
            "self-protection",
        ),
        (
            "write_file",
            ".gemini/settings%2Ejson",
            "",
            "self-protection",
        ),
        (
            "write_file",
            ".gemini/sett\0ings.json",
            "",
            "self-protection",
        ),
        (
            "write_file",
            "../home/.gemini/trustedFolders.json",
            "",
            "self-protection",
        ),
        ("write_file", "../home/.claude.json", "", "self-protection"),
        ("replace", "@.gemini/settings.json", "{", "self-protection"),
        (
            "replace",
            ".gemini/settings%252Ejson",
            "{",
            "no percent escapes",
        ),
        ("replace", "settings.json", "{", "full path"),
        ("replace", "settings.json", "", ""),
        ("replace", "a.txt", "a", ""),
        ("replace", "@types/.keep", "a", ""),
        ("write_file", "100%.txt", "", ""),
    ] {
        let input =
            json!({"file_path": path, "old_string": old, "new_string": "b", "content": "b"});
        let event = hooks.event(
            "BeforeTool",
            json!({"tool_name": tool, "tool_input": input}),
        );
        let answer = hooks.through(hooks.command().env("CI", "true"), &event);
        assert_eq!(answer.is_null(), refusal.is_empty(), "{path}: {answer}");
        assert_has(hooks.refusal(&answer).unwrap_or_default(), refusal);
    }
}

#[test]
fn a_command_that_is_not_a_string_is_refused() {
    let scratch = Scratch::new();
    for agent in AGENTS {
        let hooks = scratch.hooks(agent);
        let answer = hooks.before_shell(json!({"command": ["docker", "volume", "prune"]}));
        assert_has(hooks.refusal(&answer).unwrap(), "only as one string");
    }
}

#[test]
fn half_an_emoji_keeps_no_call_and_no_result_from_the_mods() {
    let scratch = with(Puppet::observer("m"));
    let (hooks, mut input) = (scratch.hooks("claude"), mask());
    input["command"] = "echo HALF".into();
    let mut event = hooks.shell_event(input);
    let send = |event: &Value| {
        hooks
            .command()
            .feed(event.to_string().replace("HALF", r"\ud83d"))
            .exits(0)
    };
    assert_eq!(send(&event).stdout, "");
    event["hook_event_name"] = "PostToolUse".into();
    event["tool_response"] = json!({"stdout": "secret HALF"});
    assert_eq!(
        send(&event).json()["hookSpecificOutput"]["updatedToolOutput"]["stdout"],
        "[masked]"
    );
}
