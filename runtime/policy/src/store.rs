//! What is kept in the user's data folder: mods' bytes by their hash, and records of what a person
//! agreed to.

use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{Digest, FileError, Home, Wasm, disk, make_private, package, typed, write_atomically};

const RECORD_VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    version: u32,
    #[serde(flatten)]
    record: T,
}

/// A mod that a config pins by URL and hash, and whose bytes are not on this machine yet.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Download {
    /// The mod's name.
    pub name: String,
    /// Where to get it. Take at most [`Wasm::LIMIT`] bytes.
    pub url: String,
    /// The hash that it must have.
    pub sha256: Digest,
}

impl Download {
    /// Keeps the downloaded bytes, if they are the pinned ones. This grants nothing.
    pub fn keep(&self, bytes: Vec<u8>, home: &Home) -> Result<(), FileError> {
        let wasm = Wasm::new(bytes);
        if wasm.digest() != self.sha256 {
            return Err(wrong_hash(Path::new(&self.url), wasm.digest(), self.sha256));
        }
        Store(home).keep(&wasm)
    }
}

pub(crate) fn wrong_hash(file: &Path, found: Digest, pinned: Digest) -> FileError {
    FileError::new(
        file,
        format!("its hash is {found}, and the config pins {pinned}"),
    )
    .with_cure("this is not the mod that was pinned; find out why before changing `sha256`")
}

pub(crate) struct Store<'a>(pub &'a Home);

impl Store<'_> {
    pub fn wasm_file(&self, digest: Digest) -> PathBuf {
        self.0.data_dir().join(format!("mods/{digest}.wasm"))
    }

    /// The bytes with this hash. A damaged copy counts as none.
    pub fn wasm(&self, digest: Digest) -> Option<Wasm> {
        let wasm = package::read_wasm(&self.wasm_file(digest)).ok()??;
        (wasm.digest() == digest).then_some(wasm)
    }

    pub fn keep(&self, wasm: &Wasm) -> Result<(), FileError> {
        self.write(&self.wasm_file(wasm.digest()), wasm.bytes())
    }

    pub fn record_file(&self, kind: &str, key: Digest) -> PathBuf {
        self.0.data_dir().join(format!("{kind}/{key}.json"))
    }

    /// Reads a record; `cure` is the command that writes it anew.
    pub fn record<T: DeserializeOwned>(file: &Path, cure: &str) -> Result<Option<T>, FileError> {
        let bytes = match disk::read(file, Wasm::LIMIT) {
            Ok(bytes) => bytes,
            Err(error) if typed::is_absent(&error) => return Ok(None),
            Err(error) => return Err(FileError::unreadable(file, &error)),
        };
        let damaged = |error| {
            FileError::new(file, format!("this record is damaged: {error}"))
                .with_cure(format!("run `{cure}` again"))
        };
        let head: Versioned<()> = serde_json::from_slice(&bytes).map_err(damaged)?;
        if head.version != RECORD_VERSION {
            let error = FileError::new(file, "another version of modhost wrote this record");
            return Err(error.with_cure(format!("upgrade modhost, or run `{cure}` again")));
        }
        let whole: Versioned<T> = serde_json::from_slice(&bytes).map_err(damaged)?;
        Ok(Some(whole.record))
    }

    pub fn keep_record(&self, file: &Path, record: impl Serialize) -> Result<(), FileError> {
        let version = RECORD_VERSION;
        let json = serde_json::to_vec_pretty(&Versioned { version, record });
        self.write(
            file,
            &json.map_err(|error| FileError::unwritable(file, &error.into()))?,
        )
    }

    fn write(&self, file: &Path, bytes: &[u8]) -> Result<(), FileError> {
        make_private(&self.0.data_dir())
            .and_then(|()| write_atomically(file, bytes))
            .map_err(|error| FileError::unwritable(file, &error))
    }
}
