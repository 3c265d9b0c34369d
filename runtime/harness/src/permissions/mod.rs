//! What the model may do: deny rules, then ask rules, then allow rules, then the mode.
//!
//! Nothing here asks anyone or runs anything. It only judges.

mod effects;
mod git;
mod judge;
mod kept;
mod limits;
mod mode;
mod needs;
mod operands;
mod pattern;
mod programs;
mod protected;
mod rule;
mod shell;
mod target;
#[cfg(test)]
mod tests;

use std::{
    io,
    path::{Path, PathBuf},
    sync::Arc,
};

use effects::Access;
pub(crate) use effects::Effects;
pub(crate) use judge::{Advice, Answerer, Ask, Circumstances, Judgement};
pub use kept::Keep;
use kept::Kept;
use limits::Limits;
pub use mode::Mode;
use modhost_policy::{FileError, real_path};
use parking_lot::Mutex;
pub(crate) use pattern::{CommandPattern, Fit, wildcard};
pub(crate) use protected::PROTECTED;
pub(crate) use rule::Rule;
pub(crate) use target::search;

use crate::{Places, Settings};

/// The rules, the mode and the kept approvals of a session, or one agent's variation on them.
/// A clone shares the mode and the approvals.
#[derive(Clone)]
pub struct Permissions {
    deny: Vec<Rule>,
    ask: Vec<Rule>,
    allow: Vec<Rule>,
    mode: Arc<Mutex<Mode>>,
    forbidden_modes: Vec<Mode>,
    working: Vec<PathBuf>,
    memory: Option<PathBuf>,
    kept: Arc<Mutex<Kept>>,
    /// Whether only the administrator's rules count, and so no kept approval does.
    is_managed_only: bool,
    places: Places,
    limits: Limits,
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
        let [deny, ask, allow] = read_rules(settings, places, Path::to_owned, notices)?;
        Ok(Self {
            deny,
            ask,
            allow,
            mode: Arc::default(),
            forbidden_modes: forbidden_modes(settings),
            working: working_folders(settings, places),
            memory: places.memory().filter(|_| settings.has_auto_memory()),
            kept: Arc::new(Mutex::new(Kept::load(
                places.records().join("approvals.json"),
            )?)),
            is_managed_only: layers.len() < settings.layers().count(),
            places: places.clone(),
            limits: Limits::default(),
        })
    }

    /// The mode.
    pub fn mode(&self) -> Mode {
        self.limits.mode_beside(*self.mode.lock())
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

    /// Where the agent began, and is put back if it leaves the working folders.
    pub fn start(&self) -> &Path {
        &self.places.start
    }

    /// Whether a resolved path is in a working folder.
    pub fn is_working_path(&self, path: &Path) -> bool {
        self.working.iter().any(|folder| path.starts_with(folder))
    }

    /// Whether a tool is denied altogether, so that the model is not told of it.
    pub fn withdraws(&self, tool: &str) -> bool {
        self.deny.iter().any(|rule| rule.is_all_of(tool)) || self.limits.leave_out(tool)
    }

    /// Whether a rule keeps a file from being read unasked, by its name or by where that leads.
    pub fn hides(&self, asked: &Path, real: &Path) -> bool {
        self.is_limited(asked) || self.is_limited(real)
    }

    fn is_limited(&self, path: &Path) -> bool {
        let mut rules = self.deny.iter().chain(&self.ask);
        rules.any(|rule| rule.covers(Access::Read, path))
    }

    fn limits_reading(&self) -> bool {
        let mut rules = self.deny.iter().chain(&self.ask);
        rules.any(|rule| !rule.paths(Access::Read).is_empty())
    }

    /// What deny rules keep from being read, and from being written as far as can be told without a search.
    pub(crate) fn denied_paths(&self) -> (Vec<PathBuf>, Vec<PathBuf>) {
        let denied = |access| {
            let rules = self.deny.iter();
            rules.flat_map(|rule| rule.nearest_paths(access)).collect()
        };
        let mut unreadable: Vec<_> = denied(Access::Read);
        if self.limits_reading() {
            let is_denied =
                |path: &Path| self.deny.iter().any(|rule| rule.covers(Access::Read, path));
            unreadable.extend(
                self.working
                    .iter()
                    .flat_map(|folder| search(folder, is_denied)),
            );
        }
        unreadable.sort();
        unreadable.dedup_by(|inner, outer| inner.starts_with(outer));
        (unreadable, denied(Access::Write))
    }

    pub(crate) fn keep(&self, keep: Keep) -> io::Result<()> {
        self.kept.lock().add(keep)
    }
}

/// The deny, ask and allow rules. `anchor` gives the folder that `/` means, from a file's own.
fn read_rules(
    settings: &Settings,
    places: &Places,
    anchor: impl Fn(&Path) -> PathBuf,
    notices: &mut Vec<String>,
) -> Result<[Vec<Rule>; 3], FileError> {
    let (mut deny, mut ask, mut allow) = (Vec::new(), Vec::new(), Vec::new());
    for layer in settings.unless_shut_out(|file| file.allow_managed_permission_rules_only) {
        let (lists, anchor) = (&layer.file.permissions, anchor(&layer.anchor));
        let in_file = |problem| FileError::new(&layer.path, problem);
        let read = |texts| Rule::restrictions(texts, &anchor, places).map_err(in_file);
        deny.extend(read(&lists.deny)?);
        ask.extend(read(&lists.ask)?);
        for text in &lists.allow {
            match Rule::allowance(text, &anchor, places).map_err(in_file) {
                Ok(rule) => allow.push(rule),
                Err(error) => notices.push(error.to_string()),
            }
        }
    }
    Ok([deny, ask, allow])
}

fn forbidden_modes(settings: &Settings) -> Vec<Mode> {
    let mut modes = Vec::new();
    for lists in settings.layers().map(|layer| &layer.file.permissions) {
        modes.extend(
            lists
                .disable_bypass_permissions_mode
                .map(|_| Mode::BypassPermissions),
        );
        modes.extend(lists.disable_auto_mode.map(|_| Mode::Auto));
    }
    modes
}

/// A relative folder starts at the project in a project's settings, and else where the session did.
fn working_folders(settings: &Settings, places: &Places) -> Vec<PathBuf> {
    let mut folders = vec![places.project.clone()];
    for layer in settings.layers() {
        let own = Some(&layer.anchor).filter(|anchor| places.start.starts_with(anchor));
        for folder in &layer.file.permissions.additional_directories {
            let folder = places.scope.absolute(folder, own.unwrap_or(&places.start));
            folders.push(real_path(&folder));
        }
    }
    folders
}
