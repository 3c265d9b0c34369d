//! How the tables that several layers have for one name come together.
//!
//! No one can tell which values of an option are the weaker. So a guard that a layer may not weaken
//! runs just as it was set, and what that layer asks for runs beside it as a second instance. A call
//! must pass both, so the second can add refusals and cannot lift one.

use std::collections::HashSet;
use std::path::PathBuf;

use super::{Configured, Loader, Request};
use crate::config::{self, Code, Table};
use crate::typed::Node;
use crate::{FileError, Layer, Mode, Package, Role, Source, did_you_mean, disk};

/// The layers that need no trust.
pub(crate) struct Layers<'a> {
    request: &'a Request,
    managed: Vec<Table>,
    /// With `--plugin-dir` laid over them.
    user: Vec<Table>,
    pub notices: Vec<String>,
    /// The notices that are about the project's keys.
    pub project_notices: Vec<String>,
}

impl<'a> Layers<'a> {
    pub fn read(request: &'a Request, plugin_dirs: &[PathBuf]) -> Result<Self, FileError> {
        let scope = &request.scope;
        let mut user = config::read(&scope.home().config_file(), Layer::User, scope)?;
        for path in plugin_dirs {
            add_plugin_dir(&mut user, disk::real(path), request)?;
        }
        Ok(Self {
            managed: config::read(&request.managed_file(), Layer::Managed, scope)?,
            request,
            user,
            notices: Vec::new(),
            project_notices: Vec::new(),
        })
    }

    /// Every mod, in order, with the project's tables in effect.
    pub fn configure(&mut self, project: &[Table], loader: &mut Loader) -> Vec<Configured> {
        let tables = self.managed.iter().chain(project).chain(&self.user);
        let defaults = self.request.bundled.iter().filter(|one| one.on_by_default);
        let named = tables.map(|table| table.name.clone());
        let mut names: Vec<String> = named.chain(defaults.map(|one| one.name.into())).collect();
        let mut seen = HashSet::new();
        names.retain(|name| seen.insert(name.clone()));
        let mut instances = Vec::new();
        for name in names {
            let (others, asked) = self.instances(&name, find(project, &name).as_ref(), loader);
            instances.extend(others.into_iter().chain(asked));
        }
        let bundled = self.request.bundled.iter().map(|one| one.name);
        let coded = instances.iter().filter(|table| table.code.is_some());
        let known: Vec<_> = bundled
            .chain(coded.map(|table| table.name.as_str()))
            .collect();
        let configured = |table: &Table| {
            // The user's settings for another project's mod have nothing to act on here.
            if table.layer != Layer::User || loader.origin(table).source != Source::Unknown {
                return loader.configured(table);
            }
            if let Some(likely) = did_you_mean(&table.name, known.iter().copied()) {
                let name = &table.name;
                self.tell(
                    table,
                    format!("no mod is named `{name}`; did you mean `{likely}`?"),
                );
            }
            let mode = Some(Mode::Off);
            loader.configured(&Table {
                mode,
                ..table.clone()
            })
        };
        instances.iter().map(configured).collect()
    }

    /// The instances of one mod: those that the project has no hand in, and the one that it has.
    pub fn instances(
        &mut self,
        name: &str,
        project: Option<&Table>,
        loader: &mut Loader,
    ) -> (Vec<Table>, Option<Table>) {
        let mut own = match (find(&self.managed, name), find(&self.user, name)) {
            (Some(managed), Some(user)) if self.keeps_apart(&managed, &user, managed.required) => {
                let second = self.beside(&managed, &user, loader);
                [managed].into_iter().chain(second).collect()
            }
            (Some(managed), Some(user)) => vec![self.over(&managed, &user)],
            (Some(only), None) | (None, Some(only)) => vec![only],
            (None, None) if project.is_none() => vec![Table::bare(name, Layer::Default)],
            (None, None) => Vec::new(),
        };
        let (Some(project), Some(set)) = (project, own.first()) else {
            return (own, project.cloned());
        };
        let has_code = self.has_code(set);
        let coded = if has_code { set } else { project };
        let is_guarded = set.layer == Layer::Managed
            || set.mode() != Mode::Off && loader.role(coded) == Role::Guard;
        if self.keeps_apart(set, project, is_guarded && has_code) {
            let second = self.beside(set, project, loader);
            return (own, second);
        }
        let set = own.remove(0);
        let mut merged = match is_guarded {
            true => self.over(&set, project),
            false => self.over(project, &set),
        };
        merged.code = set.code.or(merged.code);
        merged.layer = Layer::Project;
        (own, Some(merged))
    }

    fn has_code(&self, table: &Table) -> bool {
        table.code.is_some() || table.required || self.request.bundled(&table.name).is_some()
    }

    /// Whether `asked` must leave `set` as it is. It never takes the place of another layer's code.
    fn keeps_apart(&self, set: &Table, asked: &Table, is_locked: bool) -> bool {
        is_locked || set.banned || self.has_code(set) && brings_other_code(set, asked)
    }

    /// The second instance that `asked` comes to beside `set`, if any.
    fn beside(&mut self, set: &Table, asked: &Table, loader: &mut Loader) -> Option<Table> {
        let (name, second_name) = (&set.name, format!("{}@{}", set.name, asked.layer));
        let by = match set.layer {
            Layer::Managed => "an administrator",
            _ => "you",
        };
        if set.banned {
            if asked.mode() != Mode::Off {
                self.tell(asked, format!("`{name}` stays off, as {by} set it."));
            }
            return None;
        }
        let mut second = asked.clone();
        if !brings_other_code(set, asked) {
            let mode = asked.mode.unwrap_or(set.mode());
            if strength(mode) < strength(set.mode()) {
                let stays = format!("`{name}` stays {}, as {by} set it", set.mode());
                self.tell(
                    asked,
                    format!("`mode = \"{mode}\"` has no effect: {stays}."),
                );
            }
            second = Table {
                mode: Some(mode),
                ..lay(asked, set, &mut Vec::new())
            };
            second.code.clone_from(&set.code);
            let adds_options = asked.has_options() && second.options != set.options;
            if mode == Mode::Off || !adds_options && strength(mode) <= strength(set.mode()) {
                return None;
            }
            if !loader.can_run_twice(set) {
                self.tell(
                    asked,
                    format!("this has no effect: `{name}` runs as {by} set it."),
                );
                return None;
            }
        }
        if second.mode() != Mode::Off && set.mode() != Mode::Off {
            let beside = format!("this table runs beside it as `{second_name}`");
            self.tell(
                asked,
                format!("`{name}` runs as {by} set it, and {beside}."),
            );
        }
        second.name = second_name;
        Some(second)
    }

    fn over(&mut self, stronger: &Table, weaker: &Table) -> Table {
        let mut lost = Vec::new();
        let merged = lay(stronger, weaker, &mut lost);
        let overruled = weaker.mode.is_some() && weaker.mode != merged.mode;
        // That a project's options replace the user's is the ordinary order of things.
        let options = lost.iter().filter(|_| stronger.layer != Layer::Project);
        let keys = options
            .map(|node| node.name.as_str())
            .chain(overruled.then_some("mode"));
        for key in keys {
            let layer = stronger.layer;
            self.tell(
                weaker,
                format!("`{key}` has no effect: the {layer} config sets it."),
            );
        }
        merged
    }

    fn tell(&mut self, about: &Table, notice: String) {
        let place = about.options.as_ref().map(|options| options.place());
        let notice = format!("{}: {notice}", place.as_deref().unwrap_or("--plugin-dir"));
        match about.layer {
            Layer::Project => self.project_notices.push(notice),
            _ => self.notices.push(notice),
        }
    }
}

fn find(tables: &[Table], name: &str) -> Option<Table> {
    tables.iter().find(|table| table.name == name).cloned()
}

fn brings_other_code(set: &Table, asked: &Table) -> bool {
    let is_other = |code: &Code| set.code.as_ref().is_none_or(|own| !own.is_same_as(code));
    asked.code.as_ref().is_some_and(is_other)
}

fn strength(mode: Mode) -> u8 {
    match mode {
        Mode::Off => 0,
        Mode::Shadow => 1,
        Mode::On => 2,
    }
}

fn lay(stronger: &Table, weaker: &Table, lost: &mut Vec<Node>) -> Table {
    Table {
        code: stronger.code.clone().or_else(|| weaker.code.clone()),
        mode: stronger.mode.or(weaker.mode),
        options: match (&stronger.options, &weaker.options) {
            (Some(strong), Some(weak)) => Some(strong.over(weak, lost)),
            (strong, weak) => strong.clone().or_else(|| weak.clone()),
        },
        ..stronger.clone()
    }
}

/// The mod takes the place of the user's of the same name, and keeps their options for it.
fn add_plugin_dir(
    user: &mut Vec<Table>,
    path: PathBuf,
    request: &Request,
) -> Result<(), FileError> {
    let name = match request.scripts_in(&path) {
        Some(scripts) => scripts.name(&path)?,
        None => Package::manifest_at(&path)?.name,
    };
    let code = Code {
        source: Source::Path(path.clone()),
        pin: None,
        layer: Layer::PluginDir,
    };
    let index = user.iter().position(|table| table.name == name);
    let index = index.unwrap_or_else(|| {
        user.push(Table::bare(&name, Layer::PluginDir));
        user.len() - 1
    });
    let table = &mut user[index];
    if (table.code.as_ref()).is_some_and(|other| other.layer == Layer::PluginDir && *other != code)
    {
        let problem = format!("another --plugin-dir also has a mod named `{name}`");
        return Err(FileError::new(&path, problem).with_cure("give only one of them"));
    }
    table.code = Some(code);
    table.mode = table.mode.filter(|mode| *mode != Mode::Off);
    Ok(())
}
