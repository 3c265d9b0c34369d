//! From a mod's Rust source to its `mod.wasm`.

mod cargo;
mod freshness;
mod sdk;

use std::{
    fs::{self, File, Permissions},
    io::{self, Write},
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    time::SystemTime,
};

pub(crate) use cargo::TARGET;
use modhost_policy::{FileError, Home, Setup, TomlFile, make_private};
use modhost_protocol::Plain;
pub(crate) use sdk::Sdk;
use serde::Deserialize;

/// A mod's folder that has a Rust crate in it.
#[derive(Clone, Debug)]
pub struct Crate {
    /// With symlinks resolved.
    folder: PathBuf,
    cache: PathBuf,
}

/// How to build.
#[derive(Clone, Copy, Debug)]
pub struct Build {
    /// How hard to optimise.
    pub profile: Profile,
    /// Where cargo's words go.
    pub output: Output,
}

/// How hard to optimise the mod's own code. Its dependencies are always optimised, and built once for both.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Profile {
    /// Not at all, for an author who waits.
    Quick,
    /// Fully, for a mod that is to be shared.
    Optimised,
}

/// Where cargo's progress and the compiler's messages go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Output {
    /// To this process's standard error, as they are.
    Shown,
    /// Into the error, if there is one.
    Kept,
}

/// Why a mod was not built. The `mod.wasm` that it had is still there.
#[derive(Debug, thiserror::Error)]
pub enum BuildError {
    /// Its `Cargo.toml` is wrong.
    #[error(transparent)]
    File(#[from] FileError),
    /// Rust is not installed.
    #[error("building a mod needs Rust, and `cargo` is not on PATH; see https://rustup.rs")]
    NoCargo,
    /// Rust cannot build for WebAssembly yet.
    #[error(
        "mods need Rust's wasm target; add it with: rustup target add {}",
        TARGET
    )]
    NoTarget,
    /// cargo failed. This is what it said, unless that was shown.
    #[error("the build failed{}{}", if .0.is_empty() { "" } else { "\n" }, .0)]
    Failed(Plain),
    /// A file could not be used.
    #[error("cannot use {}: {error}", path.display())]
    Io {
        /// The file.
        path: PathBuf,
        /// What went wrong.
        error: io::Error,
    },
}

pub(crate) fn about(path: &Path) -> impl FnOnce(io::Error) -> BuildError + use<> {
    let path = path.to_owned();
    move |error| BuildError::Io { path, error }
}

#[derive(Deserialize)]
struct CargoManifest {
    package: CargoPackage,
    workspace: Option<toml::Table>,
}

#[derive(Deserialize)]
struct CargoPackage {
    name: String,
}

impl Crate {
    /// The crate in `folder`, if that is a mod and has one. `home` holds the dependencies that mods share.
    pub fn find(folder: &Path, home: &Home) -> Option<Self> {
        let has = |name| folder.join(name).is_file();
        let folder = folder
            .canonicalize()
            .ok()
            .filter(|_| has("mod.toml") && has("Cargo.toml"))?;
        Some(Self {
            folder,
            cache: home.cache_dir(),
        })
    }

    /// The crates of a setup that a person chose, and so may be built unasked (promise 8).
    pub fn chosen(setup: &Setup) -> Vec<Self> {
        let folders = setup.buildable().into_iter();
        folders
            .filter_map(|folder| Self::find(folder, setup.scope.home()))
            .collect()
    }

    /// Its folder.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Builds it if it is stale, as quickly as can be, and says whether it was.
    pub async fn refresh(&self, output: Output) -> Result<bool, BuildError> {
        if !self.is_stale() {
            return Ok(false);
        }
        let (target, _lock) = self.lock_target().await?;
        // Whoever held the lock may have been building it.
        if self.is_stale() {
            self.build_in(
                &target,
                Build {
                    profile: Profile::Quick,
                    output,
                },
            )
            .await?;
        }
        Ok(true)
    }

    /// Runs cargo, and so the folder's native code, then replaces `mod.wasm` in one step.
    pub async fn build(&self, build: Build) -> Result<(), BuildError> {
        let (target, _lock) = self.lock_target().await?;
        self.build_in(&target, build).await
    }

    async fn build_in(&self, target: &Path, build: Build) -> Result<(), BuildError> {
        let package = self.prepare()?;
        self.expose_moved_inputs()?;

        let mut began = SystemTime::now();
        let mut built = cargo::build(self, &package, target, build).await?;
        // cargo's own write to Cargo.lock cannot be told from a person's, so it is built on once more.
        if freshness::changed_since(&self.workspace().join("Cargo.lock"), began) {
            began = SystemTime::now();
            built = cargo::build(
                self,
                &package,
                target,
                Build {
                    output: Output::Kept,
                    ..build
                },
            )
            .await?;
        }
        self.remember_inputs(&built.with_extension("d"))?;
        self.install(&built, began).map_err(about(&self.wasm()))
    }

    /// Gives the mod the SDK, if it asks for the one in this binary, and tells its package's name.
    pub(crate) fn prepare(&self) -> Result<String, BuildError> {
        let file = TomlFile::read(&self.folder.join("Cargo.toml"))?;
        let manifest: CargoManifest = file.parse()?;
        if file.text().contains(Sdk::FOLDER) {
            let sdk = Sdk::carried();
            sdk.write(&self.folder)
                .map_err(about(&self.folder.join(Sdk::FOLDER)))?;
            let lock = self.folder.join("Cargo.lock");
            if manifest.workspace.is_some() && !lock.exists() {
                fs::write(&lock, Sdk::lock()).map_err(about(&lock))?;
            }
        }
        Ok(manifest.package.name)
    }

    /// The target folder that all mods share. cargo's own lock ends too early: another mod of the
    /// same name could replace the wasm before it is copied.
    async fn lock_target(&self) -> Result<(PathBuf, File), BuildError> {
        let target = self.cache.join("cargo");
        let failed = about(&target);
        let lock = tokio::task::spawn_blocking(move || {
            make_private(&target)?;
            let lock = File::create(target.join("modhost.lock"))?;
            lock.lock()?;
            Ok((target.canonicalize()?, lock))
        });
        lock.await
            .unwrap_or_else(|error| Err(error.into()))
            .map_err(failed)
    }

    /// The file is dated to when the build began, so that a save made meanwhile leaves it stale.
    fn install(&self, built: &Path, began: SystemTime) -> io::Result<()> {
        let mut draft = tempfile::NamedTempFile::new_in(&self.folder)?;
        draft.write_all(&fs::read(built)?)?;
        draft
            .as_file()
            .set_permissions(Permissions::from_mode(0o644))?;
        draft.as_file().set_modified(began)?;
        draft.persist(self.wasm())?;
        Ok(())
    }

    fn wasm(&self) -> PathBuf {
        self.folder.join("mod.wasm")
    }

    /// The root of its cargo workspace, which is where the lock file is.
    fn workspace(&self) -> &Path {
        let mut folders = self.folder.ancestors();
        folders
            .find(|folder| folder.join("Cargo.lock").is_file())
            .unwrap_or(&self.folder)
    }
}
