//! The events around tool calls, in a TypeScript mod.

use modhost_engine::Cleared;
use modhost_protocol::{
    AgentSpawn, CommandRun, PromptSubmit, Reply, SessionCompact, SessionEnd, TurnComplete,
    TurnStart,
};
use serde_json::json;

use super::{band, bash, example, guard, logged, observer};
use crate::support::{Stage, assert_has, until};

/// The reply to one of the mod's commands, and what it left for the model.
pub async fn command(stage: &Stage, name: &str) -> (String, Vec<String>) {
    let offered = stage.runtime.commands().remove(0);
    let run = CommandRun {
        name: name.to_owned(),
        arguments: "now".to_owned(),
    };
    let steps = |run: Cleared<CommandRun>| offered.run(run);
    let dispatched = stage.runtime.dispatch(run, &steps).await;
    let context = dispatched.context.into_iter().map(|added| added.text);
    (dispatched.result.unwrap().text, context.collect())
}

fn complete(sent_back: u32) -> TurnComplete {
    let answer = "Done.".to_owned();
    TurnComplete { answer, sent_back }
}

#[tokio::test]
async fn a_hook_on_everything_hears_a_session_in_order() {
    let body =
        "on('*', ($, e, next) => { $.ui.log(JSON.stringify([next.event, e])); return next(e) })";
    let stage = observer("", body).await;
    let (runtime, text) = (&stage.runtime, || "Go.".to_owned());
    runtime.raise(PromptSubmit { text: text() }).await;
    runtime.raise(TurnStart { prompt: text() }).await;
    stage.allowed(bash("ls")).await;
    let reply = |_: Cleared<AgentSpawn>| async { Reply::default() };
    runtime.dispatch(AgentSpawn::default(), &reply).await;
    runtime.raise(complete(0)).await;
    runtime.raise(SessionCompact::default()).await;
    runtime.raise(SessionEnd::default()).await;

    let heard = logged(&stage);
    let heard = heard.as_array().unwrap();
    let names: Vec<_> = heard.iter().map(|one| one[0].as_str().unwrap()).collect();
    assert_eq!(
        names.join(" ").replace("classic.", ""),
        "session.start SessionStart prompt.submit UserPromptSubmit turn.start tool.call PreToolUse \
         tool.check PostToolUse agent.spawn SubagentStart SubagentStop Stop turn.complete \
         PreCompact session.compact SessionEnd session.end"
    );
    assert_eq!(
        heard[1][1],
        json!({
            "hook_event_name": "SessionStart", "source": "startup", "session_id": "session-1",
            "transcript_path": "", "cwd": stage.scratch.project,
        })
    );
    assert_eq!(heard[4][1]["turnId"], heard[13][1]["turnId"]);
    assert_eq!(stage.seen.notices(), [""; 0]);
}

#[tokio::test]
async fn a_prompt_is_dropped_masked_or_added_to() {
    let body = "on('prompt.submit', ($, e, next) => e.text === 'drop' ? { drop: 'No.' }
          : e.text === 'secret' ? { text: '***' } : next({ ...e, text: e.text.trim(), context: ['Added.'] }))
        on('classic.UserPromptSubmit', { prompt: /^block/ }, () => ({ block: 'Blocked.' }))";
    let stage = guard("rewrite = true\ncontext = true", body).await;
    let submit = |text: &str| stage.runtime.raise(PromptSubmit { text: text.into() });
    for (text, reason) in [("drop", "No."), (" block", "Blocked.")] {
        let refusal = submit(text).await.result.unwrap_err();
        assert_eq!(refusal.objection.reason, reason);
    }
    assert_eq!(submit("secret").await.event.text, "***");
    let entered = submit(" go ").await;
    assert_eq!(entered.event.text, "go");
    assert_eq!(entered.context[0].text, "Added.");
}

#[tokio::test]
async fn stop_sends_the_model_back_and_the_turn_completes_once() {
    let body = "on('classic.Stop', ($, e) => e.stop_hook_active ? {} : { block: 'Test it.' })
        on('turn.complete', async $ => ({ text: `Turn ${await $.session.turns()}.` }))";
    let stage = observer("context = true\nui = ['toast']", body).await;
    stage.runtime.raise(TurnStart::default()).await;
    let sent_back = stage.runtime.raise(complete(0)).await;
    assert_eq!(sent_back.context[0].text, "Test it.");
    assert!(stage.runtime.raise(complete(1)).await.context.is_empty());
    let shown = stage.seen.shown();
    assert_eq!((shown.len(), &*shown[0].1.to_string()), (1, "Turn 1."));
}

#[tokio::test]
async fn a_command_answers_and_leaves_text_for_the_model() {
    let body = "on('session.start', async ($, e, next) => (await $.command.register({ name: 'Ship', description: '' }), next(e)))
        on('command.run', { command: 'Ship' }, ($, e) => ({ text: e.args, context: ['Shipped.'] }))";
    let stage = observer("commands = ['ship']\ncontext = true", body).await;
    let (text, context) = command(&stage, "ship").await;
    assert_eq!(
        (&*text, &context[..]),
        ("now", &["Shipped.".to_owned()][..])
    );
}

#[tokio::test]
async fn a_subagent_is_refused_or_gets_another_prompt() {
    let body = "on('agent.spawn', { subagentType: 'Plan' }, () => ({ deny: 'No.' }))
        on('agent.spawn', ($, e, next) => next({ ...e, prompt: `${e.prompt} Briefly.` }))";
    let stage = guard("rewrite = true", body).await;
    let echo = |spawn: Cleared<AgentSpawn>| async move {
        let text = spawn.prompt.clone();
        Reply { text }
    };
    let spawn = async |agent: &str| {
        let (agent, prompt) = (agent.to_owned(), "Look.".to_owned());
        let spawn = AgentSpawn { agent, prompt };
        stage.runtime.dispatch(spawn, &echo).await.result
    };
    assert_eq!(spawn("Plan").await.unwrap_err().objection.reason, "No.");
    assert_eq!(spawn("Explore").await.unwrap().text, "Look. Briefly.");
}

#[tokio::test]
async fn a_guard_does_not_load_with_a_gating_hook_missing_and_an_observer_does() {
    let body = "on('turn.step', () => {})\non('classic.' + 'PermissionRequest', () => ({}))";
    let refusal = guard("", body).await.refused(bash("ls")).await;
    assert_has(
        &refusal.objection.reason,
        "never raises `classic.PermissionRequest`, and a guard cannot run with that hook missing (hooks/register.ts:2)",
    );
    assert!(observer("", body).await.runtime.mods()[0].spec().is_ok());
    let misspelt = observer("", "on('tool.cal', () => {})").await;
    assert_has(&misspelt.seen.notices()[0], "no event is named `tool.cal`");
}

#[tokio::test]
async fn the_band_follows_the_state() {
    let stage = example("turn-meter").await;
    stage.runtime.raise(TurnStart::default()).await;
    tokio::join!(stage.allowed(bash("a")), stage.allowed(bash("b")));
    until("it draws", || band(&stage) == "Tool calls: 2").await;
    stage.runtime.raise(TurnStart::default()).await;
    until("it clears the band", || band(&stage).is_empty()).await;
    assert_eq!(stage.seen.notices(), [""; 0]);
}

#[tokio::test]
async fn boxes_lie_side_by_side_and_a_button_throws() {
    let body = "let hasButton = false
        on('tool.call', ($, e, next) => { hasButton = true; $.ui.invalidate('ui.render'); return next(e) })
        on('ui.render', ($, e) => {
          const { Box, Text, Button } = $.ui.resolve(e)
          const left = h(Box, { flexDirection: 'column' }, h(Text, null, 'a', h(Text, { bold: true }, 'bc')), h(Text, null, 'd'))
          return h(Box, { gap: 2 }, left, h(Text, { color: '#ff2020' }, '1\\n2'), hasButton && h(Button, {}))
        })";
    let stage = observer("ui = ['band']", body).await;
    until("it draws", || band(&stage) == "abc  1\nd    2").await;
    stage.allowed(bash("ls")).await;
    until("it fails", || !stage.seen.notices().is_empty()).await;
    let problem = "does not support the element Button (hooks/register.ts:6)";
    assert_has(&stage.seen.notices()[0], problem);
    assert_eq!(band(&stage), "");
}
