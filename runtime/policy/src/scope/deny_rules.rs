//! The `Read(…)` and `Edit(…)` deny rules of Claude Code's settings, which bind mods too.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use globset::{GlobBuilder, GlobMatcher};
use serde::Deserialize;

use super::{Access, CLAUDE, Scope};
use crate::{FileError, disk, typed};

/// The rules as last compiled. The files are read at each check, so that a new rule binds a
/// long-lived process at once; globs are compiled only when the rules have changed.
#[derive(Debug, Default)]
pub(super) struct DenyRules(Mutex<(Vec<Typed>, Vec<Rule>)>);

/// A rule's text, and the folder that a leading `/` means in its file.
type Typed = (String, PathBuf);

#[derive(Debug)]
struct Rule {
    text: String,
    covers_reading: bool,
    /// The literal folder that the rule starts from, as named and as resolved.
    folders: [PathBuf; 2],
    /// For the rest of the path; `None` covers the whole folder.
    glob: Option<GlobMatcher>,
}

#[derive(Deserialize)]
struct Settings {
    #[serde(default)]
    permissions: Permissions,
}

#[derive(Default, Deserialize)]
struct Permissions {
    #[serde(default)]
    deny: Vec<String>,
}

impl DenyRules {
    pub fn forbid(&self, scope: &Scope, access: Access, paths: [&Path; 2]) -> Option<String> {
        let typed = match read(scope) {
            Ok(typed) => typed,
            Err(error) => return Some(format!("the deny rules cannot be read: {error}")),
        };
        let mut compiled = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if compiled.0 != typed {
            let rules = typed.iter().filter_map(|rule| Rule::new(rule, scope));
            compiled.1 = rules.collect();
            compiled.0 = typed;
        }
        let mut rules = compiled.1.iter();
        let rule = rules.find(|rule| {
            (rule.covers_reading || access == Access::Write)
                && paths.iter().any(|path| rule.covers(path))
        })?;
        Some(format!("the deny rule `{}` covers it", rule.text))
    }
}

fn read(scope: &Scope) -> Result<Vec<Typed>, FileError> {
    let root = scope.project().root();
    let managed = Path::new(CLAUDE.managed);
    let mut files = vec![(managed.join("managed-settings.json"), root.to_owned())];
    for name in CLAUDE.settings {
        files.push((root.join(CLAUDE.folder).join(name), root.to_owned()));
        let user = scope.user_folders_of(&CLAUDE);
        files.extend(user.map(|folder| (folder.join(name), folder)));
    }
    let mut rules = Vec::new();
    for (file, anchor) in files {
        let text = typed::read_text(&file)?.unwrap_or_default();
        let text = text.trim_start_matches('\u{feff}').trim_end();
        if !text.is_empty() {
            let settings: Settings = serde_json::from_str(text)
                .map_err(|error| FileError::new(&file, error.to_string()))?;
            let denied = settings.permissions.deny.into_iter();
            rules.extend(denied.map(|rule| (rule, anchor.clone())));
        }
    }
    Ok(rules)
}

impl Rule {
    /// Reads a pattern as gitignore does, after its anchor: `//` is the root, `~/` the user's
    /// folder, `/` the folder that the settings are for, and anything else the project.
    fn new((text, anchor): &Typed, scope: &Scope) -> Option<Self> {
        let (tool, pattern) = match text.trim().split_once('(') {
            Some((tool, rest)) => (tool, rest.strip_suffix(')')?.trim()),
            None => (text.trim(), "*"),
        };
        if !["Read", "Edit", "Write"].contains(&tool) {
            return None;
        }
        let root = scope.project().root();
        let (folder, pattern) = if matches!(pattern, "" | "*") {
            (Path::new("/"), String::new())
        } else if let Some(rest) = pattern.strip_prefix("//") {
            (Path::new("/"), rest.to_owned())
        } else if let Some(rest) = pattern.strip_prefix("~/") {
            (scope.user_folder()?, rest.to_owned())
        } else if let Some(rest) = pattern.strip_prefix('/') {
            (anchor.as_path(), rest.to_owned())
        } else {
            let rest = pattern.trim_start_matches("./");
            let name = rest.trim_end_matches("/**").trim_end_matches('/');
            let depth = if name.contains('/') { "" } else { "**/" };
            (root, format!("{depth}{name}"))
        };
        let parts: Vec<&str> = pattern.split('/').filter(|part| !part.is_empty()).collect();
        let is_literal = |part: &&&str| !part.contains(['*', '?', '[', '{', '\\']);
        let (literal, rest) = parts.split_at(parts.iter().take_while(is_literal).count());
        let folder = folder.join(literal.join("/"));
        let rest = rest.strip_suffix(&["**"]).unwrap_or(rest).join("/");
        let compile = |glob: &str| {
            let mut builder = GlobBuilder::new(glob);
            let glob = builder.literal_separator(true).case_insensitive(true);
            glob.build().ok().map(|glob| glob.compile_matcher())
        };
        let glob = (!rest.is_empty())
            .then(|| compile(&rest).or_else(|| compile(&globset::escape(&rest))))
            .flatten();
        Some(Self {
            text: text.clone(),
            covers_reading: tool == "Read",
            folders: [disk::tidy(&folder), disk::real(&folder)],
            glob,
        })
    }

    /// A rule that covers a folder covers all that is in it.
    fn covers(&self, path: &Path) -> bool {
        let folders = self.folders.iter();
        let mut within = folders.filter_map(|folder| path.strip_prefix(folder).ok());
        within.any(|rest| match &self.glob {
            Some(glob) => rest.ancestors().any(|part| glob.is_match(part)),
            None => true,
        })
    }
}
