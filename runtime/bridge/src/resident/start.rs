//! Starting a resident process. The hook makes the socket itself and hands it over as standard
//! input, so it can connect at once and never waits or polls for the process to be ready.

use std::{
    io::{self, Read},
    os::{fd::OwnedFd, unix::net::UnixStream},
    process::Stdio,
    time::Duration,
};

use modhost_policy::{Entry, Setup};
use serde::{Deserialize, Serialize};

use super::{Address, AgentProcess};
use crate::{Hook, Host, HostResult, Place, input::Envelope};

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
    // Writing it again would begin by emptying it.
    if !is_successor {
        address.remember_folder(&folder)?;
    }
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

/// A resident process that does not even greet in this time is hung. It is killed, which is an
/// error here, so that the next try starts another.
pub(crate) fn await_greeting(
    mut stream: UnixStream,
    address: &Address,
    patience: Duration,
) -> io::Result<UnixStream> {
    stream.set_read_timeout(Some(patience))?;
    let greeted = stream.read_exact(&mut [0]);
    stream.set_read_timeout(None)?;
    match greeted {
        Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
            kill(&stream, address);
            stream.read_exact(&mut [0])?;
        }
        other => other?,
    }
    Ok(stream)
}

/// Kills the process at the other end, if it was started for this very address.
#[cfg(target_os = "linux")]
fn kill(stream: &UnixStream, address: &Address) -> Option<()> {
    use rustix::process::{Signal, kill_process};

    let id = rustix::net::sockopt::socket_peercred(stream).ok()?.pid;
    let environment = std::fs::read(format!("/proc/{}/environ", id.as_raw_nonzero())).ok()?;
    let name = format!("{BRIEF}=");
    let mut variables = environment.split(|byte| *byte == 0);
    let brief = variables.find_map(|variable| variable.strip_prefix(name.as_bytes()))?;
    let brief: Brief = serde_json::from_slice(brief).ok()?;
    (brief.key == address.key).then(|| kill_process(id, Signal::KILL).ok())?
}

/// No other system tells whose process it is.
#[cfg(not(target_os = "linux"))]
fn kill(_stream: &UnixStream, _address: &Address) -> Option<()> {
    None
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
