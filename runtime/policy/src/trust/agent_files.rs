//! The files in which a project asks things of the harness: its settings, its MCP servers, and
//! those of its skills and subagents that want more than to be read.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::{Decided, Kept, remembered};
use crate::project::CONFIG;
use crate::typed::read_text;
use crate::{FileError, Layer, MCP_FILE, Request, Scope, Shelf, disk};

/// The keys of a skill or a subagent that grant something.
const GRANTING_KEYS: [&str; 5] = [
    "allowed-tools",
    "hooks",
    "mcpServers",
    "permissionMode",
    "memory",
];

/// Texts, by their path from the project's root.
pub(super) type Texts = BTreeMap<String, String>;

/// A project's settings files, `.mcp.json`, skills and subagents, as the person trusted them.
#[derive(Debug, Clone, Default)]
pub struct TrustedFiles {
    texts: BTreeMap<PathBuf, String>,
    outside: BTreeSet<String>,
    /// `--trust`
    takes_all: bool,
}

impl TrustedFiles {
    /// The copies that `modhost trust` kept or, under `--trust`, the files as they are.
    pub fn read(request: &Request) -> Result<Self, FileError> {
        let scope = remembered(&request.scope);
        let (texts, outside) = if request.trust {
            (settings(&scope, &Texts::new())?, None)
        } else {
            let decided = Decided::about(&scope)?;
            let copy = decided.as_ref().and_then(Decided::kept);
            (kept(copy), copy.map(|copy| copy.outside.clone()))
        };
        let root = scope.project().root();
        Ok(Self {
            texts: texts
                .into_iter()
                .map(|(name, text)| (root.join(name), text))
                .collect(),
            outside: outside.unwrap_or_default(),
            takes_all: request.trust,
        })
    }

    /// No settings, but every file outside the project. It serves to find which those are.
    pub fn sending_anything() -> Self {
        Self {
            takes_all: true,
            ..Self::default()
        }
    }

    /// Whether the project's instructions may send the model a file outside it, by its resolved path.
    pub fn may_send(&self, real: &Path) -> bool {
        self.takes_all
            || real
                .to_str()
                .is_some_and(|real| self.outside.contains(real))
    }

    /// What a file held when it was trusted, if it was.
    pub fn get(&self, path: &Path) -> Option<&str> {
        self.texts.get(path).map(String::as_str)
    }

    /// The text of a skill or a subagent that may have all that it asks for, given what its file
    /// holds `now`. An edit that asks for nothing needs no trust, and so sets the copy aside.
    pub fn vouched<'a>(
        &'a self,
        path: &Path,
        now: &'a str,
        leaves_project: bool,
    ) -> Option<&'a str> {
        match self.takes_all {
            true => Some(now),
            false => self.get(path).filter(|_| leaves_project || asks(now)),
        }
    }
}

/// Whether a skill or a subagent seems to want trust. One that this overlooks is never granted anything.
fn asks(text: &str) -> bool {
    let grants = |(key, value): (&str, &str)| {
        let key = key.trim_end().trim_matches(['"', '\'']);
        GRANTING_KEYS.contains(&key) || key == "model" && value.contains('/')
    };
    text.contains("!`")
        || text.contains("```!")
        || text
            .split(['\n', '\r'])
            .filter_map(|line| line.split_once(':'))
            .any(grants)
}

pub(super) fn kept(kept: Option<&Kept>) -> Texts {
    let mut texts = kept.map(|kept| kept.files.clone()).unwrap_or_default();
    texts.remove(CONFIG);
    texts
}

/// The files as they are now. Those that were `trusted` from another folder of the project count too.
pub(super) fn current(scope: &Scope, trusted: &Texts) -> Result<Texts, FileError> {
    let root = scope.project().root();
    let (markdown, others): (Texts, Texts) =
        (trusted.clone().into_iter()).partition(|(name, _)| name.ends_with(".md"));
    let mut paths: Vec<_> = markdown.keys().map(|name| root.join(name)).collect();
    for folder in scope.project_claude_folders() {
        for shelf in [Shelf::Skills, Shelf::Commands, Shelf::Agents] {
            paths.extend(shelf.files(&folder).into_iter().map(|(_, path)| path));
        }
    }
    // The harness reports one that cannot be read, and does not use it.
    let asking = paths.iter().filter_map(|path| {
        let (name, text) = (
            path.strip_prefix(root).ok()?.to_str()?,
            read_text(path).ok()??,
        );
        (asks(&text) || !disk::real(path).starts_with(root)).then(|| (name.to_owned(), text))
    });
    let mut texts = settings(scope, &others)?;
    texts.extend(asking);
    Ok(texts)
}

fn settings(scope: &Scope, trusted: &Texts) -> Result<Texts, FileError> {
    let root = scope.project().root();
    let settings = scope
        .settings_files()
        .into_iter()
        .filter(|place| place.layer == Layer::Project);
    let settings =
        settings.filter_map(|place| Some(place.path.strip_prefix(root).ok()?.to_str()?.to_owned()));
    let mut texts = Texts::new();
    for name in settings
        .chain([MCP_FILE.to_owned()])
        .chain(trusted.keys().cloned())
    {
        texts.extend(read_text(&root.join(&name))?.map(|text| (name, text)));
    }
    Ok(texts)
}
