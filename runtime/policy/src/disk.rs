//! The few ways in which this crate touches files.

use std::fs::{self, DirBuilder, File, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt, fchown};
use std::path::{Component, Path, PathBuf};

use tempfile::{Builder, TempPath};

/// As many links as Linux follows in one path.
const MOST_LINKS: usize = 40;

/// The most bytes in a path that Linux takes.
pub(crate) const LONGEST_PATH: usize = 4096;

/// Replaces a file so that a reader, or a crash, finds the old bytes or the new and never a mix.
///
/// An existing file keeps its mode, and a new one is private to the user. If `path` is a symlink,
/// its target is replaced and the link stays. Missing folders are made.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> io::Result<()> {
    replace(path, bytes, 0o600)
}

/// As [`write_atomically`], for a file that is not private: a new one follows the umask.
pub fn write_shared(path: &Path, bytes: &[u8]) -> io::Result<()> {
    replace(path, bytes, 0o666)
}

fn replace(path: &Path, bytes: &[u8], new_mode: u32) -> io::Result<()> {
    let path = resolve(&std::path::absolute(path)?)?;
    let folder = path.parent().ok_or(io::ErrorKind::IsADirectory)?;
    fs::create_dir_all(folder)?;
    let old = fs::metadata(&path).ok();
    let owner = old.as_ref().map(|old| (old.uid(), old.gid()));
    let old = old.map(|old| old.permissions());
    let mode = old.clone().unwrap_or(Permissions::from_mode(new_mode));
    let fill = |mut file: &File| {
        file.write_all(bytes)?;
        if let Some((user, group)) = owner {
            // Only root can give a file away. Anyone else's draft stays their own.
            fchown(file, Some(user), Some(group)).ok();
        }
        old.clone()
            .map_or(Ok(()), |old| file.set_permissions(old))?;
        file.sync_all()
    };
    let draft = match draft_unseen(folder, &mode, fill)? {
        Some(draft) => draft,
        None => {
            let draft = Builder::new().permissions(mode).tempfile_in(folder)?;
            fill(draft.as_file())?;
            draft.into_temp_path()
        }
    };
    draft.persist(&path)?;
    File::open(folder)?.sync_all()
}

/// A draft that gets its name only once it is whole, so that a process that is killed leaves no
/// half of one behind. None if this file system cannot make one.
#[cfg(target_os = "linux")]
fn draft_unseen(
    folder: &Path,
    mode: &Permissions,
    fill: impl Fn(&File) -> io::Result<()>,
) -> io::Result<Option<TempPath>> {
    use rustix::fs::{AtFlags, CWD, Mode, OFlags, linkat, open};
    use std::os::fd::AsRawFd;

    let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
    let Ok(file) = open(folder, flags, Mode::from_raw_mode(mode.mode())).map(File::from) else {
        return Ok(None);
    };
    fill(&file)?;
    let handle = format!("/proc/self/fd/{}", file.as_raw_fd());
    let link = |name: &Path| Ok(linkat(CWD, &handle, CWD, name, AtFlags::SYMLINK_FOLLOW)?);
    let named = Builder::new().make_in(folder, link);
    Ok(named.ok().map(|draft| draft.into_temp_path()))
}

#[cfg(not(target_os = "linux"))]
fn draft_unseen(
    _folder: &Path,
    _mode: &Permissions,
    _fill: impl Fn(&File) -> io::Result<()>,
) -> io::Result<Option<TempPath>> {
    Ok(None)
}

/// Makes `folder` if need be, and sees that only this user can enter it (mode 0700).
/// A folder that belongs to someone else is an error.
pub fn make_private(folder: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    builder.recursive(true).mode(0o700).create(folder)?;
    let metadata = fs::metadata(folder)?;
    check_owner(folder, &metadata)?;
    if metadata.mode() & 0o777 != 0o700 {
        fs::set_permissions(folder, Permissions::from_mode(0o700))?;
    }
    Ok(())
}

fn check_owner(path: &Path, metadata: &fs::Metadata) -> io::Result<()> {
    if metadata.uid() == rustix::process::geteuid().as_raw() {
        return Ok(());
    }
    let problem = format!("{} belongs to another user", path.display());
    Err(io::Error::new(io::ErrorKind::PermissionDenied, problem))
}

/// Reads a regular file of at most `limit` bytes. A pipe or a device would never end.
pub fn read(path: &Path, limit: usize) -> io::Result<Vec<u8>> {
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    if metadata.len() > limit as u64 {
        return Err(too_large(limit));
    }
    let mut bytes = Vec::with_capacity(metadata.len() as usize);
    let file = File::open(path)?;
    file.take(limit as u64).read_to_end(&mut bytes)?;
    Ok(bytes)
}

pub(crate) fn too_large(limit: usize) -> io::Error {
    let problem = format!("it is larger than the limit of {} MiB", limit >> 20);
    io::Error::new(io::ErrorKind::FileTooLarge, problem)
}

/// Where an absolute path leads once symlinks and `..` are followed. Unlike `canonicalize`, it
/// takes what does not exist yet by its text, and follows a link whose target does not exist.
pub(crate) fn resolve(path: &Path) -> io::Result<PathBuf> {
    let mut reached = PathBuf::new();
    follow(&mut reached, path, &mut 0)?;
    Ok(reached)
}

fn follow(reached: &mut PathBuf, path: &Path, links: &mut usize) -> io::Result<()> {
    for component in path.components() {
        step(reached, component);
        if let Component::Normal(_) = component
            && reached.as_os_str().len() <= LONGEST_PATH
            && let Ok(target) = fs::read_link(&reached)
        {
            *links += 1;
            if *links > MOST_LINKS {
                return Err(io::Error::other("its symlinks form a loop"));
            }
            reached.pop();
            follow(reached, &target, links)?;
        }
    }
    Ok(())
}

/// Where a path leads, whether or not it exists. A loop of links leads nowhere anyway, so it is
/// taken by its text.
pub fn real(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    resolve(&path).unwrap_or_else(|_| tidy(&path))
}

/// An absolute path without `.` and `..`, by its text alone.
pub fn tidy(path: &Path) -> PathBuf {
    let mut reached = PathBuf::with_capacity(path.as_os_str().len());
    path.components().for_each(|part| step(&mut reached, part));
    reached
}

/// `Path::starts_with` for tidy paths, many times faster.
pub(crate) fn is_within(path: &Path, folder: &Path) -> bool {
    let [path, folder] = [path, folder].map(|path| path.as_os_str().as_encoded_bytes());
    let rest = path.strip_prefix(folder);
    rest.is_some_and(|rest| matches!(rest, [] | [b'/', ..]) || folder == b"/")
}

fn step(reached: &mut PathBuf, component: Component<'_>) {
    match component {
        Component::CurDir => {}
        Component::ParentDir => {
            reached.pop();
        }
        _ => reached.push(component),
    }
}
