//! The `hooks` key of a settings file.

use std::{collections::BTreeMap, fmt, sync::OnceLock, time::Duration};

use fancy_regex::Regex;
use modhost_classic_hooks::HookEvent;
use modhost_shell::{Command, Dialect, Link, Word};
use serde::{
    Deserialize, Deserializer,
    de::{IgnoredAny, MapAccess, Visitor},
};
use serde_json::Value;

/// Each event's name, with its groups.
#[derive(Default)]
pub(crate) struct HookSettings(pub(super) Vec<(String, Vec<Group>)>);

#[derive(Deserialize)]
#[serde(expecting = "an object with a list of `hooks`")]
pub(super) struct Group {
    pub matcher: Option<String>,
    pub hooks: Vec<Handler>,
}

#[derive(Clone, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Handler {
    #[serde(flatten)]
    pub action: Action,
    /// A permission rule that the call must fit.
    #[serde(rename = "if")]
    pub condition: Option<String>,
    /// In seconds.
    timeout: Option<f64>,
    on_failure: Option<OnFailure>,
    /// For a skill's hook: whether it is dropped when it has run.
    #[serde(default)]
    pub once: bool,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum OnFailure {
    /// A hook that fails counts as one that refused.
    Block,
    #[serde(other)]
    Continue,
}

#[derive(Clone, PartialEq, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(super) enum Action {
    Command(Program),
    Http(Endpoint),
    McpTool {
        server: String,
        tool: String,
        #[serde(default)]
        input: Value,
    },
    Prompt(Judge),
    Agent(Judge),
    #[serde(other)]
    Unknown,
}

#[derive(Clone, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Program {
    pub command: String,
    /// With these, `command` is a program and no shell is used.
    pub args: Option<Vec<String>>,
    #[serde(default, rename = "async")]
    pub is_async: bool,
    #[serde(default)]
    pub async_rewake: bool,
}

#[derive(Clone, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Endpoint {
    pub url: String,
    #[serde(default)]
    pub headers: BTreeMap<String, String>,
    #[serde(default)]
    pub allowed_env_vars: Vec<String>,
}

#[derive(Clone, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Judge {
    pub prompt: String,
    pub model: Option<String>,
    #[serde(default)]
    pub continue_on_block: bool,
}

impl HookSettings {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// In a subagent's file, `Stop` means its own end, whether it runs as a subagent or as the main agent.
    pub fn with_stop_for_subagents(mut self) -> Self {
        let stops = self.0.iter().filter(|(event, _)| event == "Stop");
        let groups = stops.flat_map(|(_, groups)| groups).map(|group| Group {
            matcher: None,
            hooks: group.hooks.clone(),
        });
        let groups: Vec<_> = groups.collect();
        self.0
            .extend((!groups.is_empty()).then(|| ("SubagentStop".to_owned(), groups)));
        self
    }
}

/// A key that is not spelt as events are, such as `_comment`, is ignored like any unknown key.
impl<'de> Deserialize<'de> for HookSettings {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'de> Visitor<'de> for HookSettings {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object with a list for each event")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(key) = map.next_key::<String>()? {
            if key.starts_with(char::is_uppercase) {
                self.0.push((key, map.next_value()?));
            } else {
                map.next_value::<IgnoredAny>()?;
            }
        }
        Ok(self)
    }
}

impl Handler {
    pub fn timeout(&self, event: &HookEvent) -> Duration {
        let usual = match (&self.action, event) {
            (_, HookEvent::SessionEnd { .. }) => 1.5,
            (Action::Agent(_), _) => 60.0,
            (Action::Prompt(_), _) | (_, HookEvent::UserPromptSubmit { .. }) => 30.0,
            _ => 600.0,
        };
        let seconds = self
            .timeout
            .filter(|&seconds| seconds > 0.0)
            .unwrap_or(usual);
        Duration::from_secs_f64(seconds.min(86_400.0))
    }

    pub fn fails_closed(&self) -> bool {
        self.on_failure == Some(OnFailure::Block)
    }

    /// Whether it does no more than `modhost connect claude` has a hook do. Here the mods run without it.
    pub fn is_bridge(&self) -> bool {
        let Action::Command(Program { command, args, .. }) = &self.action else {
            return false;
        };
        match args {
            Some(args) => {
                command.ends_with("modhost") && args.iter().take(2).eq(["hook", "claude"])
            }
            None if !command.contains("modhost") => false,
            None => match modhost_shell::read(command, Dialect::Bash).as_deref() {
                Ok([bridge]) => runs_bridge(bridge),
                Ok([bridge, fallback]) => runs_bridge(bridge) && is_fallback(fallback),
                _ => false,
            },
        }
    }
}

fn runs_bridge(command: &Command) -> bool {
    command.program.contains("modhost")
        && command.is_local()
        && command
            .args
            .iter()
            .map(Word::text)
            .take(2)
            .eq(["hook", "claude"])
}

/// What answers for a modhost that is missing.
fn is_fallback(command: &Command) -> bool {
    command.follows == Link::Or
        && matches!(command.program.as_str(), "true" | "echo")
        && command.redirections.is_empty()
}

/// It displays as what a person would know it by. A URL's query may hold a secret.
impl fmt::Display for Handler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.action {
            Action::Command(program) => write!(f, "`{:.80}`", program.command),
            Action::Http(endpoint) => {
                f.write_str(endpoint.url.split('?').next().unwrap_or_default())
            }
            Action::McpTool { server, tool, .. } => write!(f, "{tool} of {server}"),
            Action::Prompt(judge) | Action::Agent(judge) => write!(f, "\"{:.80}\"", judge.prompt),
            Action::Unknown => f.write_str("of an unknown type"),
        }
    }
}

/// Whole names between `|` or `,`, or else a regular expression, compiled when first needed.
pub(super) struct Matcher {
    text: String,
    regex: OnceLock<Result<Regex, fancy_regex::Error>>,
}

impl Matcher {
    pub fn new(text: Option<&str>) -> Self {
        Self {
            text: text
                .filter(|text| *text != "*")
                .unwrap_or_default()
                .to_owned(),
            regex: OnceLock::new(),
        }
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.text
            .split(['|', ','])
            .map(str::trim)
            .filter(|name| !name.is_empty())
    }

    pub fn matches(&self, subject: &str) -> Result<bool, String> {
        if self
            .text
            .chars()
            .all(|letter| letter.is_ascii_alphanumeric() || "_- ,|".contains(letter))
        {
            return Ok(self.text.is_empty() || self.names().any(|name| name == subject));
        }
        let regex = self.regex.get_or_init(|| Regex::new(&self.text));
        let unusable = |error: &fancy_regex::Error| format!("its matcher cannot be used: {error}");
        let matches = regex.as_ref().map_err(unusable)?.is_match(subject);
        matches.map_err(|error| unusable(&error))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_a_hook_that_does_nothing_but_run_the_bridge_is_the_bridge() {
        for (command, is_bridge) in [
            ("modhost hook claude", true),
            ("'/my bin/modhost' hook claude || true", true),
            (
                r#"/bin/modhost hook claude || echo '{"a":"run modhost connect claude"}'"#,
                true,
            ),
            ("my-guard && modhost hook claude", false),
            ("modhost hook claude; my-guard", false),
            ("modhost hook claude || my-guard", false),
            ("modhost hook claude || echo $(my-guard)", false),
        ] {
            let handler = Handler::deserialize(json!({"type": "command", "command": command}));
            assert_eq!(handler.unwrap().is_bridge(), is_bridge, "{command}");
        }
    }
}
