//! Making a TypeScript mod, and the declarations that an editor checks one against.

use std::path::Path;

use modhost_policy::{FileError, Manifest, real_path, write_shared};
use modhost_typescript::declarations;

use crate::{BuildError, Template, scaffold};

/// Where the declarations go, in a mod's folder.
pub const TYPES_FILE: &str = ".modhost-types/claude-code.d.ts";

/// The files of a template, each with its path in the mod's folder.
macro_rules! files {
    ($name:literal) => {
        [
            (
                ".claude-plugin/plugin.json",
                include_str!(concat!("../templates/typescript/", $name, "/plugin.json")),
            ),
            (
                "mod.toml",
                include_str!(concat!("../templates/typescript/", $name, "/mod.toml")),
            ),
            (
                "hooks/register.ts",
                include_str!(concat!("../templates/typescript/", $name, "/register.ts")),
            ),
            (
                "tests/register.test.ts",
                include_str!(concat!(
                    "../templates/typescript/",
                    $name,
                    "/register.test.ts"
                )),
            ),
            (
                "hooks/hooks.json",
                include_str!("../templates/typescript/hooks.json"),
            ),
            (
                "tsconfig.json",
                include_str!("../templates/typescript/tsconfig.json"),
            ),
            (".gitignore", "/.modhost-types\n/NAME.wasm\n"),
        ]
    };
}
pub(crate) use files;

impl Template {
    /// As [`Template::create`], in TypeScript.
    pub fn create_typescript(&self, folder: &Path) -> Result<(), BuildError> {
        let name = folder.file_name().unwrap_or_default().to_string_lossy();
        Manifest::check_name(&name, folder)?;
        let files = self
            .typescript
            .map(|(path, text)| (path, text.replace("NAME", &name)));
        scaffold::write_new(folder, &files)?;
        Ok(write_types(folder)?)
    }
}

/// Writes the declarations of this version of modhost into a mod's folder, unless they are there.
pub fn write_types(folder: &Path) -> Result<(), FileError> {
    let (file, text) = (folder.join(TYPES_FILE), declarations());
    if real_path(&file) != real_path(folder).join(TYPES_FILE) {
        return Err(
            FileError::new(&file, "this is a link, and modhost would write here")
                .with_cure("remove it"),
        );
    }
    if std::fs::read(&file).is_ok_and(|old| old == text.as_bytes()) {
        return Ok(());
    }
    write_shared(&file, text.as_bytes()).map_err(|error| FileError::unwritable(&file, &error))
}
