//! A tool call and its result, in the one form that they have in every agent.

use std::{
    fmt,
    path::{Component, Path, PathBuf},
};

use modhost_shell::{Command, Dialect};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{Control, Event, Kind, Refusal};

/// `tool.call`: the model wants to use a tool. Names and inputs are Claude Code's.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct ToolCall {
    /// The agent's id for this call.
    pub id: String,
    /// Such as `Bash`, `Edit` or `mcp__server__tool`.
    pub tool: String,
    /// The tool's input. A mod with the `rewrite` grant may change it.
    pub input: Value,
    /// The folder in which the tool runs.
    pub cwd: String,
    /// The absolute paths that a file tool names. A shell call has none: see [`Self::commands`].
    pub files: Vec<String>,
    /// The id of the subagent that makes the call, if one does.
    pub subagent: Option<String>,
}

impl ToolCall {
    /// The tools that take a command line.
    pub const SHELLS: [&str; 2] = ["Bash", "PowerShell"];

    /// The tools that change nothing.
    pub const READERS: [&str; 3] = ["Read", "Glob", "Grep"];

    /// The tools whose input is mainly one text, and its key.
    pub const MAIN_INPUTS: [(&str, &str); 9] = [
        ("Bash", "command"),
        ("PowerShell", "command"),
        ("Read", "file_path"),
        ("Edit", "file_path"),
        ("Write", "file_path"),
        ("NotebookEdit", "notebook_path"),
        ("Glob", "pattern"),
        ("Grep", "pattern"),
        ("WebFetch", "url"),
    ];

    /// The name and main key of the tool that a person means. `bash` means `Bash`: taken for an
    /// unknown tool, it would pass every guard.
    pub fn main_input(typed: &str) -> Option<(&'static str, &'static str)> {
        Self::MAIN_INPUTS
            .into_iter()
            .find(|(name, _)| name.eq_ignore_ascii_case(typed))
    }

    /// A call, with its files worked out from the input.
    pub fn new(tool: impl Into<String>, input: Value, cwd: impl Into<String>) -> Self {
        let cwd = cwd.into();
        Self {
            tool: tool.into(),
            files: files_named(&input, &cwd),
            input,
            cwd,
            ..Self::default()
        }
    }

    /// A call to `Bash`.
    pub fn bash(command: &str, cwd: impl Into<String>) -> Self {
        Self::new("Bash", json!({ "command": command }), cwd)
    }

    /// The language of a shell call.
    pub fn dialect(&self) -> Option<Dialect> {
        match self.tool.as_str() {
            "Bash" => Some(Dialect::Bash),
            "PowerShell" => Some(Dialect::PowerShell),
            _ => None,
        }
    }

    /// The command line of a shell call.
    pub fn command(&self) -> Option<&str> {
        self.dialect().and(self.input["command"].as_str())
    }

    /// The paths in the input as they were typed, with any `~` and `..`.
    pub fn typed_paths(&self) -> impl Iterator<Item = &str> {
        paths_in(&self.input)
    }

    /// Replaces the command line of a shell call.
    pub fn set_command(&mut self, command: impl Into<String>) {
        if let Some(slot) = self.input.get_mut("command") {
            *slot = Value::String(command.into());
        }
    }

    /// Every program that a shell call would run. A line that cannot be parsed is read roughly,
    /// erring towards finding programs; [`modhost_shell::read`] is the strict form.
    pub fn commands(&self) -> impl Iterator<Item = Command> + use<> {
        let line = self.command().zip(self.dialect());
        line.map(|(line, dialect)| modhost_shell::read_or_guess(line, dialect))
            .unwrap_or_default()
            .into_iter()
    }
}

/// What a person would know the call by: its command line, or its tool with its files or input.
impl fmt::Display for ToolCall {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.command(), &self.files[..]) {
            (Some(command), _) => f.write_str(command),
            (None, []) => write!(f, "{} {}", self.tool, self.input),
            (None, files) => write!(f, "{} {}", self.tool, files.join(" ")),
        }
    }
}

fn files_named(input: &Value, cwd: &str) -> Vec<String> {
    let absolute = |path| {
        let mut absolute = PathBuf::new();
        for part in Path::new(cwd).join(path).components() {
            if part == Component::ParentDir {
                absolute.pop();
            } else {
                absolute.push(part);
            }
        }
        absolute.to_string_lossy().into_owned()
    };
    paths_in(input).map(absolute).collect()
}

fn paths_in(input: &Value) -> impl Iterator<Item = &str> {
    let keys = ["file_path", "notebook_path", "path"].into_iter();
    keys.filter_map(|key| input[key].as_str())
}

impl Event for ToolCall {
    const KIND: Kind = Kind {
        name: "tool.call",
        fields: &["id", "tool", "input.*", "cwd", "files", "subagent"],
        control: Control::FailsClosed,
    };
    type Output = ToolResult;

    fn refused(refusal: &Refusal) -> ToolResult {
        ToolResult::new(Status::Denied, refusal.to_string())
    }

    fn rewritten(&self, proposed: Self) -> Option<Self> {
        let only_input_differs = (&self.id, &self.tool, &self.cwd, &self.subagent)
            == (
                &proposed.id,
                &proposed.tool,
                &proposed.cwd,
                &proposed.subagent,
            );
        only_input_differs.then(|| Self {
            files: files_named(&proposed.input, &proposed.cwd),
            ..proposed
        })
    }

    fn cut(result: &mut ToolResult, limit: usize) {
        const NOTE: &str = "\n[The rest of this result was cut.]";
        const WIDEST_ESCAPE: usize = r"\u0000".len();
        if result.text.len() <= limit / WIDEST_ESCAPE {
            return;
        }
        let mut width = 0;
        let mut keep = 0;
        let overflows = result.text.bytes().any(|byte| {
            width += match byte {
                b'"' | b'\\' | b'\n' | b'\r' | b'\t' => 2,
                ..0x20 => WIDEST_ESCAPE,
                _ => 1,
            };
            keep += usize::from(width + NOTE.len() < limit);
            width > limit
        });
        if overflows {
            result.text.truncate(result.text.floor_char_boundary(keep));
            result.text.push_str(NOTE);
        }
    }
}

/// What came of a [`ToolCall`].
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct ToolResult {
    /// How it ended.
    pub status: Status,
    /// What the model reads.
    pub text: String,
    /// A shell command's exit code, where the agent tells it.
    pub exit_code: Option<i32>,
}

impl ToolResult {
    /// A result with no exit code.
    pub fn new(status: Status, text: impl Into<String>) -> Self {
        Self {
            status,
            text: text.into(),
            exit_code: None,
        }
    }

    /// A success.
    pub fn ok(text: impl Into<String>) -> Self {
        Self::new(Status::Ok, text)
    }

    /// Whether the tool ran and succeeded.
    pub fn is_ok(&self) -> bool {
        self.status == Status::Ok
    }
}

/// How a tool call ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// It ran and succeeded.
    #[default]
    Ok,
    /// It ran and failed.
    Failed,
    /// A guard, a rule or the person refused it.
    Denied,
    /// It was stopped, or its end is not known.
    Interrupted,
    /// An end that this version does not know.
    #[serde(other)]
    Other,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn files_are_absolute_and_free_of_dots() {
        let call = ToolCall::new("Edit", json!({"file_path": "src/.././.env"}), "/app");
        assert_eq!(call.files, ["/app/.env"]);
    }

    #[test]
    fn a_rewrite_takes_the_input_and_works_out_the_files_again() {
        let call = ToolCall::new("Write", json!({"file_path": "a"}), "/app");
        let mut proposed = call.clone();
        proposed.input["file_path"] = json!(".env");
        assert_eq!(call.rewritten(proposed).unwrap().files, ["/app/.env"]);
    }

    #[test]
    fn only_a_shell_tool_has_a_command() {
        let call = ToolCall::new("mcp__notes__save", json!({"command": "ls"}), "/app");
        assert_eq!(call.command(), None);
        assert_eq!(ToolCall::bash("ls", "/app").command(), Some("ls"));
    }

    #[test]
    fn a_cut_result_fits_its_limit_as_json_and_says_so() {
        for unit in ["a", "é", "\n", "\x1b", "日"] {
            let mut result = ToolResult::ok(unit.repeat(2000));
            ToolCall::cut(&mut result, 1000);
            let width = serde_json::to_string(&result.text).unwrap().len() - 2;
            assert!((990..=1000).contains(&width), "{unit:?} took {width}");
            assert!(result.text.ends_with("was cut.]"));
        }
    }

    #[test]
    fn a_result_at_its_limit_is_whole() {
        let mut result = ToolResult::ok("a".repeat(1000));
        ToolCall::cut(&mut result, 1000);
        assert_eq!(result.text, "a".repeat(1000));
    }
}
