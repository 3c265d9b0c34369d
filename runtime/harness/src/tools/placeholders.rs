//! Only what exists can be mounted read-only. So while a sandboxed command runs, something empty
//! stands in the place of each protected path that is missing.

use std::{
    fs::{self, DirBuilder, File},
    io::{self, ErrorKind, Write},
    os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt},
    path::{Path, PathBuf},
};

/// These odd modes mark a placeholder, so that another session's, or a killed one's, is known too.
const FOLDER_MODE: u32 = 0o1700;
const FILE_MODE: u32 = 0o1600;

/// The placeholders in one folder. To remove one would unmount it in every sandbox, so each command
/// shares a lock on the folder, and the last to end removes them.
pub(super) struct Placeholders {
    lock: File,
    paths: Vec<PathBuf>,
}

impl Placeholders {
    /// Fills the places of those `protected` paths that are missing from `folder`.
    pub fn hold(folder: &Path, protected: &[PathBuf]) -> io::Result<Self> {
        let (lock, paths) = (File::open(folder)?, Vec::new());
        lock.lock_shared()?;
        let mut held = Self { lock, paths };
        for path in protected.iter().filter(|path| path.starts_with(folder)) {
            let is_covered = |outer: &PathBuf| outer != path && path.starts_with(outer);
            if protected.iter().any(is_covered) {
                continue;
            }
            let steps = path.ancestors().take_while(|step| *step != folder);
            let gaps = steps.filter(|step| !step.exists() || is_placeholder(step));
            if let Some(gap) = gaps.last() {
                held.paths.push(gap.to_owned());
                fill(gap)?;
            }
        }
        Ok(held)
    }

    pub fn paths(&self) -> &[PathBuf] {
        &self.paths
    }
}

impl Drop for Placeholders {
    fn drop(&mut self) {
        if self.lock.try_lock().is_err() {
            return;
        }
        for path in self.paths.iter().filter(|path| is_placeholder(path)) {
            // It fails for a folder that a person has put something in, which is now theirs.
            fs::remove_file(path).or_else(|_| fs::remove_dir(path)).ok();
        }
    }
}

/// What a program that reads the file takes for no settings. None for a folder.
fn blank(path: &Path) -> Option<&'static [u8]> {
    let is_json = path.extension()? == "json";
    Some(if is_json { b"{}\n" } else { b"" })
}

fn fill(path: &Path) -> io::Result<()> {
    let made = match blank(path) {
        Some(blank) => (File::options().write(true).create_new(true).mode(FILE_MODE))
            .open(path)
            .and_then(|mut file| file.write_all(blank)),
        None => DirBuilder::new().mode(FOLDER_MODE).create(path),
    };
    made.or_else(|error| match error.kind() {
        // Another command has filled it, or this one cannot write there either.
        ErrorKind::AlreadyExists | ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem => {
            Ok(())
        }
        _ => Err(error),
    })
}

fn is_placeholder(path: &Path) -> bool {
    let has_mode =
        |mode| fs::symlink_metadata(path).is_ok_and(|found| found.mode() & 0o1777 == mode);
    match blank(path) {
        Some(blank) => has_mode(FILE_MODE) && fs::read(path).is_ok_and(|bytes| bytes == blank),
        None => has_mode(FOLDER_MODE) && path.read_dir().is_ok_and(|mut all| all.next().is_none()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_command_removes_them_but_not_what_a_person_wrote_meanwhile() {
        let folder = tempfile::tempdir().unwrap();
        let paths = [".idea", ".mcp.json", ".claude.json", ".codex/hooks.json"]
            .map(|name| folder.path().join(name));
        let [first, second] = [(); 2].map(|()| Placeholders::hold(folder.path(), &paths).unwrap());
        drop(first);
        assert_eq!(folder.path().read_dir().unwrap().count(), 4);
        fs::write(&paths[1], "mine").unwrap();
        drop(second);
        assert_eq!(folder.path().read_dir().unwrap().count(), 1);
        assert_eq!(fs::read(&paths[1]).unwrap(), b"mine");
    }
}
