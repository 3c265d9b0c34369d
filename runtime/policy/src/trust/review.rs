//! What a project asks for, laid out for a person to decide on: `modhost trust`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use similar::TextDiff;

use super::agent_files::{self, Texts};
use super::{Decided, Decision, Kept, KeptMod, current_config, decide, remembered};
use crate::config::{self, Table};
use crate::project::CONFIG;
use crate::setup::{Layers, Loader};
use crate::store::Store;
use crate::typed::visible;
use crate::{
    Ability, Digest, Download, FileError, Layer, Manifest, Mode, Origin, Powers, Request, Scope,
    TomlFile, Wasm,
};

/// A project's config and mods as they are now, beside what was trusted. Reading them builds and
/// runs nothing, and [`Review::accept`] trusts what was read, whatever has changed since.
#[derive(Debug)]
pub struct Review {
    /// What each of the project's `[mods.NAME]` tables comes to.
    pub mods: Vec<AskedMod>,
    /// The mods that were trusted and are no longer named.
    pub removed: Vec<String>,
    /// Which of the project's keys will have no effect, and why.
    pub notices: Vec<String>,
    /// Pinned mods that cannot be described until they are fetched. Keep them, and review again.
    pub downloads: Vec<Download>,
    config: Option<TomlFile>,
    trusted_config: Option<String>,
    agent_files: Texts,
    trusted_agent_files: Texts,
    outside: BTreeSet<String>,
    trusted_outside: BTreeSet<String>,
    scope: Scope,
}

/// A mod that a project names.
#[derive(Debug)]
pub struct AskedMod {
    /// The name of its table.
    pub name: String,
    /// Where its code is from; `may_build` is what the person chose last time.
    pub origin: Origin,
    /// The mode that it would have.
    pub mode: Mode,
    /// Its manifest, if that can be read.
    pub manifest: Option<Manifest>,
    /// What it could do, if its manifest and options are good.
    pub powers: Option<Powers>,
    /// What keeps it from running, with the cure.
    pub problem: Option<String>,
    /// Whether it is a source folder of the project's, which the person may let modhost build.
    /// Building runs native code.
    pub has_source: bool,
    /// Whether the trusted copy does not name it.
    pub is_new: bool,
    /// Whether its manifest or code differs from the trusted copy's.
    pub changed: bool,
    /// What it could do beyond what was trusted: for a new mod, everything.
    pub more: Vec<Ability>,
    /// The code, if the project brings it and it is built.
    wasm: Option<Wasm>,
}

impl AskedMod {
    /// The hash of the code that the project brings.
    pub fn digest(&self) -> Option<Digest> {
        self.wasm.as_ref().map(Wasm::digest)
    }

    fn new(name: &str, table: &Table, loader: &mut Loader, trusted: Option<&Decided>) -> Self {
        let kept = trusted.and_then(|decided| decided.kept()?.mods.get(name));
        let mut origin = loader.origin(table);
        let code = table.code.as_ref();
        let own_code = code.filter(|code| code.layer == Layer::Project);
        if let Some(code) = own_code {
            origin.may_build = trusted.is_some_and(|decided| decided.may_build(name, &code.source));
        }
        let found = loader.find(table).ok();
        let manifest = found.as_ref().map(|found| found.manifest.clone());
        let granted =
            |manifest: Manifest| manifest.granted(table.options.as_ref()).unwrap_or(manifest);
        let manifest = manifest.map(granted);
        let wasm = found
            .and_then(|found| found.wasm)
            .filter(|_| own_code.is_some());
        let powers = manifest.as_ref().and_then(|manifest| {
            let (manifest, _, grants) = manifest.configure(table.options.as_ref()).ok()?;
            Some(Powers::new(&manifest, grants))
        });
        let mut asked = Self {
            name: name.to_owned(),
            mode: table.mode(),
            problem: loader.spec(table).err().map(|trouble| trouble.cure),
            has_source: own_code.is_some_and(|code| {
                code.pin.is_none()
                    && code
                        .path()
                        .is_some_and(|path| loader.request.is_buildable(path))
            }),
            is_new: kept.is_none(),
            changed: false,
            more: match (&powers, kept.and_then(|kept| kept.powers.as_ref())) {
                (Some(powers), Some(trusted)) => powers.beyond(trusted),
                (Some(powers), None) => powers.describe(),
                (None, _) => Vec::new(),
            },
            origin,
            manifest,
            powers,
            wasm,
        };
        asked.changed = kept.is_some_and(|kept| !kept.is(asked.own_manifest(), asked.digest()));
        asked
    }

    fn own_manifest(&self) -> Option<&str> {
        let brings_code =
            self.origin.layer == Layer::Project && self.origin.source != crate::Source::Bundled;
        self.manifest
            .as_ref()
            .filter(|_| brings_code)
            .map(Manifest::text)
    }
}

impl KeptMod {
    /// Whether a project's mod is as it was trusted. That it is not built here is no change:
    /// `mod.wasm` is seldom committed, so a fresh worktree lacks it.
    pub fn is(&self, manifest: Option<&str>, wasm: Option<Digest>) -> bool {
        self.manifest.as_deref() == manifest && (wasm.is_none() || wasm == self.wasm)
    }
}

impl Review {
    /// Reads what the request's project asks for.
    pub fn read(request: &Request) -> Result<Self, FileError> {
        let scope = remembered(&request.scope);
        let root = scope.project().root();
        let config = current_config(root, &scope)?;
        let parse = |file| config::parse(file, Layer::Project, root, &scope);
        let tables = config.as_ref().map(parse).transpose()?.unwrap_or_default();
        // A damaged record is as good as none here: accepting replaces it.
        let decided = Decided::about(&scope).unwrap_or_default();
        let kept = decided.as_ref().and_then(Decided::kept);

        let mut loader = Loader::new(request, None);
        let mut layers = Layers::read(request, &[])?;
        let (mut mods, mut notices) = (Vec::new(), Vec::new());
        for table in &tables {
            let (_, asked) = layers.instances(&table.name, Some(table), &mut loader);
            notices.append(&mut layers.project_notices);
            let ask = |asked| AskedMod::new(&table.name, &asked, &mut loader, decided.as_ref());
            mods.extend(asked.map(ask));
        }
        let names = kept.iter().flat_map(|kept| kept.mods.keys());
        let removed = names.filter(|name| tables.iter().all(|table| table.name != **name));
        let trusted_agent_files = agent_files::kept(kept);
        let outside = kept.map(|kept| kept.outside.clone()).unwrap_or_default();
        Ok(Self {
            trusted_outside: outside.clone(),
            outside,
            agent_files: agent_files::current(&scope, &trusted_agent_files)?,
            trusted_agent_files,
            removed: removed.cloned().collect(),
            trusted_config: kept.map(|kept| kept.config().to_owned()),
            downloads: loader.downloads,
            mods,
            notices,
            config,
            scope,
        })
    }

    /// Says which files outside the project its instructions lead to now, by their resolved paths.
    pub fn ask_to_send(&mut self, files: &[PathBuf]) {
        let names = files.iter().filter_map(|file| file.to_str());
        self.outside = names.map(str::to_owned).collect();
    }

    /// Those of them that are not trusted yet, safe to print.
    pub fn new_outside_files(&self) -> Vec<String> {
        let new = self.outside.difference(&self.trusted_outside);
        new.map(visible).collect()
    }

    /// Whether there is nothing to decide: all that the project asks for is trusted already.
    pub fn is_settled(&self) -> bool {
        let is_settled =
            |asked: &AskedMod| !asked.is_new && !asked.changed && asked.more.is_empty();
        self.text() == self.trusted_config.as_deref().unwrap_or_default()
            && self.agent_files == self.trusted_agent_files
            && self.outside.is_subset(&self.trusted_outside)
            && self.mods.iter().all(is_settled)
    }

    /// The config's changes since it was trusted, as the lines of a unified diff that are safe to
    /// print. For a project that was never trusted, that is the whole config.
    pub fn config_diff(&self) -> Vec<String> {
        diff(
            self.trusted_config.as_deref().unwrap_or_default(),
            self.text(),
        )
    }

    /// The same for each of the agent's files that has changed, by its path from the root.
    pub fn agent_file_diffs(&self) -> BTreeMap<String, Vec<String>> {
        let (old, new) = (&self.trusted_agent_files, &self.agent_files);
        let names = old
            .keys()
            .chain(new.keys())
            .filter(|name| old.get(*name) != new.get(*name));
        let changes = |name| {
            diff(
                old.get(name).map_or("", |text| text),
                new.get(name).map_or("", |text| text),
            )
        };
        names.map(|name| (visible(name), changes(name))).collect()
    }

    /// Trusts what was read, and keeps a copy of it. The mods named in `rebuild` may be built from
    /// source and rebuilt on save, and their code may then change without trust being asked again.
    pub fn accept(&self, rebuild: &[&str]) -> Result<(), FileError> {
        let store = Store(self.scope.home());
        let decided = Decided::about(&self.scope).unwrap_or_default();
        let earlier = decided.as_ref().and_then(Decided::kept);
        let mut kept = Kept::default();
        kept.files.insert(CONFIG.to_owned(), self.text().to_owned());
        kept.files.extend(self.agent_files.clone());
        kept.outside.clone_from(&self.outside);
        for asked in &self.mods {
            asked.wasm.iter().try_for_each(|wasm| store.keep(wasm))?;
            let unchanged = earlier.and_then(|earlier| earlier.mods.get(&asked.name));
            let unchanged = unchanged.filter(|earlier| earlier.is(asked.own_manifest(), None));
            let entry = KeptMod {
                manifest: asked.own_manifest().map(str::to_owned),
                wasm: asked
                    .digest()
                    .or(unchanged.and_then(|earlier| earlier.wasm)),
                powers: asked.powers.clone(),
                builds_in: (asked.has_source && rebuild.contains(&asked.name.as_str()))
                    .then(|| asked.origin.source.to_string()),
            };
            kept.mods.insert(asked.name.clone(), entry);
        }
        let asks =
            self.config.is_some() || !self.agent_files.is_empty() || !self.outside.is_empty();
        decide(&self.scope, Decision::Trusted(kept), asks)
    }

    fn text(&self) -> &str {
        self.config.as_ref().map_or("", TomlFile::text)
    }
}

fn diff(trusted: &str, current: &str) -> Vec<String> {
    let diff = TextDiff::from_lines(trusted, current);
    let diff = diff.unified_diff().missing_newline_hint(false).to_string();
    diff.lines()
        .map(|line| visible(line.replace('\t', "    ").replace('\u{feff}', "")))
        .collect()
}
