//! What an engine is given for each mod.

use std::fmt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::typed::{Node, visible};
use crate::{FileError, Grants, Manifest, Package, Powers, Role, TomlFile, Wasm, disk};

/// Whether a mod takes effect.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    /// It does.
    #[default]
    On,
    /// It runs, and what it would have done is logged and changes nothing.
    Shadow,
    /// It is not loaded.
    Off,
}

impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::On => "on",
            Self::Shadow => "shadow",
            Self::Off => "off",
        })
    }
}

/// Who asked for a mod.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Layer {
    /// An administrator's config.
    Managed,
    /// The project's config.
    Project,
    /// The user's config.
    User,
    /// `--plugin-dir`.
    PluginDir,
    /// No config names it.
    #[default]
    Default,
}

impl fmt::Display for Layer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Managed => "managed",
            Self::Project => "project",
            Self::User => "user",
            Self::PluginDir => "plugin-dir",
            Self::Default => "default",
        })
    }
}

/// Where a mod's code comes from.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Source {
    /// It is inside the binary.
    Bundled,
    /// A folder or a packed file.
    Path(PathBuf),
    /// A packed file that was downloaded.
    Url(String),
    /// An embedder gave the bytes, or the config does not say.
    #[default]
    Unknown,
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&match self {
            Self::Bundled => "bundled".to_owned(),
            Self::Path(path) => visible(path.display()),
            Self::Url(url) => url.clone(),
            Self::Unknown => "unknown".to_owned(),
        })
    }
}

/// Where a mod came from.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct Origin {
    /// Who asked for it.
    pub layer: Layer,
    /// Where its code is.
    pub source: Source,
    /// Whether a person chose its folder, so that modhost may build it and rebuild it on save.
    pub may_build: bool,
}

/// All that an engine needs to run a mod.
#[derive(Debug, Clone)]
pub struct ModSpec {
    /// Its manifest.
    pub manifest: Manifest,
    /// Its code.
    pub wasm: Wasm,
    /// Its options: an object, checked, with defaults filled in and unset ones left out.
    pub options: serde_json::Value,
    /// What it may reach.
    pub grants: Grants,
    /// Whether it takes effect.
    pub mode: Mode,
    /// Where it came from.
    pub origin: Origin,
}

impl ModSpec {
    /// A mod that is on and has all that its manifest asks for. `options_toml` is what would stand
    /// under `[mods.NAME]` in a config.
    pub fn new(manifest: Manifest, wasm: Wasm, options_toml: &str) -> Result<Self, FileError> {
        let options = TomlFile::new(options_toml, Path::new("options"))?.root()?;
        Self::configured(Package { manifest, wasm }, Some(&options))
    }

    /// The mod in a built folder or a packed file, with its default options.
    pub fn open(path: &Path) -> Result<Self, FileError> {
        let mut spec = Self::configured(Package::open(path)?, None)?;
        spec.origin.source = Source::Path(disk::real(path));
        Ok(spec)
    }

    pub(crate) fn configured(package: Package, options: Option<&Node>) -> Result<Self, FileError> {
        let (manifest, options, grants) = package.manifest.configure(options)?;
        Ok(Self {
            manifest,
            wasm: package.wasm,
            options,
            grants,
            mode: Mode::On,
            origin: Origin::default(),
        })
    }

    /// What a person consents to when they let this mod run.
    pub fn powers(&self) -> Powers {
        Powers::new(&self.manifest, self.grants.clone())
    }
}

/// A mod that a config names.
#[derive(Debug, Clone)]
pub enum Entry {
    /// It can be loaded.
    Ready(Box<ModSpec>),
    /// It cannot. If it is a guard, it refuses.
    Unavailable(Unavailable),
}

impl Entry {
    /// The mod's name.
    pub fn name(&self) -> &str {
        match self {
            Self::Ready(spec) => &spec.manifest.name,
            Self::Unavailable(unavailable) => &unavailable.name,
        }
    }

    /// The mod's role.
    pub fn role(&self) -> Role {
        match self {
            Self::Ready(spec) => spec.manifest.role,
            Self::Unavailable(unavailable) => unavailable.role,
        }
    }
}

impl From<ModSpec> for Entry {
    fn from(spec: ModSpec) -> Self {
        Self::Ready(Box::new(spec))
    }
}

/// A mod that is configured but cannot run.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Unavailable {
    /// Its name.
    pub name: String,
    /// Its role; a guard, if that is not known.
    pub role: Role,
    /// Its mode.
    pub mode: Mode,
    /// Why it cannot run, as a clause such as "it is not built yet". This may reach the model.
    pub reason: String,
    /// The details and what to do. This is for the person alone.
    pub cure: String,
    /// Whether it waits for the person to trust or decline the project.
    pub undecided: bool,
}
