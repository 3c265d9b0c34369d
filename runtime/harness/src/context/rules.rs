//! Rules: the Markdown files in a `rules` folder, each perhaps for some paths only.

use std::{
    collections::HashSet,
    fs,
    path::{Path, PathBuf},
};

use modhost_policy::{FileError, real_path};
use serde::Deserialize;

use super::{
    Globs,
    front_matter::{List, Markdown},
};

/// How many entries of a folder of rules are looked at. A symlink may lead to a whole disk.
const MOST_ENTRIES: usize = 20_000;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Header {
    paths: List,
}

/// The globs of a rule, unless it always applies.
pub(super) fn globs_of(rule: &Markdown) -> Result<Option<Globs>, FileError> {
    let globs = Globs::new(rule.front_matter::<Header>()?.paths.0);
    Ok(Some(globs).filter(Globs::are_selective))
}

/// What a folder of rules holds, at any depth and through symlinks.
#[derive(Default)]
pub(super) struct Listing {
    /// Each file as it is named and where that leads, in the order of the names.
    pub files: Vec<(PathBuf, PathBuf)>,
    pub problems: Vec<FileError>,
    visited: HashSet<PathBuf>,
    entries: usize,
}

impl Listing {
    pub fn of(folder: &Path) -> Self {
        let mut listing = Self::default();
        if folder.is_dir() {
            listing.add(folder, real_path(folder));
        }
        if listing.entries >= MOST_ENTRIES {
            let problem = format!("only the first {MOST_ENTRIES} files here are looked at");
            listing.problems.push(FileError::new(folder, problem));
        }
        listing
    }

    fn add(&mut self, folder: &Path, real: PathBuf) {
        if !self.visited.insert(real.clone()) {
            return;
        }
        let entries = match fs::read_dir(folder) {
            Ok(entries) => entries.flatten().take(MOST_ENTRIES - self.entries),
            Err(error) => {
                let problem = format!("cannot read this folder: {error}");
                return self.problems.push(FileError::new(folder, problem));
            }
        };
        let mut entries: Vec<_> = entries.collect();
        entries.sort_by_cached_key(fs::DirEntry::file_name);
        self.entries += entries.len();
        for entry in entries {
            let (path, mut real) = (entry.path(), real.join(entry.file_name()));
            let is_folder = match entry.file_type() {
                Ok(kind) if !kind.is_symlink() => kind.is_dir(),
                _ => {
                    real = real_path(&real);
                    real.is_dir()
                }
            };
            if is_folder {
                self.add(&path, real);
            } else if !is_litter(&path) {
                self.files.push((path, real));
            }
        }
    }
}

/// Such as `.gitkeep`, which no one means as a rule.
fn is_litter(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().as_encoded_bytes();
    name.starts_with(b".") && !name.ends_with(b".md")
}
