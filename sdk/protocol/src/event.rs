//! What every event has in common.

use serde::{Serialize, de::DeserializeOwned};

use crate::{
    AgentSpawn, CommandRun, PromptSubmit, Refusal, SessionCompact, SessionEnd, SessionStart,
    ToolCall, TurnComplete, TurnStart,
};

/// Something that happens in an agent, and that mods can hook.
pub trait Event: Serialize + DeserializeOwned + Clone + PartialEq + Send + Sync + 'static {
    /// Its name and rules.
    const KIND: Kind;

    /// What comes of it.
    type Output: Serialize + DeserializeOwned + Clone + Default + Send + Sync + 'static;

    /// The result that mods further out see when the event is refused.
    fn refused(_refusal: &Refusal) -> Self::Output {
        Self::Output::default()
    }

    /// The event that goes on in place of this one, unless `proposed` changes a part that is fixed.
    fn rewritten(&self, _proposed: Self) -> Option<Self> {
        None
    }

    /// Whether text that a mod adds to this event can reach the model.
    fn takes_context(&self) -> bool {
        true
    }

    /// Shortens a result so that its text takes at most `limit` bytes as JSON.
    fn cut(_output: &mut Self::Output, _limit: usize) {}
}

/// The name and rules of one type of event.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kind {
    /// Such as `tool.call`.
    pub name: &'static str,
    /// The fields that a filter may name. `input.*` stands for any path beneath `input`.
    pub fields: &'static [&'static str],
    /// What a guard can do about it.
    pub control: Control,
}

/// What a guard can do about an event.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Control {
    /// It can refuse the event, and its own fault does so too.
    FailsClosed,
    /// It can refuse the event, but its fault lets the event go on.
    FailsOpen,
    /// It can only watch.
    Watched,
}

impl Kind {
    /// Every event that modhost raises.
    pub const ALL: &[Kind] = &[
        SessionStart::KIND,
        SessionEnd::KIND,
        SessionCompact::KIND,
        PromptSubmit::KIND,
        TurnStart::KIND,
        TurnComplete::KIND,
        ToolCall::KIND,
        CommandRun::KIND,
        AgentSpawn::KIND,
    ];

    /// Whether an event of this kind can ever have the field at this dotted path.
    pub fn can_have(&self, path: &str) -> bool {
        self.fields
            .iter()
            .any(|field| match field.strip_suffix('*') {
                Some(parent) => path
                    .strip_prefix(parent)
                    .is_some_and(|rest| !rest.is_empty()),
                None => *field == path,
            })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_fields_are_declared<E: Event>(event: E) {
        let value = serde_json::to_value(event).unwrap();
        let mut present: Vec<_> = value.as_object().unwrap().keys().cloned().collect();
        let mut declared: Vec<_> = E::KIND.fields.iter().map(|f| f.replace(".*", "")).collect();
        present.sort();
        declared.sort();
        assert_eq!(present, declared, "{}", E::KIND.name);
    }

    #[test]
    fn each_kind_declares_the_fields_that_its_json_has() {
        assert_fields_are_declared(SessionStart::default());
        assert_fields_are_declared(SessionEnd::default());
        assert_fields_are_declared(SessionCompact::default());
        assert_fields_are_declared(PromptSubmit::default());
        assert_fields_are_declared(TurnStart::default());
        assert_fields_are_declared(TurnComplete::default());
        assert_fields_are_declared(ToolCall::default());
        assert_fields_are_declared(CommandRun::default());
        assert_fields_are_declared(AgentSpawn::default());
    }

    #[test]
    fn any_path_beneath_a_tool_input_may_be_named() {
        assert!(ToolCall::KIND.can_have("input.edits.old_string"));
        assert!(!ToolCall::KIND.can_have("input."));
        assert!(!ToolCall::KIND.can_have("command"));
        assert!(!ToolCall::KIND.can_have("tool.name"));
    }

    #[test]
    fn an_event_from_a_newer_host_still_reads() {
        let event: SessionStart = serde_json::from_str(r#"{"cause":"fork","new":1}"#).unwrap();
        assert_eq!(event.cause, crate::StartCause::Other);
    }
}
