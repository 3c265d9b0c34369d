//! Files. A relative path starts from the project's root.

pub use crate::wit::fs::Entry;
use crate::{Error, Host, Result, wit::fs};

impl Host {
    /// Reads a text file. Needs a glob under `read` in the manifest.
    pub async fn read(self, path: impl Into<String>) -> Result<String> {
        Ok(String::from_utf8(self.read_bytes(path).await?)?)
    }

    /// Reads any file. Needs a glob under `read` in the manifest.
    pub async fn read_bytes(self, path: impl Into<String>) -> Result<Vec<u8>> {
        fs::read(path.into()).await.map_err(Error::from_host)
    }

    /// Replaces a file in one step, and makes the folders on the way. Needs a glob under `write`
    /// in the manifest.
    pub async fn write(self, path: impl Into<String>, contents: impl Into<Vec<u8>>) -> Result<()> {
        let written = fs::write(path.into(), contents.into()).await;
        written.map_err(Error::from_host)
    }

    /// Lists what the mod may read in a folder, by name.
    pub async fn list(self, folder: impl Into<String>) -> Result<Vec<Entry>> {
        fs::list(folder.into()).await.map_err(Error::from_host)
    }
}
