//! `modhost mcp`: the mods' tools, for any MCP client.
//!
//! A call that a hook has announced runs in that session's resident process, among the mods that
//! see the session's other events. Only for a client with no hooks do the mods start here. Either
//! way they start once, and the call is judged once, where it runs.

use std::{borrow::Cow, io, path::PathBuf, sync::Arc, time::SystemTime};

use async_trait::async_trait;
use modhost_protocol::{SessionEnd, StartCause, Status, ToolResult};
use rmcp::{
    ErrorData, Peer, RoleServer, ServerHandler, ServiceExt,
    model::{
        CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, ElicitRequestParams,
        ElicitationAction, Implementation, ListToolsResult, PaginatedRequestParams,
        ProtocolVersion, ServerCapabilities, ServerConfig, Tool,
    },
    service::{ElicitationMode, RequestContext},
};
use serde_json::{Value, json};
use tokio::{net::UnixStream, sync::OnceCell};

use crate::{
    Host, HostResult, Place,
    host::rehearse,
    resident::{Address, AgentProcess, Connection, Query, Request, Response},
    session::{Person, Session},
};

/// The server's name in an agent's settings.
pub(crate) const SERVER: &str = "modhost";

const FAULT: &str = "modhost could not start its mods. Only a person can mend that; tell them.";

struct Server {
    host: Arc<dyn Host>,
    place: Place,
    session: OnceCell<Session>,
    warn: fn(&str),
}

/// Serves on standard input and output until the client goes. `warn` takes what is for the person.
pub async fn serve(host: Arc<dyn Host>, folder: PathBuf, warn: fn(&str)) -> HostResult<()> {
    let started = SystemTime::UNIX_EPOCH.elapsed()?.as_millis();
    let place = Place {
        agent: "mcp".to_owned(),
        session_id: format!("mcp-{started}-{}", std::process::id()),
        folder,
    };
    let session = OnceCell::new();
    let server = Arc::new(Server {
        host,
        place,
        session,
        warn,
    });
    let running = Arc::clone(&server).serve(rmcp::transport::stdio()).await?;
    running.waiting().await?;
    if let Some(session) = server.session.get() {
        let reason = "exit".to_owned();
        session.end(SessionEnd { reason }).await;
        session.mods.close();
    }
    Ok(())
}

impl Server {
    async fn call(&self, name: &str, input: Value, person: Elicitation) -> HostResult<ToolResult> {
        let announced = Address::of_tool_call(AgentProcess::above_this_one(), name, &input)?;
        if let Ok(stream) = announced.connect() {
            // It may have run by now, so it is not tried again.
            let lost = "modhost stopped while this call was under way, and it may have run.";
            let relayed = relay(stream, name, input, &person).await;
            return Ok(relayed.unwrap_or_else(|_| ToolResult::new(Status::Interrupted, lost)));
        }
        let open = || Session::open(&*self.host, &self.place, StartCause::Startup);
        let session = self.session.get_or_try_init(open).await?;
        let result = session.run_tool(name, input, Arc::new(person)).await;
        session
            .board
            .take_messages()
            .inspect(|messages| (self.warn)(messages));
        Ok(result)
    }
}

async fn relay(
    stream: std::os::unix::net::UnixStream,
    name: &str,
    input: Value,
    person: &Elicitation,
) -> io::Result<ToolResult> {
    stream.set_nonblocking(true)?;
    let mut resident = Connection::new(UnixStream::from_std(stream)?);
    let name = name.to_owned();
    resident.send(&Request::Tool { name, input }).await?;
    loop {
        match resident.receive().await? {
            Response::Ask(query) => resident.send(&person.ask(query).await).await?,
            Response::Done(result) => return Ok(result),
            _ => return Err(io::ErrorKind::InvalidData.into()),
        }
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new(SERVER, env!("CARGO_PKG_VERSION")))
    }

    /// Later versions have no request from server to client, which a waiting mod's question needs.
    fn supported_protocol_versions(&self) -> Cow<'static, [ProtocolVersion]> {
        ProtocolVersion::known_up_to(&ProtocolVersion::V_2025_11_25).into()
    }

    async fn list_tools(
        &self,
        _page: Option<PaginatedRequestParams>,
        _context: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let setup = self.host.setup(&self.place.folder).map_err(|cause| {
            (self.warn)(&cause.to_string());
            ErrorData::internal_error(FAULT, None)
        })?;
        let offered = rehearse(&setup).await.tools();
        let describe = |tool: &modhost_engine::Tool| {
            let schema = tool.schema().as_object().cloned().unwrap_or_default();
            Tool::new(
                tool.name().to_owned(),
                tool.description().to_owned(),
                schema,
            )
        };
        Ok(ListToolsResult::with_all_items(
            offered.iter().map(describe).collect(),
        ))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let input = Value::Object(request.arguments.unwrap_or_default());
        let called = self.call(&request.name, input, Elicitation(context.peer));
        let result = match context.ct.run_until_cancelled(called).await {
            Some(Ok(result)) => result,
            Some(Err(cause)) => {
                (self.warn)(&cause.to_string());
                ToolResult::new(Status::Denied, FAULT)
            }
            None => ToolResult::new(Status::Interrupted, "The call was cancelled."),
        };
        let content = vec![ContentBlock::text(result.text)];
        Ok(match result.status {
            Status::Ok => CallToolResult::success(content).into(),
            _ => CallToolResult::error(content).into(),
        })
    }
}

/// The person behind an MCP client.
struct Elicitation(Peer<RoleServer>);

#[async_trait]
impl Person for Elicitation {
    /// Even a single choice is a field to fill: with full access, Codex accepts an empty form
    /// without showing it to anyone.
    async fn ask(&self, Query { text, choices }: Query) -> Option<usize> {
        if !self
            .0
            .supported_elicitation_modes()
            .contains(&ElicitationMode::Form)
        {
            return None;
        }
        let choice = json!({"type": "string", "title": "Your answer", "enum": choices});
        let schema =
            json!({"type": "object", "properties": {"choice": choice}, "required": ["choice"]});
        let request = ElicitRequestParams::FormElicitationParams {
            meta: None,
            message: text,
            requested_schema: serde_json::from_value(schema).ok()?,
        };
        let answer = self.0.create_elicitation(request).await.ok()?;
        let content = answer.content?;
        let named = content.get("choice")?.as_str()?;
        let is_picked = |choice: &str| choice == named;
        let picked = choices.iter().position(|choice| is_picked(choice));
        picked.filter(|_| answer.action == ElicitationAction::Accept)
    }
}
