//! What hooks answered, in one form whatever kind they are.

use modhost_classic_hooks::{Behavior, Decision, HookEvent, Output, PermissionDecision};
use serde_json::Value;

use crate::{
    permissions::Advice,
    process::{Ends, Exit},
};

const LONGEST_TEXT: usize = 10_000;

/// What the hooks of one event answered, all together.
#[derive(Debug, Default)]
pub struct Outcome {
    /// Why they hold the event back, if they do. What that means depends on the event.
    pub block: Option<String>,
    /// Why the turn must end, if it must. It is for the person.
    pub halt: Option<String>,
    /// Text for the model.
    pub context: Vec<String>,
    pub(crate) advice: Option<Advice>,
    pub(crate) input: Option<Value>,
    pub(crate) output: Option<Value>,
    /// Text for the person.
    pub(super) messages: Vec<String>,
    pub(super) watch: Option<Vec<String>>,
}

impl Outcome {
    pub(super) fn blocked(reason: &str) -> Self {
        let reason = Some(reason.trim()).filter(|reason| !reason.is_empty());
        Self {
            block: Some(cut(reason.unwrap_or("It gave no reason."))),
            ..Self::default()
        }
    }

    /// Status 2 blocks whatever is printed. With any other, JSON decides.
    pub(super) fn of_exit(exit: &Exit, event: &HookEvent) -> Result<Self, String> {
        let code = exit.code.ok_or("it timed out")?;
        match (code, Self::of_json(&exit.stdout)) {
            (2, printed) if !matches!(event, HookEvent::PermissionRequest(_)) => {
                let printed = printed.ok().flatten().unwrap_or_default();
                let block = printed.block.clone().or(Self::blocked(&exit.stderr).block);
                Ok(Self { block, ..printed })
            }
            (0, _) => Self::of_text(&exit.stdout, event),
            (_, Ok(Some(printed))) => Ok(printed),
            _ => Err(format!(
                "it exited with {code}: {}",
                exit.stderr.lines().next().unwrap_or_default()
            )),
        }
    }

    /// Plain text counts only where it can be context for a prompt.
    pub(super) fn of_text(text: &str, event: &HookEvent) -> Result<Self, String> {
        let takes_text = matches!(
            event,
            HookEvent::SessionStart { .. } | HookEvent::UserPromptSubmit { .. }
        );
        let text = text.trim();
        Ok(Self::of_json(text)?.unwrap_or_else(|| Self {
            context: Vec::from_iter((takes_text && !text.is_empty()).then(|| cut(text))),
            ..Self::default()
        }))
    }

    /// None for what is no JSON object.
    pub(super) fn of_json(text: &str) -> Result<Option<Self>, String> {
        let Ok(object @ Value::Object(_)) =
            serde_json::from_str(text.trim_start_matches('\u{feff}'))
        else {
            return Ok(None);
        };
        let output = serde_json::from_value::<Output>(object);
        Ok(Some(
            output
                .map_err(|error| format!("its JSON is not a hook's: {error}"))?
                .into(),
        ))
    }

    /// Adds a later hook's answer. The stricter one wins.
    pub(super) fn merge(&mut self, later: Self) {
        self.block = match (self.block.take(), later.block) {
            (Some(one), Some(other)) => Some(format!("{one}\n{other}")),
            (one, other) => one.or(other),
        };
        self.halt = self.halt.take().or(later.halt);
        self.advice = self.advice.take().max(later.advice);
        self.input = later.input.or(self.input.take());
        self.output = later.output.or(self.output.take());
        self.context.extend(later.context);
        self.messages.extend(later.messages);
        if let Some(paths) = later.watch {
            self.watch.get_or_insert_default().extend(paths);
        }
    }
}

impl From<Output> for Outcome {
    fn from(output: Output) -> Self {
        let specific = output.hook_specific_output.unwrap_or_default();
        let (request, mut input) = (specific.decision, specific.updated_input);
        let mut halts = output.r#continue == Some(false);
        let (decision, reason) = match (specific.permission_decision, output.decision, request) {
            (_, Some(Decision::Block), _) => (Some(PermissionDecision::Deny), output.reason),
            (Some(decision), ..) => (Some(decision), specific.permission_decision_reason),
            (_, _, Some(request)) => {
                (input, halts) = (request.updated_input, halts || request.interrupt);
                match request.behavior {
                    Behavior::Allow => (Some(PermissionDecision::Allow), None),
                    Behavior::Deny => (Some(PermissionDecision::Deny), request.message),
                }
            }
            (_, Some(Decision::Approve), _) => (Some(PermissionDecision::Allow), None),
            (None, None, None) => (None, None),
        };
        let reason = reason.unwrap_or_default();
        let (block, advice) = match decision {
            Some(PermissionDecision::Deny) => (Self::blocked(&reason).block, None),
            Some(PermissionDecision::Ask) => (None, Some(Advice::Ask(cut(&reason)))),
            Some(PermissionDecision::Allow) => (None, Some(Advice::Allow)),
            Some(PermissionDecision::Defer) => (None, Some(Advice::Defer)),
            None => (None, None),
        };
        Self {
            block,
            advice,
            input,
            halt: halts.then(|| {
                output
                    .stop_reason
                    .unwrap_or_else(|| "A hook ended the turn.".to_owned())
            }),
            context: specific
                .additional_context
                .iter()
                .map(|text| cut(text))
                .collect(),
            output: specific
                .updated_tool_output
                .or(specific.updated_mcp_tool_output),
            messages: output.system_message.iter().map(|text| cut(text)).collect(),
            watch: specific.watch_paths.or(output.watch_paths),
        }
    }
}

fn cut(text: &str) -> String {
    Ends::of(text, LONGEST_TEXT)
}
