//! Whether Codex trusts modhost's hooks. Trust is a hash that only Codex can check, so it is asked.

use std::{io, path::Path, process::Stdio, time::Duration};

use serde::Deserialize;
use serde_json::{Value, json};
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader},
    process::Command,
    time::timeout,
};

use super::Finding;
use crate::{Agent, connect::read_line};

const PATIENCE: Duration = Duration::from_secs(20);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Listed {
    #[serde(default)]
    command: String,
    enabled: bool,
    trust_status: String,
}

pub async fn examine_trust(folder: &Path, cure: &str) -> Option<Finding> {
    let listed = timeout(PATIENCE, list_hooks(folder)).await;
    let mut hooks = match listed.unwrap_or_else(|late| Err(late.into())) {
        Ok(hooks) => hooks,
        Err(error) => {
            let text =
                format!("`codex app-server` could not tell whether it trusts the hooks: {error}");
            return Some(Finding::unguarded(Agent::Codex, text, cure));
        }
    };
    hooks.retain(|hook| read_line(&hook.command, Agent::Codex).is_some());
    let runs = |hook: &Listed| hook.enabled && matches!(&*hook.trust_status, "trusted" | "managed");
    (hooks.is_empty() || !hooks.iter().all(runs)).then(|| {
        Finding::unguarded(
            Agent::Codex,
            "it does not trust modhost's hooks, and skips them",
            cure,
        )
    })
}

async fn list_hooks(folder: &Path) -> io::Result<Vec<Listed>> {
    let mut command = Command::new("codex");
    command
        .arg("app-server")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null());
    // It ends when its input closes.
    let mut server = command.spawn()?;
    let (mut input, output) = server
        .stdin
        .take()
        .zip(server.stdout.take())
        .ok_or(io::ErrorKind::BrokenPipe)?;
    let client = json!({"name": "modhost", "version": env!("CARGO_PKG_VERSION")});
    let requests = [
        json!({"id": 1, "method": "initialize", "params": {"clientInfo": client}}),
        json!({"method": "initialized"}),
        json!({"id": 2, "method": "hooks/list", "params": {"cwds": [folder.to_string_lossy()]}}),
    ];
    input
        .write_all(
            requests
                .map(|request| format!("{request}\n"))
                .concat()
                .as_bytes(),
        )
        .await?;
    let mut lines = BufReader::new(output).lines();
    while let Some(line) = lines.next_line().await? {
        let message: Value = serde_json::from_str(&line)?;
        if message["id"] == 2 {
            return Ok(Vec::deserialize(&message["result"]["data"][0]["hooks"])?);
        }
    }
    Err(io::ErrorKind::UnexpectedEof.into())
}
