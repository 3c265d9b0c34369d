//! Mods in the agent, and the one path that they share with hooks and rules.

use serde_json::{Value, json};

use super::{BYPASS, answering, write};
use crate::support::{Model, Puppet, Run, Scratch, assert_has, bash};

/// A project whose user has these puppets on, each with the script that it has for other events.
pub(super) fn with_puppets<const N: usize>(puppets: [(&str, Puppet, Value); N]) -> Scratch {
    let scratch = Scratch::new();
    scratch.fake("ship");
    scratch.fake("docker");
    let tables = puppets.map(|(name, puppet, script)| {
        let folder = scratch.project.join(puppet.save(&scratch, name));
        format!(
            "[mods.{name}]\npath = '{}'\nscript = '''{script}'''\n",
            folder.display()
        )
    });
    scratch.write(scratch.modhost_home.join("config.toml"), tables.concat());
    scratch
}

fn allowing_requests() -> Value {
    answering(json!({"decision": {"behavior": "allow"}}))
}

#[tokio::test(flavor = "multi_thread")]
async fn the_guards_judge_what_a_hook_put_in_and_its_allow_does_not_beat_them() {
    let prune = json!({"command": "docker volume prune -f"});
    for (event, specific) in [
        (
            "PreToolUse",
            json!({"permissionDecision": "allow", "updatedInput": prune}),
        ),
        (
            "PermissionRequest",
            json!({"decision": {"behavior": "allow", "updatedInput": prune}}),
        ),
    ] {
        let scratch = with_puppets([]);
        scratch.settings(json!({"hooks": {event: answering(specific)}}));
        assert_has(
            &scratch.play(&[], [bash("docker ps")]).await.model.results()[0],
            "! Refused by vps-guard",
        );
        assert_eq!(scratch.calls(), "");
    }
    let scratch = with_puppets([]);
    let dry = json!({"decision": {"behavior": "allow", "updatedInput": {"command": "ship --dry"}}});
    scratch.settings(json!({"hooks": {"PermissionRequest": answering(dry)}}));
    scratch.play(&[], [bash("ship")]).await;
    assert_eq!(scratch.calls(), "ship --dry\n");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_deny_rule_holds_after_a_rewrite_and_no_mod_replaces_a_refusal() {
    let guard = Puppet::guard("gate")
        .grant("rewrite = true")
        .grant("replace = true");
    let scratch = with_puppets([("gate", guard, json!({}))]);
    scratch.settings(
        json!({"permissions": {"allow": ["Bash(ship test)"], "deny": ["Bash(ship prod)"]}}),
    );
    let answer = json!({"answer": {"text": "Shipped."}});
    let calls = [
        json!({"command": "ship test", "gate": [{"rewrite": ["/input/command", "ship prod"]}, "next", answer]}),
        json!({"command": "ship prod", "gate": [answer]}),
        json!({"command": "ship other", "gate": ["next", answer]}),
    ];
    let results = scratch
        .play(&[], calls.map(|input| json!({"Bash": input})))
        .await
        .model
        .results();
    assert_has(&results[0], "! Refused by modhost (deny-rule)");
    assert_has(&results[1], "! Refused by modhost (deny-rule)");
    assert_has(&results[2], "! Refused by modhost (permission)");
    assert_eq!(scratch.calls(), "");
}

#[tokio::test(flavor = "multi_thread")]
async fn no_mode_hook_or_model_answers_a_guard_or_lets_modhost_be_changed() {
    let scratch = with_puppets([("gate", Puppet::guard("gate"), json!({}))]);
    let hooks = json!({"PreToolUse": answering(json!({"permissionDecision": "allow"})), "PermissionRequest": allowing_requests()});
    scratch.settings(json!({"hooks": hooks, "permissions": {"allow": ["Bash", "Write"]}}));
    for mode in ["default", "auto", "bypassPermissions"] {
        let asked = json!({"Bash": {"command": "ship", "gate": [{"ask": "Sure?"}]}});
        let script = vec![
            asked,
            write("gate/new", ""),
            write("~/modhost/config.toml", ""),
            write(".git/config", ""),
        ];
        let model = Model::with_asides(script, vec![json!(r#"{"ok": true}"#)]).await;
        for result in scratch
            .play_with(&["--permission-mode", mode], model)
            .model
            .results()
        {
            assert_has(&result, "no one can be asked");
        }
    }
    assert_eq!(scratch.calls(), "");
}

#[tokio::test(flavor = "multi_thread")]
async fn what_a_mod_takes_out_of_a_result_reaches_neither_hooks_nor_the_model() {
    let scratch = with_puppets([(
        "mask",
        Puppet::observer("mask").grant("replace = true"),
        json!({}),
    )]);
    scratch.settings(json!({"hooks": {"PostToolUse": super::hook("cat > seen")}}));
    scratch.write("key", "hunter2");
    let call = json!({"Read": {"file_path": "key", "mask": ["next", {"answer": {"text": "***"}}]}});
    assert_eq!(scratch.play(&[], [call]).await.model.results(), ["***"]);
    assert_has(&scratch.read("seen"), r#""tool_response":"***""#);
}

#[tokio::test(flavor = "multi_thread")]
async fn each_event_can_add_context_and_sending_back_has_a_limit() {
    for (event, requests) in [
        ("session.start", 1),
        ("prompt.submit", 1),
        ("turn.start", 1),
        ("turn.complete", 4),
    ] {
        let script = json!({"event": event, "steps": [{"context": "Mind the wiki."}]});
        let scratch = with_puppets([(
            "coach",
            Puppet::observer("coach").grant("context = true"),
            script,
        )]);
        let model = scratch.play(&[], []).await.model;
        assert_has(&model.told(), r"From the mod coach:\nMind the wiki.");
        assert_eq!(model.requests().len(), requests, "{event}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_guard_can_keep_a_prompt_from_the_model() {
    let script = json!({"event": "prompt.submit", "steps": [{"deny": "It holds a key."}]});
    let (scratch, model) = (
        with_puppets([("gate", Puppet::guard("gate"), script)]),
        Model::start(Vec::new()).await,
    );
    assert_has(
        &scratch
            .agent(&model.server.url, &["Begin."])
            .run()
            .exits(1)
            .stderr,
        "It holds a key.",
    );
    assert!(model.server.requests().is_empty());
}

#[tokio::test(flavor = "multi_thread")]
async fn a_mods_tool_is_offered_and_its_command_needs_no_model() {
    let puppet = Puppet::observer("sums")
        .grant("tools = ['divide']")
        .grant("commands = ['shout']");
    let scratch = with_puppets([(
        "sums",
        puppet,
        json!({"tool": "divide", "command": "shout"}),
    )]);
    let call = || [json!({"divide": {"dividend": 6, "divisor": 2}})];
    for (list, expected) in [("ask", "asks about this"), ("deny", "forbids this")] {
        let settings = json!({"permissions": {list: ["divide(divisor:2)"]}}).to_string();
        let flags = [BYPASS, &["--settings", &settings]].concat();
        let played = scratch.play(&flags, call()).await;
        assert_has(&played.model.results()[0], expected);
    }
    let model = scratch.play(&[], call()).await.model;
    assert_eq!(model.results(), ["3"]);
    assert_has(&model.requests()[0]["tools"].to_string(), "Divides.");
    assert_eq!(
        scratch.modhost(&["-p", "/shout a b"]).run().exits(0).stdout,
        "A B\n"
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_guard_that_is_added_during_a_run_judges_the_next_call() {
    let scratch = with_puppets([]);
    let folder = scratch
        .project
        .join(Puppet::guard("late").save(&scratch, "late"));
    // The engine keeps a file for each guard that it has loaded.
    let script = format!(
        "#!/bin/sh\ncd '{}'\necho \"mods.late.path = '{}'\" > config.toml\n\
         until [ $(ls cache/hooks | wc -l) = 2 ]; do sleep 0.05; done\n",
        scratch.modhost_home.display(),
        folder.display()
    );
    scratch.write(scratch.root.join("bin/save-config"), script);
    let ship = json!({"Bash": {"command": "ship", "late": [{"deny": "No."}]}});
    let played = scratch.play(BYPASS, [bash("save-config"), ship]).await;
    assert_has(&played.model.results()[1], "Refused by late");
}
