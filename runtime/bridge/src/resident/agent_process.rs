//! The agent's own process, as Linux tells of it. Elsewhere it is not known.

use std::{fs, io, path::Path};

use serde::{Deserialize, Serialize};

/// An agent runs a hook through one of these, which ends with the hook.
const GO_BETWEENS: [&str; 9] = [
    "sh", "ash", "bash", "dash", "fish", "ksh", "zsh", "env", "timeout",
];

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct AgentProcess(u32);

impl AgentProcess {
    /// This process's nearest ancestor that is no shell.
    pub fn above_this_one() -> Option<Self> {
        let mut process = Self(std::os::unix::process::parent_id());
        loop {
            let stat = process.read("stat")?;
            let (name, rest) = stat.split_once('(')?.1.rsplit_once(") ")?;
            // A script goes by its own name, so its interpreter counts too.
            let program = fs::read_link(process.file("exe")).unwrap_or_default();
            let is_named = |shell: &&str| *shell == name || program.ends_with(shell);
            if !GO_BETWEENS.iter().any(is_named) {
                return Some(process);
            }
            process = Self(rest.split(' ').nth(1)?.parse().ok()?);
        }
    }

    pub fn arguments(self) -> Vec<String> {
        let line = self.read("cmdline").unwrap_or_default();
        line.split('\0').map(str::to_owned).collect()
    }

    /// Whether both its input and its output are a terminal.
    pub fn has_terminal(self) -> bool {
        ["fd/0", "fd/1"].iter().all(|stream| {
            let device = fs::read_link(self.file(stream)).unwrap_or_default();
            device.starts_with("/dev/pts") || device.to_string_lossy().starts_with("/dev/tty")
        })
    }

    /// Returns when it has ended, or never if the system will not tell.
    pub async fn ended(self) {
        let waited = tokio::task::spawn_blocking(move || self.wait()).await;
        if !matches!(waited, Ok(Ok(()))) {
            std::future::pending().await
        }
    }

    #[cfg(target_os = "linux")]
    fn wait(self) -> io::Result<()> {
        use rustix::{
            event::{PollFd, PollFlags, poll},
            io::{Errno, retry_on_intr},
            process::{Pid, PidfdFlags, pidfd_open},
        };

        let pid = Pid::from_raw(self.0.cast_signed()).ok_or(io::ErrorKind::InvalidInput)?;
        let handle = match pidfd_open(pid, PidfdFlags::empty()) {
            Err(Errno::SRCH) => return Ok(()),
            opened => opened?,
        };
        // It sleeps until the process exits, which is when the handle becomes readable.
        retry_on_intr(|| poll(&mut [PollFd::new(&handle, PollFlags::IN)], None))?;
        Ok(())
    }

    #[cfg(not(target_os = "linux"))]
    fn wait(self) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }

    fn file(self, name: &str) -> std::path::PathBuf {
        Path::new("/proc").join(self.0.to_string()).join(name)
    }

    fn read(self, name: &str) -> Option<String> {
        let bytes = fs::read(self.file(name)).ok()?;
        Some(String::from_utf8_lossy(&bytes).into_owned())
    }
}
