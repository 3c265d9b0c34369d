//! `allowedMcpServers` and `deniedMcpServers`.

use serde::Deserialize;

use super::McpConfig;
use crate::{Harness, permissions::wildcard};

#[derive(Deserialize)]
pub(crate) enum ServerPattern {
    #[serde(rename = "serverName")]
    Name(String),
    /// The program and all of its arguments.
    #[serde(rename = "serverCommand")]
    Command(Vec<String>),
    /// With `*` for any text.
    #[serde(rename = "serverUrl")]
    Url(String),
}

/// A server may start if no layer denies it, and each layer that has a list allows it.
pub(super) fn check(name: &str, config: &McpConfig, harness: &Harness) -> Result<(), &'static str> {
    let fits = |pattern: &ServerPattern| match pattern {
        ServerPattern::Name(wanted) => wanted == name,
        ServerPattern::Command(words) => config.command.iter().chain(&config.args).eq(words),
        ServerPattern::Url(wanted) => config.url.as_ref().is_some_and(|url| wildcard(wanted, url)),
    };
    for file in harness.settings.layers().map(|layer| &layer.file) {
        if file.denied_mcp_servers.iter().any(fits) {
            return Err("it is in deniedMcpServers");
        }
        if file
            .allowed_mcp_servers
            .as_ref()
            .is_some_and(|list| !list.iter().any(fits))
        {
            return Err("it is not in allowedMcpServers");
        }
    }
    Ok(())
}
