//! Consent to a stranger's mod: `plugin add`.

use std::path::{Path, PathBuf};

use crate::config::{self, Table};
use crate::setup::Undeclared;
use crate::store::Store;
use crate::{
    Ability, ConfigFile, Digest, FileError, Home, Layer, ModSpec, Package, Powers, Request, Source,
    Wasm, disk,
};

/// A mod that a person may add to their config. Nothing is kept until [`Offer::accept`], and what
/// is kept then is the bytes that were described, whatever has become of their file.
#[derive(Debug)]
pub struct Offer {
    /// The mod as it would run.
    pub spec: ModSpec,
    /// What it could do, with the options that the user's config has for it.
    pub powers: Powers,
    /// The mod of the same name that it would take the place of.
    pub replaces: Option<Source>,
    /// How it differs from that mod, if the person consented to that one.
    pub update: Option<Update>,
    /// For a mod that declares nothing, the lines that its `grants` would gain.
    pub grants: Option<String>,
    /// The mod as it is stored.
    pub package: Package,
    packed: Wasm,
    /// The config's key, `path` or `url`, and its value.
    place: (&'static str, String),
    home: Home,
}

/// How an offer differs from what was consented to before.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Update {
    /// Whether the code or the manifest is different.
    pub changed: bool,
    /// What it could do that the earlier one could not.
    pub more: Vec<Ability>,
}

impl Offer {
    /// The mod in a built folder or a packed file.
    pub fn from_path(path: &Path, request: &Request) -> Result<Self, FileError> {
        let package = request.open(path)?;
        let place = disk::real(path)
            .into_os_string()
            .into_string()
            .map_err(|_| {
                FileError::new(path, "a config cannot name this path, which is not UTF-8")
            })?;
        Self::new(package, ("path", place), request)
    }

    /// The packed mod that the caller downloaded from `url`.
    pub fn from_download(url: &str, bytes: Vec<u8>, request: &Request) -> Result<Self, FileError> {
        let file = Path::new(url);
        let url = config::as_download_url(url);
        let url = url.ok_or_else(|| FileError::new(file, "this is not an https URL"))?;
        Self::new(
            Package::unpack(Wasm::new(bytes), file)?,
            ("url", url),
            request,
        )
    }

    fn new(
        package: Package,
        place: (&'static str, String),
        request: &Request,
    ) -> Result<Self, FileError> {
        let (home, name) = (request.scope.home(), &package.manifest.name);
        let packed = package.pack()?;
        if packed.bytes().len() > Wasm::LIMIT {
            let error = disk::too_large(Wasm::LIMIT);
            return Err(FileError::unreadable(Path::new(&place.1), &error));
        }
        let own = |tables: Vec<Table>| {
            let table = tables.into_iter().find(|table| table.name == *name);
            table.unwrap_or_else(|| Table::bare(name, Layer::User))
        };
        let mut table = own(config::read(
            &home.config_file(),
            Layer::User,
            &request.scope,
        )?);
        let required = package.manifest.required_options();
        if table.options.is_none() && !required.is_empty() {
            let problem = format!("`{name}` has options that you must set");
            return Err(FileError::new(&home.config_file(), problem)
                .with_cure("put this table there, fill it in, and add the mod again:")
                .with_lines([format!("[mods.{name}]")].into_iter().chain(required)));
        }
        let bundled = request.bundled(name).map(|_| Source::Bundled);
        let scripts = request.scripts.as_deref();
        let undeclared = scripts.filter(|_| package.manifest.is_inferred);
        let grants = undeclared
            .map(|scripts| scripts.propose(&package))
            .transpose()?;
        if let Some(lines) = &grants {
            let file = ConfigFile::at(home.config_file()).granting(name, lines)?;
            table = own(config::parse(
                &file,
                Layer::User,
                home.config_dir(),
                &request.scope,
            )?);
        }
        let mut spec = ModSpec::configured(package.clone(), table.options.as_ref())?;
        if let Some(scripts) = scripts {
            spec = scripts.launch(spec, &mut Vec::new())?;
        }
        let powers = spec.powers();
        let update = |pin: Digest| {
            // A damaged record is no earlier consent, and accepting mends it.
            let earlier = consented(home, pin).ok()??;
            Some(Update {
                changed: pin != packed.digest(),
                more: powers.beyond(&earlier),
            })
        };
        Ok(Self {
            update: table
                .code
                .as_ref()
                .and_then(|code| code.pin)
                .and_then(update),
            replaces: table.code.map(|code| code.source).or(bundled),
            spec,
            home: home.clone(),
            powers,
            grants,
            package,
            packed,
            place,
        })
    }

    /// The hash of the packed mod, which the config will pin.
    pub fn sha256(&self) -> Digest {
        self.packed.digest()
    }

    /// Keeps a copy of the mod and a record of its powers, and names it in the user's config.
    pub fn accept(&self) -> Result<(), FileError> {
        let store = Store(&self.home);
        store.keep(&self.packed)?;
        store.keep_record(&record_file(&self.home, self.sha256()), &self.powers)?;
        let config = ConfigFile::at(self.home.config_file());
        let (key, place) = &self.place;
        let name = &self.spec.manifest.name;
        config.pin(name, (key, place), self.sha256(), self.grants.as_deref())?;
        match self.grants {
            Some(_) => Ok(()),
            None => Undeclared::at(Path::new(place), &self.home).forget(),
        }
    }
}

pub(crate) fn record_file(home: &Home, packed: Digest) -> PathBuf {
    Store(home).record_file("consent", packed)
}

/// What the person agreed that this packed mod may do, if they added it.
pub(crate) fn consented(home: &Home, packed: Digest) -> Result<Option<Powers>, FileError> {
    Store::record(&record_file(home, packed), "modhost plugin add")
}
