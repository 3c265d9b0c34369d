//! A mod's source, read whole.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
    sync::OnceLock,
};

use modhost_policy::{FileError, real_path};
use modhost_protocol::script::Program;

use crate::{
    Lack, Place, Survey,
    files::{self, Files},
    link::{link, resolve},
    plugin::{Hooks, Named, Plugin},
};

/// A mod's source, read whole.
#[derive(Debug)]
pub struct Script {
    /// Its code, as the interpreter takes it.
    pub program: Program,
    pub(crate) root: PathBuf,
    pub(crate) plugin: Plugin,
    /// The events that its plugin has settings hooks for.
    pub(crate) commands: Vec<(String, Place)>,
    survey: OnceLock<Survey>,
}

impl Script {
    pub(crate) fn read(files: &mut Files) -> Result<Self, FileError> {
        let plugin = Plugin::read(files)?;
        let Hooks { modules, commands } = plugin.hooks(files)?;
        let mut program = Program {
            name: plugin.name.clone(),
            entries: Vec::new(),
            modules: BTreeMap::new(),
        };
        for module in &modules {
            let entry = resolve(files, module)?;
            link(&mut program, files, &entry)?;
            if !program.entries.contains(&entry) {
                program.entries.push(entry);
            }
        }
        let place = |Named { name, file, offset }| {
            let line = files.text(&file)[..offset].matches('\n').count() as u32 + 1;
            (name, Place { file, line })
        };
        Ok(Self {
            commands: commands.into_iter().map(place).collect(),
            root: real_path(&files.shown("")),
            survey: OnceLock::new(),
            program,
            plugin,
        })
    }

    /// What its `register` is given for these checked options.
    pub fn options(&self, checked: serde_json::Value) -> serde_json::Value {
        self.plugin.own_options(checked)
    }

    /// What can be seen of the code that modhost would run.
    pub fn survey(&self) -> &Survey {
        self.survey.get_or_init(|| Survey::of(self, false))
    }

    /// All that it uses and modhost lacks, in the hooks that never run too.
    pub fn lacks(&self) -> BTreeMap<Lack, BTreeSet<Place>> {
        let mut lacks = Survey::of(self, true).lacks;
        for (event, place) in &self.commands {
            lacks
                .entry(Lack::Command(event.clone()))
                .or_default()
                .insert(place.clone());
        }
        lacks
    }
}

/// Adds a further file of the mod in `folder`, such as a test, and all that it imports, to
/// `program.modules`. `path` starts at the folder. It gives the module's key.
pub fn add_module(program: &mut Program, folder: &Path, path: &str) -> Result<String, FileError> {
    let mut files = Files::in_folder(folder);
    match files::join("", path) {
        Some(path) if files.read(&path)? => link(program, &mut files, &path).map(|()| path),
        _ => Err(FileError::new(
            &folder.join(path),
            "the mod has no such file",
        )),
    }
}
