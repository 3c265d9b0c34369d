//! What the model may do: deny rules, then ask rules, then allow rules, then the mode.
//!
//! Nothing here asks anyone or runs anything. It only judges.

mod effects;
mod judge;
mod kept;
mod mode;
mod needs;
mod operands;
mod pattern;
mod programs;
mod protected;
mod rule;
mod shell;
#[cfg(test)]
mod tests;

use std::{
    io,
    path::{Path, PathBuf},
};

use effects::Access;
pub(crate) use effects::Effects;
pub(crate) use judge::{Advice, Answerer, Ask, Circumstances, Judgement};
pub use kept::Keep;
use kept::Kept;
pub use mode::Mode;
use modhost_policy::{Breadth, FileError, PathRule, real_path};
use parking_lot::Mutex;
pub(crate) use pattern::{CommandPattern, Fit};
pub(crate) use protected::PROTECTED;
pub(crate) use rule::Rule;

use crate::{Places, Settings, settings::PermissionSettings};

/// The rules, the mode and the kept approvals of a session.
pub struct Permissions {
    deny: Vec<Rule>,
    ask: Vec<Rule>,
    allow: Vec<Rule>,
    mode: Mutex<Mode>,
    forbidden_modes: Vec<Mode>,
    working: Vec<PathBuf>,
    memory: Option<PathBuf>,
    kept: Mutex<Kept>,
    /// Whether only the administrator's rules count, and so no kept approval does.
    is_managed_only: bool,
    places: Places,
}

/// Settings forbid a mode.
#[derive(Debug, thiserror::Error)]
#[error("the settings forbid the mode {0}")]
pub struct ForbiddenMode(Mode);

impl Permissions {
    /// A deny or ask rule that cannot be read is an error. Other faults go to `notices`.
    pub(crate) fn new(
        settings: &Settings,
        places: &Places,
        notices: &mut Vec<String>,
    ) -> Result<Self, FileError> {
        let layers = settings.unless_shut_out(|file| file.allow_managed_permission_rules_only);
        let read = |list: fn(&PermissionSettings) -> &Vec<String>, breadth| {
            let typed = layers.iter().flat_map(|layer| {
                list(&layer.file.permissions)
                    .iter()
                    .map(move |text| (layer, text))
            });
            let rules = typed.map(|(layer, text)| {
                let rule = Rule::new(text, &layer.anchor, places, breadth).and_then(|rule| {
                    let is_refused = breadth == Breadth::Narrow && rule.is_too_wide_to_allow();
                    (!is_refused)
                        .then_some(rule)
                        .ok_or(format!("`{text}` is too wide to allow"))
                });
                rule.map_err(|problem| FileError::new(&layer.path, problem))
            });
            rules.collect::<Vec<_>>().into_iter()
        };
        let allow = read(|lists| &lists.allow, Breadth::Narrow)
            .filter_map(|rule| rule.map_err(|error| notices.push(error.to_string())).ok());
        let added = settings.layers().flat_map(|layer| {
            let is_project = layer.anchor.starts_with(&places.project) && !layer.is_managed;
            let from = if is_project {
                &layer.anchor
            } else {
                &places.start
            };
            let folders = layer.file.permissions.additional_directories.iter();
            folders.map(move |folder| real_path(&places.scope.absolute(folder, from)))
        });
        let forbidden = [
            settings
                .first(|file| file.permissions.disable_bypass_permissions_mode)
                .map(|_| Mode::BypassPermissions),
            settings
                .first(|file| file.permissions.disable_auto_mode)
                .map(|_| Mode::Auto),
        ];
        Ok(Self {
            deny: read(|lists| &lists.deny, Breadth::Wide).collect::<Result<_, _>>()?,
            ask: read(|lists| &lists.ask, Breadth::Wide).collect::<Result<_, _>>()?,
            allow: allow.collect(),
            mode: Mutex::default(),
            forbidden_modes: forbidden.into_iter().flatten().collect(),
            working: [places.project.clone()].into_iter().chain(added).collect(),
            memory: places.memory(),
            kept: Mutex::new(Kept::load(places.records().join("approvals.json"))?),
            is_managed_only: layers.len() < settings.layers().count(),
            places: places.clone(),
        })
    }

    /// The mode.
    pub fn mode(&self) -> Mode {
        *self.mode.lock()
    }

    /// Changes the mode, from the next call on.
    pub fn set_mode(&self, mode: Mode) -> Result<(), ForbiddenMode> {
        if self.forbidden_modes.contains(&mode) {
            return Err(ForbiddenMode(mode));
        }
        *self.mode.lock() = mode;
        Ok(())
    }

    /// The project, and the folders that were added to it.
    pub fn working_folders(&self) -> &[PathBuf] {
        &self.working
    }

    /// Whether a resolved path is in a working folder.
    pub fn is_working_path(&self, path: &Path) -> bool {
        self.working.iter().any(|folder| path.starts_with(folder))
    }

    /// Whether a tool is denied altogether, so that the model is not told of it.
    pub fn withdraws(&self, tool: &str) -> bool {
        self.deny.iter().any(|rule| rule.is_all_of(tool))
    }

    /// Whether a rule keeps a file from being read unasked, by its name or by where that leads.
    pub fn hides(&self, asked: &Path, real: &Path) -> bool {
        self.reading_limits()
            .any(|rule| rule.covers(asked) || rule.covers(real))
    }

    fn reading_limits(&self) -> impl Iterator<Item = &PathRule> {
        self.deny
            .iter()
            .chain(&self.ask)
            .flat_map(|rule| rule.paths(Access::Read))
    }

    /// What deny rules keep from being read, and from being written, as far as can be told without a search.
    pub(crate) fn denied_paths(&self) -> (Vec<PathBuf>, Vec<PathBuf>) {
        let denied = |access| {
            let rules = self.deny.iter().flat_map(|rule| rule.paths(access));
            rules.flat_map(PathRule::nearest_paths).collect()
        };
        (denied(Access::Read), denied(Access::Write))
    }

    pub(crate) fn keep(&self, keep: Keep) -> io::Result<()> {
        self.kept.lock().add(keep)
    }
}
