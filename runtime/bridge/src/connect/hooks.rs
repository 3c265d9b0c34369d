//! modhost's entries under `hooks`, which has one shape in every agent.

use std::time::Duration;

use jsonc_parser::{
    cst::{CstInputValue, CstObject},
    json,
};

use super::{
    Document,
    json::{close_up, list, object, set_text, text},
    line,
};
use crate::{Agent, Hook};

/// The agent's limit for a hook, well past the hook's own deadline.
const TIMEOUT: Duration = Duration::from_secs(90);

/// One of modhost's entries, as it stands in a file.
pub(crate) struct Entry {
    pub line: String,
    pub program: String,
    /// The agent's name and any flags that the person has added, as they are spelled.
    arguments: String,
    /// Whether a matcher keeps some tools from it.
    pub is_narrowed: bool,
    pub timeout: Option<Duration>,
    group: CstObject,
    hook: CstObject,
}

impl Entry {
    /// Those for one event.
    pub fn all(document: &Document, agent: Agent, event: &str) -> Vec<Self> {
        let objects = |parent: Option<&CstObject>, key| -> Vec<CstObject> {
            let items = parent
                .and_then(|parent| parent.array_value(key))
                .map(|list| list.elements());
            items
                .iter()
                .flatten()
                .filter_map(|item| item.as_object())
                .collect()
        };
        let entry = |group: &CstObject, hook: CstObject| {
            let command = text(&hook, "command")?;
            let (program, arguments) = read_line(&command, agent)?;
            let timeout = hook
                .get("timeout")
                .and_then(|limit| limit.to_serde_value()?.as_u64());
            Some(Self {
                line: command,
                program,
                arguments,
                is_narrowed: text(group, "matcher")
                    .is_some_and(|only| !["", "*", ".*"].contains(&&*only)),
                timeout: timeout
                    .map(|count| Duration::from_millis(count.saturating_mul(unit_ms(agent)))),
                group: group.clone(),
                hook,
            })
        };
        let groups = objects(document.top.object_value("hooks").as_ref(), event);
        let within = |group| {
            objects(Some(group), "hooks")
                .into_iter()
                .filter_map(move |hook| entry(group, hook))
        };
        groups.iter().flat_map(within).collect()
    }

    /// Whether its line is all as `connect` writes it, flags apart.
    pub fn is_as_written(&self, agent: Agent, event: &str) -> bool {
        self.line == command(&self.program, &self.arguments, agent, event)
    }

    /// Whether its flags only set times, and so choose no mods and run nothing.
    pub fn only_sets_times(&self, agent: Agent) -> bool {
        let known = [agent.name(), "--deadline", "--idle"];
        self.words()
            .all(|word| known.contains(&word) || word.parse::<u64>().is_ok())
    }

    pub fn deadline(&self) -> Duration {
        let seconds = self.words().skip_while(|word| *word != "--deadline").nth(1);
        let seconds = seconds.and_then(|seconds| seconds.parse().ok());
        seconds.map_or(Hook::DEADLINE, Duration::from_secs)
    }

    fn words(&self) -> impl Iterator<Item = &str> {
        self.arguments
            .split([' ', '='])
            .filter(|word| !word.is_empty())
    }

    fn remove(self) {
        let siblings = self
            .group
            .array_value("hooks")
            .map(|list| list.elements().len());
        match siblings {
            Some(1) => self.group.remove(),
            _ => self.hook.remove(),
        }
    }
}

/// The program and the arguments of a line that runs this agent's hook. One that goes on to a pipe
/// or another command is the person's own.
pub(crate) fn read_line(command: &str, agent: Agent) -> Option<(String, String)> {
    let (program, words) = line::read(command, "hook")?;
    let rest = command
        .strip_prefix(&line::quote(&program))
        .unwrap_or(command);
    let arguments = rest.split_once(" hook ")?.1.split("||").next()?.trim();
    let mut words = words.iter().take_while(|word| *word != "||");
    let first_other = words.clone().find(|word| *word != agent.name());
    let is_ours = words.any(|word| word == agent.name())
        && first_other.is_none_or(|word| word.starts_with("--"))
        && !arguments.contains([';', '|', '&', '<', '>', '#', '\n']);
    is_ours.then(|| (program, arguments.to_owned()))
}

/// Leaves one entry for each event that runs `program`, or with no program none.
pub(super) fn set(document: &Document, agent: Agent, program: Option<&str>) -> Result<(), String> {
    for event in agent.adapter().events() {
        let mut entries = Entry::all(document, agent, event);
        let Some(program) = program else {
            if !entries.is_empty() {
                entries.into_iter().for_each(Entry::remove);
                close_up(list(&object(&document.top, "hooks")?, event)?.children());
            }
            continue;
        };
        let groups = list(&object(&document.top, "hooks")?, event)?;
        let kept = entries.iter().position(|entry| !entry.is_narrowed);
        let earlier = entries.get(kept.unwrap_or_default());
        let arguments = earlier.map_or(agent.name(), |entry| entry.arguments.as_str());
        let command = command(program, arguments, agent, event);
        match kept {
            Some(kept) => set_text(&entries.remove(kept).hook, "command", &command),
            None => drop(groups.append(group(command, agent, event))),
        }
        entries.into_iter().for_each(Entry::remove);
    }
    Ok(())
}

fn group(command: String, agent: Agent, event: &str) -> CstInputValue {
    let mut hook: Vec<(&str, CstInputValue)> =
        vec![("type", "command".into()), ("command", command.into())];
    // Codex complains of a long timeout for the end of a session.
    if event != "SessionEnd" {
        hook.push((
            "timeout",
            (TIMEOUT.as_secs() * 1000 / unit_ms(agent)).into(),
        ));
    }
    if agent == Agent::Claude && event == agent.before_tool() {
        hook.push(("onFailure", "block".into()));
    }
    let hook = CstInputValue::Object(
        hook.into_iter()
            .map(|(key, value)| (key.to_owned(), value))
            .collect(),
    );
    json!({"hooks": [hook]})
}

/// If the program is missing or crashes, the shell itself refuses a tool and lets all else go on.
fn command(program: &str, arguments: &str, agent: Agent, event: &str) -> String {
    let name = agent.name();
    let fallback = if event == agent.before_tool() {
        let cause = format!(
            "its hook did not run. Install modhost, or if it has moved run modhost connect {name} again."
        );
        format!("echo {}", line::quote(&agent.refuse_over(&cause)))
    } else {
        "true".to_owned()
    };
    format!("{} hook {arguments} || {fallback}", line::quote(program))
}

/// The milliseconds in the unit of an agent's `timeout`.
fn unit_ms(agent: Agent) -> u64 {
    match agent {
        Agent::Claude | Agent::Codex => 1000,
        Agent::Gemini => 1,
    }
}
