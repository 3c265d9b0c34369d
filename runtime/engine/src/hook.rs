//! A hook that a mod has set: which events it gets.

use std::fmt;

use modhost_policy::glob_builder;
use modhost_protocol::{Event, Kind, ToolCall};
use serde::{Deserialize, Serialize};

use crate::{chain::Payload, filter::Condition, wit::hooks};

/// A call to `on`, as the mod made it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct HookRequest {
    pub event: String,
    pub filter: Vec<hooks::Condition>,
    pub handler: u32,
}

/// A hook that a mod has set. It displays as its events and conditions in plain words.
#[derive(Debug)]
pub struct Hook {
    kinds: Vec<Kind>,
    filter: Vec<Condition>,
    pub(crate) handler: u32,
}

impl Hook {
    pub(crate) fn parse(request: &HookRequest) -> Result<Self, String> {
        let event = &request.event;
        let kinds = kinds_named(event)?;
        let parse = |condition: &hooks::Condition| {
            let field = &condition.field;
            if !kinds.iter().any(|kind| kind.can_have(field)) {
                let fields = kinds.iter().flat_map(|kind| kind.fields).copied();
                return Err(format!(
                    "`{event}` has no field `{field}`; {}",
                    suggest(field, fields)
                ));
            }
            Condition::parse(condition).map_err(|error| format!("its filter on {error}"))
        };
        Ok(Self {
            filter: request.filter.iter().map(parse).collect::<Result<_, _>>()?,
            kinds,
            handler: request.handler,
        })
    }

    /// What a guard that cannot load refuses when nothing is known of its hooks.
    pub(crate) fn every_tool_but_reading() -> Self {
        Self {
            kinds: vec![ToolCall::KIND],
            filter: vec![Condition::none_of("tool", &ToolCall::READERS)],
            handler: 0,
        }
    }

    /// The events that it gets.
    pub fn kinds(&self) -> &[Kind] {
        &self.kinds
    }

    pub(crate) fn matches<E: Event>(&self, event: &Payload<E>) -> bool {
        self.kinds.iter().any(|kind| kind.name == E::KIND.name)
            && self
                .filter
                .iter()
                .all(|condition| condition.holds_for(event.fields()))
    }
}

impl fmt::Display for Hook {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<_> = self.kinds.iter().map(|kind| kind.name).collect();
        f.write_str(&names.join(", "))?;
        for (index, condition) in self.filter.iter().enumerate() {
            write!(
                f,
                " {} {condition}",
                if index == 0 { "where" } else { "and" }
            )?;
        }
        Ok(())
    }
}

fn kinds_named(pattern: &str) -> Result<Vec<Kind>, String> {
    let all = Kind::ALL.iter().copied();
    if let Some(kind) = all.clone().find(|kind| kind.name == pattern) {
        return Ok(vec![kind]);
    }
    let glob = glob_builder(pattern)
        .ok()
        .and_then(|glob| glob.build().ok());
    let glob = glob.map(|glob| glob.compile_matcher());
    let named = |kind: &Kind| glob.as_ref().is_some_and(|glob| glob.is_match(kind.name));
    let kinds: Vec<_> = all.clone().filter(named).collect();
    if kinds.is_empty() {
        let names = all.map(|kind| kind.name);
        return Err(format!(
            "no event is named `{pattern}`; {}",
            suggest(pattern, names)
        ));
    }
    Ok(kinds)
}

fn suggest<'a>(wrong: &str, names: impl Iterator<Item = &'a str> + Clone) -> String {
    let closest = names
        .clone()
        .min_by_key(|name| strsim::osa_distance(wrong, name));
    match closest.filter(|name| strsim::osa_distance(wrong, name) <= 2) {
        Some(name) => format!("did you mean `{name}`?"),
        None => format!("there are {}", names.collect::<Vec<_>>().join(", ")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(event: &str, field: &str) -> Result<String, String> {
        let test = hooks::Test::OneOf(vec![r#""x""#.to_owned()]);
        let field = field.to_owned();
        let request = HookRequest {
            event: event.to_owned(),
            filter: vec![hooks::Condition { field, test }],
            handler: 1,
        };
        Hook::parse(&request).map(|hook| hook.to_string())
    }

    #[test]
    fn a_glob_takes_each_event_that_it_names() {
        let hook = parse("turn.*", "answer").unwrap();
        assert_eq!(hook, r#"turn.start, turn.complete where answer is "x""#);
    }

    #[test]
    fn a_misspelt_event_or_field_gets_a_suggestion() {
        let error = parse("tool.cal", "tool").unwrap_err();
        assert_eq!(
            error,
            "no event is named `tool.cal`; did you mean `tool.call`?"
        );
        let error = parse("tool.call", "command").unwrap_err();
        assert!(
            error.starts_with("`tool.call` has no field `command`; there are id, tool, input.*")
        );
    }
}
