//! A home and a project that belong to one test.

use std::{
    fs,
    os::unix::fs::{PermissionsExt, symlink},
    path::{Path, PathBuf},
};

use modhost_policy::{Home, Project, Scope, make_private};
use tempfile::TempDir;

pub struct Scratch {
    _folder: TempDir,
    pub root: PathBuf,
    /// `$HOME`.
    pub home: PathBuf,
    /// `$MODHOST_HOME`.
    pub modhost_home: PathBuf,
    /// Its name has a space and an accent, as people's do.
    pub project: PathBuf,
}

impl Scratch {
    /// Shares compiled code with the other tests.
    pub fn new() -> Self {
        let scratch = Self::with_cold_cache();
        let shared = Path::new(env!("CARGO_TARGET_TMPDIR")).join("compiled");
        make_private(&shared).unwrap();
        make_private(&scratch.modhost_home.join("cache")).unwrap();
        symlink(shared, scratch.modhost_home.join("cache/compiled")).unwrap();
        scratch
    }

    pub fn with_cold_cache() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        let scratch = Self {
            home: root.join("home"),
            modhost_home: root.join("home/modhost"),
            project: root.join("my café"),
            root,
            _folder: folder,
        };
        for folder in [&scratch.modhost_home, &scratch.project] {
            fs::create_dir_all(folder).unwrap();
        }
        scratch
    }

    pub fn scope(&self) -> Scope {
        let scope = Scope::new(
            Project::discover(&self.project),
            Home::at(&self.modhost_home),
        );
        scope.with_user_folder(&self.home)
    }

    /// Writes a file, by a path from the project. A script becomes executable.
    pub fn write(&self, path: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.project.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, &contents).unwrap();
        if contents.as_ref().starts_with(b"#!") {
            fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
        }
        path
    }

    /// Writes the user's config.
    pub fn configure(&self, config: &str) -> PathBuf {
        self.write(self.modhost_home.join("config.toml"), config)
    }

    pub fn read(&self, path: impl AsRef<Path>) -> String {
        fs::read_to_string(self.project.join(path)).unwrap()
    }
}
