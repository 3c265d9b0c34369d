//! One script, played by a model behind each agent's own API.

use serde_json::{Value, json};

use crate::support::{Model, Reply, Server};

/// What the model does in one reply. After the last step it says `done`.
#[derive(Clone)]
pub enum Step {
    Shell(String),
    /// Makes a file, with the agent's own tool for that.
    Write(String),
    /// Calls one of modhost's MCP tools.
    Tool(&'static str, Value),
}

pub struct Scripted {
    pub server: Server,
    /// The key under which a request holds the conversation.
    history: &'static str,
}

impl Scripted {
    pub async fn start(agent: &str, steps: Vec<Step>) -> Self {
        let (server, history) = match agent {
            "claude" => (
                Model::start(steps.iter().map(for_claude).collect())
                    .await
                    .server,
                "messages",
            ),
            "codex" => (serve("input", "call_id", steps, for_codex).await, "input"),
            _ => (
                serve("contents", "functionResponse", steps, for_gemini).await,
                "contents",
            ),
        };
        Self { server, history }
    }

    /// For each reply, all that the model was newly sent after it.
    pub fn told(&self) -> Vec<String> {
        let bodies = self
            .server
            .requests()
            .into_iter()
            .filter_map(|request| request.body.parse::<Value>().ok());
        let histories: Vec<_> = bodies
            .filter(|body| body["tools"][0].is_object())
            .filter_map(|body| body[self.history].as_array().cloned())
            .collect();
        let is_its_own = |item: &&Value| {
            ["assistant", "model"]
                .iter()
                .any(|role| item["role"] == *role)
                || item["type"]
                    .as_str()
                    .is_some_and(|kind| kind.ends_with("_call"))
        };
        let since_its_reply = |history: &Vec<Value>| {
            let new = history.iter().rev().take_while(|item| !is_its_own(item));
            new.map(Value::to_string).collect()
        };
        histories.iter().skip(1).map(since_its_reply).collect()
    }
}

/// The step to play follows from the results in the request, each of which holds `mark`.
async fn serve(
    history: &'static str,
    mark: &'static str,
    steps: Vec<Step>,
    events: fn(Option<&Step>, usize) -> Vec<Value>,
) -> Server {
    Server::start(move |request| {
        let body: Value = request.body.parse().unwrap_or_default();
        let Some(items) = body[history].as_array() else {
            return Reply::text(404, "{}");
        };
        let is_result = |item: &&Value| {
            item["parts"][0].get(mark).is_some()
                || item.get(mark).is_some() && item.get("output").is_some()
        };
        let turn = items.iter().filter(is_result).count();
        let stream: String = events(steps.get(turn), turn)
            .iter()
            .map(|event| format!("data: {event}\n\n"))
            .collect();
        Reply::Full(
            200,
            ("content-type", "text/event-stream".to_owned()),
            stream.into(),
        )
    })
    .await
}

fn for_claude(step: &Step) -> Value {
    match step {
        Step::Shell(command) => json!({"Bash": {"command": command}}),
        Step::Write(path) => json!({"Write": {"file_path": path, "content": "# new\n"}}),
        Step::Tool(name, input) => json!({format!("mcp__modhost__{name}"): input}),
    }
}

fn for_codex(step: Option<&Step>, turn: usize) -> Vec<Value> {
    let id = format!("call_{turn}");
    let item = match step {
        Some(Step::Shell(command)) => json!({
            "type": "function_call", "call_id": id, "name": "exec_command",
            "arguments": json!({"cmd": command, "login": false}).to_string(),
        }),
        Some(Step::Write(path)) => json!({
            "type": "custom_tool_call", "call_id": id, "name": "apply_patch",
            "input": format!("*** Begin Patch\n*** Add File: {path}\n+# new\n*** End Patch\n"),
        }),
        Some(Step::Tool(name, input)) => json!({
            "type": "function_call", "call_id": id, "namespace": "mcp__modhost", "name": name,
            "arguments": input.to_string(),
        }),
        None => {
            json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "done"}]})
        }
    };
    let response = json!({"id": format!("response_{turn}")});
    vec![
        json!({"type": "response.created", "response": response}),
        json!({"type": "response.output_item.done", "item": item}),
        json!({"type": "response.completed", "response": response}),
    ]
}

fn for_gemini(step: Option<&Step>, _turn: usize) -> Vec<Value> {
    let call = |name: &str, input: Value| json!({"functionCall": {"name": name, "args": input}});
    let part = match step {
        Some(Step::Shell(command)) => call("run_shell_command", json!({"command": command})),
        Some(Step::Write(path)) => call(
            "write_file",
            json!({"file_path": path, "content": "# new\n"}),
        ),
        Some(Step::Tool(name, input)) => call(&format!("mcp_modhost_{name}"), input.clone()),
        None => json!({"text": "done"}),
    };
    vec![json!({
        "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
        "usageMetadata": {"promptTokenCount": 100, "candidatesTokenCount": 10, "totalTokenCount": 110},
    })]
}
