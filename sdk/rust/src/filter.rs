//! Which events reach a hook.

use modhost_protocol::ToolCall;
use serde_json::Value;

use crate::wit::hooks::{Condition, Test};

/// Conditions on an event's fields, all of which must hold. The host judges them, so an event
/// that does not match costs the mod nothing.
///
/// A field is a dotted path. One that the event can never have stops the mod from loading; one
/// that a single call lacks is no match; a list matches if any of its items does.
///
/// ```
/// # use modhost_sdk::prelude::*;
/// let pushes = Filter::shell().regex("input.command", r"\bpush\b");
/// let secrets = Filter::tools(["Read", "Edit", "Write"]).glob("files", "**/.env");
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Filter(pub(crate) Vec<Condition>);

impl Filter {
    /// Every event.
    pub fn any() -> Self {
        Self::default()
    }

    /// Calls to one tool.
    pub fn tool(name: &str) -> Self {
        Self::tools([name])
    }

    /// Calls to any of these tools.
    pub fn tools<'a>(names: impl IntoIterator<Item = &'a str>) -> Self {
        Self::any().one_of("tool", names)
    }

    /// Calls to Bash or PowerShell.
    pub fn shell() -> Self {
        Self::tools(ToolCall::SHELLS)
    }

    /// The field must have this value.
    pub fn equals(self, field: &str, value: impl Into<Value>) -> Self {
        self.one_of(field, [value])
    }

    /// The field must have one of these values.
    pub fn one_of(self, field: &str, values: impl IntoIterator<Item: Into<Value>>) -> Self {
        let values = values.into_iter().map(|value| value.into().to_string());
        self.and(field, Test::OneOf(values.collect()))
    }

    /// The regular expression must find a match in the field.
    pub fn regex(self, field: &str, pattern: &str) -> Self {
        self.and(field, Test::Regex(pattern.to_owned()))
    }

    /// The glob must match the whole field. `*` matches any text, `/` included.
    pub fn glob(self, field: &str, pattern: &str) -> Self {
        self.and(field, Test::Glob(pattern.to_owned()))
    }

    fn and(mut self, field: &str, test: Test) -> Self {
        let field = field.to_owned();
        self.0.push(Condition { field, test });
        self
    }
}
