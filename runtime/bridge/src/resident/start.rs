//! Starting a resident process. The hook makes the socket itself and hands it over as standard
//! input, so it can connect at once and never waits or polls for the process to be ready.

use std::{
    os::{fd::OwnedFd, unix::net::UnixStream},
    process::Stdio,
    time::Duration,
};

use modhost_policy::{Entry, Setup};
use serde::{Deserialize, Serialize};

use super::{Address, AgentProcess, Envelope};
use crate::{Hook, Host, HostResult, Place};

/// The variable that carries the [`Brief`].
pub(super) const BRIEF: &str = "MODHOST_RESIDENT";

/// What a resident process needs of the agent's environment, besides what its mods are granted. A
/// model's key may have any name, so all else is left out. A `*` ends a prefix.
const KEPT: &str = "PATH HOME USER LOGNAME LANG LANGUAGE LC_* TZ TMPDIR XDG_* CI GITHUB_ACTIONS \
    MODHOST_HOME CLAUDE_CONFIG_DIR CODEX_HOME GEMINI_CLI_HOME \
    SSH_AUTH_SOCK DBUS_SESSION_BUS_ADDRESS SSL_CERT_FILE SSL_CERT_DIR \
    HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY http_proxy https_proxy all_proxy no_proxy \
    CARGO_HOME RUSTUP_HOME RUSTUP_TOOLCHAIN";

/// What a hook tells the resident process that it starts.
#[derive(Serialize, Deserialize)]
pub(super) struct Brief {
    pub key: String,
    pub place: Place,
    pub process: Option<AgentProcess>,
    pub idle: Duration,
    /// Whether an earlier resident process has served this session.
    pub is_successor: bool,
    /// The names of the variables that it does not get.
    pub withheld: Vec<String>,
}

pub(crate) fn connect_or_start(
    address: &Address,
    hook: Hook,
    envelope: &Envelope,
    host: &dyn Host,
) -> HostResult<UnixStream> {
    if let Ok(stream) = address.connect() {
        return Ok(stream);
    }
    let _alone = address.lock()?;
    if let Ok(stream) = address.connect() {
        return Ok(stream);
    }

    let remembered = address.remembered_folder();
    let is_successor = remembered.is_some();
    let folder = remembered.map_or_else(|| envelope.folder(), Ok)?;
    address.remember_folder(&folder)?;
    // The resident process tells of a config that cannot be read.
    let setup = host.setup(&folder).ok();
    let (kept, withheld): (Vec<_>, Vec<_>) = std::env::vars_os()
        .filter_map(|(name, value)| Some((name.into_string().ok()?, value)))
        .partition(|(name, _)| is_needed(name, setup.as_ref()));
    let brief = Brief {
        key: address.key.clone(),
        place: Place {
            agent: hook.agent.name().to_owned(),
            session_id: envelope.session_id.clone(),
            folder,
        },
        process: AgentProcess::above_this_one(),
        idle: hook.idle,
        is_successor,
        withheld: withheld.into_iter().map(|(name, _)| name).collect(),
    };

    let listener = address.bind()?;
    let stream = address.connect()?;
    host.resident()?
        .env_clear()
        .envs(kept)
        .env(BRIEF, serde_json::to_string(&brief)?)
        .stdin(OwnedFd::from(listener))
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()?;
    Ok(stream)
}

fn is_needed(name: &str, setup: Option<&Setup>) -> bool {
    let is_kept = |kept: &str| match kept.strip_suffix('*') {
        Some(prefix) => name.starts_with(prefix),
        None => name == kept,
    };
    let mut entries = setup
        .iter()
        .flat_map(|setup| &setup.mods)
        .flat_map(|one| &one.entry);
    KEPT.split_whitespace().any(is_kept)
        || entries
            .any(|entry| matches!(entry, Entry::Ready(spec) if spec.grants.variable(name).is_ok()))
}
