//! Files, by path globs.

use std::path::{Path, PathBuf};

use super::glob::{Placed, covering};
use super::{Grants, NotGranted};
use crate::disk::LONGEST_PATH;
use crate::scope::Access;
use crate::{Scope, disk};

/// A path that a mod may use. Open [`base`](Self::base) as a directory handle and
/// [`relative`](Self::relative) through it, so that a symlink made after the check cannot lead out.
#[derive(Debug, Clone)]
pub struct GrantedPath {
    base: PathBuf,
    relative: PathBuf,
    is_link: bool,
}

impl GrantedPath {
    /// The grant's literal folder or, while that does not exist, the nearest one above that does.
    pub fn base(&self) -> &Path {
        &self.base
    }

    /// The path from [`base`](Self::base), with no symlink and no `..`; `.` for the base itself.
    pub fn relative(&self) -> &Path {
        &self.relative
    }

    /// Whether the path that was asked for is itself a symlink, which led here.
    pub fn is_link(&self) -> bool {
        self.is_link
    }

    /// The whole path.
    pub fn full(&self) -> PathBuf {
        disk::tidy(&self.base.join(&self.relative))
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Use {
    Read,
    Write,
    List,
}

impl Grants {
    /// May the mod read this file? A relative path starts at the project's root.
    pub fn read(&self, path: &str, scope: &Scope) -> Result<GrantedPath, NotGranted> {
        self.path(Use::Read, path, scope)
    }

    /// May it write this file?
    pub fn write(&self, path: &str, scope: &Scope) -> Result<GrantedPath, NotGranted> {
        self.path(Use::Write, path, scope)
    }

    /// May it list this folder? It may if a `read` glob matches the folder or looks in it.
    pub fn list(&self, path: &str, scope: &Scope) -> Result<GrantedPath, NotGranted> {
        self.path(Use::List, path, scope)
    }

    fn path(&self, purpose: Use, path: &str, scope: &Scope) -> Result<GrantedPath, NotGranted> {
        let (verb, key, globs, access) = match purpose {
            Use::Read => ("reading", "read", &self.read, Access::Read),
            Use::List => ("listing", "read", &self.read, Access::Read),
            Use::Write => ("writing", "write", &self.write, Access::Write),
        };
        let tried = format_args!("{verb} `{path:.LONGEST_PATH$}`");
        let (asked, real) = locate(path, scope).map_err(|why| NotGranted::ever(tried, why))?;
        if let Some(why) = scope.forbids(access, &asked, &real) {
            return Err(NotGranted::ever(tried, why));
        }
        let covers = match purpose {
            Use::List => Placed::looks_in,
            Use::Read | Use::Write => Placed::matches,
        };
        let glob = covering((&self.table, key, globs), &real, covers, tried, scope)?;
        let mut folders = glob.literal.ancestors();
        let base = folders.find(|folder| folder.is_dir());
        let base = base.unwrap_or(Path::new("/"));
        let rest = real.strip_prefix(base).ok().filter(|_| real != base);
        Ok(GrantedPath {
            relative: rest.unwrap_or(Path::new(".")).to_owned(),
            base: base.to_owned(),
            is_link: asked != real && asked.is_symlink(),
        })
    }
}

/// A path from a mod, made absolute: by its text, and with symlinks followed.
pub(super) fn locate(path: &str, scope: &Scope) -> Result<(PathBuf, PathBuf), String> {
    if path.len() > LONGEST_PATH || path.contains('\0') {
        return Err("no file can have that name".to_owned());
    }
    let asked = scope.absolute(path, scope.project().root());
    let real = disk::resolve(&asked).map_err(|error| error.to_string())?;
    Ok((disk::tidy(&asked), real))
}
