//! The `sandbox` setting: Bash inside bubblewrap, with no network and few places to write.

use std::path::{Path, PathBuf};

use modhost_policy::real_path;
use modhost_shell::Dialect;
use serde::Deserialize;
use tokio::process::Command;

use super::placeholders::Placeholders;
use crate::{
    Harness, Permissions, Places, Settings,
    permissions::{CommandPattern, PROTECTED},
};

/// These hold the sockets of services such as Docker, which a read-only mount would not shut.
const EMPTIED: [&str; 2] = ["/tmp", "/run"];

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct SandboxSettings {
    enabled: Option<bool>,
    auto_allow_bash_if_sandboxed: Option<bool>,
    excluded_commands: Vec<String>,
    filesystem: Filesystem,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Filesystem {
    allow_write: Vec<String>,
    deny_write: Vec<String>,
    deny_read: Vec<String>,
}

impl SandboxSettings {
    /// What holds in a project that is not trusted.
    pub fn restrictions(self) -> Self {
        let enabled = self.enabled.filter(|&enabled| enabled);
        Self {
            enabled,
            auto_allow_bash_if_sandboxed: self.auto_allow_bash_if_sandboxed.filter(|&on| !on),
            excluded_commands: Vec::new(),
            filesystem: Filesystem {
                allow_write: Vec::new(),
                ..self.filesystem
            },
        }
    }
}

pub(crate) struct Sandbox {
    /// Whether a command that is confined needs no approval.
    pub approves: bool,
    excluded: Vec<CommandPattern>,
    writable: Vec<PathBuf>,
    read_only: Vec<PathBuf>,
    hidden: Vec<PathBuf>,
}

impl Sandbox {
    pub fn new(settings: &Settings, places: &Places) -> Option<Self> {
        settings.first(|file| file.sandbox.enabled)?.then_some(())?;
        let paths = |list: fn(&Filesystem) -> &Vec<String>| {
            let typed = settings.layers().flat_map(|layer| {
                let paths = list(&layer.file.sandbox.filesystem).iter();
                paths.map(|path| places.scope.absolute(path, &layer.anchor))
            });
            typed.map(|path| real_path(&path)).collect()
        };
        // Otherwise a project could spare its commands approval by asking to be confined.
        let mut vouched = settings.layers().filter(|layer| layer.is_trusted);
        let is_vouched = vouched.any(|layer| layer.file.sandbox.enabled == Some(true));
        let approves = settings.first(|file| file.sandbox.auto_allow_bash_if_sandboxed);
        let excluded = settings
            .layers()
            .flat_map(|layer| &layer.file.sandbox.excluded_commands);
        Some(Self {
            approves: is_vouched && approves != Some(false),
            excluded: excluded.map(|text| CommandPattern::prefix(text)).collect(),
            writable: paths(|files| &files.allow_write),
            read_only: paths(|files| &files.deny_write),
            hidden: paths(|files| &files.deny_read),
        })
    }

    /// A line runs outside only if every program in it is excluded.
    pub fn confines(&self, line: &str) -> bool {
        let is_excluded = |command: &modhost_shell::Command| {
            self.excluded.iter().any(|pattern| pattern.allows(command))
        };
        self.excluded.is_empty()
            || !modhost_shell::read(line, Dialect::Bash)
                .is_ok_and(|all| all.iter().all(is_excluded))
    }

    /// A command that runs `program` confined. If bubblewrap cannot do that, it runs nothing.
    /// The placeholders must be held until it has ended.
    pub(super) fn command(
        &self,
        program: &str,
        harness: &Harness,
        permissions: &Permissions,
        cwd: &Path,
    ) -> Result<(Command, Vec<Placeholders>), String> {
        if harness.environment.locate("bwrap").is_none() {
            return Err(
                "Nothing ran: the settings ask for a sandbox, and bubblewrap (`bwrap`) \
                        is not installed. Tell the person."
                    .to_owned(),
            );
        }
        let mut command = harness.environment.command("bwrap");
        command.args(["--unshare-all", "--die-with-parent", "--cap-drop", "ALL"]);
        command.args(["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"]);
        for folder in EMPTIED.iter().filter(|folder| Path::new(folder).is_dir()) {
            command.args(["--tmpfs", folder]);
        }
        let working = permissions.working_folders();
        let mut bind = |how: &str, path: &Path| {
            if path.exists() {
                command.arg(how).arg(path).arg(path);
            }
        };
        let writable = || working.iter().chain(&self.writable);
        for folder in writable() {
            bind("--bind", folder);
        }
        let protected = working
            .iter()
            .flat_map(|folder| PROTECTED.map(|name| folder.join(name)))
            .chain(harness.places.scope.protected_paths());
        let protected: Vec<_> = protected.map(|path| real_path(&path)).collect();
        let held = writable().filter(|folder| folder.is_dir()).map(|folder| {
            Placeholders::hold(folder, &protected).map_err(|error| {
                format!(
                    "Nothing ran: the sandbox cannot protect {}: {error}.",
                    folder.display()
                )
            })
        });
        let held: Vec<_> = held.collect::<Result<_, _>>()?;
        let (unreadable, unwritable) = permissions.denied_paths();
        let read_only = (held.iter().flat_map(Placeholders::paths))
            .chain(&protected)
            .chain(&unwritable)
            .chain(&self.read_only);
        // The rest is read-only already, or emptied, and to bind it would bring it back.
        for path in read_only.map(|path| real_path(path)) {
            for folder in writable() {
                if path.starts_with(folder) {
                    bind("--ro-bind", &path);
                } else if folder.starts_with(&path) {
                    bind("--ro-bind", folder);
                }
            }
        }
        bind("--ro-bind", &real_path(&harness.hooks.exports()));
        for path in unreadable
            .iter()
            .chain(&self.hidden)
            .map(|path| real_path(path))
        {
            if path.is_dir() {
                command.arg("--tmpfs").arg(path);
            } else if path.exists() {
                command.args(["--ro-bind", "/dev/null"]).arg(path);
            }
        }
        command
            .args(["--setenv", "TMPDIR", "/tmp", "--chdir"])
            .arg(cwd)
            .args(["--", program]);
        Ok((command, held))
    }
}
