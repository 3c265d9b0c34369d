//! Where the Markdown files of skills, commands and subagents lie. The harness reads them, and trust
//! keeps a copy of those that ask for something.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use crate::scope::CLAUDE;
use crate::{Scope, disk};

/// A link to `/` must not start a walk of the whole disk.
const MOST_FOLDERS: usize = 1000;

/// One kind of file in a `.claude` folder.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Shelf {
    /// `skills/NAME/SKILL.md`
    Skills,
    /// `commands/**/NAME.md`
    Commands,
    /// `agents/**/NAME.md`
    Agents,
}

impl Shelf {
    /// Its files in a `.claude` folder or a mod's, in order, each with the name that its path gives
    /// it. A skill's file need not exist.
    pub fn files(self, folder: &Path) -> Vec<(String, PathBuf)> {
        let mut files = Vec::new();
        match self {
            Self::Skills => {
                let skills = entries(&folder.join("skills")).into_iter();
                files.extend(skills.map(|(name, path)| (name, path.join("SKILL.md"))));
            }
            Self::Commands => walk(
                &folder.join("commands"),
                "",
                &mut BTreeSet::new(),
                &mut files,
            ),
            Self::Agents => walk(&folder.join("agents"), "", &mut BTreeSet::new(), &mut files),
        }
        files
    }
}

fn entries(folder: &Path) -> Vec<(String, PathBuf)> {
    let all = fs::read_dir(folder).into_iter().flatten().flatten();
    let named = all.map(|entry| {
        (
            entry.file_name().to_string_lossy().into_owned(),
            entry.path(),
        )
    });
    let mut entries: Vec<(String, _)> = named.collect();
    entries.retain(|(name, _)| !name.starts_with('.'));
    entries.sort();
    entries
}

/// The file `a/b.md` is named `a:b`.
fn walk(
    folder: &Path,
    prefix: &str,
    seen: &mut BTreeSet<PathBuf>,
    files: &mut Vec<(String, PathBuf)>,
) {
    let entries = entries(folder);
    if entries.is_empty() || seen.len() >= MOST_FOLDERS || !seen.insert(disk::real(folder)) {
        return;
    }
    for (name, path) in entries {
        match name.strip_suffix(".md") {
            Some(name) => files.push((format!("{prefix}{name}"), path)),
            None => walk(&path, &format!("{prefix}{name}:"), seen, files),
        }
    }
}

impl Scope {
    /// The project's `.claude` folders, from the current folder up to the root. They need not exist.
    pub fn project_claude_folders(&self) -> Vec<PathBuf> {
        let project = self.project();
        let users = self.claude_folder().map(|folder| disk::real(&folder));
        let upwards = project.cwd().ancestors();
        let within = upwards.take_while(|folder| folder.starts_with(project.root()));
        let folders = within.map(|folder| folder.join(CLAUDE.folder));
        folders
            .filter(|folder| Some(disk::real(folder)) != users)
            .collect()
    }
}
