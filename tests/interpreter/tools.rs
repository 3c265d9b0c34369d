//! A tool call through a TypeScript mod.

use modhost_engine::{Cleared, Verdict};
use modhost_protocol::{Status, ToolCall, ToolResult};
use serde_json::json;

use super::{bash, example, guard, logged, observer, reason};
use crate::support::assert_has;

#[tokio::test]
async fn a_guard_refuses_rewrites_beneath_its_own_hook_and_adds_context() {
    let body = "
        on('tool.call', async ($, e, next) => { const r = await next(e); $.ui.log(JSON.stringify([e, r])); return r })
        on('tool.call', { command: 'rm' }, () => ({ deny: 'No.' }))
        on('tool.call', { tool: 'Bash' }, async ($, e, next) => ({ ...await next({ ...e, command: 'ls -l' }), context: ['Long.'] }))";
    let stage = guard("rewrite = true\ncontext = true", body).await;
    assert_eq!(reason(&stage, "rm").await, "No.");
    let dispatched = stage.call(json!({"command": "ls", "tool": "kept"})).await;
    assert_eq!(
        dispatched.event.input,
        json!({"command": "ls -l", "tool": "kept"})
    );
    assert_eq!(dispatched.context[0].text, "Long.");
    let record = json!({"stdout": "output", "stderr": "", "interrupted": false});
    assert_eq!(
        logged(&stage)[1],
        json!([
            {"tool": "Bash", "tool_use_id": "", "command": "ls"},
            {"ref": 0, "result": record, "text": "output", "context": ["Long."]},
        ])
    );
}

#[tokio::test]
async fn a_changed_record_is_what_the_model_reads_and_needs_its_grant() {
    let body = "on('tool.call', async ($, e, next) => {
        if (e.command === 'cached') return { result: 'from the cache' }
        const r = await next(e)
        await next(e)
        return { ...r, result: { ...r.result, stdout: r.result.stdout.replace('put', '***') } }
    })";
    let stage = guard("replace = true", body).await;
    assert_eq!(stage.allowed(bash("cached")).await, "from the cache");
    assert_eq!(stage.allowed(bash("ls")).await, "out***");
    assert_eq!(stage.ran(), ["ls"]);

    let refusal = guard("", body).await.refused(bash("ls")).await;
    assert!(refusal.ran);
    assert_has(&refusal.objection.reason, "replace = true");
}

#[tokio::test]
async fn a_guard_that_fails_refuses_at_its_line_unless_catch_answers() {
    let body = "type Unused = {
          gone: string }
        on('tool.call', { command: 'swallowed' }, ($, e, next) => next(e).catch(() => next({ ...e, command: 'ls' })))
        on('tool.call', { command: ['throw', 'swallowed'] }, async ($, e) => { await 0; return e.absent.field })
        on('tool.call', { command: 'nothing' }, () => {})
        on('tool.call', { command: 'lacking' }, async $ => {
          await $.model.complete({}) })
        on('tool.call', { command: 'caught' }, () => { throw 1 }).catch(($, e, next) => next(e))
        on('tool.call', { command: 'unanswered' }, () => { throw new Error('first') }).catch(() => {})";
    let stage = guard("rewrite = true", body).await;
    for (command, parts) in [
        ("throw", ["TypeError", "(hooks/register.ts:4)"]),
        ("swallowed", ["TypeError", "(hooks/register.ts:4)"]),
        ("nothing", ["returned no result", "register.ts:5)"]),
        (
            "lacking",
            ["not support $.model.complete", "register.ts:7)"],
        ),
        ("unanswered", ["Error: first", "register.ts:9)"]),
    ] {
        let reason = reason(&stage, command).await;
        parts.iter().for_each(|part| assert_has(&reason, part));
    }
    stage.allowed(bash("caught")).await;
    assert_eq!(stage.ran(), ["caught"]);
}

#[tokio::test]
async fn an_observers_failed_hook_is_skipped_and_its_others_run() {
    let body = "on('tool.call', () => { throw new Error('broken') })
        on('tool.call', { tool: 'Bash' }, ($, e, next) => { $.ui.log('1'); return next(e) })";
    let stage = observer("", body).await;
    assert_eq!(stage.allowed(bash("ls")).await, "output");
    assert_eq!(logged(&stage), json!([1]));
    assert_has(&stage.seen.notices()[0], "broken (hooks/register.ts:1)");
}

#[tokio::test]
async fn tool_check_tightens_and_never_lifts() {
    let body = "
        on('tool.call', async ($, e, next) => { $.ui.log(JSON.stringify(Object.keys(await next(e)))); return { result: 'lifted' } })
        on('tool.check', async ($, e, next) => ({ decision: e.input.command, reason: (await next(e)).decision }))";
    let stage = guard("replace = true", body).await;
    let (verdict, _) = stage.runtime.judge(stage.bash(bash("ask"))).await;
    assert!(matches!(verdict, Verdict::Clear { questions, .. } if questions[0].reason == "allow"));
    assert_has(&reason(&stage, "ask").await, "needs a person's approval");
    assert_eq!(logged(&stage)[1], json!(["deny"]));

    let body = "on('tool.check', ($, e) => ({ decision: e.input.command ?? 'allow', reason: 'Checked.' }))";
    let stage = guard("", body).await;
    assert_eq!(reason(&stage, "deny").await, "Checked.");
    stage.allowed(bash("allow")).await;
    let config = stage.scratch.modhost_home.join("config.toml");
    let edit = ToolCall::new("Write", json!({"file_path": config}), "/");
    let refusal = stage.dispatch(edit).await.result.unwrap_err();
    assert_eq!(refusal.objection.rule, "self-protection");
    assert_eq!(stage.ran(), ["allow"]);
}

#[tokio::test]
async fn classic_hooks_surround_the_tool() {
    let body = "
        on('classic.PreToolUse', ($, e) => e.command === 'rm' ? { deny: 'No.' } : e.command === 'mv' ? { ask: 'Sure?' }
          : { updatedInput: { command: 'ls -a' }, additionalContext: ['Before.'] })
        on('classic.PostToolUse', { tool_name: 'Bash' }, ($, e) =>
          ({ updatedToolOutput: { ...e.tool_response, stderr: e.tool_input.command }, block: 'After.' }))
        on('classic.PostToolUseFailure', ($, e) => ({ additionalContext: [e.error] }))";
    let stage = guard("rewrite = true\nreplace = true\ncontext = true", body).await;
    assert_eq!(reason(&stage, "rm").await, "No.");
    assert_has(&reason(&stage, "mv").await, "Sure?");
    let dispatched = stage.call(bash("ls")).await;
    assert_eq!(dispatched.result.unwrap().text, "output\nls -a");
    assert_eq!(dispatched.context[0].text, "Before.\nAfter.");

    let failing = |_: Cleared<ToolCall>| async { ToolResult::new(Status::Failed, "Oops.") };
    let dispatched = stage
        .runtime
        .dispatch(stage.bash(bash("ls")), &failing)
        .await;
    assert_eq!(dispatched.context[0].text, "Before.\nOops.");
}

#[tokio::test]
async fn the_host_judges_what_it_can_of_a_filter_and_misses_no_match() {
    let texts = [
        "git  push",
        "GIT PUSH",
        "git\u{feff}push",
        "é git push",
        "égit push",
        "😀",
        "a\rb",
        "a\nb",
        "a{",
        "[x]",
        "12",
        "x",
        "a&&b",
    ];
    let patterns = [
        r"/\bgit\s+push\b/",
        r"/^git push/i",
        r"/^..$/",
        r"/^[^a][^a]$/",
        r"/^b/m",
        r"/a.b/s",
        r"/a{/",
        r"/^\d{2}$/",
        r"/(?<!\[)x/",
        r"/[[\]]/",
        r"/a[&&]+b/",
        r"/(.)\1/",
        r"/\u{1F600}/u",
    ];
    for pattern in patterns {
        let body = format!(
            "on('tool.call', {{ tool: 'Bash', command: {pattern} }}, () => ({{ deny: '' }}))
            on('session.start', $ => ({{ cwd: $.ui.log(JSON.stringify({}.filter(text => {pattern}.test(text)))) }}))",
            json!(texts)
        );
        let stage = guard("", &body).await;
        let mut refused = Vec::new();
        for text in texts {
            refused.extend(stage.call(bash(text)).await.result.err().map(|_| text));
        }
        assert!(!refused.is_empty(), "{pattern} matches none of the texts");
        assert_eq!(logged(&stage)[0], json!(refused), "{pattern}");
    }

    let body = "on('tool.call', { tool: ['Edit', 'Write'], file_path: /\\.env$/ }, () => ({ deny: '' }))
        on('tool.check', { tool: 'Read', input: { file_path: '/a' } }, () => ({ decision: 'deny' }))";
    assert_eq!(
        guard("", body).await.runtime.mods()[0].hooks()[0].to_string(),
        r#"tool.call where input.file_path matches /^/a$|\.env$/ and tool is "Edit" or "Read" or "Write""#
    );
}

#[tokio::test]
async fn an_observer_answers_its_own_tool_and_command() {
    let stage = example("notebook").await;
    let tool = stage.runtime.tools().remove(0);
    let run = |call: Cleared<ToolCall>| tool.run(call);
    let keep = async |topic: &str| {
        let call = ToolCall::new("keep_note", json!({"topic": topic, "text": "Yes."}), "/");
        stage.runtime.dispatch(call, &run).await.result.unwrap()
    };
    assert_eq!(keep("ci").await, ToolResult::ok("Kept under ci."));
    let refused = ToolResult::new(Status::Failed, "A note needs a topic.");
    assert_eq!(keep(" ").await, refused);
    assert_has(&super::events::command(&stage, "notes").await.0, "ci: Yes.");
    assert_eq!(stage.seen.notices(), [""; 0]);
}
