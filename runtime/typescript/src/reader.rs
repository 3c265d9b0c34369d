//! TypeScript mods as packages and specs like any other.

use std::{
    collections::{BTreeSet, VecDeque},
    path::{Path, PathBuf},
    sync::Arc,
};

use modhost_policy::{
    Digest, FileError, Manifest, ModSpec, Package, Reading, Role, Scripts, Source, TomlFile, Wasm,
};
use modhost_protocol::script::Launch;
use parking_lot::Mutex;

use crate::{
    Script,
    files::Files,
    plugin::{HOOKS_FILE, PLUGIN_FILE, Plugin},
};

const MANIFEST_FILE: &str = "mod.toml";

/// How many scripts are kept, so that one that was just read is not compiled again to be launched.
const RECENT: usize = 16;

/// Reads TypeScript mods, and gives them their interpreter.
#[derive(Debug)]
pub struct TypeScript {
    interpreter: Wasm,
    recent: Mutex<VecDeque<(Digest, Arc<Script>)>>,
}

impl TypeScript {
    /// `interpreter` is the component that takes a [`Launch`].
    pub fn new(interpreter: Wasm) -> Self {
        Self {
            interpreter,
            recent: Mutex::default(),
        }
    }

    /// The component that runs each mod.
    pub fn interpreter(&self) -> &Wasm {
        &self.interpreter
    }

    /// The source of a package, if it is a TypeScript mod.
    pub fn script(&self, package: &Package) -> Result<Option<Arc<Script>>, FileError> {
        let Package { manifest, wasm } = package;
        let known = self
            .recent
            .lock()
            .iter()
            .find(|(digest, _)| *digest == wasm.digest())
            .cloned();
        if let Some((_, script)) = known {
            return Ok(Some(script));
        }
        let Some(mut files) = Files::carried_by(wasm, manifest.file())? else {
            return Ok(None);
        };
        Ok(Some(self.keep(wasm, Script::read(&mut files)?)))
    }

    fn keep(&self, wasm: &Wasm, script: Script) -> Arc<Script> {
        let script = Arc::new(script);
        let mut recent = self.recent.lock();
        recent.retain(|(digest, _)| *digest != wasm.digest());
        recent.truncate(RECENT - 1);
        recent.push_front((wasm.digest(), Arc::clone(&script)));
        script
    }

    fn read_from(&self, files: &mut Files) -> Result<Reading, FileError> {
        let plugin = Plugin::read(files)?;
        let read = Script::read(files).map(|script| {
            let wasm = files.to_wasm();
            (self.keep(&wasm, script), wasm)
        });
        let script = read.as_ref().ok().map(|(script, _)| script.as_ref());
        Ok(Reading {
            manifest: manifest_of(&plugin, script, files)?,
            code: read.map(|(_, wasm)| wasm),
        })
    }
}

fn manifest_of(
    plugin: &Plugin,
    script: Option<&Script>,
    files: &mut Files,
) -> Result<Manifest, FileError> {
    let typed = typed_manifest(files)?;
    let mut made = plugin.manifest();
    if typed.is_none() {
        made.insert("inferred".to_owned(), true.into());
        // Source that has not been read may be a guard's.
        made.insert("role".to_owned(), "guard".into());
        made.extend(script.map(Script::inferred).unwrap_or_default());
    }
    let made = TomlFile::made_from(&made.to_string(), &files.shown(PLUGIN_FILE))?;
    Manifest::completed(made, typed)
}

fn typed_manifest(files: &mut Files) -> Result<Option<TomlFile>, FileError> {
    files.await_file(MANIFEST_FILE);
    let parse =
        |files: &Files| TomlFile::new(files.text(MANIFEST_FILE), &files.shown(MANIFEST_FILE));
    files.read(MANIFEST_FILE)?.then(|| parse(files)).transpose()
}

impl Scripts for TypeScript {
    fn is_in(&self, folder: &Path) -> bool {
        let has = |file| folder.join(file).is_file();
        (has(PLUGIN_FILE) || has(HOOKS_FILE))
            && !(has(MANIFEST_FILE) && (has("Cargo.toml") || has("mod.wasm")))
    }

    fn name(&self, folder: &Path) -> Result<String, FileError> {
        #[derive(serde::Deserialize)]
        struct Head {
            name: Option<String>,
        }
        let mut files = Files::in_folder(folder);
        let plugin = Plugin::read(&mut files)?;
        let typed = typed_manifest(&mut files)?
            .map(|file| file.parse::<Head>())
            .transpose()?;
        Ok(typed
            .and_then(|head| head.name)
            .unwrap_or_else(|| plugin.mod_name()))
    }

    fn declared(&self, folder: &Path) -> Result<Manifest, FileError> {
        let mut files = Files::in_folder(folder);
        let plugin = Plugin::read(&mut files)?;
        manifest_of(&plugin, None, &mut files)
    }

    fn read(&self, folder: &Path, watch: &mut BTreeSet<PathBuf>) -> Result<Reading, FileError> {
        let mut files = Files::in_folder(folder);
        let reading = self.read_from(&mut files);
        watch.append(&mut files.watch);
        reading
    }

    fn propose(&self, package: &Package) -> Result<String, FileError> {
        Ok(self
            .script(package)?
            .map(|script| script.proposal())
            .unwrap_or_default())
    }

    fn launch(&self, mut spec: ModSpec, notices: &mut Vec<String>) -> Result<ModSpec, FileError> {
        let package = Package {
            manifest: spec.manifest.clone(),
            wasm: spec.wasm.clone(),
        };
        let Some(script) = self.script(&package)? else {
            return Ok(spec);
        };
        notices.extend(script.notices(&spec));
        let root = match &spec.origin.source {
            Source::Path(path) => path,
            _ => &script.root,
        };
        let launch = Launch {
            root: root.to_string_lossy().into_owned(),
            is_guard: spec.manifest.role == Role::Guard,
            program: script.program.clone(),
            options: script.plugin.own_options(spec.options),
        };
        spec.options = serde_json::json!(launch);
        spec.wasm = self.interpreter.clone();
        Ok(spec)
    }
}
