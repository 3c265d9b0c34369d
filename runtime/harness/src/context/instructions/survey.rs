//! All the instructions of a project, whether or not an agent would come to them.

use std::{
    collections::{BTreeSet, HashSet},
    path::{Path, PathBuf},
};

use modhost_policy::{FileError, Request, TrustedFiles};

use super::{Batch, Gate, Hierarchy, hierarchy_at};
use crate::{Flags, Permissions, Places, Settings};

/// How many of a project's files are looked at.
const MOST_FILES: usize = 200_000;

/// The files of a project that git does not ignore.
pub(in crate::context) struct Survey {
    pub files: Vec<PathBuf>,
    /// False if the project has too many files for all to be here.
    pub is_whole: bool,
    /// Those that have instructions of their own.
    pub folders: BTreeSet<PathBuf>,
}

impl Survey {
    pub fn of(gate: &Gate) -> Self {
        let (project, others) = (gate.places.project.clone(), gate.checkouts.clone());
        let mut walk = ignore::WalkBuilder::new(&project);
        walk.hidden(false).filter_entry(move |entry| {
            entry.file_name() != ".git" && !others.iter().any(|other| other == entry.path())
        });
        let (mut files, mut folders) = (Vec::new(), BTreeSet::new());
        let mut entries = walk.build().flatten();
        for entry in entries.by_ref().take(MOST_FILES) {
            if !entry.file_type().is_some_and(|kind| kind.is_dir()) {
                files.push(entry.into_path());
            } else if Hierarchy::has_instructions(entry.path()) {
                folders.insert(entry.into_path());
            }
        }
        Self {
            is_whole: entries.next().is_none(),
            files,
            folders,
        }
    }

    /// Adds all that waits for some file to be read.
    pub fn add_waiting(&self, batch: &mut Batch, hierarchy: &mut Hierarchy, gate: &Gate) {
        let waiting = hierarchy.top.iter().filter(|found| found.globs().is_some());
        waiting.for_each(|document| batch.add(document, None));
        for folder in &self.folders {
            (hierarchy.beneath(folder, gate).iter()).for_each(|document| batch.add(document, None));
        }
    }
}

/// The files outside a project that its instructions import or link to, for a person to trust.
pub fn outside_files(request: &Request, cwd: &Path) -> Result<Vec<PathBuf>, FileError> {
    let places = Places::new(&request.scope, cwd);
    // With no settings, so that no exclude or added folder of today's hides one.
    let mut settings = Settings::read([], &places, &TrustedFiles::default(), &Flags::default())?;
    settings.trusted = TrustedFiles::sending_anything();
    let permissions = Permissions::new(&settings, &places, &mut Vec::new())?;
    let gate = Gate::new(&places, &settings, &permissions);
    let (survey, mut outside) = (Survey::of(&gate), Vec::new());
    // Where work begins decides whether an AGENTS.md counts.
    for start in BTreeSet::from([&places.project, &places.start]) {
        let (mut hierarchy, mut batch) = (
            hierarchy_at(start, &gate),
            Batch::new(&gate, HashSet::new()),
        );
        (hierarchy.top.iter()).for_each(|document| batch.add(document, None));
        survey.add_waiting(&mut batch, &mut hierarchy, &gate);
        let files = batch.entries.into_iter().map(|entry| entry.file);
        outside.extend(
            files
                .filter(|file| gate.leaves_project(file))
                .map(|file| file.real),
        );
    }
    Ok(outside)
}
