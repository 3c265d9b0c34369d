//! `*.test.ts`: a TypeScript mod's own tests.
//!
//! The kit under `kit/` is itself a mod, with no grants, whose code takes in one test file and the
//! mod under test. Each call on `$` ends in the kit, so the host has nothing to script.

mod run;

use std::{
    collections::BTreeSet,
    io,
    path::{Path, PathBuf},
};

use ignore::WalkBuilder;
use include_dir::{Dir, include_dir};
use modhost_policy::{FileError, Home, Manifest, ModSpec, Package, real_path};
use modhost_protocol::script::{Launch, Program};
use modhost_typescript::{Script, TypeScript, add_module, own_module};
use serde_json::{Value, json};

use super::report::{Failure, Outcome};

static KIT: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/kit");

/// The interpreter lets only modules whose path begins with `modhost:` reach into it.
const KIT_FOLDER: &str = "modhost:kit/";

const MANIFEST: &str = "name = 'tests'\nversion = '1'\nrole = 'observer'\nlimits.memory_mib = 1024";

pub struct TestFile {
    path: PathBuf,
    /// Its path within the mod's folder.
    key: String,
    /// A file that cannot be read fails, and the others still run.
    kit: Result<ModSpec, FileError>,
}

/// The test files of the mod in `folder`. A Rust mod has none.
pub fn read(
    folder: &Path,
    package: &Package,
    typescript: &TypeScript,
) -> Result<Vec<TestFile>, FileError> {
    let Some(script) = typescript.script(package)? else {
        return Ok(Vec::new());
    };
    let manifest = Manifest::parse(MANIFEST, Path::new(KIT_FOLDER))?;
    let blank = ModSpec::new(manifest, typescript.interpreter().clone(), "")?;
    let (program, root) = (with_kit(&script.program)?, real_path(folder));
    let subject = json!({
        "name": program.name, "root": root.to_string_lossy(), "entries": script.program.entries,
        "options": default_options(package, &script),
    });
    let kit = |key: &str| {
        let mut program = program.clone();
        let file = add_module(&mut program, folder, key)?;
        let main = program.modules.get_mut(&program.entries[0]);
        let main = main.expect("the kit has a main module");
        main.imports.insert("modhost:test-file".to_owned(), file);
        let options = json!(Launch {
            program,
            options: subject.clone(),
            root: String::new(),
            is_guard: false,
        });
        Ok(ModSpec {
            options,
            ..blank.clone()
        })
    };
    let file = |path: PathBuf| {
        let key = path.strip_prefix(folder).unwrap_or(&path);
        let key = key.to_string_lossy().into_owned();
        let kit = kit(&key);
        TestFile { path, key, kit }
    };
    Ok(find(folder)?.into_iter().map(file).collect())
}

/// A test may leave out an option that a config must set.
fn default_options(package: &Package, script: &Script) -> Value {
    let spec = ModSpec::new(package.manifest.clone(), package.wasm.clone(), "");
    script.options(spec.map_or(json!({}), |spec| spec.options))
}

fn with_kit(program: &Program) -> Result<Program, FileError> {
    let mut program = program.clone();
    program.entries = vec![format!("{KIT_FOLDER}main.ts")];
    for file in KIT.files() {
        let path = format!("{KIT_FOLDER}{}", file.path().display());
        let module = own_module(&path, &String::from_utf8_lossy(file.contents()))?;
        program.modules.insert(path, module);
    }
    let public = format!("export * from '{KIT_FOLDER}testing.ts'");
    let public = own_module("testing.ts", &public)?;
    let name = "claude-code/testing".to_owned();
    program.modules.insert(name, public);
    Ok(program)
}

fn find(folder: &Path) -> Result<Vec<PathBuf>, FileError> {
    let mut walk = WalkBuilder::new(folder);
    walk.standard_filters(false)
        .hidden(true)
        .sort_by_file_name(Ord::cmp)
        .filter_entry(|entry| entry.file_name() != "node_modules");
    let mut files = Vec::new();
    for entry in walk.build() {
        let unlisted = |error| FileError::new(folder, format!("cannot list it: {error}"));
        let path = entry.map_err(unlisted)?.into_path();
        let name = path.to_string_lossy();
        if name.ends_with(".test.ts") || name.ends_with(".test.tsx") {
            files.push(path);
        }
    }
    Ok(files)
}

impl TestFile {
    /// Runs the tests that have `filter` in their name or the file's. `notes` gains what the author
    /// should know even if they pass.
    pub(super) fn run(
        &self,
        filter: &str,
        home: &Home,
        notes: &mut BTreeSet<String>,
    ) -> io::Result<Vec<Outcome>> {
        let name = self.path.file_name().unwrap_or_default();
        let is_named = name.to_string_lossy().contains(filter);
        let ran = match &self.kit {
            Ok(kit) => run::run(self, kit, if is_named { "" } else { filter }, home, notes)?,
            Err(error) => Err(error.to_string()),
        };
        Ok(ran.unwrap_or_else(|text| {
            vec![Outcome {
                file: self.path.clone(),
                line: 1,
                name: self.key.clone(),
                took: Default::default(),
                failures: vec![Failure { line: 1, text }],
            }]
        }))
    }
}
