//! The `Read(…)` and `Edit(…)` deny rules of Claude Code's settings, which bind mods too.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use serde::Deserialize;

use super::{Access, Scope};
use crate::{Breadth, FileError, PathRule, parse_json, read_text, split_rule};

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
    paths: PathRule,
}

#[derive(Default, Deserialize)]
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
                && paths.iter().any(|path| rule.paths.covers(path))
        })?;
        Some(format!("the deny rule `{}` covers it", rule.text))
    }
}

fn read(scope: &Scope) -> Result<Vec<Typed>, FileError> {
    let mut rules = Vec::new();
    for place in scope.settings_files() {
        let settings: Settings = parse_json(read_text(&place.path)?.as_deref(), &place.path)?;
        let denied = settings.permissions.deny.into_iter();
        rules.extend(denied.map(|rule| (rule, place.anchor.clone())));
    }
    Ok(rules)
}

impl Rule {
    fn new((text, anchor): &Typed, scope: &Scope) -> Option<Self> {
        let (tool, pattern) =
            split_rule(text).filter(|(tool, _)| ["Read", "Edit", "Write"].contains(tool))?;
        let (pattern, root) = (pattern.unwrap_or("//"), scope.project().root());
        Some(Self {
            text: text.clone(),
            covers_reading: tool == "Read",
            paths: PathRule::new(pattern, anchor, root, scope, Breadth::Wide)?,
        })
    }
}
