//! Mods that are source for an interpreter, which another crate reads.

use std::collections::BTreeSet;
use std::fmt;
use std::path::{Path, PathBuf};

use crate::{FileError, Manifest, ModSpec, Package, Wasm};

/// Reads the mods of a language that needs no build.
///
/// Such a mod's [`Package`] has a component that holds its source and nothing else, so hashes, pins
/// and trusted copies cover the source. The interpreter comes in only at [`Scripts::launch`].
pub trait Scripts: fmt::Debug + Send + Sync {
    /// Whether this folder is laid out as one of its mods.
    fn is_in(&self, folder: &Path) -> bool;

    /// The name of the mod there.
    fn name(&self, folder: &Path) -> Result<String, FileError>;

    /// The manifest of the mod there, with none of its code parsed. One that declares nothing is
    /// taken for a guard.
    fn declared(&self, folder: &Path) -> Result<Manifest, FileError>;

    /// Reads the mod there. `watch` gains each file that this depends on, even if it fails.
    fn read(&self, folder: &Path, watch: &mut BTreeSet<PathBuf>) -> Result<Reading, FileError>;

    /// The lines of a `grants` table that let the mod do all that its source can be seen to do.
    fn propose(&self, package: &Package) -> Result<String, FileError>;

    /// Makes one of its mods ready for an engine, and leaves any other as it is. `notices` gains
    /// what the person must know about how it will run.
    fn launch(&self, spec: ModSpec, notices: &mut Vec<String>) -> Result<ModSpec, FileError>;

    /// As [`Package::open`], for its mods too.
    fn open(&self, path: &Path) -> Result<Package, FileError> {
        if !self.is_in(path) {
            return Package::open(path);
        }
        let Reading { manifest, code } = self.read(path, &mut BTreeSet::new())?;
        Ok(Package {
            manifest,
            wasm: code?,
        })
    }
}

/// What was read of a folder. A mod whose source is broken still has a name and a role.
#[derive(Debug)]
pub struct Reading {
    /// Its manifest.
    pub manifest: Manifest,
    /// Its source, as a component.
    pub code: Result<Wasm, FileError>,
}
