//! The folders that hold skills and subagents, and the order in which they count.

use std::{
    collections::{BTreeMap, btree_map::Entry},
    mem,
    path::{Path, PathBuf},
    sync::Arc,
};

use modhost_policy::{
    CLAUDE_MANAGED, FileError, Layer, ModSpec, Mode, Shelf, Source, TrustedFiles, read_text,
    real_path,
};

use super::catalog::{Catalog, Definition, Found, Remark, Standing, Why};
use crate::{
    Places, Settings,
    context::{Level, front_matter::Markdown},
    skills::{Skill, Visibility},
    subagents::Kind,
};

/// Where skills and subagents are looked for.
#[derive(Clone)]
pub struct Shelves {
    places: Places,
    trusted: Arc<TrustedFiles>,
    overrides: BTreeMap<String, Visibility>,
    /// The administrator's, the user's, the project's from the nearest, and the added ones.
    folders: Vec<Folder>,
    /// Those beneath the working folder, on the way to files that the model has touched.
    nested: Vec<Folder>,
    mods: Vec<Folder>,
}

/// A `.claude` folder, or a mod's.
#[derive(Clone)]
struct Folder {
    path: PathBuf,
    level: Level,
    /// That of a file of which there is no trusted copy.
    standing: Standing,
    /// Unless it is trusted, a file must really lie in here.
    bound: PathBuf,
    /// What goes before a name that is taken already. With none, such a file is shadowed.
    qualifier: Option<String>,
}

impl Folder {
    fn new(path: PathBuf, level: Level, standing: Standing, bound: &Path) -> Self {
        Self {
            path,
            level,
            standing,
            bound: bound.to_owned(),
            qualifier: None,
        }
    }

    /// The files of a shelf, each with its name and whether it lies beyond the bound. The way to the
    /// shelf is resolved once, and a file's own only if there is a link on the rest of it.
    fn files(&self, shelf: Shelf) -> Vec<(String, PathBuf, bool)> {
        let files = shelf.files(&self.path);
        let top = match shelf {
            Shelf::Skills => self.path.join("skills"),
            Shelf::Commands | Shelf::Agents => self.path.clone(),
        };
        let is_bound = self.standing != Standing::Trusted && !files.is_empty();
        let is_outside = |path: &Path| !real_path(path).starts_with(&self.bound);
        let is_top_outside = is_bound && is_outside(&top);
        let judged = files.into_iter().map(|(name, path)| {
            let mut rest = path.ancestors().take_while(|&at| at != top.as_path());
            let leaves =
                is_bound && (is_top_outside || rest.any(Path::is_symlink)) && is_outside(&path);
            (name, path, leaves)
        });
        judged.collect()
    }
}

impl Shelves {
    /// Those of a session with these settings. It reads nothing yet.
    pub fn new(places: &Places, settings: &Settings) -> Self {
        let (scope, anywhere) = (&places.scope, Path::new("/"));
        let own = |path, level| Folder::new(path, level, Standing::Trusted, anywhere);
        let mut folders = vec![own(
            Path::new(CLAUDE_MANAGED).join(".claude"),
            Level::Managed,
        )];
        folders.extend(scope.claude_folder().map(|path| own(path, Level::User)));
        let root = scope.project().root();
        for path in scope.project_claude_folders() {
            folders.push(Folder::new(path, Level::Project, Standing::Untrusted, root));
        }
        for added in &settings.added_folders {
            if folders
                .iter()
                .all(|known| known.path != added.join(".claude"))
            {
                folders.push(Folder::new(
                    added.join(".claude"),
                    Level::Project,
                    Standing::Added,
                    added,
                ));
            }
        }
        let weakest_first = settings.layers().rev();
        let overrides = weakest_first.flat_map(|layer| layer.file.skill_overrides.clone());
        Self {
            places: places.clone(),
            trusted: Arc::new(settings.trusted.clone()),
            overrides: overrides.collect(),
            folders,
            nested: Vec::new(),
            mods: Vec::new(),
        }
    }

    /// With the `skills` folders of those of these mods that are on.
    #[must_use]
    pub fn with_mods<'a>(mut self, specs: impl IntoIterator<Item = &'a ModSpec>) -> Self {
        let folder = |spec: &ModSpec| {
            let Source::Path(path) = &spec.origin.source else {
                return None;
            };
            // A project's trusted copy has a mod's code, and not its skills.
            let is_projects = spec.origin.layer == Layer::Project;
            let standing = if is_projects {
                Standing::OfProjectsMod
            } else {
                Standing::OfMod
            };
            let path = real_path(path);
            (spec.mode == Mode::On).then(|| Folder::new(path.clone(), Level::Mod, standing, &path))
        };
        self.mods = specs.into_iter().filter_map(folder).collect();
        self
    }

    /// Adds the skills of the folders between the working one and a file. True if any are new.
    pub fn descend_to(&mut self, file: &Path) -> bool {
        let (known, root) = (self.nested.len(), self.places.scope.project().root());
        let mut within = PathBuf::new();
        let way = file
            .parent()
            .and_then(|folder| folder.strip_prefix(&self.places.start).ok());
        let is_own = |part: &&std::ffi::OsStr| *part != ".claude" && *part != "node_modules";
        for part in way.into_iter().flatten().take_while(is_own) {
            within.push(part);
            let path = self.places.start.join(&within).join(".claude");
            let mut all = self.folders.iter().chain(&self.nested);
            if all.all(|folder| folder.path != path) && path.join("skills").is_dir() {
                self.nested.push(Folder {
                    qualifier: Some(within.to_string_lossy().into_owned()),
                    ..Folder::new(path, Level::Project, Standing::Untrusted, root)
                });
            }
        }
        self.nested.len() > known
    }

    /// Reads the skills and commands. Of two with one name, the administrator's beats the user's,
    /// which beats the project's, which beats a mod's; at one level, a skill beats a command.
    pub fn skills(&self) -> Catalog<Skill> {
        let mut order = Vec::new();
        for level in self.folders.chunk_by(|one, next| one.level == next.level) {
            for shelf in [Shelf::Skills, Shelf::Commands] {
                order.extend(level.iter().map(|folder| (folder, shelf)));
            }
        }
        order.extend(
            self.nested
                .iter()
                .chain(&self.mods)
                .map(|folder| (folder, Shelf::Skills)),
        );
        self.read(order, |skill: &mut Skill| {
            match self.overrides.get(&skill.name) {
                Some(&visibility) => skill.restrict(visibility),
                None => Ok(()),
            }
        })
    }

    /// Reads the kinds of subagent. Of two with one name, the administrator's beats the project's,
    /// which beats the user's, which beats the one that is built in.
    pub fn kinds(&self) -> Catalog<Kind> {
        let mut order: Vec<_> = self
            .folders
            .iter()
            .map(|folder| (folder, Shelf::Agents))
            .collect();
        order.sort_by_key(|(folder, _)| folder.level == Level::User);
        let mut catalog = self.read(order, |_: &mut Kind| Ok(()));
        for kind in Kind::built_in(&self.places) {
            if catalog.get(&kind.name).is_none() && !catalog.is_broken(&kind.name) {
                catalog.usable.push(Arc::new(kind));
            }
        }
        catalog
    }

    /// A broken file keeps its name, so that no weaker one is run in its place.
    fn read<T: Definition + Send>(
        &self,
        order: Vec<(&Folder, Shelf)>,
        adjust: impl Fn(&mut T) -> Result<(), Why>,
    ) -> Catalog<T> {
        let (mut catalog, mut taken) =
            (Catalog::<T>::default(), BTreeMap::<String, PathBuf>::new());
        for (folder, shelf) in order {
            let mut files = folder.files(shelf);
            if let Some(qualifier) = &folder.qualifier {
                for (name, ..) in files
                    .iter_mut()
                    .filter(|(name, ..)| taken.contains_key(name))
                {
                    *name = format!("{qualifier}:{name}");
                }
            }
            let read = in_halves(&files, |(name, path, leaves)| {
                let mut declared = None;
                let parsed = self
                    .find(folder, name, path, *leaves)
                    .and_then(|mut found| {
                        if shelf == Shelf::Agents {
                            declared = found.file.value_on_line("name").map(str::to_owned);
                        }
                        Ok((T::parse(&mut found)?, found.flaws))
                    });
                (parsed, declared)
            });
            for ((mut name, path, _), (parsed, declared)) in files.into_iter().zip(read) {
                let mut whys = Vec::new();
                let parsed = parsed.and_then(|(mut definition, flaws)| {
                    definition.name().clone_into(&mut name);
                    adjust(&mut definition)?;
                    whys.extend(flaws.into_iter().map(Why::Flawed));
                    Ok(definition)
                });
                if let (Err(Why::Broken(_)), Some(declared)) = (&parsed, declared) {
                    let of_path = mem::replace(&mut name, declared);
                    taken.entry(of_path).or_insert_with(|| path.clone());
                }
                match (parsed, taken.entry(name.clone())) {
                    (Ok(weaker), Entry::Occupied(winner)) => {
                        let mut usable = catalog.usable.iter_mut().filter_map(Arc::get_mut);
                        if let Some(stronger) = usable.find(|one| one.name() == name) {
                            stronger.shadow(weaker);
                        }
                        whys = vec![Why::Shadowed(winner.get().clone())];
                    }
                    (Ok(definition), Entry::Vacant(place)) => {
                        place.insert(path.clone());
                        catalog.usable.push(Arc::new(definition));
                    }
                    (Err(why), place) => {
                        if let Why::Broken(_) = why {
                            place.or_insert(path.clone());
                        }
                        whys.push(why);
                    }
                }
                catalog.remarks.extend(whys.into_iter().map(|why| Remark {
                    name: name.clone(),
                    level: folder.level,
                    path: path.clone(),
                    why,
                }));
            }
        }
        catalog
    }

    fn find(
        &self,
        folder: &Folder,
        name: &str,
        path: &Path,
        leaves: bool,
    ) -> Result<Found<'_>, Why> {
        let now = read_text(path)?.ok_or_else(|| missing(path))?;
        let vouched = self
            .trusted
            .vouched(path, &now, leaves)
            .filter(|_| folder.level.needs_trust());
        let (text, standing) = match vouched {
            Some(kept) if kept == now => (kept, Standing::Trusted),
            Some(kept) => (kept, Standing::Edited),
            None if leaves => return Err(Why::LeavesProject),
            None => (now.as_str(), folder.standing),
        };
        Ok(Found {
            name: name.to_owned(),
            file: Markdown::new(text, path),
            level: folder.level,
            places: &self.places,
            standing,
            flaws: Vec::new(),
            withheld: Vec::new(),
        })
    }
}

fn missing(path: &Path) -> Why {
    let misnamed = path.with_file_name("skill.md");
    if path.ends_with("SKILL.md") && misnamed.is_file() {
        let error = FileError::new(&misnamed, "a skill's file is named in capitals");
        return error.with_cure("rename it to SKILL.md").into();
    }
    Why::Skipped("there is no such file. A skill is a folder with a SKILL.md")
}

/// Does the work for each item, on two threads if there are enough to pay for the second.
fn in_halves<Item: Sync, Done: Send>(
    items: &[Item],
    work: impl Fn(&Item) -> Done + Sync,
) -> Vec<Done> {
    const FEWEST: usize = 32;
    let all = |items: &[Item]| Vec::from_iter(items.iter().map(&work));
    if items.len() < FEWEST {
        return all(items);
    }
    let (first, second) = items.split_at(items.len() / 2);
    std::thread::scope(|scope| {
        let second = scope.spawn(|| all(second));
        let mut done = all(first);
        done.extend(
            second
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
        );
        done
    })
}

#[cfg(test)]
mod tests {
    use std::fs;

    use modhost_policy::{Home, Project, Scope};

    use super::*;

    #[test]
    fn the_administrators_files_beat_all_others_even_when_they_are_broken() {
        let folder = tempfile::tempdir().unwrap();
        let root = real_path(folder.path());
        let files = [
            ("managed/skills/a/SKILL.md", "Managed."),
            (
                "managed/skills/b/SKILL.md",
                "---\nuser-invocable: perhaps\n---\n",
            ),
            (
                "managed/agents/c.md",
                "---\nname: c\ndescription: Managed.\n---\n",
            ),
            ("home/.claude/skills/a/SKILL.md", "User."),
            ("home/.claude/skills/b/SKILL.md", "User."),
            (
                "app/.claude/agents/c.md",
                "---\nname: c\ndescription: Project.\n---\n",
            ),
        ];
        for (file, text) in files {
            fs::create_dir_all(root.join(file).parent().unwrap()).unwrap();
            fs::write(root.join(file), text).unwrap();
        }
        let scope = Scope::new(
            Project::discover(&root.join("app")),
            Home::at(root.join("modhost")),
        );
        let places = Places::new(
            &scope.with_user_folder(&root.join("home")),
            &root.join("app"),
        );
        let mut shelves = Shelves::new(&places, &Settings::of(&[], &root));
        shelves.folders[0].path = root.join("managed");

        let (skills, kinds) = (shelves.skills(), shelves.kinds());
        assert_eq!(skills.get("a").unwrap().description, "Managed.");
        assert_eq!(kinds.get("c").unwrap().description, "Managed.");
        assert!(skills.get("b").is_none());
        let whys: Vec<_> = skills.remarks.iter().map(|remark| &remark.why).collect();
        assert!(
            matches!(
                whys[..],
                [Why::Broken(_), Why::Shadowed(_), Why::Shadowed(_)]
            ),
            "{whys:?}"
        );
    }
}
