//! Telling, in a few microseconds, whether any file that a setup came from has changed.

use std::{
    collections::BTreeMap,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
};

use modhost_policy::{Request, Setup};

use crate::{Result, launch};

/// A file's inode, size and time of change, if it exists.
type Stamp = Option<(u64, u64, i64, i64)>;

#[derive(Clone)]
pub struct Stamps(BTreeMap<PathBuf, Stamp>);

impl Stamps {
    pub fn of<'a>(files: impl IntoIterator<Item = &'a PathBuf>) -> Self {
        Self(
            files
                .into_iter()
                .map(|file| (file.clone(), stamp(file)))
                .collect(),
        )
    }

    pub fn are_current(&self) -> bool {
        self.0.iter().all(|(file, known)| stamp(file) == *known)
    }

    /// Reads the setup again, and becomes its stamps. They are taken first, so that a save during
    /// the reading still shows as a change.
    pub async fn resolve(&mut self, request: &Request) -> Result<Setup> {
        *self = Self::of(self.0.keys());
        let setup = launch::resolve_as_built(request).await?;
        self.0.retain(|file, _| setup.watch.contains(file));
        for file in &setup.watch {
            self.0.entry(file.clone()).or_insert_with(|| stamp(file));
        }
        Ok(setup)
    }
}

fn stamp(file: &Path) -> Stamp {
    let found = file.metadata().ok()?;
    Some((found.ino(), found.size(), found.ctime(), found.ctime_nsec()))
}
