//! The made-up session in which mods are tested and validated, apart from any real project.

use std::path::{Path, PathBuf};

use modhost_engine::Session;
use modhost_policy::{Home, Project, Scope};

pub const PROJECT: &str = "/virtual/project";
const USER_FOLDER: &str = "/virtual/home";

/// `home` serves only as the cache of compiled code.
pub fn session(home: &Home) -> Session {
    let scope = Scope::new(Project::discover(Path::new(PROJECT)), home.clone());
    let scope = scope.with_user_folder(Path::new(USER_FOLDER));
    Session::new("test", "test-session", PROJECT, scope)
}

/// The whole path for one that a case gives.
pub fn absolute(typed: &str) -> PathBuf {
    let whole = match Path::new(typed).strip_prefix("~") {
        Ok(rest) => Path::new(USER_FOLDER).join(rest),
        Err(_) => Path::new(PROJECT).join(typed),
    };
    whole.components().collect()
}

/// A whole path as a case would give it.
pub fn as_typed(path: &Path) -> String {
    let typed = match (path.strip_prefix(PROJECT), path.strip_prefix(USER_FOLDER)) {
        (Ok(rest), _) if rest == Path::new("") => PathBuf::from("."),
        (Ok(rest), _) => rest.to_owned(),
        (_, Ok(rest)) => Path::new("~").join(rest),
        _ => path.to_owned(),
    };
    typed.to_string_lossy().into_owned()
}
