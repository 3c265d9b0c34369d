//! Where instructions are, in the order in which they are sent.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
};

use modhost_policy::{FileError, real_path};

use super::{Candidate, Document, Gate, Kind, Omission};
use crate::context::{Level, rules::Listing};

const ADDED_FOLDERS_COUNT: &str = "CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD";

const OWN: [&str; 2] = ["CLAUDE.md", ".claude/CLAUDE.md"];
const STAND_INS: [&str; 2] = ["AGENTS.md", ".claude/AGENTS.md"];
const RULES: &str = ".claude/rules";
const LOCAL: &str = "CLAUDE.local.md";

const HAS_OWN: &str =
    "AGENTS.md serves only where there is no CLAUDE.md. Import it with @AGENTS.md";
const IN_WORKTREE: &str = "this worktree's own files take the place of its main checkout's";

/// The instructions for work that begins in one folder. Those of the folders beneath it are read
/// when they are first wanted.
pub(in crate::context) struct Hierarchy {
    start: PathBuf,
    /// Whether the start or a folder above it has a CLAUDE.md, so that no AGENTS.md counts.
    has_own: bool,
    pub top: Vec<Document>,
    beneath: HashMap<PathBuf, Vec<Document>>,
    /// What went wrong that is no one file's fault, since this was last taken.
    pub problems: Vec<FileError>,
}

impl Hierarchy {
    /// `managed` is the administrator's folder.
    pub fn read(gate: &Gate, managed: &Path, start: &Path) -> Self {
        let user = gate.places.scope.claude_folder();
        // Seen from a project in the user's home, their own folder looks like an ancestor's.
        let users = user.as_deref().map(real_path);
        let is_users = |folder: &Path| {
            let own = folder.join(".claude");
            own.exists() && Some(real_path(&own)) == users
        };
        let mut folders: Vec<_> = start.ancestors().map(|at| (at, is_users(at))).collect();
        folders.reverse();
        let has_own = |&(folder, is_users): &(&Path, bool)| {
            let names = if is_users { &OWN[..1] } else { &OWN[..] };
            has_any(folder, names)
        };
        let mut hierarchy = Self {
            start: start.to_owned(),
            has_own: folders.iter().any(has_own),
            top: Vec::new(),
            beneath: HashMap::new(),
            problems: Vec::new(),
        };

        let mut found = Vec::from_iter(file(managed, OWN[0], Level::Managed, start));
        found.extend(hierarchy.rules(&managed.join(RULES), Level::Managed, start));
        if let Some(user) = user {
            found.extend(file(&user, OWN[0], Level::User, start));
            found.extend(hierarchy.rules(&user.join("rules"), Level::User, start));
        }
        for (folder, is_users) in folders {
            let mut here = hierarchy.in_folder(folder, hierarchy.has_own, is_users);
            if let Some(copy) = copy_of(gate, folder, start) {
                for shared in here.iter_mut().filter(|file| file.level == Level::Project) {
                    // What git does not track has no copy, and so speaks for the worktree too.
                    let within = shared.path.strip_prefix(folder);
                    if within.is_ok_and(|within| copy.join(within).exists()) {
                        shared.passed_over = Some(Omission::Shadowed(IN_WORKTREE));
                    } else {
                        shared.home.clone_from(&copy);
                    }
                }
            }
            found.extend(here);
        }
        if gate.settings.is_variable_on(ADDED_FOLDERS_COUNT) {
            for folder in &gate.settings.added_folders {
                found.extend(hierarchy.in_folder(folder, has_any(folder, &OWN), is_users(folder)));
            }
        }
        hierarchy.top = Document::open_all(found, gate);
        hierarchy
    }

    /// Whether a folder has instructions of any kind.
    pub fn has_instructions(folder: &Path) -> bool {
        has_any(
            folder,
            &[OWN[0], STAND_INS[0], LOCAL, OWN[1], STAND_INS[1], RULES],
        )
    }

    /// The instructions of a folder, if it is beneath the start.
    pub fn beneath(&mut self, folder: &Path, gate: &Gate) -> &[Document] {
        if !folder.starts_with(&self.start) || folder == self.start {
            return &[];
        }
        // A folder that had none may have been given some since.
        if self.beneath.get(folder).is_none_or(Vec::is_empty) {
            let found = self.in_folder(folder, self.has_own || has_any(folder, &OWN), false);
            (self.beneath).insert(folder.to_owned(), Document::open_all(found, gate));
        }
        &self.beneath[folder]
    }

    fn in_folder(&mut self, folder: &Path, has_own: bool, is_users: bool) -> Vec<Candidate> {
        let shared = |names: [&str; 2]| {
            let names = names.into_iter().take(if is_users { 1 } else { 2 });
            Vec::from_iter(names.filter_map(|name| file(folder, name, Level::Project, folder)))
        };
        let mut found = shared(OWN);
        found.extend(shared(STAND_INS).into_iter().map(|stand_in| Candidate {
            passed_over: has_own.then_some(Omission::Shadowed(HAS_OWN)),
            ..stand_in
        }));
        if !is_users {
            found.extend(self.rules(&folder.join(RULES), Level::Project, folder));
        }
        found.extend(file(folder, LOCAL, Level::Local, folder));
        found
    }

    fn rules(&mut self, folder: &Path, level: Level, home: &Path) -> Vec<Candidate> {
        let listing = Listing::of(folder);
        self.problems.extend(listing.problems);
        let rule = |(path, real): (PathBuf, _)| Candidate {
            passed_over: (path.extension() != Some("md".as_ref())).then_some(Omission::Misnamed),
            ..Candidate::new(path, real, Kind::Rule, level, home)
        };
        listing.files.into_iter().map(rule).collect()
    }
}

/// For a folder of the main checkout above a worktree that lies inside it, its place in that worktree.
fn copy_of(gate: &Gate, folder: &Path, start: &Path) -> Option<PathBuf> {
    let (main, own) = (gate.checkout_of(folder)?, gate.checkout_of(start)?);
    let within = folder.strip_prefix(main).ok()?;
    (main != own).then(|| own.join(within).components().collect())
}

fn has_any(folder: &Path, names: &[&str]) -> bool {
    names.iter().any(|name| folder.join(name).exists())
}

fn file(folder: &Path, name: &str, level: Level, home: &Path) -> Option<Candidate> {
    let path = folder.join(name);
    path.symlink_metadata().ok()?;
    let real = real_path(&path);
    Some(Candidate::new(path, real, Kind::Instructions, level, home))
}

#[cfg(test)]
mod tests {
    use std::fs;

    use modhost_policy::{Home, Project, Scope};
    use serde_json::json;

    use super::*;
    use crate::{Permissions, Places, Settings, context::instructions::at_start};

    #[test]
    fn the_administrators_files_come_first_and_nothing_keeps_them_out() {
        let scratch = tempfile::tempdir().unwrap();
        let root = real_path(scratch.path());
        let names = [
            "etc/CLAUDE.md",
            "etc/more.md",
            "etc/.claude/rules/a.md",
            "home/.claude/rules/b.md",
        ];
        for name in names.iter().chain(&["app/CLAUDE.md"]) {
            fs::create_dir_all(root.join(name).parent().unwrap()).unwrap();
            fs::write(root.join(name), "See @more.md").unwrap();
        }
        let app = root.join("app");
        let scope = Scope::new(Project::discover(&app), Home::at(&root));
        let places = Places::new(&scope.with_user_folder(&root.join("home")), &app);
        let users =
            json!({"claudeMdExcludes": ["**/CLAUDE.md"], "permissions": {"deny": ["Read(//**)"]}});
        let settings = Settings::of(&[json!({}), users], &app);
        let permissions = Permissions::new(&settings, &places, &mut Vec::new()).unwrap();
        let gate = Gate::new(&places, &settings, &permissions);

        let batch = at_start(&Hierarchy::read(&gate, &root.join("etc"), &app), &gate);
        let sent = batch
            .entries
            .into_iter()
            .filter(|entry| entry.outcome.is_ok());
        let sent: Vec<_> = sent.map(|entry| entry.file.path).collect();
        assert_eq!(sent, names.map(|name| root.join(name)));
    }
}
