//! Claude Code's settings files: where they are, and how their rules name paths. The harness obeys
//! them, and their deny rules bind mods too.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use globset::GlobMatcher;

use crate::scope::CLAUDE;
use crate::{Layer, Scope, disk, glob_builder};

/// The file, at a project's root, that names its MCP servers.
pub const MCP_FILE: &str = ".mcp.json";

/// The administrator's folder of Claude Code's files.
pub const CLAUDE_MANAGED: &str = CLAUDE.managed;

/// Where a settings file is, or would be.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SettingsPlace {
    /// The file.
    pub path: PathBuf,
    /// Whose it is. A project's local file is the project's too: a repository can bring one.
    pub layer: Layer,
    /// The folder that a leading `/` means in its rules.
    pub anchor: PathBuf,
}

impl Scope {
    /// The user's folder of Claude Code's files.
    pub fn claude_folder(&self) -> Option<PathBuf> {
        // `CLAUDE_CONFIG_DIR` speaks for this process's user, and not for one who was put in their place.
        let is_own = self.user_folder() == std::env::home_dir().as_deref();
        let mut folders = self.user_folders_of(&CLAUDE);
        if is_own {
            folders.last()
        } else {
            folders.next()
        }
    }

    /// The settings files, strongest first.
    pub fn settings_files(&self) -> Vec<SettingsPlace> {
        let (project, user) = (self.project(), self.claude_folder());
        let place = |path, layer, anchor: &Path| SettingsPlace {
            path,
            layer,
            anchor: anchor.to_owned(),
        };
        let managed = managed_files(CLAUDE.managed.as_ref()).into_iter();
        let mut places: Vec<_> = managed
            .map(|path| place(path, Layer::Managed, project.root()))
            .collect();
        let mut folders = vec![project.cwd(), project.root()];
        folders.dedup();
        let users = user
            .as_deref()
            .map(|user| disk::real(user).join("settings.json"));
        for folder in folders {
            let files = CLAUDE
                .settings
                .iter()
                .rev()
                .map(|name| folder.join(CLAUDE.folder).join(name));
            let files = files.filter(|path| Some(path) != users.as_ref());
            places.extend(files.map(|path| place(path, Layer::Project, folder)));
        }
        places.extend(user.map(|user| place(user.join("settings.json"), Layer::User, &user)));
        places
    }
}

/// The main file is the weakest, and of those in the folder beside it a later name is stronger.
fn managed_files(folder: &Path) -> Vec<PathBuf> {
    let dropped = fs::read_dir(folder.join("managed-settings.d"))
        .into_iter()
        .flatten()
        .flatten();
    let mut files: Vec<_> = dropped.map(|entry| entry.path()).collect();
    files.retain(|path| path.extension().is_some_and(|ending| ending == "json"));
    files.sort_by(|one, other| other.cmp(one));
    files.push(folder.join("managed-settings.json"));
    files
}

/// A rule's tool, and what is in its brackets unless that is everything. None if it is no rule.
pub fn split_rule(text: &str) -> Option<(&str, Option<&str>)> {
    let (tool, detail) = match text.trim().split_once('(') {
        Some((tool, rest)) => (tool.trim_end(), rest.strip_suffix(')')?.trim()),
        None => (text.trim(), ""),
    };
    let is_name = !tool.is_empty() && !tool.contains(char::is_whitespace);
    is_name.then_some((
        tool,
        Some(detail).filter(|detail| !matches!(*detail, "" | "*")),
    ))
}

/// Which way a rule errs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Breadth {
    /// For one that allows: case counts, and `src/**` is only the top `src`.
    Narrow,
    /// For one that restricts: case does not count, `src/**` is any `src`, and a folder is also
    /// what its symlink leads to.
    Wide,
}

/// The pattern of a `Read(…)` or `Edit(…)` rule.
#[derive(Debug, Clone)]
pub struct PathRule {
    /// The literal folder that the rule starts from, as named and as resolved.
    folders: [PathBuf; 2],
    /// For the rest of the path; empty to cover the whole folder.
    rest: String,
    breadth: Breadth,
    glob: OnceLock<Option<GlobMatcher>>,
}

impl PathRule {
    /// Reads a pattern as gitignore does, after its start: `//` is the root, `~/` the user's folder,
    /// `/` the `anchor`, and anything else `cwd`. None for `~/` if the user has no folder.
    pub fn new(
        pattern: &str,
        anchor: &Path,
        cwd: &Path,
        scope: &Scope,
        breadth: Breadth,
    ) -> Option<Self> {
        let (base, pattern) = if let Some(rest) = pattern.strip_prefix("//") {
            (Path::new("/"), rest.to_owned())
        } else if let Some(rest) = pattern.strip_prefix("~/") {
            (scope.user_folder()?, rest.to_owned())
        } else if let Some(rest) = pattern.strip_prefix('/') {
            (anchor, rest.to_owned())
        } else {
            let rest = pattern.trim_start_matches("./");
            let name = match breadth {
                Breadth::Wide => rest.trim_end_matches("/**").trim_end_matches('/'),
                Breadth::Narrow => rest.trim_end_matches('/'),
            };
            let depth = if name.contains('/') { "" } else { "**/" };
            (cwd, format!("{depth}{name}"))
        };
        let parts: Vec<&str> = pattern.split('/').filter(|part| !part.is_empty()).collect();
        let is_literal = |part: &&&str| !part.contains(['*', '?', '[', '{', '\\']);
        let (literal, rest) = parts.split_at(parts.iter().take_while(is_literal).count());
        let literal = literal.join("/");
        let resolved = match breadth {
            Breadth::Wide => disk::real(&base.join(&literal)),
            Breadth::Narrow => disk::tidy(&disk::real(base).join(&literal)),
        };
        Some(Self {
            folders: [disk::tidy(&base.join(literal)), resolved],
            rest: rest.strip_suffix(&["**"]).unwrap_or(rest).join("/"),
            breadth,
            glob: OnceLock::new(),
        })
    }

    /// Whether it covers an absolute path. A rule that covers a folder covers all that is in it.
    pub fn covers(&self, path: &Path) -> bool {
        let mut within = self
            .folders
            .iter()
            .filter_map(|folder| self.beneath(folder, path));
        within.any(|rest| match rest.as_os_str().len() {
            _ if self.rest.is_empty() => true,
            ..=disk::LONGEST_PATH => rest.ancestors().any(|part| self.is_match(part)),
            // No file has such a path, and matching each folder in it would take minutes.
            _ => self.breadth == Breadth::Wide,
        })
    }

    /// Whether something that it covers is known to be inside a folder.
    pub fn lies_in(&self, folder: &Path) -> bool {
        self.nearest_paths()
            .iter()
            .any(|path| path.starts_with(folder))
    }

    /// What it covers, as far as that takes no search: the path that it spells out, or those that
    /// match directly in the folder that it starts from.
    pub fn nearest_paths(&self) -> Vec<PathBuf> {
        let [_, folder] = &self.folders;
        if self.rest.is_empty() {
            return Vec::from_iter(folder.exists().then(|| folder.clone()));
        }
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        entries
            .map(|entry| entry.path())
            .filter(|path| self.covers(path))
            .collect()
    }

    /// The rest of a path that is in a folder.
    fn beneath<'a>(&self, folder: &Path, path: &'a Path) -> Option<&'a Path> {
        let mut parts = path.iter();
        let is_within = folder.iter().all(|name| {
            parts.next().is_some_and(|part| match self.breadth {
                Breadth::Narrow => part == name,
                Breadth::Wide => part.eq_ignore_ascii_case(name),
            })
        });
        is_within.then_some(parts.as_path())
    }

    fn is_match(&self, part: &Path) -> bool {
        let compile = |glob: &str| {
            let mut builder = glob_builder(glob).ok()?;
            let glob = builder
                .literal_separator(true)
                .case_insensitive(self.breadth == Breadth::Wide);
            glob.build().ok().map(|glob| glob.compile_matcher())
        };
        let glob = self
            .glob
            .get_or_init(|| compile(&self.rest).or_else(|| compile(&globset::escape(&self.rest))));
        // One that is too big to compile errs its own way.
        let is_wide = self.breadth == Breadth::Wide;
        glob.as_ref().map_or(is_wide, |glob| glob.is_match(part))
    }
}
