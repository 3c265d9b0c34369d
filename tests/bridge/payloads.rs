//! Inputs that the real agents sent their hooks, kept in `payloads/`.

use serde_json::{Value, json};

use super::{AGENTS, script};
use crate::support::{Puppet, Run, Scratch};

fn recorded(agent: &str) -> Vec<(String, Value)> {
    let lines = match agent {
        "claude" => include_str!("payloads/claude.jsonl"),
        "codex" => include_str!("payloads/codex.jsonl"),
        _ => include_str!("payloads/gemini.jsonl"),
    };
    let parse = |line| {
        let mut sample: Value = serde_json::from_str(line).unwrap();
        sample["input"]["session_id"] = "one".into();
        // A relative path is refused here unless the file exists.
        if sample["input"]["tool_name"] == "replace" {
            sample["input"]["tool_input"]["file_path"] = "/home/dev/app/a.txt".into();
        }
        (
            sample["name"].as_str().unwrap().to_owned(),
            sample["input"].take(),
        )
    };
    lines.lines().map(parse).collect()
}

/// The tool calls and results that a mod sees of these payloads.
fn seen(agent: &'static str, names: &[&str]) -> Vec<Value> {
    let scratch = Scratch::new();
    scratch.install(
        &Puppet::observer("m"),
        &script(json!({"event": "tool.call", "steps": ["next"]})),
    );
    let (hooks, all) = (scratch.hooks(agent), recorded(agent));
    for name in names {
        let (_, event) = all.iter().find(|(known, _)| known == name).unwrap();
        assert_eq!(
            hooks.through(&mut hooks.command(), event),
            Value::Null,
            "{name}"
        );
    }
    let brief = |note: String| {
        let (kind, json) = note.split_once(' ').unwrap();
        let it: Value = serde_json::from_str(json).unwrap();
        match kind {
            "saw" => json!([
                it["status"],
                it["exit_code"],
                it["text"].as_str().unwrap().lines().next()
            ]),
            _ => json!([it["tool"], it["input"], it["cwd"]]),
        }
    };
    hooks.end().into_iter().map(brief).collect()
}

#[test]
fn every_recorded_input_passes_without_a_word() {
    for agent in AGENTS {
        let scratch = Scratch::new();
        let hooks = scratch.hooks(agent);
        for (name, event) in recorded(agent) {
            let mut command = match name.starts_with("statusLine") {
                true => scratch.modhost(&["statusline"]),
                false => hooks.command(),
            };
            let ran = command.feed(event.to_string()).exits(0);
            assert_eq!((&*ran.stdout, &*ran.stderr), ("", ""), "{agent} {name}");
        }
    }
}

#[test]
fn claude_codes_results_arrive_with_their_status_code_and_text() {
    let names = [
        "PreToolUse.Bash",
        "PostToolUse.Bash",
        "PostToolUseFailure.Bash",
        "PostToolUse.Read",
        "PostToolUse.mcp",
    ];
    let results: Vec<_> = seen("claude", &names)
        .into_iter()
        .skip(1)
        .step_by(2)
        .collect();
    let expected = json!([
        ["ok", 0, "hi"],
        ["failed", 3, "Exit code 3"],
        ["ok", null, "one"],
        ["ok", null, "rows: 1"]
    ]);
    assert_eq!(json!(results), expected);
}

#[test]
fn geminis_calls_arrive_in_the_common_form_and_pair_up_when_they_interleave() {
    let names = [
        "BeforeTool.shell-fail",
        "BeforeTool.shell-workdir",
        "AfterTool.shell-fail",
        "AfterTool.shell-workdir",
        "BeforeTool.file-add",
        "BeforeTool.mcp",
        "AfterTool.mcp",
    ];
    let app = "/home/dev/app";
    let expected = json!([
        ["Bash", {"command": "echo oops >&2; exit 3"}, app],
        ["Bash", {"command": "echo sub"}, "/home/dev/app/.gemini"],
        ["failed", 3, "Output: oops"],
        ["ok", 0, "Output: sub"],
        ["Write", {"file_path": "/home/dev/app/a.txt", "content": "one\n"}, app],
        ["mcp__lab__echo", {"text": "hi"}, app],
        ["ok", null, "echo:hi"],
        ["interrupted", null, "The agent did not tell how this call ended."],
    ]);
    assert_eq!(json!(seen("gemini", &names)), expected);
}

#[test]
fn codexs_patch_in_a_heredoc_is_seen_once_and_ends_with_its_shell_call() {
    let names = [
        "PreToolUse.shell-heredoc-patch",
        "PreToolUse.shell-heredoc-patch.nested",
        "PostToolUse.shell-heredoc-patch.nested",
    ];
    let seen = seen("codex", &names);
    let firsts: Vec<_> = seen.iter().map(|one| &one[0]).collect();
    assert_eq!(firsts, ["Bash", "Write", "ok", "ok"]);
    assert_eq!(
        seen[1][1],
        json!({"file_path": "/home/dev/app/b.txt", "content": "b\n"})
    );
}
