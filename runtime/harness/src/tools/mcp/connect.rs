//! An entry of `.mcp.json`, and the way from it to a running server.

use std::{
    collections::{BTreeMap, HashMap},
    error::Error,
    path::Path,
    process::Stdio,
};

use rmcp::{
    RoleClient, ServiceExt,
    service::RunningService,
    transport::{
        StreamableHttpClientTransport, TokioChildProcess,
        streamable_http_client::StreamableHttpClientTransportConfig,
    },
};
use serde::Deserialize;

use crate::{Environment, environment::expand, http};

pub(super) type Connection = RunningService<RoleClient, ()>;
pub(super) type Failure = Box<dyn Error + Send + Sync>;

/// How to reach an MCP server: a `command`, or a `url`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct McpConfig {
    r#type: Option<Transport>,
    pub(super) command: Option<String>,
    pub(super) args: Vec<String>,
    env: BTreeMap<String, String>,
    pub(super) url: Option<String>,
    headers: BTreeMap<String, String>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Transport {
    Stdio,
    #[serde(alias = "streamable-http")]
    Http,
    #[serde(other)]
    Unknown,
}

impl McpConfig {
    pub(super) async fn connect(
        &self,
        environment: &Environment,
        cwd: &Path,
    ) -> Result<Connection, Failure> {
        let fill = |text: &str| fill(text, environment, cwd);
        match (self.r#type, &self.command, &self.url) {
            (None | Some(Transport::Stdio), Some(program), _) => {
                let mut command = environment.command(&fill(program)?);
                command.current_dir(cwd).env("CLAUDE_PROJECT_DIR", cwd);
                for argument in &self.args {
                    command.arg(fill(argument)?);
                }
                for (name, value) in &self.env {
                    command.env(name, fill(value)?);
                }
                let (transport, _) = TokioChildProcess::builder(command)
                    .stderr(Stdio::null())
                    .spawn()?;
                Ok(().serve(transport).await?)
            }
            (None | Some(Transport::Http), _, Some(url)) => {
                let url = http::parse(&fill(url)?)?;
                let mut headers = HashMap::new();
                for (name, value) in &self.headers {
                    headers.insert(name.parse()?, fill(value)?.parse()?);
                }
                let config = StreamableHttpClientTransportConfig::with_uri(url.as_str());
                let client = http::client(&url, |client| client)?;
                let transport = StreamableHttpClientTransport::with_client(
                    client,
                    config.custom_headers(headers),
                );
                Ok(().serve(transport).await?)
            }
            _ => Err("it needs the type `stdio` and a `command`, or `http` and a `url`".into()),
        }
    }
}

/// Fills in `${NAME}` and `${NAME:-default}`.
fn fill(text: &str, environment: &Environment, project: &Path) -> Result<String, String> {
    let missing = std::cell::Cell::new(None);
    let filled = expand(text, false, |reference| {
        let (name, default) = match reference.split_once(":-") {
            Some((name, default)) => (name, Some(default)),
            None => (reference, None),
        };
        let own = project.to_str().filter(|_| name == "CLAUDE_PROJECT_DIR");
        let value = own.or(environment.shared(name)).or(default);
        if value.is_none() {
            missing.set(Some(format!(
                "the variable {name} is not set, or is a key to a model"
            )));
        }
        value.map(str::to_owned)
    });
    missing.take().map_or(Ok(filled), Err)
}
