//! Whether `mod.wasm` is older than its source, found without running cargo.

use std::{
    fs::{self, File},
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use modhost_policy::{Digest, make_private};
use serde::{Deserialize, Serialize};

use super::{BuildError, Crate, Sdk, about};

const VERSION: u32 = 1;
const SDK: &str = env!("CARGO_PKG_VERSION");

/// What the last build read. It is kept in the user's cache, where no mod's author can plant one.
#[derive(Serialize, Deserialize)]
struct Receipt {
    version: u32,
    /// When the folder was made, since another one at the same path may be a stranger's.
    made: Option<SystemTime>,
    /// The release of modhost, and so of the SDK, which is not among the inputs.
    sdk: String,
    inputs: Vec<PathBuf>,
}

impl Crate {
    /// Whether it has no `mod.wasm`, or one that is older than any of its inputs or this SDK.
    pub fn is_stale(&self) -> bool {
        let Some(built) = self.built_at() else {
            return true;
        };
        self.receipt().is_some_and(|receipt| receipt.sdk != SDK)
            || self
                .inputs()
                .iter()
                .any(|input| changed_since(input, built))
    }

    /// Whether this user has had modhost build it.
    pub fn was_built_here(&self) -> bool {
        self.receipt().is_some()
    }

    /// The files that it is built from: those that cargo last named or, before that, the likely ones.
    pub(crate) fn inputs(&self) -> Vec<PathBuf> {
        if let Some(receipt) = self.receipt() {
            return receipt.inputs;
        }
        let mut inputs = vec![self.folder.join("Cargo.toml")];
        let mut folders = vec![self.folder.join("src")];
        while let Some(folder) = folders.pop() {
            for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
                match entry.path() {
                    path if entry.file_type().is_ok_and(|kind| kind.is_dir()) => folders.push(path),
                    path if crate::is_named(&path, "rs") => inputs.push(path),
                    _ => {}
                }
            }
        }
        inputs
    }

    /// Keeps the files in cargo's dep-info, with the manifests and the lock that it leaves out.
    pub(super) fn remember_inputs(&self, dep_info: &Path) -> Result<(), BuildError> {
        let text = fs::read_to_string(dep_info).map_err(about(dep_info))?;
        let mut inputs: Vec<_> = prerequisites(&text)
            .map(|path| self.folder.join(path))
            .collect();
        inputs.retain(|input| !input.iter().any(|part| part == Sdk::FOLDER));
        let manifest_of = |input: &PathBuf| {
            let mut manifests = input.ancestors().map(|folder| folder.join("Cargo.toml"));
            manifests.find(|manifest| manifest.is_file())
        };
        inputs.extend(inputs.iter().filter_map(manifest_of).collect::<Vec<_>>());
        inputs.extend(["Cargo.toml", "Cargo.lock"].map(|name| self.workspace().join(name)));
        inputs.sort();
        inputs.dedup();

        let file = self.receipt_file();
        let write = || {
            make_private(&self.cache.join("builds"))?;
            fs::write(
                &file,
                serde_json::to_vec(&Receipt {
                    version: VERSION,
                    made: self.made_at(),
                    sdk: SDK.to_owned(),
                    inputs,
                })?,
            )
        };
        write().map_err(about(&file))
    }

    /// cargo goes by modification times, so it would overlook an older file that was moved into place.
    pub(super) fn expose_moved_inputs(&self) -> Result<(), BuildError> {
        let Some(built) = self.built_at().filter(|_| self.was_built_here()) else {
            return Ok(());
        };
        for input in self.inputs() {
            if modified_at(&input).is_some_and(|modified| modified <= built)
                && changed_since(&input, built)
            {
                let touched =
                    File::open(&input).and_then(|file| file.set_modified(SystemTime::now()));
                touched.map_err(about(&input))?;
            }
        }
        Ok(())
    }

    fn built_at(&self) -> Option<SystemTime> {
        modified_at(&self.wasm())
    }

    fn made_at(&self) -> Option<SystemTime> {
        self.folder
            .metadata()
            .and_then(|metadata| metadata.created())
            .ok()
    }

    fn receipt(&self) -> Option<Receipt> {
        let receipt: Receipt = serde_json::from_slice(&fs::read(self.receipt_file()).ok()?).ok()?;
        (receipt.version == VERSION && receipt.made == self.made_at()).then_some(receipt)
    }

    fn receipt_file(&self) -> PathBuf {
        let key = Digest::of(self.folder.as_os_str().as_encoded_bytes());
        self.cache.join(format!("builds/{key}.json"))
    }
}

fn modified_at(file: &Path) -> Option<SystemTime> {
    file.metadata()
        .and_then(|metadata| metadata.modified())
        .ok()
}

/// Whether a file was written, moved in or removed after this time.
pub fn changed_since(file: &Path, time: SystemTime) -> bool {
    file.metadata().map_or(true, |metadata| {
        let since_epoch = Duration::new(
            metadata.ctime().unsigned_abs(),
            metadata.ctime_nsec() as u32,
        );
        SystemTime::UNIX_EPOCH + since_epoch > time
    })
}

/// The paths after the colon of a rule for make, in which cargo escapes only spaces.
fn prerequisites(dep_info: &str) -> impl Iterator<Item = String> {
    let rule = dep_info
        .lines()
        .next()
        .unwrap_or_default()
        .replace("\\ ", "\0");
    let paths: Vec<_> = rule
        .split(' ')
        .skip(1)
        .map(|path| path.replace('\0', " "))
        .collect();
    paths.into_iter()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dep_info_may_have_spaces_and_colons_in_its_paths() {
        let paths: Vec<_> = prerequisites("/t/a:\\ b.wasm: /my\\ café/lib.rs /c:d.rs\n").collect();
        assert_eq!(paths, ["/my café/lib.rs", "/c:d.rs"]);
    }
}
