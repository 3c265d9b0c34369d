//! Where a resident process listens, in a folder that only this user can enter.

use std::{
    ffi::OsString,
    fs::{self, File},
    io,
    os::{
        fd::AsRawFd,
        unix::{
            ffi::{OsStrExt, OsStringExt},
            net::{SocketAddr, UnixListener, UnixStream},
        },
    },
    path::{Path, PathBuf},
};

use modhost_policy::{Digest, Home, make_private};
use serde_json::Value;

use super::{AgentProcess, wire::VERSION};
use crate::{Agent, Host, HostResult, input::Envelope};

#[derive(Clone)]
pub(crate) struct Address {
    folder: PathBuf,
    pub(super) key: String,
}

impl Address {
    /// Hooks that choose other mods by their flags do not share a resident process.
    pub fn of_session(host: &dyn Host, agent: Agent, envelope: &Envelope) -> HostResult<Self> {
        let session = match envelope.session_id.as_str() {
            "" => &envelope.cwd,
            id => id,
        };
        let command = host.resident()?;
        let flags: Vec<_> = command.get_args().collect();
        Self::at(key(format_args!("{agent} {session:?} {flags:?}")))
    }

    /// Where `modhost mcp` finds the session whose hook announced this call. It has no session's
    /// id, but it has the same agent.
    pub fn of_tool_call(
        agent: Option<AgentProcess>,
        tool: &str,
        input: &Value,
    ) -> HostResult<Self> {
        Self::at(key(format_args!("{agent:?} {tool} {input}")))
    }

    pub(super) fn at(key: String) -> HostResult<Self> {
        let folder = Home::from_env()?.cache_dir().join("sessions");
        make_private(&folder)
            .map_err(|error| format!("cannot use {}: {error}", folder.display()))?;
        Ok(Self { folder, key })
    }

    pub fn connect(&self) -> io::Result<UnixStream> {
        self.with_short_path(|path| UnixStream::connect(path))
    }

    /// Takes the place of a process that died. Hold [`Self::lock`], and try to connect first.
    pub(super) fn bind(&self) -> io::Result<UnixListener> {
        remove(&self.file("sock"))?;
        self.with_short_path(|path| UnixListener::bind(path))
    }

    /// Waits for the right to start a resident process, which lasts until the file is dropped.
    pub(super) fn lock(&self) -> io::Result<File> {
        let file = File::create(self.folder.join("start.lock"))?;
        file.lock()?;
        Ok(file)
    }

    /// Lets no one else connect.
    pub(super) fn vacate(&self) -> io::Result<()> {
        remove(&self.file("sock"))
    }

    /// Makes this address lead to another's socket, until the link is dropped.
    pub fn link_to(self, target: &Self) -> io::Result<Link> {
        self.vacate()?;
        std::os::unix::fs::symlink(target.file("sock"), self.file("sock"))?;
        Ok(Link(self))
    }

    /// The folder in which the session began. It outlasts a resident process, so that a `cd` never
    /// takes a session away from its project's guards.
    pub fn remembered_folder(&self) -> Option<PathBuf> {
        let bytes = fs::read(self.file("folder"))
            .ok()
            .filter(|bytes| !bytes.is_empty())?;
        Some(OsString::from_vec(bytes).into())
    }

    pub(super) fn remember_folder(&self, folder: &Path) -> io::Result<()> {
        fs::write(self.file("folder"), folder.as_os_str().as_bytes())
    }

    pub(super) fn forget_folder(&self) -> io::Result<()> {
        remove(&self.file("folder"))
    }

    fn file(&self, extension: &str) -> PathBuf {
        self.folder.join(format!("{}.{extension}", self.key))
    }

    /// A socket's path holds about 100 bytes, so a long one goes through a handle on its folder.
    fn with_short_path<T>(&self, act: impl FnOnce(&Path) -> io::Result<T>) -> io::Result<T> {
        let socket = self.file("sock");
        if SocketAddr::from_pathname(&socket).is_ok() || !cfg!(target_os = "linux") {
            return act(&socket);
        }
        let folder = File::open(&self.folder)?;
        act(format!("/proc/self/fd/{}/{}.sock", folder.as_raw_fd(), self.key).as_ref())
    }
}

pub(crate) struct Link(Address);

impl Drop for Link {
    fn drop(&mut self) {
        // One that stays behind leads to the same session, or nowhere.
        self.0.vacate().ok();
    }
}

fn key(name: std::fmt::Arguments) -> String {
    let digest = Digest::of(format!("{VERSION} {name}").as_bytes());
    digest.to_string()[..24].to_owned()
}

fn remove(file: &Path) -> io::Result<()> {
    match fs::remove_file(file) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        removed => removed,
    }
}
