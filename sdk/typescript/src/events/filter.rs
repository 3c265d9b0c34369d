//! The conditions on which the host wakes the mod.
//!
//! They let through every event that any of its filters fits, and as few others as the host's tests
//! can tell apart. Each filter is then judged exactly, inside.

use std::{collections::BTreeMap, rc::Rc};

use boa_engine::{Context, JsResult, JsValue};
use modhost_protocol::{ToolCall, script::offered_name};
use serde_json::json;

use super::{offers, pattern};
use crate::{
    hooks::Hook,
    js::{self, Fields},
    wit::hooks::{Condition, Test},
};

/// Well within what the host takes.
const LONGEST_PATTERN: usize = 2000;

/// One thing that a field may be.
enum Choice {
    Text(String),
    Pattern(String),
}

/// By the host's name for each field.
type Choices = BTreeMap<String, Vec<Choice>>;

/// `hooks` are within one kind of the host's, each with the name of the event that it hears.
pub fn for_any(hooks: &[(&str, &Rc<Hook>)], cx: &mut Context) -> JsResult<Vec<Condition>> {
    let mut shared: Option<Choices> = None;
    for (event, hook) in hooks {
        let mut own = choices(event, &hook.matcher, cx)?;
        if let Some(mut earlier) = shared {
            own.retain(|field, choices| {
                let more = earlier.remove(field);
                more.map(|more| choices.extend(more)).is_some()
            });
        }
        shared = Some(own);
    }
    Ok(shared.into_iter().flatten().filter_map(condition).collect())
}

fn choices(event: &str, matcher: &JsValue, cx: &mut Context) -> JsResult<Choices> {
    let (key, field) = match event {
        "tool.call" | "tool.check" | "classic.PreToolUse" => ("tool", "tool"),
        "classic.PostToolUse" | "classic.PostToolUseFailure" => ("tool_name", "tool"),
        "prompt.submit" => ("text", "text"),
        "classic.UserPromptSubmit" => ("prompt", "text"),
        "command.run" => ("command", "name"),
        "agent.spawn" => ("subagentType", "agent"),
        _ => return Ok(Choices::new()),
    };
    let mut found = Choices::new();
    let Some(mut wanted) = read(&matcher.field(key, cx)?, cx)? else {
        return Ok(found);
    };
    // The host knows the mod's own commands and tools by other names than these hooks do.
    let own_prefix = match field {
        "name" => Some(String::new()),
        "tool" if event != "tool.call" => Some(offers::tool_name("")),
        _ => None,
    };
    if let Some(prefix) = own_prefix {
        let Some(names) = texts(&wanted) else {
            return Ok(found);
        };
        let own = names.iter().filter_map(|name| name.strip_prefix(&prefix));
        let own: Vec<_> = own.map(offered_name).map(Choice::Text).collect();
        wanted.extend(own);
    }
    if let Some(key) = main_input(&wanted).filter(|_| field == "tool") {
        let input = match event {
            "tool.call" | "classic.PreToolUse" => matcher.clone(),
            _ => matcher.field("input", cx)?,
        };
        let choices = read(&input.field(key, cx)?, cx)?;
        found.extend(choices.map(|choices| (format!("input.{key}"), choices)));
    }
    found.insert(field.to_owned(), wanted);
    Ok(found)
}

/// The key that holds text in the input of each of these tools. A RegExp also tests what is not
/// text, which the host does not, so other keys are left to the mod.
fn main_input(tools: &[Choice]) -> Option<&'static str> {
    let key_of = |tool: &&str| {
        let mut known = ToolCall::MAIN_INPUTS.into_iter();
        known.find(|(name, _)| name == tool).map(|(_, key)| key)
    };
    let keys: Vec<_> = texts(tools)?.iter().map(key_of).collect::<Option<_>>()?;
    let first = *keys.first()?;
    keys.iter().all(|key| *key == first).then_some(first)
}

fn read(filter: &JsValue, cx: &mut Context) -> JsResult<Option<Vec<Choice>>> {
    let filters = js::items(filter, cx)?.unwrap_or_else(|| vec![filter.clone()]);
    let mut choices = Vec::new();
    for filter in filters {
        choices.push(match filter.as_regexp() {
            Some(regexp) => {
                pattern::widened(&regexp.source(cx)?, &regexp.flags(cx)?).map(Choice::Pattern)
            }
            None => {
                let text = filter.as_string();
                text.and_then(|text| text.to_std_string().ok().map(Choice::Text))
            }
        });
    }
    Ok(choices.into_iter().collect())
}

fn texts(choices: &[Choice]) -> Option<Vec<&str>> {
    let texts = choices.iter().map(|choice| match choice {
        Choice::Text(text) => Some(text.as_str()),
        Choice::Pattern(_) => None,
    });
    texts.collect()
}

fn condition((field, choices): (String, Vec<Choice>)) -> Option<Condition> {
    let test = match texts(&choices) {
        Some(mut texts) => {
            texts.sort_unstable();
            texts.dedup();
            Test::OneOf(texts.iter().map(|text| json!(text).to_string()).collect())
        }
        None => {
            let patterns = choices.into_iter().map(|choice| match choice {
                Choice::Text(text) => format!("^{}$", pattern::literal(&text)),
                Choice::Pattern(pattern) => pattern,
            });
            let pattern = patterns.collect::<Vec<_>>().join("|");
            (pattern.len() <= LONGEST_PATTERN).then_some(Test::Regex(pattern))?
        }
    };
    Some(Condition { field, test })
}
