//! The reader of TypeScript mods, with the interpreter that this binary carries.

use std::{
    path::Path,
    sync::{Arc, LazyLock},
};

use modhost_engine::Notice;
use modhost_policy::{Home, Manifest, Package, Scripts};
use modhost_typescript::TypeScript;

use crate::{Result, bundled, terminal};

pub fn reader() -> &'static Arc<TypeScript> {
    static READER: LazyLock<Arc<TypeScript>> =
        LazyLock::new(|| Arc::new(TypeScript::new(bundled::interpreter())));
    &READER
}

/// Fails at once unless `folder` holds a mod's source, in either language.
pub fn require_mod(folder: &Path) -> Result<()> {
    match reader().is_in(folder) {
        true => drop(reader().name(folder)?),
        false => drop(Manifest::read(&folder.join("mod.toml"))?),
    }
    Ok(())
}

/// Compiles the interpreter if a mod needs it, with a note if that will take a while. It is for
/// commands that load the mod with no screen. They meet any failure again, and tell of it.
pub fn prepare(package: &Package, home: &Home) {
    if let Ok(Some(_)) = reader().script(package) {
        let name = &package.manifest.name;
        let announce = || terminal::note(format_args!("{name} {}", Notice::Compiling));
        modhost_engine::precompile(reader().interpreter(), home, &announce).ok();
    }
}

/// As [`prepare`], for the mod at `path`.
pub fn prepare_for(path: &Path, home: &Home) {
    let may_need = path.is_file() || reader().is_in(path);
    if let Some(Ok(package)) = may_need.then(|| reader().open(path)) {
        prepare(&package, home);
    }
}
