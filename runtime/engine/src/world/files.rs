//! Real files, opened through a handle on the grant's folder, which no `..` or link can leave.

use std::{
    io::{self, Read, Write},
    path::Path,
    time::UNIX_EPOCH,
};

use cap_std::{
    ambient_authority,
    fs::{Dir, OpenOptions, OpenOptionsExt},
};
use modhost_policy::GrantedPath;
use rustix::fs::OFlags;

use super::within;
use crate::{FolderEntry, HostError, Metadata};

pub(super) async fn off_thread<T: Send + 'static>(
    path: GrantedPath,
    work: impl FnOnce(&GrantedPath) -> io::Result<T> + Send + 'static,
) -> Result<T, HostError> {
    let full = path.full();
    let done = tokio::task::spawn_blocking(move || work(&path)).await;
    let done = done.unwrap_or_else(|error| Err(error.into()));
    done.map_err(|error| HostError::io(full.display(), &error))
}

pub(super) fn read(path: &GrantedPath, limit: usize) -> io::Result<Vec<u8>> {
    // Without this, opening a named pipe would wait for a writer.
    let mut options = OpenOptions::new();
    options
        .read(true)
        .custom_flags(OFlags::NONBLOCK.bits().cast_signed());
    let file = base(path)?.open_with(path.relative(), &options)?;
    if !file.metadata()?.is_file() {
        return Err(io::Error::other("it is not a file"));
    }
    let mut contents = Vec::new();
    file.take(limit as u64 + 1).read_to_end(&mut contents)?;
    within(limit, "the file", contents)
}

pub(super) fn stat(path: &GrantedPath) -> io::Result<Metadata> {
    let found = base(path)?.metadata(path.relative())?;
    let modified = found.modified()?.into_std().duration_since(UNIX_EPOCH);
    Ok(Metadata {
        is_file: found.is_file(),
        is_folder: found.is_dir(),
        is_link: path.is_link(),
        size: found.len(),
        modified_ms: modified.map_or(0, |since| since.as_millis() as u64),
        real_path: path.full().to_string_lossy().into_owned(),
    })
}

pub(super) fn write(path: &GrantedPath, contents: &[u8]) -> io::Result<()> {
    let target = path.relative();
    let folder = target.parent().unwrap_or(Path::new(""));
    Dir::create_ambient_dir_all(path.base(), ambient_authority())?;
    let base = base(path)?;
    base.create_dir_all(folder)?;
    let mut draft = cap_tempfile::TempFile::new(&base)?;
    if let Ok(existing) = base.metadata(target) {
        draft.as_file().set_permissions(existing.permissions())?;
    }
    draft.write_all(contents)?;
    draft.as_file().sync_all()?;
    draft.replace(target)
}

pub(super) fn list(path: &GrantedPath) -> io::Result<Vec<FolderEntry>> {
    let describe = |entry: io::Result<cap_std::fs::DirEntry>| {
        let entry = entry?;
        Ok(FolderEntry {
            name: entry.file_name().to_string_lossy().into_owned(),
            is_folder: entry.file_type()?.is_dir(),
        })
    };
    base(path)?
        .read_dir(Path::new(".").join(path.relative()))?
        .map(describe)
        .collect()
}

fn base(path: &GrantedPath) -> io::Result<Dir> {
    Dir::open_ambient_dir(path.base(), ambient_authority())
}
