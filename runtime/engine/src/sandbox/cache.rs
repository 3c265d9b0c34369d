//! A folder of the user's cache that no one else can write to.

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
};

use modhost_policy::Home;

const MOST_ENTRIES: usize = 256;

pub(crate) struct PrivateCache(PathBuf);

impl PrivateCache {
    pub fn open(home: &Home, name: &str) -> io::Result<Self> {
        let folder = home.cache_dir().join(name);
        modhost_policy::make_private(&folder)?;
        Ok(Self(folder))
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.join(name)
    }

    /// Replaces an entry in one step. It is not synced: readers check what they find.
    pub fn write(&self, path: &Path, contents: &[u8]) -> io::Result<()> {
        let mut file = tempfile::NamedTempFile::new_in(&self.0)?;
        file.write_all(contents)?;
        file.persist(path)?;
        self.drop_oldest()
    }

    fn drop_oldest(&self) -> io::Result<()> {
        let dated =
            |entry: fs::DirEntry| Some((entry.metadata().ok()?.modified().ok()?, entry.path()));
        let mut entries: Vec<_> = fs::read_dir(&self.0)?.flatten().filter_map(dated).collect();
        entries.sort();
        for (_, path) in entries.iter().rev().skip(MOST_ENTRIES) {
            match fs::remove_file(path) {
                Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
                _ => {}
            }
        }
        Ok(())
    }
}
