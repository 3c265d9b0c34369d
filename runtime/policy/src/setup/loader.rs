//! From a table to a mod that can run: finding its code and applying its options.

use std::collections::BTreeSet;
use std::fmt;
use std::path::{Path, PathBuf};

use super::agreement::kept_manifest;
use super::{Configured, Request, Undeclared};
use crate::config::{Code, Table};
use crate::package::{MANIFEST_FILE, WASM_FILE, not_built};
use crate::store::{Store, wrong_hash};
use crate::trust::Decided;
use crate::typed::visible;
use crate::{
    Digest, Download, Entry, FileError, Layer, Manifest, ModSpec, Mode, Origin, Package, Role,
    Source, Unavailable, Wasm, did_you_mean,
};

/// A mod's manifest, and its code if it is built.
#[derive(Clone)]
pub(crate) struct Found {
    pub manifest: Manifest,
    pub wasm: Option<Wasm>,
    /// What is wrong with source that needs no build.
    pub flaw: Option<FileError>,
}

impl Found {
    pub fn new(manifest: Manifest, wasm: Option<Wasm>) -> Self {
        Self {
            manifest,
            wasm,
            flaw: None,
        }
    }
}

/// Why a mod cannot run: a reason that the model may read, and a cure for the person.
#[derive(Clone)]
pub(crate) struct Trouble {
    reason: &'static str,
    pub cure: String,
}

pub(crate) struct Loader<'a> {
    pub request: &'a Request,
    /// The copy that the project's code is held to; with `None` it is taken as it is.
    pub(super) trusted: Option<&'a Decided>,
    /// Whether a person has yet to decide on the project, whose source is then not parsed.
    pub(super) is_undecided: bool,
    read: Vec<(Code, Result<Found, Trouble>)>,
    pub notices: Vec<String>,
    pub watch: BTreeSet<PathBuf>,
    pub downloads: Vec<Download>,
    pub saw_untrusted_edit: bool,
}

impl<'a> Loader<'a> {
    pub fn new(request: &'a Request, trusted: Option<&'a Decided>) -> Self {
        Self {
            request,
            trusted,
            is_undecided: false,
            read: Vec::new(),
            notices: Vec::new(),
            watch: BTreeSet::new(),
            downloads: Vec::new(),
            saw_untrusted_edit: false,
        }
    }

    pub fn configured(&mut self, table: &Table) -> Configured {
        let entry = (table.mode() != Mode::Off).then(|| match self.spec(table) {
            Ok(spec) => spec.into(),
            Err(Trouble { reason, cure }) => Entry::Unavailable(Unavailable {
                name: table.name.clone(),
                role: self.role(table),
                mode: table.mode(),
                reason: reason.to_owned(),
                cure,
                undecided: false,
            }),
        });
        let (name, origin) = (table.name.clone(), self.origin(table));
        Configured {
            name,
            origin,
            entry,
        }
    }

    pub fn origin(&self, table: &Table) -> Origin {
        let Some(code) = &table.code else {
            let bundled = self.request.bundled(base_name(table));
            return Origin {
                layer: table.layer,
                source: bundled.map_or(Source::Unknown, |_| Source::Bundled),
                may_build: false,
            };
        };
        let is_chosen = match code.layer {
            Layer::User | Layer::PluginDir => true,
            Layer::Project => self.may_rebuild(table),
            Layer::Managed | Layer::Default => false,
        };
        Origin {
            layer: code.layer,
            source: code.source.clone(),
            may_build: is_chosen
                && code.pin.is_none()
                && code.path().is_some_and(|path| {
                    self.request.is_buildable(path) && !self.undeclared(path).has_declared_since()
                }),
        }
    }

    /// A mod whose manifest cannot be read is taken for a guard.
    pub fn role(&mut self, table: &Table) -> Role {
        self.manifest(table)
            .map_or(Role::Guard, |manifest| manifest.role)
    }

    /// Two observers would do everything twice, and two tools or commands cannot share a name.
    pub fn can_run_twice(&mut self, table: &Table) -> bool {
        use crate::Interface::{Command, Tool};
        self.manifest(table).is_some_and(|manifest| {
            manifest.role == Role::Guard
                && manifest.interfaces().is_disjoint(&[Tool, Command].into())
        })
    }

    pub fn spec(&mut self, table: &Table) -> Result<ModSpec, Trouble> {
        let mut spec = match self.held_to(table) {
            Some(kept) => self.trusted_spec(table, kept)?,
            None => configure(self.find(table)?, table)?,
        };
        if let Some(Code {
            pin: Some(pin),
            layer: Layer::User,
            source,
        }) = &table.code
        {
            self.check_consent(&spec, table, *pin, source)?;
        }
        spec.manifest.name.clone_from(&table.name);
        spec.mode = table.mode();
        spec.origin = self.origin(table);
        if spec.manifest.is_inferred {
            let scope = &self.request.scope;
            let config = match table.layer {
                Layer::Managed => self.request.managed_file(),
                Layer::Project => scope.project().config_file(),
                _ => scope.home().config_file(),
            };
            spec.grants.written_in(base_name(table), config.display());
        }
        match &self.request.scripts {
            Some(scripts) => scripts.launch(spec, &mut self.notices).map_err(flawed),
            None => Ok(spec),
        }
    }

    /// The mod as it is on disk now.
    pub fn find(&mut self, table: &Table) -> Result<Found, Trouble> {
        let Some(code) = &table.code else {
            return self.bundled(table);
        };
        if let Some((_, found)) = self.read.iter().find(|(other, _)| other == code) {
            return found.clone();
        }
        if let Some(path) = code.path() {
            let files = [MANIFEST_FILE, WASM_FILE].map(|name| path.join(name));
            self.watch.extend(if path.is_dir() {
                files.into()
            } else {
                vec![path.to_owned()]
            });
        }
        let found = match code.pin {
            Some(pin) => self
                .pinned(base_name(table), code, pin)
                .map(|package| Found::new(package.manifest, Some(package.wasm))),
            None => self.unpinned(folder_of(table), code.layer),
        };
        self.read.push((code.clone(), found.clone()));
        found
    }

    fn unpinned(&mut self, path: &Path, layer: Layer) -> Result<Found, Trouble> {
        let found = match self.request.scripts_in(path) {
            Some(scripts) => scripts.read(path, &mut self.watch).map(|read| Found {
                manifest: read.manifest,
                flaw: read.code.as_ref().err().cloned(),
                wasm: read.code.ok(),
            }),
            None => Package::open_source(path).map(|(manifest, wasm)| Found::new(manifest, wasm)),
        };
        let found = found.map_err(unreadable)?;
        // A project's mod is held to what was trusted.
        if layer == Layer::Project {
            return Ok(found);
        }
        let undeclared = self.undeclared(path);
        if undeclared.record.exists() && !found.manifest.is_inferred {
            self.watch.insert(undeclared.record);
            let cure = format!(
                "It had no mod.toml when you named it. Run `modhost plugin add {}` to see what it asks for now.",
                path.display()
            );
            return Err(trouble(
                "it asks for more than a person agreed to",
                visible(cure),
            ));
        }
        if found.manifest.is_inferred {
            self.notices
                .extend(undeclared.remember().err().map(|error| error.to_string()));
        }
        Ok(found)
    }

    fn undeclared(&self, folder: &Path) -> Undeclared<'a> {
        Undeclared::at(folder, self.request.scope.home())
    }

    fn manifest(&mut self, table: &Table) -> Option<Manifest> {
        let manifest = match self.held_to(table) {
            Some(kept) => kept_manifest(kept?, table)?,
            None => self.present_manifest(table)?,
        };
        manifest.granted(table.options.as_ref()).ok()
    }

    fn present_manifest(&mut self, table: &Table) -> Option<Manifest> {
        let code = table.code.as_ref();
        let unasked = code.filter(|code| self.is_undecided && code.layer == Layer::Project);
        if let Some(path) = unasked.and_then(Code::path)
            && let Some(scripts) = self.request.scripts_in(path)
        {
            return scripts.declared(path).ok();
        }
        Some(self.find(table).ok()?.manifest)
    }

    fn bundled(&self, table: &Table) -> Result<Found, Trouble> {
        let name = base_name(table);
        let Some(bundled) = self.request.bundled(name) else {
            let known = self.request.bundled.iter().map(|bundled| bundled.name);
            let problem = format!("no mod is named `{name}`");
            let cure = match did_you_mean(name, known) {
                Some(likely) => format!("did you mean `{likely}`?"),
                None => "add its `path`, or remove this table".to_owned(),
            };
            let error = table
                .options
                .as_ref()
                .map(|node| node.error(&problem).with_cure(cure));
            return Err(trouble(
                "it is not installed",
                error.map_or(problem, |e| e.to_string()),
            ));
        };
        let file = Path::new(name).join(MANIFEST_FILE);
        let manifest = Manifest::parse(bundled.manifest, &file).map_err(unreadable)?;
        Ok(Found::new(manifest, Some(bundled.wasm.clone())))
    }

    /// Exactly the pinned bytes: from the mod's path while it has them, and else from the store.
    fn pinned(&mut self, name: &str, code: &Code, pin: Digest) -> Result<Package, Trouble> {
        let store = Store(self.request.scope.home());
        let stored = |shown: &Path| Some(Package::unpack(store.wasm(pin)?, shown));
        let path = match &code.source {
            Source::Path(path) => path,
            source => {
                let url = source.to_string();
                self.watch.insert(store.wasm_file(pin));
                if let Some(package) = stored(Path::new(&url)) {
                    return package.map_err(unreadable);
                }
                let cure = match code.layer {
                    Layer::Project => "Run `modhost trust`, which fetches it.".to_owned(),
                    _ => format!("Run `modhost plugin add {url}`."),
                };
                self.downloads.push(Download {
                    name: name.to_owned(),
                    url,
                    sha256: pin,
                });
                return Err(trouble("it has not been downloaded", visible(cure)));
            }
        };
        let error = match self.request.open(path).and_then(|package| package.pack()) {
            Ok(packed) if packed.digest() == pin => {
                return Package::unpack(packed, path).map_err(unreadable);
            }
            Ok(packed) => trouble(
                "it is not the mod that was agreed to",
                wrong_hash(path, packed.digest(), pin),
            ),
            Err(error) => unreadable(error),
        };
        let package = stored(path).ok_or(error)?.map_err(unreadable)?;
        if code.layer == Layer::User && path.exists() {
            self.notices.push(format!(
                "`{name}` has changed, and needs your consent again; the copy that you added still \
                 runs. Run `modhost plugin add {}` to see the difference.",
                path.display()
            ));
        }
        Ok(package)
    }
}

/// The name without the `@layer` of a second instance.
pub(super) fn base_name(table: &Table) -> &str {
    table.name.split('@').next().unwrap_or_default()
}

pub(super) fn folder_of(table: &Table) -> &Path {
    table
        .code
        .as_ref()
        .and_then(Code::path)
        .unwrap_or(Path::new(""))
}

pub(super) fn configure(
    Found {
        manifest,
        wasm,
        flaw,
    }: Found,
    table: &Table,
) -> Result<ModSpec, Trouble> {
    flaw.map_or(Ok(()), |flaw| Err(flawed(flaw)))?;
    let wasm = wasm.ok_or_else(|| trouble("it is not built", not_built(folder_of(table))))?;
    ModSpec::configured(Package { manifest, wasm }, table.options.as_ref())
        .map_err(|error| trouble("its options are not valid", error))
}

pub(super) fn trouble(reason: &'static str, cure: impl fmt::Display) -> Trouble {
    let cure = cure.to_string();
    Trouble { reason, cure }
}

fn flawed(error: FileError) -> Trouble {
    trouble("its source has an error", error)
}

pub(super) fn unreadable(error: FileError) -> Trouble {
    trouble("its files are missing or damaged", error)
}
