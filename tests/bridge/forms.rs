//! Tools and results whose own form would keep something from the guards.

use serde_json::{Value, json};

use super::{prune, text};
use crate::support::{Hooks, Puppet, Scratch, assert_has};

const TOKEN: &str = "ghp_0000aaaa0000aaaa0000";

fn with_mask_tokens() -> Scratch {
    let scratch = Scratch::new();
    scratch.install_example("mask-tokens");
    scratch
}

fn after(hooks: &Hooks, event: &str, tool: &str, response: Value) -> Value {
    let fields =
        json!({"tool_name": tool, "tool_input": {}, "tool_use_id": "1", "tool_response": response});
    hooks.send(event, fields)
}

#[test]
fn claude_codes_monitor_is_judged_as_a_shell_call() {
    let scratch = Scratch::new();
    let hooks = scratch.hooks("claude");
    let answer = hooks.send(
        "PreToolUse",
        json!({"tool_name": "Monitor", "tool_input": prune()}),
    );
    assert_has(hooks.refusal(&answer).unwrap(), "volume-prune");
}

#[test]
fn codex_may_not_open_a_shell_to_type_into() {
    let scratch = Scratch::new();
    let hooks = scratch.hooks("codex");
    let is_refused = |line: &&str| {
        hooks
            .refusal(&hooks.before_shell(json!({"command": line})))
            .is_some()
    };
    let open = [
        "bash --norc",
        "ssh -t -p 22 vps",
        "sudo docker exec -it db sh",
    ];
    assert_eq!(open.into_iter().find(|line| !is_refused(line)), None);
    let closed = [
        "ssh vps uptime",
        "ssh -T git@example.com",
        "ssh -fNL 8080:localhost:80 vps",
        "bash build.sh",
        "bash --version",
        "cat setup.sh | sh",
        "ssh vps bash <setup.sh",
    ];
    assert_eq!(closed.into_iter().find(is_refused), None);
}

#[test]
fn a_mask_covers_all_that_codex_sends_of_an_mcp_result() {
    let scratch = with_mask_tokens();
    let resource =
        json!({"type": "resource", "resource": {"uri": "a", "text": format!("key:\n{TOKEN}")}});
    for response in [
        json!({"content": [resource]}),
        json!({"content": [], "structuredContent": {"token": TOKEN}}),
    ] {
        let answer = after(
            &scratch.hooks("codex"),
            "PostToolUse",
            "mcp__vault__get",
            response,
        );
        assert_has(text(&answer["reason"]), "ghp_[masked]");
    }
}

#[test]
fn claude_codes_turn_ends_before_the_model_reads_what_a_guard_could_not_mask() {
    let scratch = with_mask_tokens();
    let hooks = scratch.hooks("claude");
    let batch = || hooks.send("PostToolBatch", json!({"tool_calls": []}));
    let failure = json!({"tool_name": "Bash", "tool_input": {"command": "deploy"}, "error": TOKEN});
    hooks.send("PostToolUseFailure", failure);
    let answer = batch();
    assert_eq!(answer["continue"], false);
    assert_has(text(&answer["stopReason"]), "/rewind");
    assert_eq!(batch(), Value::Null);
}

#[test]
fn a_large_document_reaches_gemini_as_it_is() {
    let scratch = Scratch::new();
    let document = json!({"llmContent": {"inlineData": {"data": "A".repeat(9 << 20)}}});
    let answer = after(&scratch.hooks("gemini"), "AfterTool", "read_file", document);
    assert_eq!(answer, Value::Null);
}

#[test]
fn each_address_in_geminis_web_fetch_is_a_call() {
    let scratch = Scratch::new();
    let options = "only = '^https://b'\nscript = '{\"field\": \"input.url\"}'";
    scratch.install(&Puppet::guard("m"), options);
    let hooks = scratch.hooks("gemini");
    let fetch = |prompt: &str| {
        hooks.send("BeforeTool", json!({"tool_name": "web_fetch", "tool_input": {"prompt": prompt, "m": [{"deny": "Not b."}]}}))
    };
    assert_eq!(fetch("Read https://a.example/"), Value::Null);
    let answer = fetch("Compare https://a.example/ with https://b.example/");
    assert_has(hooks.refusal(&answer).unwrap(), "Not b.");
}
