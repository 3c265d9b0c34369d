//! Gemini CLI. Its tools have other names, its calls have no ids, and it takes no `permissionDecision`.

use std::path::Path;

use modhost_classic_hooks::{Input, ToolUse};
use modhost_protocol::{Status, ToolCall, ToolResult};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Adapter, classic, gemini_path};
use crate::{
    happening::{Attempt, Ended, Happening, Reply, Ruling},
    resident::AgentProcess,
};

/// Pairs of its word and the common one.
type Names = &'static [(&'static str, &'static str)];

/// Each tool that has a common form, and the keys of its input that differ there.
const TOOLS: &[(&str, &str, Names)] = &[
    (
        "run_shell_command",
        "Bash",
        &[("is_background", "run_in_background")],
    ),
    ("write_file", "Write", &[]),
    ("replace", "Edit", &[("allow_multiple", "replace_all")]),
    ("read_file", "Read", &[]),
    ("glob", "Glob", &[("dir_path", "path")]),
    (
        "grep_search",
        "Grep",
        &[("dir_path", "path"), ("include_pattern", "glob")],
    ),
    ("list_directory", "LS", &[("dir_path", "path")]),
    ("web_fetch", "WebFetch", &[]),
    ("google_web_search", "WebSearch", &[]),
    ("invoke_agent", "Agent", &[("agent_name", "subagent_type")]),
];

const AMBIGUOUS: &str = "its guards cannot tell which file this path means. \
    Give the file's full path, with no percent escapes.";

const MISSING: &str = "there is no file at this relative path. Give the file's full path.";

pub struct Gemini;

#[derive(Deserialize)]
#[serde(tag = "hook_event_name")]
enum Event {
    BeforeTool(Use),
    AfterTool {
        #[serde(flatten)]
        call: Use,
        tool_response: Response,
    },
    BeforeAgent {
        prompt: String,
    },
    AfterAgent {
        #[serde(default)]
        prompt_response: String,
        #[serde(default)]
        stop_hook_active: bool,
    },
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
struct Use {
    #[serde(default)]
    cwd: String,
    #[serde(flatten)]
    native: ToolUse,
    mcp_context: Option<McpTool>,
}

#[derive(Deserialize)]
struct McpTool {
    server_name: String,
    tool_name: String,
}

#[derive(Deserialize)]
struct Response {
    #[serde(default, rename = "llmContent")]
    content: Value,
    error: Option<Value>,
}

impl Adapter for Gemini {
    fn events(&self) -> &'static [&'static str] {
        &[
            "BeforeTool",
            "AfterTool",
            "BeforeAgent",
            "AfterAgent",
            "SessionStart",
            "SessionEnd",
            "PreCompress",
        ]
    }

    fn prompt_event(&self) -> &'static str {
        "BeforeAgent"
    }

    fn read(&self, json: &[u8]) -> serde_json::Result<Happening> {
        Ok(match serde_json::from_slice(json)? {
            Event::BeforeTool(call) => Happening::Before(call.into()),
            Event::AfterTool {
                call,
                tool_response,
            } => {
                let ended = ended(&call.native.tool_name, tool_response);
                Happening::After(call.into(), ended)
            }
            Event::BeforeAgent { prompt } => Happening::Prompt(prompt),
            Event::AfterAgent {
                prompt_response,
                stop_hook_active,
            } => Happening::Stop {
                answer: prompt_response,
                was_sent_back: stop_hook_active,
            },
            Event::Other => {
                let input: Input = serde_json::from_slice(json)?;
                match classic::lifecycle(input.event, json)? {
                    // It announces one before every request, whether or not it then makes a summary.
                    Happening::Compact(compact) if !compact.manual => Happening::Other,
                    happening => happening,
                }
            }
        })
    }

    fn write(&self, event: &str, reply: Reply) -> Value {
        let (ruling, question, input) = match reply.ruling {
            Ruling::Deny(reason) => (Ruling::Block(reason), None, None),
            Ruling::Provided { question, input } => (Ruling::Pass, question, input),
            other => (other, None, None),
        };
        let mut output = classic::write(event, Reply { ruling, ..reply });
        if let Some(question) = question {
            // This is the text that its prompt shows.
            let earlier = output["systemMessage"]
                .as_str()
                .map(|text| format!("{text}\n"));
            output["systemMessage"] = (earlier.unwrap_or_default() + &question).into();
            output["decision"] = "ask".into();
        }
        if let Some(input) = input {
            output["hookSpecificOutput"] = json!({"hookEventName": event, "tool_input": input});
        }
        output
    }

    fn unclear(&self, Attempt { native, cwd, .. }: &Attempt) -> Option<&'static str> {
        let tool = common_form(&native.tool_name).0;
        let typed = native.tool_input["file_path"].as_str()?;
        if matches!(tool, "Read" | "Write" | "Edit") && gemini_path::is_ambiguous(typed, cwd) {
            return Some(AMBIGUOUS);
        }
        // It would search the workspace, and edit a file of that name in any folder.
        let is_searched_for = tool == "Edit"
            && native.tool_input["old_string"] != ""
            && Path::new(typed).is_relative()
            && !gemini_path::resolve(typed, cwd).exists();
        is_searched_for.then_some(MISSING)
    }

    /// With no one to ask, it waits for ever.
    fn can_ask(&self, process: Option<AgentProcess>) -> bool {
        let is_prompt_flag = |word: &String| {
            let letters = word.strip_prefix('-').filter(|rest| !rest.starts_with('-'));
            letters.is_some_and(|letters| letters.contains('p'))
                || word.split('=').next() == Some("--prompt")
        };
        let is_in_ci =
            ["CI", "GITHUB_ACTIONS"].map(|name| std::env::var(name).is_ok_and(|set| set == "true"));
        process.is_some_and(|process| {
            process.has_terminal() && !process.arguments().iter().any(is_prompt_flag)
        }) && !is_in_ci.contains(&true)
    }

    /// It may merge the new input into the old, so a key can be changed or added but not removed.
    fn input_for(&self, attempt: &Attempt, rewritten: &ToolCall) -> Option<Value> {
        let mut native = attempt.native.clone();
        let mut changed = rewritten.input.clone();
        for (own, common) in common_form(&native.tool_name).1 {
            rename(&mut changed, common, own);
        }
        let merged = native.tool_input.as_object_mut()?;
        merged.append(changed.as_object_mut()?);
        let would_run = common_call(&native, &attempt.cwd);
        let is_exact = (&would_run.input, &would_run.cwd) == (&rewritten.input, &rewritten.cwd);
        let is_split = matches!(&*native.tool_name, "read_many_files" | "web_fetch");
        (is_exact && !is_split).then_some(native.tool_input)
    }

    fn replace(&self, _attempt: &Attempt, _ended: Ended, text: &str) -> Option<Ruling> {
        Some(Ruling::Block(text.to_owned()))
    }
}

impl From<Use> for Attempt {
    fn from(
        Use {
            cwd,
            native,
            mcp_context,
        }: Use,
    ) -> Self {
        let mut call = common_call(&native, &cwd);
        if let Some(mcp) = mcp_context {
            call.tool = format!("mcp__{}__{}", mcp.server_name, mcp.tool_name);
        }
        let read = |file: &str| {
            ToolCall::new(
                "Read",
                json!({"file_path": Path::new(&cwd).join(file)}),
                &cwd,
            )
        };
        let calls = match native.tool_input["include"].as_array() {
            Some(files)
                if native.tool_name == "read_many_files" && files.iter().any(Value::is_string) =>
            {
                files.iter().filter_map(Value::as_str).map(read).collect()
            }
            _ if call.tool == "WebFetch" => fetches(call),
            _ => vec![call],
        };
        Self {
            native,
            cwd,
            parent: None,
            calls,
        }
    }
}

/// Its `web_fetch` takes the addresses from the words of its prompt.
fn fetches(call: ToolCall) -> Vec<ToolCall> {
    let prompt = call.input["prompt"].as_str().unwrap_or_default();
    let urls = prompt
        .split_whitespace()
        .filter(|word| word.contains("://"));
    let fetch = |url: &str| {
        let mut one = call.clone();
        one.input["url"] = url.into();
        one
    };
    let mut calls: Vec<_> = urls.map(fetch).collect();
    if calls.is_empty() || call.input.get("url").is_some() {
        calls.push(call);
    }
    calls
}

fn common_form(tool: &str) -> (&str, Names) {
    let found = TOOLS.iter().find(|(own, ..)| *own == tool);
    found.map_or((tool, &[]), |(_, common, keys)| (common, keys))
}

fn common_call(native: &ToolUse, cwd: &str) -> ToolCall {
    let (tool, keys) = common_form(&native.tool_name);
    let mut input = native.tool_input.clone();
    for (own, common) in keys {
        rename(&mut input, own, common);
    }
    let mut folder = cwd.to_owned();
    match (tool, input.as_object_mut()) {
        ("Bash", Some(input)) => {
            if let Some(Value::String(path)) = input.remove("dir_path") {
                folder = Path::new(cwd).join(path).to_string_lossy().into_owned();
            }
        }
        ("Read" | "Write" | "Edit", Some(input)) => {
            if let Some(Value::String(path)) = input.get_mut("file_path") {
                *path = gemini_path::resolve(path, cwd)
                    .to_string_lossy()
                    .into_owned();
            }
        }
        ("Glob" | "Grep" | "LS", Some(input)) => {
            if let Some(Value::String(path)) = input.get_mut("path")
                && let Some(decoded) = gemini_path::decode(path)
            {
                *path = decoded;
            }
        }
        _ => {}
    }
    ToolCall::new(tool, input, folder)
}

fn rename(input: &mut Value, from: &str, to: &str) {
    if let Some(value) = input.as_object_mut().and_then(|input| input.remove(from)) {
        input[to] = value;
    }
}

fn ended(tool: &str, Response { content, error }: Response) -> Ended {
    let whole = classic::text_of(&content);
    let inner = whole
        .strip_prefix("<untrusted_context>\n")
        .and_then(|rest| rest.rsplit_once("\n</untrusted_context>"));
    let mut result = ToolResult::ok(inner.map_or(&*whole, |(text, _)| text));
    if tool == "run_shell_command" {
        result.exit_code = exit_code(&result.text);
    }
    if error.is_some() || result.exit_code.is_some_and(|code| code != 0) {
        result.status = Status::Failed;
    }
    Ended {
        result,
        native: content,
    }
}

/// It ends a finished command's output with lines of its own, and gives the code only if it is not 0.
fn exit_code(text: &str) -> Option<i32> {
    let (text, _) = text.rsplit_once("\nProcess Group PGID: ")?;
    let last = text
        .lines()
        .rfind(|line| !line.starts_with("Background PIDs: "))?;
    match last.strip_prefix("Exit Code: ") {
        Some(code) => code.parse().ok(),
        None => (!last.starts_with("Signal: ")).then_some(0),
    }
}
