//! Tool calls as a person reads them: before, for approval, and after.

use std::{path::Path, time::Duration};

use modhost_harness::Called;
use modhost_protocol::{Refusal, Status, ToolCall};
use modhost_tui::{Call, Change, Color, DiffLine, Outcome, Part, Text};
use serde::Deserialize;
use serde_json::Value;
use similar::{ChangeTag, TextDiff};

/// What a call works on, in a line.
pub fn subject(call: &ToolCall, project: &Path) -> String {
    let main = ToolCall::main_input(&call.tool).and_then(|(_, key)| call.input[key].as_str());
    let named = ["description", "skill", "subject", "sql", "query"].into_iter();
    match main.or_else(|| named.filter_map(|key| call.input[key].as_str()).next()) {
        Some(text) if call.command().is_none() => from_project(text, project),
        Some(text) => text.to_owned(),
        None => Vec::from_iter(inputs(call, &[])).join(", "),
    }
}

fn from_project(text: &str, project: &Path) -> String {
    let inner = Path::new(text)
        .strip_prefix(project)
        .ok()
        .and_then(Path::to_str);
    inner
        .filter(|path| !path.is_empty())
        .unwrap_or(text)
        .to_owned()
}

/// Each input but some, as `key: value`.
fn inputs<'a>(call: &'a ToolCall, but: &'a [&str]) -> impl Iterator<Item = String> + 'a {
    let all = call.input.as_object().into_iter().flatten();
    let kept = all.filter(|(key, _)| !but.contains(&key.as_str()));
    kept.map(|(key, value)| match value {
        Value::String(text) if !text.contains('\n') => format!("{key}: {text}"),
        // As JSON, a text of several lines cannot pass for more inputs.
        _ => format!("{key}: {value}"),
    })
}

/// A title, and every part of the call's input.
pub fn proposed(call: &ToolCall, project: &Path) -> (String, Vec<Part>) {
    let text = |key: &str| call.input[key].as_str();
    let strong = |text: &str| Part::Exact(Text::bold(text, Color::Plain));
    let file = |path: &str| strong(&from_project(path, project));
    let edit = text("old_string").zip(text("new_string"));
    let (title, mut parts, shown): (_, _, &[&str]) = match (call.tool.as_str(), text("file_path")) {
        ("Edit", Some(path)) if let Some((old, new)) = edit => (
            "Make this edit?".to_owned(),
            vec![file(path), Part::Diff(compared(old, new))],
            &["file_path", "old_string", "new_string"],
        ),
        ("Write", Some(path)) if let Some(content) = text("content") => {
            let verb = if Path::new(path).exists() {
                "Replace all of"
            } else {
                "Create"
            };
            let parts = vec![file(path), Part::Diff(added(content))];
            (
                format!("{verb} this file?"),
                parts,
                &["file_path", "content"],
            )
        }
        _ if let Some(line) = call.command() => (
            "Run this command?".to_owned(),
            vec![strong(line)],
            &["command"],
        ),
        (tool, _) => ("Use this tool?".to_owned(), vec![strong(tool)], &[]),
    };
    let style = |line| {
        if shown.is_empty() {
            Text::from(line)
        } else {
            Text::dim(line)
        }
    };
    parts.extend(inputs(call, shown).map(style).map(Part::Exact));
    if call.command().is_some() && Path::new(&call.cwd) != project {
        parts.push(Part::Exact(Text::dim(format!("in {}", call.cwd))));
    }
    (title, parts)
}

/// A call that has ended.
pub fn ended(called: &Called, project: &Path) -> Call {
    let Called {
        call,
        result,
        details,
        ..
    } = called;
    let diff = match (details["type"] == "create", details["content"].as_str()) {
        (true, Some(content)) if call.tool == "Write" => added(content),
        _ => patched(&details["structuredPatch"]),
    };
    let count = |change| diff.iter().filter(|line| line.change == change).count();
    let amount = |number: &Value, unit| {
        number
            .as_u64()
            .map(|count| format!("{count} {unit}{}", if count == 1 { "" } else { "s" }))
    };
    let summary = match call.tool.as_str() {
        _ if result.status == Status::Interrupted => {
            Some(result.text.replacen("The person", "You", 1))
        }
        _ if !result.is_ok() => None,
        _ if !diff.is_empty() => Some(format!(
            "+{} −{}",
            count(Change::Added),
            count(Change::Removed)
        )),
        "Read" => amount(&details["file"]["numLines"], "line"),
        "Glob" | "Grep" => amount(&details["numFiles"], "file"),
        _ => None,
    };
    Call {
        tool: call.tool.clone(),
        subject: subject(call, project),
        outcome: match (&called.refusal, result.status) {
            (
                Some(Refusal {
                    objection,
                    ran: true,
                }),
                _,
            ) => Outcome::Withheld(objection.clone()),
            (Some(Refusal { objection, .. }), _) => Outcome::Refused(objection.clone()),
            (None, Status::Ok) => Outcome::Ok,
            (None, Status::Interrupted) => Outcome::Stopped,
            (None, _) => Outcome::Failed,
        },
        summary,
        output: anstream::adapter::strip_str(&result.text).to_string(),
        diff,
        is_whole: false,
    }
}

fn line(number: Option<usize>, change: Change, text: &str) -> DiffLine {
    let text = text.to_owned();
    DiffLine {
        number,
        change,
        text,
    }
}

fn added(content: &str) -> Vec<DiffLine> {
    let lines = content.lines().zip(1..);
    lines
        .map(|(text, number)| line(Some(number), Change::Added, text))
        .collect()
}

fn compared(old: &str, new: &str) -> Vec<DiffLine> {
    let [old, new] = [old, new].map(|text| text.replace("\r\n", "\n"));
    // A last line end that only one side has is a change too, and shows as an empty line.
    let end = if old.ends_with('\n') && new.ends_with('\n') {
        1
    } else {
        0
    };
    let [old, new] = [&old, &new].map(|text| match text.is_empty() {
        true => Vec::new(),
        false => Vec::from_iter(text[..text.len() - end].split('\n')),
    });
    let diff = TextDiff::configure()
        .timeout(Duration::from_millis(200))
        .diff_slices(&old, &new);
    let changes = diff.iter_all_changes().map(|change| {
        let kind = match change.tag() {
            ChangeTag::Equal => Change::Same,
            ChangeTag::Delete => Change::Removed,
            ChangeTag::Insert => Change::Added,
        };
        line(None, kind, change.value())
    });
    changes.collect()
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Hunk {
    old_start: usize,
    new_start: usize,
    lines: Vec<String>,
}

fn patched(patch: &Value) -> Vec<DiffLine> {
    let mut lines = Vec::new();
    for hunk in Vec::<Hunk>::deserialize(patch).unwrap_or_default() {
        lines.extend((!lines.is_empty()).then(|| line(None, Change::Skipped, "")));
        let (mut old, mut new) = (hunk.old_start.., hunk.new_start..);
        for (sign, text) in hunk
            .lines
            .iter()
            .filter_map(|text| text.split_at_checked(1))
        {
            lines.push(match sign {
                "+" => line(new.next(), Change::Added, text),
                "-" => line(old.next(), Change::Removed, text),
                _ => line(old.next().and(new.next()), Change::Same, text),
            });
        }
    }
    lines
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn every_input_of_a_call_is_put_before_the_person() {
        let edit = json!({"file_path": "/p/a", "old_string": "x\n", "new_string": "y\n", "replace_all": true});
        let (_, parts) = proposed(&ToolCall::new("Edit", edit, "/p"), "/p".as_ref());
        let diff = vec![
            line(None, Change::Removed, "x"),
            line(None, Change::Added, "y"),
        ];
        let file = Part::Exact(Text::bold("a", Color::Plain));
        assert_eq!(
            parts,
            [
                file,
                Part::Diff(diff),
                Part::Exact(Text::dim("replace_all: true"))
            ]
        );
    }

    #[test]
    fn a_command_says_where_it_would_run_unless_that_is_the_project() {
        let parts = |cwd| proposed(&ToolCall::bash("ls", cwd), "/p".as_ref()).1;
        assert_eq!(parts("/p").len(), 1);
        assert_eq!(parts("/p/sub")[1], Part::Exact(Text::dim("in /p/sub")));
    }
}
