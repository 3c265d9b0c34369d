//! The hooks of settings files.

use serde_json::{Value, json};

use super::{BYPASS, answering, has_ended, hook, read, write};
use crate::support::{Model, Reply, Scratch, Server, assert_has, bash, until};

#[tokio::test(flavor = "multi_thread")]
async fn each_event_comes_in_its_order_with_its_fields() {
    let scratch = Scratch::new();
    let events = [
        "SessionStart",
        "UserPromptSubmit",
        "PermissionRequest",
        "CwdChanged",
        "TaskCreated",
        "Stop",
        "SessionEnd",
    ];
    let mut hooks: Value = events
        .into_iter()
        .map(|event| (event, hook("cat >> ~/log")))
        .collect();
    for (event, matcher) in [("FileChanged", ".envs|b"), ("PostToolUse", "^Wr.te$")] {
        hooks[event] = hook("cat >> ~/log");
        hooks[event][0]["matcher"] = matcher.into();
    }
    scratch.settings(json!({"hooks": hooks, "permissions": {"defaultMode": "acceptEdits"}}));
    scratch.write("sub/a", "");
    scratch
        .play(
            &[],
            [
                bash("make"),
                write("b", "x"),
                bash("cd sub"),
                json!({"TaskCreate": {"subject": "Plan"}}),
            ],
        )
        .await;

    let project = scratch.project.to_str().unwrap();
    let written = json!({
        "type": "create", "filePath": format!("{project}/b"), "content": "x",
        "structuredPatch": [], "originalFile": null, "userModified": false,
    });
    let expected = [
        ("SessionStart", "source", json!("startup")),
        ("UserPromptSubmit", "prompt", json!("Begin.")),
        (
            "PermissionRequest",
            "tool_input",
            json!({"command": "make"}),
        ),
        ("FileChanged", "event", json!("add")),
        ("PostToolUse", "tool_response", written),
        ("CwdChanged", "new_cwd", json!(format!("{project}/sub"))),
        ("TaskCreated", "task_subject", json!("Plan")),
        ("Stop", "last_assistant_message", json!("done")),
        ("SessionEnd", "reason", json!("other")),
    ];
    let log = scratch.read(scratch.home.join("log"));
    assert_eq!(log.lines().count(), expected.len(), "{log}");
    for (line, (event, field, value)) in log.lines().zip(expected) {
        let input: Value = serde_json::from_str(line).unwrap();
        assert_eq!(
            (&input["hook_event_name"], &input[field]),
            (&json!(event), &value)
        );
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn the_strictest_decision_wins_and_defer_leaves_it_to_the_rules() {
    for (decisions, calls) in [
        (["allow", "allow"], "ship free\nship other\n"),
        (["allow", "defer"], "ship free\n"),
        (["ask", "allow"], ""),
        (["allow", "deny"], ""),
    ] {
        let scratch = Scratch::new();
        scratch.fake("ship");
        let groups =
            decisions.map(|decision| answering(json!({"permissionDecision": decision}))[0].take());
        let rules = json!({"allow": ["Bash(ship free)"], "ask": ["Bash(ship asked)"]});
        scratch.settings(json!({"hooks": {"PreToolUse": groups}, "permissions": rules}));
        scratch
            .play(&[], ["ship free", "ship other", "ship asked"].map(bash))
            .await;
        assert_eq!(scratch.calls(), calls, "{decisions:?}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_hook_can_replace_a_result_and_end_the_turn() {
    let scratch = Scratch::new();
    let replaced = answering(json!({"updatedToolOutput": {"stdout": "[masked]", "stderr": ""}}));
    scratch.settings(json!({"hooks": {"PostToolUse": replaced}}));
    assert_eq!(
        scratch
            .play(&[], [bash("echo token")])
            .await
            .model
            .results(),
        ["[masked]"]
    );

    scratch.settings(json!({"hooks": {"PreToolUse": hook(r#"echo '{"continue": false, "stopReason": "Enough."}'"#)}}));
    let played = scratch.play(BYPASS, [write("a", "")]).await;
    assert_has(&played.ran.stderr, "Enough.");
    assert_eq!(
        (
            played.model.requests().len(),
            scratch.project.join("a").exists()
        ),
        (1, false)
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_hook_that_fails_is_reported_and_blocks_only_if_it_says_so() {
    let scratch = Scratch::new();
    let mut failing = hook("echo broken >&2; exit 1");
    scratch.settings(json!({"hooks": {"PreToolUse": failing}}));
    let played = scratch.play(&[], [bash("echo ran")]).await;
    assert_eq!(played.model.results(), ["ran"]);
    assert_has(&played.ran.stderr, "it exited with 1: broken");

    failing[0]["hooks"][0]["onFailure"] = "block".into();
    scratch.settings(json!({"hooks": {"PreToolUse": failing}}));
    assert_has(
        &scratch.play(&[], [bash("echo ran")]).await.model.results()[0],
        "! Refused",
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_hook_runs_once_exports_variables_and_is_skipped_if_it_is_the_bridge() {
    let scratch = Scratch::new();
    scratch.fake("modhost");
    scratch.fake("note");
    let direct =
        json!({"type": "command", "command": "note", "args": ["$HOME;", "${CLAUDE_PROJECT_DIR}"]});
    let settings = json!({"hooks": {
        "SessionStart": hook("echo 'export STAGE=test' >> \"$CLAUDE_ENV_FILE\""),
        "PreToolUse": hook("modhost hook claude"),
        "Stop": [{"hooks": [direct]}],
    }});
    scratch.settings(settings.clone());
    let played = scratch
        .play(
            &["--settings", &settings.to_string()],
            [bash("echo $STAGE")],
        )
        .await;
    assert_eq!(played.model.results(), ["test"]);
    assert_eq!(
        scratch.calls(),
        format!("note $HOME; {}\n", scratch.project.display())
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_hook_in_the_background_holds_nothing_up_and_can_wake_the_model() {
    let scratch = Scratch::new();
    let endless =
        json!({"type": "command", "async": true, "command": "echo $$ > id; exec sleep 600"});
    let once = "grep -q '\"stop_hook_active\":true' && exit; until test -s id; do sleep 0.01; done; echo Tests fail. >&2; exit 2";
    let waking = json!({"type": "command", "asyncRewake": true, "command": once});
    scratch.settings(
        json!({"hooks": {"SessionStart": [{"hooks": [endless]}], "Stop": [{"hooks": [waking]}]}}),
    );
    let played = scratch
        .play(&[], [json!("Finished."), json!("Mended.")])
        .await;
    assert_eq!(played.ran.stdout, "Mended.\n");
    assert_has(&played.model.told(), "Tests fail.");
    until("the hook is gone", || has_ended(&scratch.read("id"))).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_stop_hook_cannot_keep_a_turn_going_for_ever() {
    let scratch = Scratch::new();
    scratch.settings(json!({"hooks": {"Stop": hook("exit 2")}}));
    let played = scratch.play(&[], []).await;
    assert_eq!(played.model.requests().len(), 9);
    assert_has(&played.ran.stderr, "which is the limit");
}

#[tokio::test(flavor = "multi_thread")]
async fn an_http_hook_gets_only_the_variables_that_it_lists_and_no_key() {
    let (scratch, server) = (
        Scratch::new(),
        Server::start(|_| Reply::text(200, "")).await,
    );
    let headers = json!({"x-note": "$TOKEN/$HOME${ANTHROPIC_API_KEY}"});
    let http = json!({"type": "http", "url": server.url, "headers": headers, "allowedEnvVars": ["TOKEN", "ANTHROPIC_API_KEY"]});
    scratch.settings(json!({"env": {"TOKEN": "t"}, "hooks": {"Stop": [{"hooks": [http]}]}}));
    scratch.play(&[], []).await;
    assert_eq!(server.requests()[0].headers["x-note"], "t/");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_model_judges_for_a_prompt_hook_and_reads_files_for_an_agent_hook() {
    let no = json!(r#"{"ok": false, "reason": "Frozen."}"#);
    for (kind, asides) in [
        ("prompt", vec![no.clone()]),
        ("agent", vec![read("policy"), no]),
    ] {
        let scratch = Scratch::new();
        scratch.write("policy", "No changes today.");
        let judge = json!({"type": kind, "prompt": "May it? $ARGUMENTS", "continueOnBlock": true});
        scratch.settings(json!({"hooks": {"PreToolUse": [{"hooks": [judge]}]}}));
        let model = scratch
            .play_with(
                BYPASS,
                Model::with_asides(vec![write("a", "")], asides.clone()).await,
            )
            .model;
        assert_eq!(model.results(), ["! Refused by modhost (hook): Frozen."]);
        assert_eq!(model.asides().len(), asides.len());
        let last = model.asides().pop().unwrap().to_string();
        assert_has(&last, "claude-haiku");
        assert_has(&last, "PreToolUse");
        assert_eq!(last.contains("No changes today."), kind == "agent");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_matcher_can_look_ahead_and_a_broken_one_approves_nothing() {
    for (matcher, calls) in [("^(?!Read)", "ship a\n"), ("^(?!Bash)", ""), ("Bash(", "")] {
        let scratch = Scratch::new();
        scratch.fake("ship");
        let mut groups = answering(json!({"permissionDecision": "allow"}));
        groups[0]["matcher"] = matcher.into();
        scratch.settings(json!({"hooks": {"PreToolUse": groups}}));
        scratch.play(&[], [bash("ship a")]).await;
        assert_eq!(scratch.calls(), calls, "{matcher}");
    }
}
