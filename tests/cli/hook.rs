//! `modhost hook claude`.

use serde_json::{Value, json};

use crate::support::{Puppet, Ran, Run, Scratch, assert_has};

fn hook(scratch: &Scratch, tool_input: Value) -> Ran {
    let input = json!({
        "session_id": "1", "cwd": scratch.project, "hook_event_name": "PreToolUse",
        "tool_name": "Bash", "tool_input": tool_input, "tool_use_id": "toolu_1",
    });
    scratch
        .modhost(&["hook", "claude"])
        .feed(input.to_string())
        .exits(0)
}

#[test]
fn a_refusal_is_a_deny_and_a_pass_says_nothing() {
    let scratch = Scratch::new();
    assert_eq!(hook(&scratch, json!({"command": "ls"})).stdout, "");
    let reply =
        &hook(&scratch, json!({"command": "docker volume prune"})).json()["hookSpecificOutput"];
    assert_eq!(
        (&reply["hookEventName"], &reply["permissionDecision"]),
        (&json!("PreToolUse"), &json!("deny"))
    );
    assert_has(
        reply["permissionDecisionReason"].as_str().unwrap(),
        "vps-guard (volume-prune)",
    );
}

#[test]
fn a_question_is_an_ask_and_a_rewrite_comes_with_no_decision() {
    let scratch = Scratch::new();
    Puppet::guard("mine")
        .grant("rewrite = true")
        .save(&scratch, "../home/modhost/mine");
    scratch.configure("[mods.mine]\npath = 'mine'");
    let reply = |steps| {
        hook(&scratch, json!({"command": "ls", "mine": steps})).json()["hookSpecificOutput"].clone()
    };
    assert_eq!(
        reply(json!([{"ask": "Sure?"}]))["permissionDecision"],
        "ask"
    );
    let rewritten = reply(json!([{"rewrite": ["/input/command", "ls -l"]}, "next"]));
    assert_eq!(
        (
            &rewritten["updatedInput"]["command"],
            rewritten.get("permissionDecision")
        ),
        (&json!("ls -l"), None)
    );
}

#[test]
fn a_fault_of_ours_is_a_refusal_whose_cause_only_the_person_reads() {
    let scratch = Scratch::new();
    for input in [
        String::new(),
        r#"{"hook_event_name": "PreTo"#.to_owned(),
        " ".repeat(33 << 20),
    ] {
        let reply = scratch
            .modhost(&["hook", "claude"])
            .feed(input)
            .exits(0)
            .json();
        assert_eq!(reply["hookSpecificOutput"]["permissionDecision"], "deny");
    }
    scratch.configure("[mods");
    let reply = hook(&scratch, json!({"command": "ls"})).json();
    assert_eq!(reply["hookSpecificOutput"]["permissionDecision"], "deny");
    assert_has(reply["systemMessage"].as_str().unwrap(), "config.toml:1");
    assert!(
        !reply["hookSpecificOutput"]
            .to_string()
            .contains("config.toml")
    );
}
