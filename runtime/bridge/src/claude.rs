//! Claude Code's hooks.

use modhost_classic_hooks::{HookEvent, Input, Output, PermissionDecision, Specific};
use modhost_engine::{Context, Verdict};
use modhost_protocol::{Plain, Refusal, ToolCall};

/// The call that is about to run, if that is what the input announces.
pub fn tool_call(input: &Input) -> Option<ToolCall> {
    let HookEvent::PreToolUse(tool) = &input.event else {
        return None;
    };
    Some(ToolCall {
        id: tool.tool_use_id.clone(),
        subagent: input.agent_id.clone(),
        ..ToolCall::new(&tool.tool_name, tool.tool_input.clone(), &input.cwd)
    })
}

/// The reply to PreToolUse. It never says `allow`, which would skip Claude Code's own prompt.
pub fn before_tool(
    asked: &ToolCall,
    verdict: Verdict,
    context: &[Context],
    messages: Vec<String>,
) -> Output {
    let mut specific = match verdict {
        Verdict::Deny(objection) => decide(
            PermissionDecision::Deny,
            Refusal::from(objection).to_string(),
        ),
        Verdict::Answer(result) => decide(
            PermissionDecision::Deny,
            format!("A guard answers in the tool's place: {}", result.text),
        ),
        Verdict::Clear { call, questions } => Specific {
            updated_input: Some(call.input).filter(|input| *input != asked.input),
            ..match lines(&questions) {
                Some(questions) => decide(PermissionDecision::Ask, questions),
                None => Specific::default(),
            }
        },
    };
    specific.additional_context = lines(context.iter().map(|added| &added.text));
    reply(specific, lines(messages))
}

/// The reply when modhost itself fails. The cause goes to the person alone, since it may say how
/// to switch a guard off.
pub fn fault(cause: &str) -> Output {
    let reason = "Refused, because modhost could not ask its guards. Only a person can mend that; tell them.";
    let message = format!("modhost: {}", Plain::new(cause));
    reply(
        decide(PermissionDecision::Deny, reason.to_owned()),
        Some(message),
    )
}

fn decide(decision: PermissionDecision, reason: String) -> Specific {
    Specific {
        permission_decision: Some(decision),
        permission_decision_reason: Some(reason),
        ..Specific::default()
    }
}

fn reply(specific: Specific, system_message: Option<String>) -> Output {
    let named = |specific| Specific {
        hook_event_name: "PreToolUse".to_owned(),
        ..specific
    };
    Output {
        system_message,
        hook_specific_output: Some(specific)
            .filter(|specific| *specific != Specific::default())
            .map(named),
        ..Output::default()
    }
}

fn lines(items: impl IntoIterator<Item: ToString>) -> Option<String> {
    let lines: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
    (!lines.is_empty()).then(|| lines.join("\n"))
}
