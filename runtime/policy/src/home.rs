//! Where the user's own modhost files are.

use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;

/// The user's config, cache and data. Nothing is made until it is written.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Home {
    config: PathBuf,
    cache: PathBuf,
    data: PathBuf,
}

/// The user has no home folder, and `MODHOST_HOME` is not set.
#[derive(Debug, thiserror::Error)]
#[error(
    "cannot find your home folder; set HOME, or set MODHOST_HOME to a folder for modhost's files"
)]
pub struct NoHome;

impl Home {
    /// `MODHOST_HOME` if it is set, and otherwise the platform's folders.
    pub fn from_env() -> Result<Self, NoHome> {
        if let Some(folder) = std::env::var_os("MODHOST_HOME").filter(|value| !value.is_empty()) {
            return Ok(Self::at(folder));
        }
        let platform = etcetera::choose_base_strategy().map_err(|_| NoHome)?;
        Ok(Self {
            config: platform.config_dir().join("modhost"),
            cache: platform.cache_dir().join("modhost"),
            data: platform.data_dir().join("modhost"),
        })
    }

    /// Everything in one folder: `config.toml`, `cache/` and `data/`.
    pub fn at(folder: impl AsRef<Path>) -> Self {
        let folder = folder.as_ref();
        let folder = std::path::absolute(folder).unwrap_or_else(|_| folder.to_owned());
        Self {
            cache: folder.join("cache"),
            data: folder.join("data"),
            config: folder,
        }
    }

    /// The folder of the user's config.
    pub fn config_dir(&self) -> &Path {
        &self.config
    }

    /// The user's config.
    pub fn config_file(&self) -> PathBuf {
        self.config.join("config.toml")
    }

    /// For what can be made again. Call [`make_private`](crate::make_private) before relying on it.
    pub fn cache_dir(&self) -> PathBuf {
        self.cache.clone()
    }

    /// For what must be kept. Call [`make_private`](crate::make_private) before writing to it.
    pub fn data_dir(&self) -> PathBuf {
        self.data.clone()
    }
}
