//! Path globs: a literal folder, and a pattern for what lies beneath it.

use std::collections::BTreeSet;
use std::fmt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{Flaw, NotGranted, Piece, Written, manifest_string};
use crate::{Scope, disk, glob_builder};

const WILDCARDS: [char; 4] = ['*', '?', '[', '{'];

/// A glob in which a backslash makes the next character literal.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Glob(String);

/// A glob, placed in a scope.
pub(super) struct Placed<'a> {
    /// The path up to the first wildcard.
    pub literal: PathBuf,
    /// The rest, which is empty if there is no wildcard.
    pub pattern: &'a str,
}

impl Glob {
    pub fn new(pieces: &[Piece]) -> Result<Self, Flaw> {
        let cure = "write a path or a glob, like \"docs/**/*.md\"";
        // An empty value before a `/` would turn a path in the project into one from the root.
        if pieces.is_empty() || pieces.iter().any(|piece| piece.text().is_empty()) {
            return Err(Flaw::new("a path cannot be empty", cure));
        }
        let escaped = pieces.iter().map(|piece| match piece {
            Piece::Typed(text) => text.clone(),
            Piece::Value(text) => escape(text),
        });
        let glob = Self(escaped.collect());
        build(&glob.0).map_err(|problem| Flaw::new(problem, cure))?;
        if glob.split().1.split('/').any(|part| part == "..") {
            return Err(Flaw::new("`..` cannot follow a wildcard", cure));
        }
        Ok(glob)
    }

    pub(super) fn everything() -> Self {
        Self("/**".to_owned())
    }

    /// A manifest's string for exactly this resolved path.
    fn suggest(path: &Path, scope: &Scope) -> String {
        let in_user = || path.strip_prefix(disk::real(scope.user_folder()?)).ok();
        let root = scope.project().root();
        let in_project = path.strip_prefix(root).ok();
        let short = match in_project.filter(|_| !scope.is_too_wide(root)) {
            Some(rest) if rest.as_os_str().is_empty() => PathBuf::from("."),
            Some(rest) if rest.starts_with("~") => Path::new(".").join(rest),
            Some(rest) => rest.to_owned(),
            None => in_user().map_or(path.to_owned(), |rest| Path::new("~").join(rest)),
        };
        manifest_string(&escape(&short.to_string_lossy()))
    }

    /// Whether it starts at the project's root.
    fn is_relative(&self) -> bool {
        let literal = PathBuf::from(self.split().0);
        !literal.has_root() && !literal.starts_with("~")
    }

    /// Whether all that it matches is in the project.
    pub(super) fn is_in_project(&self) -> bool {
        self.is_relative() && !self.split().0.split('/').any(|part| part == "..")
    }

    /// Whether it names a dot file or folder, or can match one at the project's top.
    pub(super) fn reaches_dot_files(&self) -> bool {
        let (literal, pattern) = self.split();
        let is_name = |part: &&str| !matches!(*part, "" | ".");
        let mut names = literal.split('/').chain(pattern.split('/')).filter(is_name);
        let is_at_top = !literal.split('/').any(|part| is_name(&part));
        let mut starts = pattern.split(['{', ',', '}']);
        names.any(|name| name.starts_with('.'))
            || is_at_top && starts.any(|start| start.starts_with(['.', '*', '?', '[', '\\']))
    }

    /// The unescaped text before the first component with a wildcard, and the pattern from there.
    fn split(&self) -> (String, &str) {
        let mut literal = String::new();
        let (mut literal_end, mut pattern_start) = (0, 0);
        let mut characters = self.0.char_indices();
        while let Some((index, character)) = characters.next() {
            match character {
                '\\' => literal.extend(characters.next().map(|(_, escaped)| escaped)),
                '/' => {
                    literal.push('/');
                    (literal_end, pattern_start) = (literal.len(), index + 1);
                }
                _ if WILDCARDS.contains(&character) => {
                    literal.truncate(literal_end);
                    return (literal, self.0[pattern_start..].trim_end_matches('/'));
                }
                _ => literal.push(character),
            }
        }
        (literal, "")
    }

    /// Symlinks in the literal part are followed only outside the project. Inside it, whoever
    /// wrote the project could make `docs` lead anywhere.
    fn place(&self, scope: &Scope) -> Placed<'_> {
        let (literal, pattern) = self.split();
        let root = scope.project().root();
        let named = disk::tidy(&scope.absolute(&literal, root));
        let is_root = |folder: &&Path| disk::real(folder) == root;
        let entry = match named.starts_with(root) {
            true => Some(root),
            false => named.ancestors().filter(is_root).last(),
        };
        let literal = match entry.and_then(|entry| named.strip_prefix(entry).ok()) {
            Some(within) => disk::tidy(&root.join(within)),
            None => disk::real(&named),
        };
        Placed { literal, pattern }
    }
}

/// The first of the globs under a manifest's `key` that `covers` a resolved path.
pub(super) fn covering<'a>(
    (table, key, globs): (&Written, &str, &'a BTreeSet<Glob>),
    path: &Path,
    covers: impl Fn(&Placed<'a>, &Path) -> bool,
    tried: impl fmt::Display,
    scope: &Scope,
) -> Result<Placed<'a>, NotGranted> {
    let root = scope.project().root();
    let mut refusal = None;
    for glob in globs {
        let placed = glob.place(scope);
        if !covers(&placed, path) {
            continue;
        }
        if !glob.is_relative() || !scope.is_too_wide(root) {
            return Ok(placed);
        }
        let why = format_args!(
            "`{glob}` is for a project, and {} is your home folder or above it; start in a project's folder",
            root.display()
        );
        refusal = Some(NotGranted::here(&tried, why));
    }
    let line = || format!("{key} = [{}]", Glob::suggest(path, scope));
    Err(refusal.unwrap_or_else(|| table.unless(tried, line())))
}

impl Placed<'_> {
    /// Whether a resolved path matches.
    pub fn matches(&self, path: &Path) -> bool {
        let rest = path.strip_prefix(&self.literal);
        rest.is_ok_and(|rest| matches(self.pattern, rest))
    }

    /// Whether a resolved folder matches, or is one in which a wildcard looks.
    pub fn looks_in(&self, folder: &Path) -> bool {
        let Ok(rest) = folder.strip_prefix(&self.literal) else {
            return false;
        };
        let slashes = self.pattern.match_indices('/').map(|(index, _)| index);
        let mut ends = slashes.chain([0, self.pattern.len()]);
        ends.any(|end| matches(&self.pattern[..end], rest))
    }
}

fn matches(pattern: &str, path: &Path) -> bool {
    let is_empty = path.as_os_str().is_empty();
    match pattern {
        "" => is_empty,
        "**" => true,
        _ => !is_empty && build(pattern).is_ok_and(|glob| glob.compile_matcher().is_match(path)),
    }
}

fn build(pattern: &str) -> Result<globset::Glob, String> {
    let mut builder = glob_builder(pattern).map_err(|error| error.to_string())?;
    let builder = builder.literal_separator(true).backslash_escape(true);
    builder.build().map_err(|error| error.to_string())
}

fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for character in text.chars() {
        if WILDCARDS.contains(&character) || matches!(character, ']' | '}' | ',' | '\\') {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}

impl fmt::Display for Glob {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
