//! A mod's bytes, and the hash that names them.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};

/// A SHA-256 hash, written as 64 hex digits.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Digest([u8; 32]);

/// Text that is not a [`Digest`].
#[derive(Debug, thiserror::Error)]
#[error("a SHA-256 hash is 64 hex digits")]
pub struct BadDigest;

impl Digest {
    /// Hashes `bytes`.
    pub fn of(bytes: &[u8]) -> Self {
        Self(Sha256::digest(bytes).into())
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&hex::encode(self.0))
    }
}

impl fmt::Debug for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl FromStr for Digest {
    type Err = BadDigest;

    fn from_str(text: &str) -> Result<Self, BadDigest> {
        let mut bytes = [0; 32];
        hex::decode_to_slice(text, &mut bytes).map_err(|_| BadDigest)?;
        Ok(Self(bytes))
    }
}

impl From<Digest> for String {
    fn from(digest: Digest) -> Self {
        digest.to_string()
    }
}

impl TryFrom<String> for Digest {
    type Error = BadDigest;

    fn try_from(text: String) -> Result<Self, BadDigest> {
        text.parse()
    }
}

/// A component's bytes and their hash. They are read once, so what was judged is what runs.
#[derive(Clone)]
pub struct Wasm {
    bytes: Bytes,
    digest: Digest,
}

#[derive(Clone)]
enum Bytes {
    Bundled(&'static [u8]),
    Read(Arc<Vec<u8>>),
}

impl Wasm {
    /// The most bytes that a mod's file may have.
    pub const LIMIT: usize = 64 << 20;

    /// Takes bytes and hashes them.
    pub fn new(bytes: Vec<u8>) -> Self {
        Self {
            digest: Digest::of(&bytes),
            bytes: Bytes::Read(Arc::new(bytes)),
        }
    }

    /// Bytes inside the binary, with the hash taken when it was built.
    pub fn bundled(bytes: &'static [u8], digest: Digest) -> Self {
        let bytes = Bytes::Bundled(bytes);
        Self { bytes, digest }
    }

    /// The bytes.
    pub fn bytes(&self) -> &[u8] {
        match &self.bytes {
            Bytes::Bundled(bytes) => bytes,
            Bytes::Read(bytes) => bytes,
        }
    }

    /// Whether they are inside the binary.
    pub fn is_bundled(&self) -> bool {
        matches!(self.bytes, Bytes::Bundled(_))
    }

    /// Their hash.
    pub fn digest(&self) -> Digest {
        self.digest
    }
}

impl fmt::Debug for Wasm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Wasm({})", self.digest)
    }
}
