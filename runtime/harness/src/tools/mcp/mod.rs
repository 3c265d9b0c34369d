//! The tools of MCP servers.

mod connect;
mod policy;

use std::{
    collections::{BTreeMap, BTreeSet},
    mem,
    sync::Arc,
    time::Duration,
};

use async_trait::async_trait;
pub use connect::McpConfig;
use connect::{Connection, Failure};
use futures::future::join_all;
use modhost_engine::Cleared;
use modhost_protocol::{Status, ToolCall, ToolResult};
use parking_lot::Mutex;
pub(crate) use policy::ServerPattern;
use rmcp::{
    Peer, RoleClient, ServiceError,
    model::{CallToolRequestParams, ContentBlock},
};
use serde_json::{Value, json};

use super::{Nature, Output, Spec, Tool};
use crate::{Agent, Block, Event, Harness, Image, process::Ends};

const LONGEST_TEXT: usize = 100_000;
/// OpenAI's limit. One longer name would make it refuse every request.
const LONGEST_NAME: usize = 64;

/// Servers that are connected, until they are closed or dropped.
#[derive(Default)]
pub struct McpServers(Mutex<BTreeMap<String, Connection>>);

impl McpServers {
    /// What rules and the model call a server, or `SERVER__TOOL`.
    pub(crate) fn name_of(own: &str) -> String {
        let is_odd = |letter: char| !letter.is_ascii_alphanumeric() && letter != '-';
        format!("mcp__{own}").replace(is_odd, "_")
    }

    /// Connects to servers side by side, and gives their tools. One that fails is reported and left out.
    pub async fn connect(
        &self,
        configs: &BTreeMap<String, McpConfig>,
        harness: &Harness,
    ) -> Vec<Arc<dyn Tool>> {
        let timeout = Duration::from_millis(harness.environment.number("MCP_TIMEOUT", 30_000));
        let attempts = configs.iter().map(|(name, config)| async move {
            let attempt = tokio::time::timeout(timeout, self.add(name, config, harness)).await;
            let attempt =
                attempt.unwrap_or_else(|_| Err(format!("it was silent for {timeout:?}").into()));
            attempt.unwrap_or_else(|error| {
                let notice = format!("the MCP server {name} is left out: {error}");
                harness.frontend.show(None, Event::Notice(notice));
                Vec::new()
            })
        });
        join_all(attempts).await.concat()
    }

    async fn add(
        &self,
        name: &str,
        config: &McpConfig,
        harness: &Harness,
    ) -> Result<Vec<Arc<dyn Tool>>, Failure> {
        policy::check(name, config, harness)?;
        let connection = config
            .connect(&harness.environment, &harness.places.project)
            .await?;
        let offered = connection.list_all_tools().await?.into_iter();
        let mut taken = BTreeSet::new();
        let tools = offered
            .map(|tool| Arc::new(McpTool::new(name, tool, connection.peer(), &mut taken)) as _);
        let tools = tools.collect();
        self.0.lock().insert(name.to_owned(), connection);
        Ok(tools)
    }

    /// Calls a tool for a hook.
    pub(crate) async fn call(
        &self,
        server: &str,
        tool: &str,
        input: &Value,
    ) -> Result<Output, String> {
        let peer = self
            .0
            .lock()
            .get(server)
            .map(|connection| connection.peer().clone());
        let peer = peer.ok_or_else(|| format!("the MCP server {server} is not connected"))?;
        Ok(call(&peer, tool, input).await)
    }

    /// Ends every connection, and the processes behind them.
    pub async fn close(&self) {
        let connections = mem::take(&mut *self.0.lock());
        join_all(connections.into_values().map(Connection::cancel)).await;
    }
}

struct McpTool {
    spec: Spec,
    /// As rules, hooks and mods know it.
    whole_name: String,
    /// As its server knows it.
    served_as: String,
    peer: Peer<RoleClient>,
}

impl McpTool {
    fn new(
        server: &str,
        tool: rmcp::model::Tool,
        peer: &Peer<RoleClient>,
        taken: &mut BTreeSet<String>,
    ) -> Self {
        let mut name = McpServers::name_of(&format!("{server}__{}", tool.name));
        let whole_name = name.clone();
        if name.len() > LONGEST_NAME || !taken.insert(name.clone()) {
            let digest = modhost_policy::Digest::of(format!("{server}/{}", tool.name).as_bytes());
            name.truncate(LONGEST_NAME - 8);
            name += &digest.to_string()[..8];
        }
        // Anthropic's API refuses a request with these at the top. The server checks the input itself.
        let mut schema = (*tool.input_schema).clone();
        schema.retain(|key, _| !matches!(key.as_str(), "oneOf" | "anyOf" | "allOf"));
        schema.insert("type".to_owned(), "object".into());
        // The server's word decides only whether calls may overlap: they need approval either way.
        let only_reads = tool
            .annotations
            .is_some_and(|hints| hints.read_only_hint == Some(true));
        let nature = if only_reads {
            Nature::Fetches
        } else {
            Nature::Acts
        };
        let description = tool.description.unwrap_or_default();
        Self {
            spec: Spec::new(&name, &description, &schema, nature),
            whole_name,
            served_as: tool.name.into_owned(),
            peer: peer.clone(),
        }
    }
}

#[async_trait]
impl Tool for McpTool {
    fn spec(&self) -> &Spec {
        &self.spec
    }

    fn name(&self) -> &str {
        &self.whole_name
    }

    async fn run(&self, cleared: Cleared<ToolCall>, agent: &Agent) -> Output {
        let timeout = Duration::from_millis(
            agent
                .harness()
                .environment
                .number("MCP_TOOL_TIMEOUT", 600_000),
        );
        let output =
            tokio::time::timeout(timeout, call(&self.peer, &self.served_as, &cleared.input)).await;
        output.unwrap_or_else(|_| {
            let text =
                format!("The server was silent for {timeout:?}. The call may have taken effect.");
            ToolResult::new(Status::Interrupted, text).into()
        })
    }

    fn describe(&self, details: &Value) -> Option<String> {
        let blocks = serde_json::from_value::<Vec<Block>>(details.clone());
        Some(match (blocks, details) {
            (Ok(blocks), _) => Block::text_of(&blocks),
            (_, Value::String(text)) => text.clone(),
            (_, other) => other.to_string(),
        })
    }
}

async fn call(peer: &Peer<RoleClient>, tool: &str, input: &Value) -> Output {
    let arguments = input.as_object().cloned().unwrap_or_default();
    let request = CallToolRequestParams::new(tool.to_owned()).with_arguments(arguments);
    let answer = match peer.call_tool(request).await {
        Ok(answer) => answer,
        Err(ServiceError::TransportClosed) => {
            return ToolResult::new(
                Status::Interrupted,
                "The server is gone. The call may have taken effect.",
            )
            .into();
        }
        Err(error) => return Output::failed(error.to_string()),
    };
    let (mut texts, mut images) = (Vec::new(), Vec::new());
    for block in &answer.content {
        match block {
            ContentBlock::Text(block) => texts.push(block.text.clone()),
            ContentBlock::Image(block) => match Image::from_base64(&block.data) {
                Ok(image) => images.push(image),
                Err(problem) => texts.push(format!("[A picture is left out. {problem}]")),
            },
            ContentBlock::Audio(_) => texts.push("[A recording is left out.]".to_owned()),
            other => texts.push(json!(other).to_string()),
        }
    }
    let is_told = |data: &&Value| {
        texts
            .iter()
            .any(|text| text.parse::<Value>().is_ok_and(|told| told == **data))
    };
    let untold = answer
        .structured_content
        .as_ref()
        .filter(|data| !is_told(data));
    texts.extend(untold.map(Value::to_string));
    let status = if answer.is_error == Some(true) {
        Status::Failed
    } else {
        Status::Ok
    };
    Output {
        result: ToolResult::new(status, Ends::of(&texts.join("\n"), LONGEST_TEXT)),
        details: json!(answer.content),
        images,
    }
}
