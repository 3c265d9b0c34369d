//! Claude Code's settings files, laid over each other.

mod file;

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

pub(crate) use file::{PermissionSettings, SettingsFile};
use modhost_policy::{
    FileError, Layer as Owner, MCP_FILE, SettingsPlace, TrustedFiles, parse_json, read_text,
    real_path,
};
use serde::Deserialize;
use serde_json::Value;

use crate::{Mode, Places, tools::McpConfig};

/// What the command line says. It is weaker than managed settings, and stronger than the rest.
#[derive(Clone, Debug, Default)]
pub struct Flags {
    /// `--model`
    pub model: Option<String>,
    /// `--agent`
    pub agent: Option<String>,
    /// `--permission-mode`
    pub mode: Option<Mode>,
    /// `--allowedTools`. Each may hold several rules, between commas or spaces.
    pub allowed: Vec<String>,
    /// `--disallowedTools`, likewise.
    pub disallowed: Vec<String>,
    /// `--add-dir`
    pub folders: Vec<String>,
    /// `--settings`: a file, or JSON.
    pub settings: Option<String>,
    /// Whether `/clear` began the session, which mods and hooks are told.
    pub follows_clear: bool,
}

/// All the settings of a session.
pub struct Settings {
    /// Strongest first.
    layers: Vec<Layer>,
    pub(crate) mcp_servers: BTreeMap<String, McpConfig>,
    /// What the person should know about them.
    pub(crate) notices: Vec<String>,
    pub(crate) trusted: TrustedFiles,
    /// Those of `--add-dir`, resolved.
    pub(crate) added_folders: Vec<PathBuf>,
}

pub(crate) struct Layer {
    pub file: SettingsFile,
    /// Where it is from, for errors.
    pub path: PathBuf,
    /// The folder that `/` means in its rules.
    pub anchor: PathBuf,
    pub is_managed: bool,
    /// False for the restrictions of a project's file as it is now.
    pub is_trusted: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct McpFile {
    mcp_servers: BTreeMap<String, McpConfig>,
}

impl Settings {
    /// Reads every file. One that cannot be parsed is an error, since its deny rules would be lost.
    ///
    /// A project's file counts as it was trusted, together with its restrictions as they are now.
    pub fn load(places: &Places, trusted: &TrustedFiles, flags: &Flags) -> Result<Self, FileError> {
        Self::read(places.scope.settings_files(), places, trusted, flags)
    }

    /// The same, from these files, of which the first is the strongest.
    pub(crate) fn read(
        files: impl IntoIterator<Item = SettingsPlace>,
        places: &Places,
        trusted: &TrustedFiles,
        flags: &Flags,
    ) -> Result<Self, FileError> {
        let mut settings = Self {
            layers: Vec::new(),
            mcp_servers: BTreeMap::new(),
            notices: Vec::new(),
            trusted: trusted.clone(),
            added_folders: (flags.folders.iter())
                .map(|folder| real_path(&places.start.join(folder)))
                .collect(),
        };
        for place in files {
            let text = read_text(&place.path)?;
            let file: SettingsFile = parse_json(text.as_deref(), &place.path)?;
            let layer = |file, is_trusted| Layer {
                file,
                path: place.path.clone(),
                anchor: place.anchor.clone(),
                is_managed: place.layer == Owner::Managed,
                is_trusted,
            };
            let kept = trusted.get(&place.path);
            let mut file = if place.layer != Owner::Project || kept == text.as_deref() {
                file
            } else {
                if file.needs_trust() || kept.is_some() {
                    settings.await_trust(&place.path);
                }
                settings.layers.push(layer(file.restrictions(), false));
                parse_json(kept, &place.path)?
            };
            let mode = &mut file.permissions.default_mode;
            if place.layer == Owner::Project && *mode == Some(Mode::BypassPermissions) {
                *mode = None;
                settings.notices.push(format!(
                    "{}: a project cannot choose bypassPermissions. Use --permission-mode, or your own settings.",
                    place.path.display()
                ));
            }
            settings.layers.push(layer(file, true));
        }
        let beneath_managed = settings.layers.partition_point(|layer| layer.is_managed);
        let flagged = flags.layers(&places.start)?;
        settings
            .layers
            .splice(beneath_managed..beneath_managed, flagged);
        settings.read_mcp_servers(&places.scope.project().root().join(MCP_FILE), trusted)?;
        Ok(settings)
    }

    fn read_mcp_servers(&mut self, path: &Path, trusted: &TrustedFiles) -> Result<(), FileError> {
        if read_text(path)?.as_deref() != trusted.get(path) {
            self.await_trust(path);
        }
        let mut servers = parse_json::<McpFile>(trusted.get(path), path)?.mcp_servers;
        // It is how other agents reach mods' tools, which are offered here directly.
        servers.remove("modhost");
        for name in self
            .layers()
            .flat_map(|layer| &layer.file.disabled_mcpjson_servers)
        {
            servers.remove(name);
        }
        self.mcp_servers = servers;
        Ok(())
    }

    fn await_trust(&mut self, path: &Path) {
        self.notices.push(format!(
            "{} is not trusted as it is now, so only what restricts the agent is taken from it. \
             Run `modhost trust` to see what it asks for.",
            path.display()
        ));
    }

    /// Strongest first.
    pub(crate) fn layers(&self) -> impl DoubleEndedIterator<Item = &Layer> + Clone {
        self.layers.iter()
    }

    /// A single value, from the strongest layer that has it.
    pub(crate) fn first<T>(&self, pick: impl Fn(&SettingsFile) -> Option<T>) -> Option<T> {
        self.layers().find_map(|layer| pick(&layer.file))
    }

    /// Every layer, or only the managed ones if one of those has a switch on.
    pub(crate) fn unless_shut_out(&self, switch: fn(&SettingsFile) -> bool) -> Vec<&Layer> {
        let is_shut = self
            .layers()
            .any(|layer| layer.is_managed && switch(&layer.file));
        self.layers()
            .filter(|layer| layer.is_managed || !is_shut)
            .collect()
    }

    pub(crate) fn has_auto_memory(&self) -> bool {
        self.first(|file| file.auto_memory_enabled) != Some(false)
            && !self.is_variable_on("CLAUDE_CODE_DISABLE_AUTO_MEMORY")
    }

    pub(crate) fn includes_git_status(&self) -> bool {
        self.first(|file| file.include_git_instructions) != Some(false)
            && !self.is_variable_on("CLAUDE_CODE_DISABLE_GIT_INSTRUCTIONS")
    }

    /// Whether a variable, from `env` or else this process's own, says yes.
    pub(crate) fn is_variable_on(&self, name: &str) -> bool {
        let value = self.env().remove(name).or_else(|| std::env::var(name).ok());
        value.is_some_and(|value| matches!(&*value.to_lowercase(), "1" | "true" | "yes" | "on"))
    }

    pub(crate) fn env(&self) -> BTreeMap<String, String> {
        let weakest_first = self.layers().rev().flat_map(|layer| &layer.file.env);
        let text = |value: &Value| {
            value
                .as_str()
                .map_or_else(|| value.to_string(), str::to_owned)
        };
        weakest_first
            .map(|(name, value)| (name.clone(), text(value)))
            .collect()
    }
}

impl Flags {
    fn layers(&self, cwd: &Path) -> Result<Vec<Layer>, FileError> {
        let layer = |file, path: &Path, anchor: &Path| Layer {
            file,
            path: path.to_owned(),
            anchor: anchor.to_owned(),
            is_managed: false,
            is_trusted: true,
        };
        if let Some(missing) = self
            .folders
            .iter()
            .find(|folder| !cwd.join(folder).is_dir())
        {
            return Err(FileError::new(missing.as_ref(), "there is no such folder"));
        }
        let own = SettingsFile {
            permissions: PermissionSettings {
                allow: split_rules(&self.allowed),
                deny: split_rules(&self.disallowed),
                default_mode: self.mode,
                additional_directories: self.folders.clone(),
                ..PermissionSettings::default()
            },
            ..SettingsFile::default()
        };
        let mut layers = vec![layer(own, "the command line".as_ref(), cwd)];
        match self.settings.as_deref() {
            Some(json) if json.trim_start().starts_with('{') => {
                let name = Path::new("--settings");
                layers.push(layer(parse_json(Some(json), name)?, name, cwd));
            }
            Some(path) => {
                let path = cwd.join(path);
                let missing = || FileError::new(&path, "there is no such file");
                let file = parse_json(Some(&read_text(&path)?.ok_or_else(missing)?), &path)?;
                layers.push(layer(file, &path, path.parent().unwrap_or(cwd)));
            }
            None => {}
        }
        Ok(layers)
    }
}

/// Cuts lists of rules at the commas and spaces that are outside brackets.
pub fn split_rules(lists: &[String]) -> Vec<String> {
    let mut rules = Vec::new();
    for list in lists {
        let mut depth = 0_usize;
        let pieces = list.split(|letter: char| {
            depth = (depth + usize::from(letter == '(')).saturating_sub(usize::from(letter == ')'));
            depth == 0 && (letter == ',' || letter.is_whitespace())
        });
        rules.extend(pieces.filter(|rule| !rule.is_empty()).map(str::to_owned));
    }
    rules
}

#[cfg(test)]
impl Settings {
    /// Settings from JSON, of which the first is the administrator's.
    pub(crate) fn of(files: &[Value], anchor: &Path) -> Self {
        let layers = files.iter().zip(0..).map(|(json, index)| Layer {
            file: SettingsFile::deserialize(json).unwrap(),
            path: "settings.json".into(),
            anchor: anchor.to_owned(),
            is_managed: index == 0,
            is_trusted: true,
        });
        Self {
            layers: layers.collect(),
            mcp_servers: BTreeMap::new(),
            notices: Vec::new(),
            trusted: TrustedFiles::default(),
            added_folders: Vec::new(),
        }
    }
}
