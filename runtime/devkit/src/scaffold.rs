//! Making a new mod.

use std::{fs, io, path::Path};

use modhost_policy::{FileError, Home, Manifest};

use crate::{
    BuildError, Crate,
    build::{Sdk, about},
};

/// A small mod that works, with tests that pass.
#[derive(Clone, Copy, Debug)]
pub struct Template {
    /// What a person calls it.
    pub name: &'static str,
    manifest: &'static str,
    source: &'static str,
    tests: &'static str,
    dependencies: &'static [&'static str],
    pub(crate) typescript: [(&'static str, &'static str); 7],
}

macro_rules! template {
    ($name:literal, $dependencies:expr) => {
        Template {
            name: $name,
            manifest: include_str!(concat!("../templates/", $name, "/mod.toml")),
            source: include_str!(concat!("../templates/", $name, "/lib.rs")),
            tests: include_str!(concat!("../templates/", $name, "/cases.toml")),
            dependencies: $dependencies,
            typescript: crate::typescript::files!($name),
        }
    };
}

impl Template {
    /// Each template, the usual one first.
    pub const ALL: [Self; 3] = [
        template!("guard", &["serde"]),
        template!("observer", &["serde"]),
        template!("tool", &["schemars", "serde"]),
    ];

    /// Makes the mod in `folder`, after which it is named. The folder must be new or empty.
    pub fn create(&self, folder: &Path, home: &Home) -> Result<(), BuildError> {
        let name = folder.file_name().unwrap_or_default().to_string_lossy();
        let manifest = self
            .manifest
            .replace("\"NAME\"", &toml::Value::from(&*name).to_string());
        check_name(&name, folder)?;
        let dependency = |name: &&str| format!("{name} = {}\n", Sdk::requirement(name));
        let cargo_manifest = format!(
            include_str!("../templates/cargo.toml.in"),
            name = name,
            sdk = Sdk::FOLDER,
            dependencies = self.dependencies.iter().map(dependency).collect::<String>(),
        );
        let ignored = format!("/{}\n/mod.wasm\n/{name}.wasm\n/target\n", Sdk::FOLDER);
        write_new(
            folder,
            &[
                ("mod.toml", manifest.as_str()),
                ("Cargo.toml", &cargo_manifest),
                (".gitignore", &ignored),
                ("src/lib.rs", self.source),
                ("tests/cases.toml", self.tests),
            ],
        )?;
        Crate::find(folder, home)
            .iter()
            .try_for_each(|source| source.prepare().map(drop))
    }
}

/// Writes files into a folder, which must be new or empty.
pub(crate) fn write_new(
    folder: &Path,
    files: &[(&str, impl AsRef<[u8]>)],
) -> Result<(), BuildError> {
    match fs::read_dir(folder).map(|mut entries| entries.next()) {
        Ok(None) => {}
        Err(error) if error.kind() == io::ErrorKind::NotFound => {}
        _ => {
            return Err(FileError::new(folder, "something is there already")
                .with_cure("choose another name")
                .into());
        }
    }
    for (path, text) in files {
        let path = folder.join(path);
        fs::create_dir_all(path.parent().unwrap_or(folder))
            .and_then(|()| fs::write(&path, text))
            .map_err(about(&path))?;
    }
    Ok(())
}

/// The name must do for a mod and for a crate.
fn check_name(name: &str, folder: &Path) -> Result<(), FileError> {
    let error = |problem: &str, cure: &str| FileError::new(folder, problem).with_cure(cure);
    Manifest::check_name(name, folder)?;
    if name.starts_with(|first: char| first.is_ascii_digit()) {
        return Err(error(
            "a crate's name cannot begin with a digit",
            "choose another name",
        ));
    }
    if name.starts_with("modhost-") || Sdk::lock().contains(&format!("name = \"{name}\"")) {
        return Err(error(
            "that name belongs to a crate that mods are built with",
            "choose another name",
        ));
    }
    Ok(())
}
