//! From the config layers to the list of mods to run.

mod agreement;
mod asks;
mod layers;
mod loader;
mod undeclared;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::config::Table;
use crate::project::CONFIG;
use crate::scope::Protected;
use crate::trust;
use crate::typed::visible;
use crate::{
    Download, Entry, FileError, Layer, Mode, Origin, Package, Role, Scope, Scripts, Source,
    Standing, Unavailable, Wasm,
};
use asks::Asks;
pub(crate) use layers::Layers;
pub(crate) use loader::Loader;
pub(crate) use undeclared::Undeclared;

/// A mod that is carried inside the binary.
#[derive(Debug, Clone)]
pub struct Bundled {
    /// Its name.
    pub name: &'static str,
    /// Its `mod.toml`, which is parsed only if the mod is on.
    pub manifest: &'static str,
    /// Its code.
    pub wasm: Wasm,
    /// Whether it is on when no config names it.
    pub on_by_default: bool,
}

/// What decides which mods run, besides the files themselves.
#[derive(Debug, Clone)]
pub struct Request {
    /// The project and the user.
    pub scope: Scope,
    /// The folder of the administrator's `config.toml`.
    pub managed_dir: PathBuf,
    /// The mods inside the binary.
    pub bundled: Vec<Bundled>,
    /// What reads the mods that are not WebAssembly. With none, they cannot run.
    pub scripts: Option<Arc<dyn Scripts>>,
    /// The folders or packed files given with `--plugin-dir`.
    pub plugin_dirs: Vec<PathBuf>,
    /// `--trust`: take the project as it is, for this run only. Nothing is kept, or built.
    pub trust: bool,
}

impl Request {
    /// A request with no bundled mods and no flags.
    pub fn new(scope: Scope, managed_dir: impl Into<PathBuf>) -> Self {
        Self {
            scope,
            managed_dir: managed_dir.into(),
            bundled: Vec::new(),
            scripts: None,
            plugin_dirs: Vec::new(),
            trust: false,
        }
    }

    pub(crate) fn bundled(&self, name: &str) -> Option<&Bundled> {
        self.bundled.iter().find(|bundled| bundled.name == name)
    }

    /// What reads the mod at `path`, if that is not WebAssembly.
    pub(crate) fn scripts_in(&self, path: &Path) -> Option<&dyn Scripts> {
        self.scripts
            .as_deref()
            .filter(|scripts| scripts.is_in(path))
    }

    pub(crate) fn is_buildable(&self, path: &Path) -> bool {
        path.is_dir() && self.scripts_in(path).is_none()
    }

    pub(crate) fn open(&self, path: &Path) -> Result<Package, FileError> {
        match &self.scripts {
            Some(scripts) => scripts.open(path),
            None => Package::open(path),
        }
    }

    pub(crate) fn managed_file(&self) -> PathBuf {
        self.managed_dir.join("config.toml")
    }
}

/// The mods to run, and what the person should know about them.
#[derive(Debug, Clone)]
pub struct Setup {
    /// Every mod that is named or on by default: the managed config's in the order of its file,
    /// then the project's, the user's, `--plugin-dir`'s, and the defaults.
    pub mods: Vec<Configured>,
    /// The request's scope, now protecting the managed config and the mods too. Run mods in this one.
    pub scope: Scope,
    /// Where the project stands.
    pub standing: Standing,
    /// Sentences for the person, safe to print. They may say how to lift a rule, so they are not
    /// for the model. An unavailable mod is not among them: its entry has the reason and the cure.
    pub notices: Vec<String>,
    /// The files whose change could change this setup. Some of them do not exist yet.
    pub watch: BTreeSet<PathBuf>,
    /// Pinned mods that are in effect and have yet to be fetched.
    pub downloads: Vec<Download>,
}

/// One mod of a [`Setup`].
#[derive(Debug, Clone)]
pub struct Configured {
    /// Its name. A second instance of a mod has its layer added, as in `vps-guard@project`.
    pub name: String,
    /// Where it came from.
    pub origin: Origin,
    /// What to give the engine; `None` if the mod is off.
    pub entry: Option<Entry>,
}

impl Setup {
    /// Reads the configs, the person's decisions and the mods. It builds and fetches nothing.
    ///
    /// A config that cannot be parsed is an error, unless it is a project's and a trusted copy
    /// holds or the person declined it. A fault in one mod makes only that mod unavailable.
    pub fn resolve(request: &Request) -> Result<Self, FileError> {
        let scope = trust::remembered(&request.scope);
        let asks = Asks::read(&scope, request.trust)?;
        let trusted = asks.trusted.as_ref();
        let mut loader = Loader::new(request, trusted);
        let mut layers = Layers::read(request, &request.plugin_dirs)?;
        let mut mods = layers.configure(&asks.in_effect, &mut loader);
        let paths = mods
            .iter()
            .filter(|one| one.entry.is_some())
            .filter_map(Configured::path);
        let guarded = scope
            .protecting([request.managed_dir.clone()], Protected::OwnFiles)
            .with_loaded_mods(paths.map(Path::to_owned));

        let mut notices = [layers.notices.clone(), layers.project_notices.clone()].concat();
        notices.append(&mut loader.notices);
        mods.extend(undecided(&asks.undecided, &mods, &mut layers, request));
        let is_edited = asks.is_edited || loader.saw_untrusted_edit;
        let root = trusted.map_or(scope.project().root(), |decided| &decided.root);
        if is_edited {
            notices.push(format!(
                "{} has changed what it asks for, and the copy that you trusted still holds. \
                 Run `modhost trust` there to see the changes.",
                root.display()
            ));
        }
        if asks.standing == Standing::Undecided {
            let file = scope.project().config_file();
            notices.push(format!("{} is not in effect. {DECIDE}", file.display()));
        }

        let mut watch = loader.watch;
        watch.extend([request.managed_file(), scope.home().config_file()]);
        let roots = [root, scope.project().root()];
        let mains = roots.map(|root| scope.project().rooted_at(root).in_main_checkout());
        watch.extend(roots.map(|root| root.join(CONFIG)));
        let decided_at = roots
            .into_iter()
            .chain(mains.iter().filter_map(Option::as_deref));
        watch.extend(decided_at.map(|root| trust::record_file(root, &scope)));
        Ok(Self {
            standing: match asks.standing {
                Standing::Trusted if is_edited => Standing::Edited,
                standing => standing,
            },
            notices: notices.into_iter().map(visible).collect(),
            downloads: loader.downloads,
            scope: guarded,
            mods,
            watch,
        })
    }

    /// What to give the engine, in order.
    pub fn entries(&self) -> Vec<Entry> {
        self.mods
            .iter()
            .filter_map(|one| one.entry.clone())
            .collect()
    }

    /// The source folders that modhost may build, and rebuild on save.
    pub fn buildable(&self) -> BTreeSet<&Path> {
        let chosen = |one: &&Configured| one.origin.may_build && one.entry.is_some();
        self.mods
            .iter()
            .filter(chosen)
            .filter_map(Configured::path)
            .collect()
    }
}

impl Configured {
    fn path(&self) -> Option<&Path> {
        match &self.origin.source {
            Source::Path(path) => Some(path),
            _ => None,
        }
    }
}

const DECIDE: &str = "Run `modhost trust` to see what the project asks for, \
    or `modhost trust --decline` to go on without it.";

/// A stand-in for each guard that would be on if the project were trusted.
fn undecided(
    tables: &[Table],
    running: &[Configured],
    layers: &mut Layers,
    request: &Request,
) -> Vec<Configured> {
    let mut loader = Loader::new(request, None);
    loader.is_undecided = true;
    let stand_in = |table: &Table| {
        let (_, asked) = layers.instances(&table.name, Some(table), &mut loader);
        let asked = asked.filter(|asked| asked.mode() == Mode::On)?;
        (loader.role(&asked) == Role::Guard).then_some(())?;
        let mut name = table.name.clone();
        while running.iter().any(|other| other.name == name) {
            name = format!("{name}@{}", Layer::Project);
        }
        Some(Configured {
            origin: Origin {
                layer: Layer::Project,
                may_build: false,
                ..loader.origin(&asked)
            },
            entry: Some(Entry::Unavailable(Unavailable {
                name: name.clone(),
                role: Role::Guard,
                mode: Mode::On,
                reason: "this project asks for it, and a person has yet to decide".to_owned(),
                cure: DECIDE.to_owned(),
                undecided: true,
            })),
            name,
        })
    };
    tables.iter().filter_map(stand_in).collect()
}
