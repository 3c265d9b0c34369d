//! What a person decided about a project, and the copy of what they trusted.

mod agent_files;
mod review;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::config::{self, Table};
use crate::project::CONFIG;
use crate::store::Store;
use crate::{Digest, FileError, Layer, Powers, Project, Scope, Source, TomlFile, disk};
pub use agent_files::TrustedFiles;
pub use review::{AskedMod, Review};

/// Where a project's config stands with the person.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Standing {
    /// The project asks for nothing.
    NoConfig,
    /// The person has not decided.
    Undecided,
    /// The person goes on without it.
    Declined,
    /// It is in effect.
    Trusted,
    /// It has changed since it was trusted, and the trusted copy is in effect.
    Edited,
}

#[derive(Serialize, Deserialize)]
struct Record {
    /// For a person who looks through the folder; the file's name is what counts.
    project: String,
    decision: Decision,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Decision {
    Trusted(Kept),
    /// With the names of the mods that the project had then.
    Declined(BTreeSet<String>),
}

/// A copy of all that was trusted.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Kept {
    /// The text of each file in which the project asks for something, by its path from the root.
    files: BTreeMap<String, String>,
    pub mods: BTreeMap<String, KeptMod>,
    /// The files outside the project that its instructions may send to the model, resolved.
    #[serde(default)]
    outside: BTreeSet<String>,
}

/// One of the project's `[mods.NAME]` tables, as it resolved when it was trusted.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct KeptMod {
    /// The manifest, if the project brings the code.
    pub manifest: Option<String>,
    /// The code in the store, if the project brings it and it was built.
    pub wasm: Option<Digest>,
    pub powers: Option<Powers>,
    /// The folder whose source may be built, and rebuilt on save.
    pub builds_in: Option<String>,
}

impl Kept {
    /// The config's text, which is empty if there was none.
    pub fn config(&self) -> &str {
        self.files.get(CONFIG).map_or("", String::as_str)
    }
}

/// A decision, and the folder whose config and paths it is about.
pub(crate) struct Decided {
    pub decision: Decision,
    pub root: PathBuf,
    /// Whether it was made in that folder, and not in the repository's main checkout.
    pub is_own: bool,
}

impl Decided {
    pub fn kept(&self) -> Option<&Kept> {
        match &self.decision {
            Decision::Trusted(kept) => Some(kept),
            Decision::Declined(_) => None,
        }
    }

    /// Leave to build is for the folder in which it was given: another path, or the same one in
    /// another worktree, has other source.
    pub fn may_build(&self, name: &str, source: &Source) -> bool {
        let kept = self.kept().and_then(|kept| kept.mods.get(name));
        self.is_own && kept.is_some_and(|kept| kept.builds_in == Some(source.to_string()))
    }

    /// The decision about the scope's project or, for a worktree with none, about its main checkout.
    pub fn about(scope: &Scope) -> Result<Option<Self>, FileError> {
        Self::of(scope.project(), scope)
    }

    fn of(project: &Project, scope: &Scope) -> Result<Option<Self>, FileError> {
        let root = project.root();
        if let Some(own) = Self::at(root, scope)? {
            return Ok(Some(own));
        }
        let Some(main) = project.in_main_checkout() else {
            return Ok(None);
        };
        Ok(Self::at(&main, scope)?.map(|decided| Self {
            root: root.to_owned(),
            is_own: false,
            ..decided
        }))
    }

    /// The nearest trusted project that this one is inside. Without this, `git init` in a subfolder
    /// would shake off a project's guards.
    pub fn around(scope: &Scope) -> Result<Option<Self>, FileError> {
        for folder in scope.project().root().ancestors().skip(1) {
            let found = Self::of(&scope.project().rooted_at(folder), scope)?;
            if let Some(trusted) = found.filter(|decided| decided.kept().is_some()) {
                return Ok(Some(trusted));
            }
        }
        Ok(None)
    }

    fn at(root: &Path, scope: &Scope) -> Result<Option<Self>, FileError> {
        let record: Option<Record> = Store::record(&record_file(root, scope), "modhost trust")?;
        Ok(record.map(|record| Self {
            decision: record.decision,
            root: root.to_owned(),
            is_own: true,
        }))
    }
}

/// The scope, rooted at a known project that has lost the config by which it would be found.
pub(crate) fn remembered(scope: &Scope) -> Scope {
    let project = scope.project();
    let mut beneath = (project.cwd().ancestors()).take_while(|folder| *folder != project.root());
    match beneath.find(|folder| record_file(folder, scope).exists()) {
        Some(root) => scope.with_project(project.rooted_at(root)),
        None => scope.clone(),
    }
}

pub(crate) fn record_file(root: &Path, scope: &Scope) -> PathBuf {
    let key = Digest::of(root.as_os_str().as_encoded_bytes());
    Store(scope.home()).record_file("trust", key)
}

/// The config that is now in the project at `root`.
pub(crate) fn current_config(root: &Path, scope: &Scope) -> Result<Option<TomlFile>, FileError> {
    let path = root.join(CONFIG);
    // With `MODHOST_HOME=~/.modhost`, the user's own config looks like a project's.
    let is_users = |_: &TomlFile| disk::real(&path) == disk::real(&scope.home().config_file());
    Ok(TomlFile::read_if_present(&path)?.filter(|file| !is_users(file)))
}

/// The tables of the config that is now in the scope's project.
pub(crate) fn current_tables(scope: &Scope) -> Result<Option<Vec<Table>>, FileError> {
    let root = scope.project().root();
    let parse = |file| config::parse(&file, Layer::Project, root, scope);
    current_config(root, scope)?.map(parse).transpose()
}

/// Goes on without the project's config, and drops any trust in it. This stands until the project
/// is trusted, or names a guard that it does not name now. It works on a broken config too.
pub fn decline(scope: &Scope) -> Result<(), FileError> {
    let scope = remembered(scope);
    let tables = current_tables(&scope).unwrap_or_default();
    let names = tables.iter().flatten().map(|table| table.name.clone());
    decide(
        &scope,
        Decision::Declined(names.collect()),
        scope.project().config_file().exists(),
    )
}

fn decide(scope: &Scope, decision: Decision, has_config: bool) -> Result<(), FileError> {
    let project = scope.project();
    let file = record_file(project.root(), scope);
    // With no config there is nothing to remember, unless the main checkout's would step in.
    if !has_config && project.in_main_checkout().is_none() {
        return match std::fs::remove_file(&file) {
            Err(error) if !crate::typed::is_absent(&error) => {
                Err(FileError::unwritable(&file, &error))
            }
            _ => Ok(()),
        };
    }
    let project = project.root().to_string_lossy().into_owned();
    Store(scope.home()).keep_record(&file, Record { project, decision })
}
