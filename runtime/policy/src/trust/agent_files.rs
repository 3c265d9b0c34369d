//! The files in which a project asks things of the harness: its settings and its MCP servers.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::{Decided, Kept, remembered};
use crate::project::CONFIG;
use crate::typed::read_text;
use crate::{FileError, Layer, MCP_FILE, Request, Scope};

/// Texts, by their path from the project's root.
pub(super) type Texts = BTreeMap<String, String>;

/// A project's settings files and `.mcp.json`, as the person trusted them.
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
            (current(&scope, &Texts::new())?, None)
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
}

pub(super) fn kept(kept: Option<&Kept>) -> Texts {
    let mut texts = kept.map(|kept| kept.files.clone()).unwrap_or_default();
    texts.remove(CONFIG);
    texts
}

/// The files as they are now. Those that were `trusted` from another folder of the project count too.
pub(super) fn current(scope: &Scope, trusted: &Texts) -> Result<Texts, FileError> {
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
