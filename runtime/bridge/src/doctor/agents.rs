//! One agent: its entries, a probe through them, and whether it would run them at all.

use std::{path::Path, time::Duration};

use modhost_policy::{Project, real_path};
use serde_json::{Value, json};

use super::{Finding, PROBE, PROBE_HEARD, codex, switches};
use crate::{
    Agent,
    connect::{Document, Entry, Settings, locate},
    status::run,
};

/// The least that an agent waits for a hook that has no `timeout`.
const USUAL_TIMEOUT: Duration = Duration::from_secs(60);

/// None if it is not connected.
pub async fn examine(agent: Agent, folder: &Path) -> Option<Vec<Finding>> {
    let project = Settings::of_project(agent, Project::discover(folder).root());
    let mut all: Vec<_> = Settings::of_user(agent)
        .into_iter()
        .chain([project])
        .collect();
    all.dedup_by_key(|settings| real_path(&settings.hooks_file));

    let (mut findings, mut values, mut connected) = (Vec::new(), Vec::new(), Vec::new());
    for settings in &all {
        match settings.read() {
            Ok(document) => {
                values.push(document.to_value());
                if let Some(entry) = Entry::all(&document, agent, agent.before_tool()).pop() {
                    findings.push(examine_entry(settings, &document, &entry, folder));
                    connected.push(settings);
                }
            }
            Err(error) => findings.push(Finding::unguarded(agent, error, "Mend the file.")),
        }
    }
    let Some(settings) = connected.last() else {
        return Some(findings).filter(|findings| !findings.is_empty());
    };
    if connected.len() > 1 {
        let text =
            "it is connected for the user and for the project, so a call may be judged twice";
        let cure = format!("Run `modhost disconnect {}` for one of them.", agent.name());
        findings.push(Finding::doubtful(agent, text, cure));
    }

    let trust_step = settings.trust_step().unwrap_or_default();
    findings.extend(match agent {
        Agent::Claude => switches::of_claude(folder, values),
        Agent::Codex => codex::examine_trust(folder, trust_step).await,
        Agent::Gemini => switches::of_gemini(folder, &values, &all[0], trust_step),
    });
    Some(findings)
}

fn examine_entry(
    settings: &Settings,
    document: &Document,
    entry: &Entry,
    folder: &Path,
) -> Finding {
    let (agent, file) = (settings.agent, settings.hooks_file.display());
    let flag = if settings.is_project {
        " --project"
    } else {
        ""
    };
    let broken = |text: String| {
        Finding::unguarded(
            agent,
            text,
            format!("Run `modhost connect {}{flag}`.", agent.name()),
        )
    };
    if let Err(error) = settings.check() {
        return Finding::unguarded(agent, error, "Mend the file.");
    }
    let program = &entry.program;
    let Some(found) = locate(program) else {
        return broken(format!(
            "its hook runs {program}, which has moved or is gone"
        ));
    };
    let is_missing = |event: &&&str| Entry::all(document, agent, event).is_empty();
    if let Some(event) = agent.adapter().events().iter().find(is_missing) {
        return broken(format!("{file} has no hook for {event}"));
    }
    if entry.is_narrowed {
        return broken(format!(
            "a matcher in {file} keeps some tools from the guards"
        ));
    }
    if !entry.is_as_written(agent, agent.before_tool()) {
        return broken(format!("the hook in {file} is not as `connect` writes it"));
    }
    if entry.timeout.unwrap_or(USUAL_TIMEOUT) <= entry.deadline() {
        let cure = format!("Raise `timeout` in {file} above {:?}.", entry.deadline());
        return Finding::unguarded(
            agent,
            "it may give up on a slow guard, and run the tool",
            cure,
        );
    }
    // Anyone can write a project's settings.
    let is_this_binary =
        std::env::current_exe().is_ok_and(|this| real_path(&this) == real_path(&found));
    if settings.is_project && !is_this_binary {
        return broken(format!(
            "{file} names {program}, which is not this modhost, so it was not tried"
        ));
    }
    if settings.is_project && !entry.only_sets_times(agent) {
        let text = format!("the hook in {file} has flags of its own, so it was not tried");
        return Finding::unguarded(agent, text, "Leave only `--deadline` and `--idle` there.");
    }
    match probe(agent, &entry.line, folder) {
        Ok(()) => Finding::good(
            agent,
            format_args!("a probe through {file} reached the mods"),
        ),
        Err(cause) => Finding::unguarded(
            agent,
            format_args!("a probe did not reach the mods: {cause}"),
            "Mend that, and run this again.",
        ),
    }
}

/// Plays a session of one call through the agent's own line. No tool runs.
fn probe(agent: Agent, line: &str, folder: &Path) -> Result<(), String> {
    let send = |event: &str| {
        let input = json!({
            "hook_event_name": event, "session_id": format!("doctor-{}", std::process::id()),
            "cwd": folder.to_string_lossy(), "tool_name": PROBE, "tool_input": {},
        });
        run(line, input.to_string().as_bytes()).map_err(|error| error.to_string())
    };
    let answer = send(agent.before_tool())?;
    send("SessionEnd")?;
    if answer.contains(PROBE_HEARD) {
        return Ok(());
    }
    let answer: Value = serde_json::from_str(&answer).unwrap_or_default();
    Err(answer["systemMessage"]
        .as_str()
        .unwrap_or("the hook gave no answer")
        .to_owned())
}
