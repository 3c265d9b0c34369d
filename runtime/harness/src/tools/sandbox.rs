//! The `sandbox` setting: Bash inside bubblewrap, with no network and few places to write.

use std::{
    fmt::Display,
    path::{Path, PathBuf},
};

use modhost_policy::{glob_builder, real_path};
use modhost_shell::Dialect;
use serde::Deserialize;
use tokio::process::Command;

use super::placeholders::Placeholders;
use crate::{
    Harness, Permissions, Places, Settings,
    permissions::{CommandPattern, PROTECTED, search},
};

/// These hold the sockets of services such as Docker, which a read-only mount would not shut.
const EMPTIED: [&str; 2] = ["/tmp", "/run"];

/// Keys and logins, from the user's folder. A confined command needs no approval to read a file.
const CREDENTIALS: [&str; 16] = [
    ".ssh",
    ".gnupg",
    ".aws",
    ".azure",
    ".kube",
    ".netrc",
    ".npmrc",
    ".pypirc",
    ".git-credentials",
    ".cargo/credentials.toml",
    ".docker/config.json",
    ".config/gh",
    ".config/gcloud",
    ".claude/.credentials.json",
    ".codex/auth.json",
    ".gemini/oauth_creds.json",
];

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct SandboxSettings {
    enabled: Option<bool>,
    auto_allow_bash_if_sandboxed: Option<bool>,
    excluded_commands: Vec<String>,
    filesystem: Filesystem,
    credentials: Credentials,
}

/// Each is hidden, whether its `mode` is to deny or to mask.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Credentials {
    files: Vec<Credential>,
    env_vars: Vec<Credential>,
}

#[derive(Deserialize)]
struct Credential {
    #[serde(alias = "path")]
    name: String,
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
            credentials: self.credentials,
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
    hidden_variables: Vec<String>,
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
        let mut hidden: Vec<_> = paths(|files| &files.deny_read);
        let mut hidden_variables = Vec::new();
        for layer in settings.layers() {
            let Credentials { files, env_vars } = &layer.file.sandbox.credentials;
            hidden.extend(
                files
                    .iter()
                    .map(|file| places.scope.absolute(&file.name, &layer.anchor)),
            );
            hidden_variables.extend(env_vars.iter().map(|variable| variable.name.clone()));
        }
        let home = places.scope.user_folder().into_iter();
        hidden.extend(home.flat_map(|home| CREDENTIALS.map(|name| home.join(name))));
        Some(Self {
            approves: is_vouched && approves != Some(false),
            excluded: excluded.map(|text| CommandPattern::prefix(text)).collect(),
            writable: paths(|files| &files.allow_write),
            read_only: paths(|files| &files.deny_write),
            hidden,
            hidden_variables,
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
        let (named_read_only, named_hidden) =
            (matches_of(&self.read_only)?, matches_of(&self.hidden)?);
        let read_only = (held.iter().flat_map(Placeholders::paths))
            .chain(&protected)
            .chain(&unwritable)
            .chain(&named_read_only);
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
            .chain(&named_hidden)
            .map(|path| real_path(path))
        {
            if path.is_dir() {
                command.arg("--tmpfs").arg(path);
            } else if path.exists() {
                command.args(["--ro-bind", "/dev/null"]).arg(path);
            }
        }
        for name in &self.hidden_variables {
            command.env_remove(name);
        }
        command
            .args(["--setenv", "TMPDIR", "/tmp", "--chdir"])
            .arg(cwd)
            .args(["--", program]);
        Ok((command, held))
    }
}

/// These paths, with what each glob among them matches now.
fn matches_of(paths: &[PathBuf]) -> Result<Vec<PathBuf>, String> {
    let is_glob = |path: &Path| path.to_string_lossy().contains(['*', '?']);
    let mut found = Vec::new();
    for path in paths {
        match path.ancestors().find(|folder| !is_glob(folder)) {
            Some(folder) if folder != path => {
                let wrong = |error: &dyn Display| {
                    format!("Nothing ran: in the sandbox's settings, {error}.")
                };
                let pattern = path.to_string_lossy();
                let mut glob = glob_builder(&pattern).map_err(|error| wrong(&error))?;
                let glob = glob
                    .literal_separator(true)
                    .build()
                    .map_err(|error| wrong(&error))?;
                let glob = glob.compile_matcher();
                found.extend(search(folder, |path| glob.is_match(path)));
            }
            _ => found.push(path.clone()),
        }
    }
    Ok(found)
}
