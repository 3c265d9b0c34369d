//! The SDK that the binary carries, and writes into a mod's folder.

use std::{
    collections::BTreeSet,
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use include_dir::{Dir, DirEntry, include_dir};
use modhost_policy::Digest;
use toml::{Table, Value};

const WORKSPACE: &str = include_str!("../../../../Cargo.toml");
const LOCK: &str = include_str!("../../../../Cargo.lock");

/// Each is written to the same place as in the repository, so that paths between them hold.
static FOLDERS: [(&str, Dir); 4] = [
    ("wit", include_dir!("$CARGO_MANIFEST_DIR/../../wit")),
    (
        "sdk/protocol/src",
        include_dir!("$CARGO_MANIFEST_DIR/../../sdk/protocol/src"),
    ),
    (
        "sdk/rust/src",
        include_dir!("$CARGO_MANIFEST_DIR/../../sdk/rust/src"),
    ),
    (
        "sdk/shell/src",
        include_dir!("$CARGO_MANIFEST_DIR/../../sdk/shell/src"),
    ),
];
const MANIFESTS: [(&str, &str); 3] = [
    (
        "sdk/protocol/Cargo.toml",
        include_str!("../../../../sdk/protocol/Cargo.toml"),
    ),
    (
        "sdk/rust/Cargo.toml",
        include_str!("../../../../sdk/rust/Cargo.toml"),
    ),
    (
        "sdk/shell/Cargo.toml",
        include_str!("../../../../sdk/shell/Cargo.toml"),
    ),
];

/// The date of every file, so that cargo takes one mod's copy to be as fresh as the copy it has built.
/// It tells one SDK from another by the hash in the version.
const DATED: Duration = Duration::from_secs(1_000_000_000);

pub struct Sdk {
    files: Vec<(PathBuf, Vec<u8>)>,
    version: String,
}

impl Sdk {
    /// Where it goes in a mod's folder.
    pub const FOLDER: &str = ".modhost-sdk";

    pub fn carried() -> Self {
        let mut files = vec![(PathBuf::from(".gitignore"), b"*\n".to_vec())];
        for (place, folder) in &FOLDERS {
            gather(Path::new(place), folder, &mut files);
        }
        let workspace = own(WORKSPACE)
            .remove("workspace")
            .expect("the root is a workspace");
        let mut manifests = MANIFESTS.map(|(path, text)| (path, standalone(own(text), &workspace)));

        let mut all: Vec<u8> = files
            .iter()
            .flat_map(|(_, contents)| contents)
            .copied()
            .collect();
        all.extend(
            manifests
                .iter()
                .flat_map(|(_, manifest)| manifest.to_string().into_bytes()),
        );
        let version = format!("{}+{:.12}", env!("CARGO_PKG_VERSION"), Digest::of(&all));
        for (path, manifest) in &mut manifests {
            manifest["package"]["version"] = version.as_str().into();
            files.push((PathBuf::from(*path), manifest.to_string().into_bytes()));
        }
        Self { files, version }
    }

    /// Writes it into a mod's folder, unless it is there already.
    pub fn write(&self, mod_folder: &Path) -> io::Result<()> {
        let folder = mod_folder.join(Self::FOLDER);
        let stamp = folder.join("VERSION");
        if fs::read_to_string(&stamp).is_ok_and(|version| version == self.version) {
            return Ok(());
        }
        if folder.symlink_metadata().is_ok() {
            fs::remove_dir_all(&folder)?;
        }
        for (path, contents) in &self.files {
            let path = folder.join(path);
            fs::create_dir_all(path.parent().unwrap_or(&folder))?;
            let mut file = File::create(path)?;
            file.write_all(contents)?;
            file.set_modified(SystemTime::UNIX_EPOCH + DATED)?;
        }
        fs::write(stamp, &self.version)
    }

    /// A first `Cargo.lock` for a mod: the part of modhost's own that the SDK reaches.
    pub fn lock() -> String {
        let mut lock = own(LOCK);
        let packages = lock["package"]
            .as_array_mut()
            .expect("a lock lists packages");
        let name_of = |package: &Value| package["name"].as_str().unwrap_or_default().to_owned();
        let (mut reached, mut next) = (BTreeSet::new(), vec!["modhost-sdk".to_owned()]);
        while let Some(name) = next.pop() {
            if reached.insert(name.clone()) {
                let named = packages.iter().filter(|package| name_of(package) == name);
                let needs = named
                    .filter_map(|package| package.get("dependencies")?.as_array())
                    .flatten();
                next.extend(
                    needs.filter_map(|need| Some(need.as_str()?.split(' ').next()?.to_owned())),
                );
            }
        }
        packages.retain(|package| {
            package.get("source").is_some() && reached.contains(&name_of(package))
        });
        lock.to_string()
    }

    /// How modhost itself asks for a crate, as the right side of a line of `[dependencies]`.
    pub fn requirement(name: &str) -> String {
        own(WORKSPACE)["workspace"]["dependencies"][name].to_string()
    }
}

fn own(text: &str) -> Table {
    text.parse()
        .expect("cargo has read this file to build the binary")
}

fn gather(place: &Path, folder: &Dir, files: &mut Vec<(PathBuf, Vec<u8>)>) {
    for entry in folder.entries() {
        match entry {
            DirEntry::Dir(inner) => gather(place, inner, files),
            DirEntry::File(file) => files.push((place.join(file.path()), file.contents().to_vec())),
        }
    }
}

/// A manifest with all that it takes from the workspace written out, and nothing for its own tests.
fn standalone(mut manifest: Table, workspace: &Value) -> Table {
    manifest.retain(|section, _| !["lints", "dev-dependencies"].contains(&section));
    for section in ["package", "dependencies"] {
        for (key, value) in manifest[section].as_table_mut().into_iter().flatten() {
            if value.get("workspace").is_some() {
                *value = workspace[section][key].clone();
            }
            if let Some(Value::String(path)) = value.get_mut("path") {
                path.insert_str(0, "../../");
            }
        }
    }
    manifest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_sdk_asks_for_crates_only_as_the_workspace_does() {
        // `standalone` would drop features that a manifest added to the workspace's.
        for (path, text) in MANIFESTS {
            for (name, asked) in own(text)["dependencies"].as_table().unwrap() {
                assert_eq!(
                    asked.to_string(),
                    "{ workspace = true }",
                    "{name} in {path}"
                );
            }
        }
    }

    #[test]
    fn a_first_lock_has_the_sdks_dependencies_and_not_the_hosts() {
        let lock = Sdk::lock();
        assert!(lock.contains("name = \"wit-bindgen\""));
        assert!(!lock.contains("name = \"wasmtime\""));
    }
}
