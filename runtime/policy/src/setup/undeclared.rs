//! The folders and packed files that a person ran while they had no `mod.toml`.
//!
//! Naming such a folder agreed to next to nothing. A `mod.toml` that a pull brings later could ask
//! for anything, and a `Cargo.toml` beside it would be built, so neither counts until `plugin add`.

use std::path::{Path, PathBuf};

use serde_json::json;

use crate::package::MANIFEST_FILE;
use crate::store::Store;
use crate::{Digest, FileError, Home, disk, typed};

pub(crate) struct Undeclared<'a> {
    home: &'a Home,
    folder: PathBuf,
    pub record: PathBuf,
}

impl<'a> Undeclared<'a> {
    pub fn at(folder: &Path, home: &'a Home) -> Self {
        let folder = disk::real(folder);
        let key = Digest::of(folder.as_os_str().as_encoded_bytes());
        let record = Store(home).record_file("undeclared", key);
        Self {
            home,
            folder,
            record,
        }
    }

    pub fn remember(&self) -> Result<(), FileError> {
        if self.record.exists() {
            return Ok(());
        }
        let folder = self.folder.to_string_lossy();
        Store(self.home).keep_record(&self.record, json!({ "folder": folder }))
    }

    pub fn forget(&self) -> Result<(), FileError> {
        match std::fs::remove_file(&self.record) {
            Err(error) if !typed::is_absent(&error) => {
                Err(FileError::unwritable(&self.record, &error))
            }
            _ => Ok(()),
        }
    }

    pub fn has_declared_since(&self) -> bool {
        self.record.exists() && self.folder.join(MANIFEST_FILE).exists()
    }
}
