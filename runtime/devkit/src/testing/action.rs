//! The event that a step raises.

use modhost_policy::{FileError, Grants, TomlFile, did_you_mean};
use modhost_protocol::{
    AgentSpawn, CommandRun, Event, Kind, PromptSubmit, SessionCompact, SessionEnd, SessionStart,
    ToolCall, TurnComplete, TurnStart,
};
use serde_json::{Value as Json, json};
use toml::Spanned;

use super::format::{Table, suggest, to_json};

pub enum Raised {
    SessionStart(SessionStart),
    SessionEnd(SessionEnd),
    SessionCompact(SessionCompact),
    PromptSubmit(PromptSubmit),
    TurnStart(TurnStart),
    TurnComplete(TurnComplete),
    ToolCall(ToolCall),
    CommandRun(CommandRun),
    AgentSpawn(AgentSpawn),
}

impl Raised {
    pub fn read(
        table: &Table,
        cwd: &str,
        grants: &Grants,
        file: &TomlFile,
    ) -> Result<Option<Self>, FileError> {
        let mut actions: Vec<_> = table.actions().collect();
        actions.sort_by_key(|(_, place)| place.start);
        if let [(first, _), (second, place), ..] = actions.as_slice() {
            let error = file.error(
                place.clone(),
                format!("this step has both `{first}` and `{second}`"),
            );
            return Err(error.with_cure(format!(
                "put `{second}` under a line that says [[case.step]]"
            )));
        }
        let input = table.input.as_ref().map(|input| input.get_ref().clone());
        let mut input = to_json(&input.unwrap_or_default().into());
        let call = |tool: &str, input| Ok(Some(Self::ToolCall(ToolCall::new(tool, input, cwd))));

        for (tool, line) in [("Bash", &table.bash), ("PowerShell", &table.powershell)] {
            if let Some(line) = line {
                input["command"] = json!(line.get_ref());
                return call(tool, input);
            }
        }
        if let Some(tool) = &table.tool {
            check_call(tool.get_ref(), &input, grants)
                .map_err(|(problem, cure)| file.error(tool.span(), problem).with_cure(cure))?;
            return call(tool.get_ref(), input);
        }
        if let Some(name) = &table.event {
            let place = table.input.as_ref().map_or(name.span(), Spanned::span);
            return Self::named(name.get_ref(), input, cwd)
                .map(Some)
                .map_err(|flaw| match flaw {
                    Flaw::Name(problem, cure) => file.error(name.span(), problem).with_cure(cure),
                    Flaw::Input(problem, cure) => file.error(place, problem).with_cure(cure),
                });
        }
        if let Some(input) = &table.input {
            let error = file.error(input.span(), "this `input` goes to nothing");
            return Err(error.with_cure("add `tool = \"…\"` or `event = \"…\"`"));
        }
        if let Some(line) = table
            .command
            .as_ref()
            .filter(|line| !line.get_ref().starts_with('/'))
        {
            let error = file.error(
                line.span(),
                "`command` is a /command, and begins with a slash",
            );
            return Err(error.with_cure("for a shell command, write `bash = \"…\"`"));
        }
        let prompt = table.prompt.as_ref().map(|text| {
            Self::PromptSubmit(PromptSubmit {
                text: text.get_ref().clone(),
            })
        });
        Ok(prompt.or(table
            .command
            .as_ref()
            .map(|line| Self::command(line.get_ref()))))
    }

    fn command(line: &str) -> Self {
        let (name, arguments) = line.split_once(' ').unwrap_or((line, ""));
        Self::CommandRun(CommandRun {
            name: name.trim_start_matches('/').to_owned(),
            arguments: arguments.to_owned(),
        })
    }

    fn named(name: &str, fields: Json, cwd: &str) -> Result<Self, Flaw> {
        match name {
            "session.start" => typed(fields).map(Self::SessionStart),
            "session.end" => typed(fields).map(Self::SessionEnd),
            "session.compact" => typed(fields).map(Self::SessionCompact),
            "prompt.submit" => typed(fields).map(Self::PromptSubmit),
            "turn.start" => typed(fields).map(Self::TurnStart),
            "turn.complete" => typed(fields).map(Self::TurnComplete),
            "command.run" => typed(fields).map(Self::CommandRun),
            "agent.spawn" => typed(fields).map(Self::AgentSpawn),
            "tool.call" => typed(fields).map(|call: ToolCall| {
                let cwd = if call.cwd.is_empty() { cwd } else { &call.cwd };
                let mut whole = ToolCall::new(call.tool, call.input, cwd);
                (whole.id, whole.subagent) = (call.id, call.subagent);
                if !call.files.is_empty() {
                    whole.files = call.files;
                }
                Self::ToolCall(whole)
            }),
            _ => Err(Flaw::Name(
                format!("no event is named `{name}`"),
                suggest(name, Kind::ALL.iter().map(|kind| kind.name)),
            )),
        }
    }

    /// Whether something of the agent's runs beneath the mod, and returns text.
    pub fn returns(&self) -> bool {
        matches!(
            self,
            Self::ToolCall(_) | Self::CommandRun(_) | Self::AgentSpawn(_)
        )
    }
}

/// A mistyped call would reach no hook, and so pass as allowed. Gives a problem and its cure.
fn check_call(tool: &str, input: &Json, grants: &Grants) -> Result<(), (String, String)> {
    let known = ToolCall::main_input(tool);
    let meant = known
        .map(|(name, _)| name)
        .or_else(|| did_you_mean(tool, grants.tool_names()));
    if let Some(meant) = meant.filter(|meant| *meant != tool) {
        return Err((
            format!("no tool is named `{tool}`"),
            format!("did you mean `{meant}`?"),
        ));
    }
    match known.filter(|(_, key)| input.get(key).is_none()) {
        Some((_, key)) => Err((
            format!("each call to {tool} has `{key}`"),
            format!("add `input.{key} = \"…\"`"),
        )),
        None => Ok(()),
    }
}

/// A problem and its cure.
enum Flaw {
    Name(String, String),
    Input(String, String),
}

/// Events overlook unknown fields and words, so that they can grow. A case must not.
fn typed<E: Event>(fields: Json) -> Result<E, Flaw> {
    let name = E::KIND.name;
    let known = || {
        E::KIND
            .fields
            .iter()
            .map(|field| field.trim_end_matches(".*"))
    };
    let misfit = |problem| {
        let cure = format!(
            "give {} as the SDK's docs describe them",
            known().collect::<Vec<_>>().join(", ")
        );
        Flaw::Input(format!("this is no {name} event: {problem}"), cure)
    };
    let event: E =
        serde_json::from_value(fields.clone()).map_err(|error| misfit(error.to_string()))?;
    let kept = json!(event);
    for (key, value) in fields.as_object().into_iter().flatten() {
        match kept.get(key) {
            None => {
                return Err(Flaw::Input(
                    format!("{name} has no field `{key}`"),
                    suggest(key, known()),
                ));
            }
            Some(kept) if kept != value => {
                return Err(misfit(format!("`{key}` cannot be {value}")));
            }
            Some(_) => {}
        }
    }
    Ok(event)
}
