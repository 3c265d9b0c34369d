//! The skills and subagents on disk: which there are, whose they are, and what each may be granted.
//! [`Shelves`] needs no session and no model.

mod catalog;
mod roster;
mod shelves;

use std::{collections::BTreeSet, path::Path, sync::Arc};

pub use catalog::{Catalog, Origin, Remark, Why};
pub(crate) use catalog::{Definition, Found};
use parking_lot::Mutex;
pub(crate) use roster::Roster;
pub use shelves::Shelves;

use crate::{Event, Harness, skills::Skill, subagents::Kind};

/// A session's skills and subagents, as they were last read.
pub(crate) struct Library(Mutex<State>);

struct State {
    shelves: Shelves,
    skills: Arc<Catalog<Skill>>,
    kinds: Arc<Catalog<Kind>>,
    /// What the person has been told already.
    told: BTreeSet<String>,
}

impl Library {
    /// It is empty until [`Harness::read_library`].
    pub fn new(shelves: Shelves) -> Self {
        Self(Mutex::new(State {
            shelves,
            skills: Arc::default(),
            kinds: Arc::default(),
            told: BTreeSet::new(),
        }))
    }
}

impl Harness {
    /// The skills and commands.
    pub fn skills(&self) -> Arc<Catalog<Skill>> {
        Arc::clone(&self.library.0.lock().skills)
    }

    /// The kinds of subagent.
    pub fn kinds(&self) -> Arc<Catalog<Kind>> {
        Arc::clone(&self.library.0.lock().kinds)
    }

    /// Where its skills and subagents are, with the mods that are loaded now.
    pub(crate) fn shelves(&self) -> Shelves {
        let mods = self.runtime.mods();
        let specs = mods.iter().filter_map(|loaded| loaded.spec().ok());
        self.library.0.lock().shelves.clone().with_mods(specs)
    }

    /// Reads the files again, and tells the person of each new fault.
    pub fn read_library(&self) {
        let shelves = self.shelves();
        let (skills, kinds) = (shelves.skills(), shelves.kinds());
        for remark in skills.remarks.iter().chain(&kinds.remarks) {
            if let Why::Broken(_) | Why::Flawed(_) | Why::LeavesProject = remark.why {
                self.tell_once(remark.to_string());
            }
        }
        let mut state = self.library.0.lock();
        (state.skills, state.kinds) = (Arc::new(skills), Arc::new(kinds));
    }

    /// Takes in the skills of the folders on the way down to a file.
    pub(crate) fn discover_skills(&self, file: &Path) {
        let has_more = self.library.0.lock().shelves.descend_to(file);
        if has_more {
            self.read_library();
        }
    }

    pub(crate) fn tell_once(&self, notice: String) {
        let is_new = self.library.0.lock().told.insert(notice.clone());
        if is_new {
            self.frontend.show(None, Event::Notice(notice));
        }
    }

    /// Tells the person what a skill or a subagent that is being used goes without.
    pub(crate) fn tell_of_withheld(&self, origin: &Origin) {
        if let (Some(path), Some(withheld)) = (&origin.path, &origin.withheld) {
            self.tell_once(format!("{}: {withheld}", path.display()));
        }
    }
}
