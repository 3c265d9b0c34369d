//! From what a person typed to the tool call that it stands for.

use modhost_protocol::ToolCall;
use serde::Deserialize;
use serde_json::{Map, Value, json};

/// One line of `--batch`. Other keys are ignored, so that labelled cases can be fed as they are.
#[derive(Deserialize)]
#[serde(expecting = "an object with `command` or `input`")]
struct Line {
    tool: Option<String>,
    command: Option<String>,
    input: Option<Map<String, Value>>,
    cwd: Option<String>,
}

pub fn from_text(tool: &str, text: &str, cwd: &str) -> Result<ToolCall, String> {
    let is_json = text.trim_start().starts_with('{');
    match ToolCall::main_input(tool) {
        Some((tool, key)) if key == "command" || !is_json => {
            Ok(ToolCall::new(tool, json!({ key: text }), cwd))
        }
        _ if is_json => {
            let input = serde_json::from_str(text)
                .map_err(|error| format!("the input is not JSON: {error}"))?;
            from_input(tool, input, cwd)
        }
        _ => Err(format!(
            "`{tool}` takes its input as a JSON object; only {} take plain text",
            ToolCall::MAIN_INPUTS.map(|(name, _)| name).join(", ")
        )),
    }
}

fn from_input(tool: &str, input: Map<String, Value>, cwd: &str) -> Result<ToolCall, String> {
    let call = ToolCall::new(
        ToolCall::main_input(tool).map_or(tool, |(name, _)| name),
        input.into(),
        cwd,
    );
    if call.dialect().is_some() && call.command().is_none() {
        return Err(format!(
            "the input of {} needs `command`, as text",
            call.tool
        ));
    }
    Ok(call)
}

pub fn from_line(line: &[u8], default_tool: &str, cwd: &str) -> Result<ToolCall, String> {
    let line: Line =
        serde_json::from_slice(line).map_err(|error| error.to_string().replace("line 1 ", ""))?;
    let tool = line.tool.as_deref().unwrap_or(default_tool);
    let cwd = line
        .cwd
        .map_or(cwd.into(), |folder| std::path::Path::new(cwd).join(folder));
    match (line.command, line.input) {
        (Some(text), None) => from_text(tool, &text, &cwd.to_string_lossy()),
        (None, Some(input)) => from_input(tool, input, &cwd.to_string_lossy()),
        _ => Err("give either `command` or `input`".to_owned()),
    }
}
