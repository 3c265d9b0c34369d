//! The places against which grants are judged, and those that no mod may touch.

mod deny_rules;

use std::ffi::OsStr;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use crate::{Home, Project, disk};
use deny_rules::DenyRules;

/// An agent whose hooks call modhost.
pub(crate) struct Agent {
    pub folder: &'static str,
    /// The variable that moves the user's folder, and the path from its value to that folder.
    moved_by: (&'static str, &'static str),
    pub settings: &'static [&'static str],
    credentials: &'static str,
    pub managed: &'static str,
}

pub(crate) const CLAUDE: Agent = Agent {
    folder: ".claude",
    moved_by: ("CLAUDE_CONFIG_DIR", ""),
    settings: &["settings.json", "settings.local.json"],
    credentials: ".credentials.json",
    managed: "/etc/claude-code",
};

const AGENTS: [Agent; 3] = [
    CLAUDE,
    Agent {
        folder: ".codex",
        moved_by: ("CODEX_HOME", ""),
        settings: &["hooks.json", "config.toml"],
        credentials: "auth.json",
        managed: "/etc/codex",
    },
    Agent {
        folder: ".gemini",
        moved_by: ("GEMINI_CLI_HOME", ".gemini"),
        settings: &["settings.json", "trustedFolders.json"],
        credentials: "oauth_creds.json",
        managed: "/etc/gemini-cli",
    },
];

/// What a protected path is part of.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Protected {
    OwnFiles,
    HookSettings,
    LoadedMod,
}

impl fmt::Display for Protected {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::OwnFiles => "modhost's own files",
            Self::HookSettings => "an agent's hook settings",
            Self::LoadedMod => "a loaded mod",
        })
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Access {
    Read,
    Write,
}

/// The project, the user's folders, and the paths that are out of every mod's reach.
///
/// Making one reads nothing, and a clone is cheap.
#[derive(Debug, Clone)]
pub struct Scope {
    places: Arc<Places>,
    protected: Arc<OnceLock<Vec<(PathBuf, Protected)>>>,
    deny_rules: Arc<DenyRules>,
}

#[derive(Debug, Clone)]
struct Places {
    project: Project,
    home: Home,
    user: Option<PathBuf>,
    added: Vec<(PathBuf, Protected)>,
}

impl Scope {
    /// The scope of a project, for the user who runs this process.
    pub fn new(project: Project, home: Home) -> Self {
        Self::of(Places {
            project,
            home,
            user: std::env::home_dir(),
            added: Vec::new(),
        })
    }

    /// Makes `~` mean `folder` instead of this process's home folder.
    #[must_use]
    pub fn with_user_folder(&self, folder: &Path) -> Self {
        Self::of(Places {
            user: Some(folder.to_owned()),
            ..Places::clone(&self.places)
        })
    }

    /// Protects the folders or packed files of loaded mods from being written.
    #[must_use]
    pub fn with_loaded_mods(&self, paths: impl IntoIterator<Item = PathBuf>) -> Self {
        self.protecting(paths, Protected::LoadedMod)
    }

    pub(crate) fn with_project(&self, project: Project) -> Self {
        Self::of(Places {
            project,
            ..Places::clone(&self.places)
        })
    }

    pub(crate) fn protecting(
        &self,
        paths: impl IntoIterator<Item = PathBuf>,
        kind: Protected,
    ) -> Self {
        let mut places = Places::clone(&self.places);
        let added = paths.into_iter().map(|path| (path, kind));
        places.added.extend(added);
        Self::of(places)
    }

    fn of(places: Places) -> Self {
        Self {
            places: Arc::new(places),
            protected: Arc::default(),
            deny_rules: Arc::default(),
        }
    }

    /// The project.
    pub fn project(&self) -> &Project {
        &self.places.project
    }

    /// The user's modhost files.
    pub fn home(&self) -> &Home {
        &self.places.home
    }

    /// What `~` means.
    pub fn user_folder(&self) -> Option<&Path> {
        self.places.user.as_deref()
    }

    /// Whether a resolved folder is the user's or above it, and so too much to count as a project.
    pub(crate) fn is_too_wide(&self, folder: &Path) -> bool {
        let holds = |user| disk::real(user).starts_with(folder);
        folder.parent().is_none() || self.user_folder().is_some_and(holds)
    }

    /// A typed path made absolute: `~` is the user's folder, and a relative one starts at `from`.
    pub fn absolute(&self, path: &str, from: &Path) -> PathBuf {
        match (Path::new(path).strip_prefix("~"), self.user_folder()) {
            (Ok(rest), Some(user)) => user.join(rest),
            _ => from.join(path),
        }
    }

    /// Why no grant reaches a path, which is given as asked for (absolute and tidy) and as resolved.
    pub(crate) fn forbids(&self, access: Access, asked: &Path, real: &Path) -> Option<String> {
        let writes = access == Access::Write;
        for path in [asked, real] {
            match self.protection(path) {
                Some(kind) if writes || kind == Protected::OwnFiles => {
                    return Some(format!("it is part of {kind}"));
                }
                _ if writes && has_component(path, ".git") => return Some(GIT_FILES.to_owned()),
                _ => {}
            }
        }
        let repository = || self.project().repository();
        if writes && repository().is_some_and(|(_, folder)| real.starts_with(folder)) {
            return Some(GIT_FILES.to_owned());
        }
        if real.starts_with("/proc") || real.starts_with("/dev") && !real.starts_with("/dev/shm") {
            return Some("it is a device or the state of a process".to_owned());
        }
        let holds_key = |agent: &Agent| {
            let mut folders = self.user_folders_of(agent);
            folders.any(|folder| real == disk::real(&folder.join(agent.credentials)))
        };
        if AGENTS.iter().any(holds_key) {
            return Some("it holds the key to a model".to_owned());
        }
        self.deny_rules.forbid(self, access, [asked, real])
    }

    /// What an absolute, tidy path is part of, if it is protected.
    pub(crate) fn protection(&self, path: &Path) -> Option<Protected> {
        let root = self.project().root();
        if has_component(path.strip_prefix(root).unwrap_or(path), ".modhost") {
            return Some(Protected::OwnFiles);
        }
        let mut places = self.protected().iter();
        let place = places.find(|(place, _)| disk::is_within(path, place));
        let by_name = || is_hook_settings(path).then_some(Protected::HookSettings);
        place.map(|(_, kind)| *kind).or_else(by_name)
    }

    /// modhost's own files, agents' hook settings and the loaded mods. They need not exist.
    pub fn protected_paths(&self) -> impl Iterator<Item = PathBuf> {
        self.protected().iter().map(|(path, _)| path.clone())
    }

    /// The protected places, each as it is named and as it resolves. They need not exist.
    pub(crate) fn protected(&self) -> &[(PathBuf, Protected)] {
        self.protected.get_or_init(|| {
            let (home, root) = (self.home(), self.project().root());
            let mut own = vec![home.config_file(), home.cache_dir(), home.data_dir()];
            own.extend([root.join(".modhost"), self.project().config_file()]);
            own.extend(std::env::current_exe());
            if !root.starts_with(disk::real(home.config_dir())) {
                own.push(home.config_dir().to_owned());
            }
            let settings = AGENTS.iter().flat_map(|agent| {
                let folders = self.user_folders_of(agent).chain([root.join(agent.folder)]);
                let files = |folder: PathBuf| agent.settings.iter().map(move |f| folder.join(f));
                folders.flat_map(files).chain([agent.managed.into()])
            });
            // Claude Code's list of MCP servers is beside its folder, or in it once that is moved.
            let folders = self
                .user_folders_of(&CLAUDE)
                .chain(self.places.user.clone());
            let trusted = std::env::var_os("GEMINI_CLI_TRUSTED_FOLDERS_PATH").map(PathBuf::from);
            let settings = settings
                .chain(folders.map(|folder| folder.join(".claude.json")))
                .chain(trusted.filter(|file| file.is_absolute()));
            let named = (own.into_iter().map(|path| (path, Protected::OwnFiles)))
                .chain(self.places.added.iter().cloned())
                .chain(settings.map(|path| (path, Protected::HookSettings)));
            let mut places: Vec<_> = named
                .flat_map(|(path, kind)| [(disk::real(&path), kind), (disk::tidy(&path), kind)])
                .collect();
            places.dedup();
            places
        })
    }

    pub(crate) fn user_folders_of(&self, agent: &Agent) -> impl Iterator<Item = PathBuf> {
        let (variable, within) = agent.moved_by;
        let moved = std::env::var_os(variable).filter(|value| !value.is_empty());
        let moved = moved.map(|value| disk::real(&Path::new(&value).join(within)));
        let usual = self.user_folder().map(|user| user.join(agent.folder));
        usual.into_iter().chain(moved)
    }
}

const GIT_FILES: &str = "it is one of git's own files, whose hooks and config run code";

/// Names are compared without case, as the usual file systems of macOS and Windows do.
fn has_component(path: &Path, name: &str) -> bool {
    path.iter().any(|part| part.eq_ignore_ascii_case(name))
}

/// Whether a path is named as the folder of an agent's settings is.
pub(crate) fn is_agent_folder(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default();
    AGENTS
        .iter()
        .any(|agent| name.eq_ignore_ascii_case(agent.folder))
}

/// Whether a path is named as an agent's settings are, in whichever folder.
fn is_hook_settings(path: &Path) -> bool {
    let mut parts = path.iter().rev().map(OsStr::to_str);
    let (Some(Some(file)), Some(Some(folder))) = (parts.next(), parts.next()) else {
        return false;
    };
    let mut agents = AGENTS.iter();
    let Some(agent) = agents.find(|agent| folder.eq_ignore_ascii_case(agent.folder)) else {
        return false;
    };
    let file = file.to_ascii_lowercase();
    agent
        .settings
        .iter()
        .any(|name| name.eq_ignore_ascii_case(&file))
        || agent.folder == CLAUDE.folder && file.starts_with("settings") && file.ends_with(".json")
}
