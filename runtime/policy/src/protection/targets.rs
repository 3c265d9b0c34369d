//! From a command's word to the protected path that it would reach.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use modhost_shell::{Dialect, Folder, Word};

use super::Hit;
use crate::disk::LONGEST_PATH;
use crate::scope::{Protected, is_agent_folder};
use crate::{Scope, disk};

/// The variables that lead to protected folders, and where each is when it is not set.
const VARIABLES: [(&str, &str); 6] = [
    ("MODHOST_HOME", "~/.config/modhost"),
    ("XDG_CONFIG_HOME", "~/.config"),
    ("XDG_DATA_HOME", "~/.local/share"),
    ("XDG_CACHE_HOME", "~/.cache"),
    ("CLAUDE_CONFIG_DIR", "~/.claude"),
    ("CODEX_HOME", "~/.codex"),
];

/// Put with a variable's name in place of its use. It reads the same inside any quotes.
const MARK: &str = "/@";

const MOST_ALTERNATIVES: usize = 256;

/// How much a command does to a path that it is given.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Reach {
    /// It is not known to change it, so the disk is not asked where the path leads.
    Named,
    /// It changes that file.
    File,
    /// It may also put files in it, or change those directly in it.
    Folder,
    /// It changes all that is beneath it.
    Tree,
}

pub(super) struct Targets<'a> {
    scope: &'a Scope,
    cwd: &'a Path,
    dialect: Option<Dialect>,
    /// The best guess at a folder that is not known for sure.
    pub last_cd: Option<Word>,
}

impl<'a> Targets<'a> {
    pub fn new(scope: &'a Scope, cwd: &'a Path, dialect: Option<Dialect>) -> Self {
        Self {
            scope,
            cwd,
            dialect,
            last_cd: None,
        }
    }

    /// Turns each use of one of [`VARIABLES`] into a path that [`Self::absolute`] knows.
    pub fn mark_variables<'l>(&self, line: &'l str) -> Cow<'l, str> {
        if !line.contains('$') || !VARIABLES.iter().any(|(name, _)| line.contains(name)) {
            return line.into();
        }
        let mut parts = line.split('$');
        let mut marked = parts.next().unwrap_or_default().to_owned();
        // The braces still open in a `${NAME:-default}` that is being passed over.
        let mut open = 0;
        for part in parts {
            let inner = part.trim_start_matches('{').trim_start_matches("env:");
            let name = inner
                .split(|c: char| !c.is_ascii_alphanumeric() && c != '_')
                .next();
            let name = name.filter(|name| VARIABLES.iter().any(|(known, _)| known == name));
            let mut rest = match name {
                _ if open > 0 => part,
                Some(name) => {
                    marked.extend([MARK, name]);
                    &inner[name.len()..]
                }
                None => {
                    marked.extend(["$", part]);
                    continue;
                }
            };
            open += usize::from(part.starts_with('{'));
            while open > 0 {
                let closed = rest.split_once('}');
                rest = closed.map_or("", |(_, after)| after);
                if closed.is_none() {
                    break;
                }
                open -= 1;
            }
            marked.push_str(rest);
        }
        marked.into()
    }

    /// The home folder, and each of [`VARIABLES`] that an interpreter's code names, as paths.
    pub fn starts_named_in(code: &str) -> Vec<String> {
        let named = VARIABLES.iter().filter(|(name, _)| code.contains(name));
        let marked = named.map(|(name, _)| format!("{MARK}{name}"));
        marked.chain(["~".to_owned()]).collect()
    }

    /// What is protected among the files that `word` stands for.
    pub fn word(&self, word: &Word, folder: &Folder, reach: Reach) -> Option<Hit> {
        let text = word.text();
        if text.is_empty() || text.len() > LONGEST_PATH || text == "/dev/null" {
            return None;
        }
        // This is how `$(which modhost)` reads.
        if text.strip_prefix(Word::COMPUTED) == Some("/modhost") {
            return Some(("modhost".into(), Protected::OwnFiles));
        }
        let is_pattern = word.is_pattern() || self.dialect == Some(Dialect::PowerShell);
        let hit = |text: &str| {
            let path = self.absolute(text, folder);
            let may_match = is_pattern || *folder == Folder::Unknown;
            let by_pattern = || may_match.then(|| self.pattern(&path, reach)).flatten();
            // Words with spaces that name no file are prose, such as a message.
            let is_prose = || reach == Reach::Named && text.contains([' ', '\n']) && !path.exists();
            self.path(&path, reach)
                .filter(|_| !is_prose())
                .or_else(by_pattern)
        };
        match word.is_pattern() && text.contains('{') {
            true => alternatives(text).iter().find_map(|text| hit(text)),
            false => hit(text),
        }
    }

    /// What is protected at an absolute path, or within `reach` of it.
    pub fn path(&self, path: &Path, reach: Reach) -> Option<Hit> {
        let hit = |path: PathBuf| {
            let by_folder = reach >= Reach::Folder && is_agent_folder(&path);
            let kind = self.scope.protection(&path);
            if let Some(kind) = kind.or(by_folder.then_some(Protected::HookSettings)) {
                return Some((path, kind));
            }
            let mut beneath = self.beneath(&path).filter(|_| reach == Reach::Tree);
            beneath.find(|(place, _)| place.exists()).cloned()
        };
        let followed = || (reach > Reach::Named).then(|| disk::real(path));
        hit(disk::tidy(path)).or_else(|| hit(followed()?))
    }

    /// What is protected among the files that copying `from` to `to` would write.
    pub fn copy(&self, from: &Word, to: &Word, merges: bool, folder: &Folder) -> Option<Hit> {
        let (source, mut landing) = (
            self.absolute(from.text(), folder),
            self.absolute(to.text(), folder),
        );
        if !merges && (to.text().ends_with('/') || landing.is_dir()) {
            landing.push(source.file_name().unwrap_or_default());
        }
        // A glob's matches keep their names, so it is the two folders that correspond.
        let glob = source
            .file_name()
            .filter(|_| from.is_pattern())
            .map(OsStr::to_string_lossy);
        let overwritten = || {
            let (source, landing) = match glob {
                Some(_) => (source.parent()?, disk::real(landing.parent()?)),
                None => (source.as_path(), disk::real(&landing)),
            };
            let is_brought = |place: &Path| {
                let within = place.strip_prefix(&landing).ok()?;
                let is_picked = match &glob {
                    Some(glob) => expands_to(glob, within.iter().next()?),
                    None => true,
                };
                Some(is_picked && source.join(within).exists())
            };
            self.beneath(&landing)
                .find(|(place, _)| is_brought(place) == Some(true))
                .cloned()
        };
        self.word(to, folder, Reach::File)
            .or_else(|| self.path(&landing, Reach::Folder))
            .or_else(overwritten)
    }

    /// Where a word leads, if all of it is known.
    pub fn real(&self, word: &Word, folder: &Folder) -> Option<PathBuf> {
        Some(disk::real(&self.absolute(word.literal()?, folder)))
    }

    /// The protected places beneath a tidy path, whether or not they exist.
    pub fn beneath<'p>(&'p self, path: &'p Path) -> impl Iterator<Item = &'p Hit> {
        let places = self.scope.protected().iter();
        places.filter(move |(place, _)| disk::is_within(place, path))
    }

    /// Matches a glob against the protected places that exist.
    fn pattern(&self, path: &Path, reach: Reach) -> Option<Hit> {
        let is_wild = |part: &OsStr| part.to_string_lossy().contains(['*', '?', '[']);
        let literal = path.iter().position(is_wild)?;
        let start: PathBuf = path.iter().take(literal).collect();
        let start = if reach > Reach::Named {
            disk::real(&start)
        } else {
            disk::tidy(&start)
        };
        let patterns: Vec<_> = path
            .iter()
            .skip(literal)
            .map(OsStr::to_string_lossy)
            .collect();
        let is_matched = |place: &Path| {
            let names: Vec<_> = place.iter().skip(start.iter().count()).collect();
            let fits = |(pattern, name): (&Cow<str>, &&OsStr)| expands_to(pattern, name);
            (reach == Reach::Tree || patterns.len() >= names.len())
                && patterns.iter().zip(&names).all(fits)
                && place.exists()
        };
        self.beneath(&start)
            .find(|(place, _)| is_matched(place))
            .cloned()
    }

    fn absolute(&self, text: &str, folder: &Folder) -> PathBuf {
        let here = self.cwd;
        let from = match (folder, &self.last_cd) {
            (Folder::Start, _) | (Folder::Unknown, None) => Cow::Borrowed(here),
            (Folder::Path(path), _) => self.expand(path, here).into(),
            (Folder::Home(path), _) => self.expand(&format!("~/{path}"), here).into(),
            (Folder::Unknown, Some(guess)) => self.expand(guess.text(), here).into(),
        };
        match self.dialect {
            Some(Dialect::PowerShell) => self.expand(&text.replace('\\', "/"), &from),
            _ => self.expand(text, &from),
        }
    }

    fn expand(&self, text: &str, from: &Path) -> PathBuf {
        let marked = text.strip_prefix(MARK).and_then(|rest| {
            let (name, rest) = rest.split_once('/').unwrap_or((rest, ""));
            let (_, usual) = VARIABLES.iter().find(|(known, _)| *known == name)?;
            let value = match name {
                "MODHOST_HOME" => Some(self.scope.home().config_dir().into()),
                _ => std::env::var_os(name).filter(|value| !value.is_empty()),
            };
            let folder = value.map_or_else(|| self.scope.absolute(usual, from), |v| from.join(v));
            Some(folder.join(rest.trim_start_matches('/')))
        });
        marked.unwrap_or_else(|| self.scope.absolute(text, from))
    }
}

/// The shell matches a leading dot only with a dot.
fn expands_to(pattern: &str, name: &OsStr) -> bool {
    let is_hidden = name.as_encoded_bytes().starts_with(b".");
    (pattern.starts_with('.') || !is_hidden) && matches_name(pattern, name)
}

pub(super) fn matches_name(pattern: &str, name: &OsStr) -> bool {
    // Most patterns are ruled out by their two ends, with no glob compiled.
    let wild = ['*', '?', '[', ']', '\\', '{', '}'];
    let text = name.to_string_lossy();
    let (start, end) = (pattern.split(wild).next(), pattern.rsplit(wild).next());
    // One that is too big to compile could match anything.
    let could_match = || {
        let glob = crate::glob_builder(pattern).map(|builder| builder.build());
        glob.map_or(true, |glob| {
            glob.is_ok_and(|glob| glob.compile_matcher().is_match(name))
        })
    };
    text.starts_with(start.unwrap_or_default())
        && text.ends_with(end.unwrap_or_default())
        && (pattern == "*" || could_match())
}

/// The words that `a{b,c}` stands for.
fn alternatives(text: &str) -> Vec<String> {
    let (mut done, mut waiting) = (Vec::new(), vec![text.to_owned()]);
    while let Some(text) = waiting.pop().filter(|_| done.len() < MOST_ALTERNATIVES) {
        let innermost = text.split_once('}').and_then(|(before, after)| {
            let (before, choices) = before.rsplit_once('{')?;
            Some(
                choices
                    .split(',')
                    .map(move |choice| format!("{before}{choice}{after}")),
            )
        });
        match innermost {
            Some(texts) => waiting.extend(texts.take(MOST_ALTERNATIVES)),
            None => done.push(text.clone()),
        }
    }
    done
}
