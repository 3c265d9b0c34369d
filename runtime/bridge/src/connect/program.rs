//! The name by which an agent is to start modhost.

use std::{
    io,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};

use modhost_policy::real_path;

/// This binary. Its place on the PATH comes first, since an installer keeps that through upgrades.
/// A project's settings are shared, so they get the bare name where that finds it.
pub fn this_program(is_for_project: bool) -> io::Result<String> {
    let this = std::env::current_exe()?;
    let program = match locate("modhost").filter(|found| real_path(found) == real_path(&this)) {
        Some(_) if is_for_project => "modhost".into(),
        Some(found) => found,
        None => this,
    };
    let is_recognisable = program
        .file_name()
        .is_some_and(|name| name.to_string_lossy().contains("modhost"));
    let text = program
        .to_str()
        .filter(|_| is_recognisable)
        .map(str::to_owned);
    text.ok_or_else(|| {
        let problem = "its path must be UTF-8, and its name must hold `modhost`";
        io::Error::other(format!("cannot connect {}: {problem}", program.display()))
    })
}

/// The file that a shell would run for this word.
pub(crate) fn locate(program: &str) -> Option<PathBuf> {
    let is_runnable = |file: &PathBuf| {
        file.metadata()
            .is_ok_and(|found| found.is_file() && found.permissions().mode() & 0o111 != 0)
    };
    if program.contains('/') {
        return Some(program.into()).filter(is_runnable);
    }
    let path = std::env::var_os("PATH")?;
    let folders = std::env::split_paths(&path).filter(|folder| Path::is_absolute(folder));
    folders.map(|folder| folder.join(program)).find(is_runnable)
}
