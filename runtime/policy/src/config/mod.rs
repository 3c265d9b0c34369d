//! `config.toml`: the mods that one layer names.

mod edit;
mod models;

use std::path::{Path, PathBuf};

use url::{Host, Url};

use crate::manifest::{CONFIG_KEYS, check_api, check_name};
use crate::typed::Node;
use crate::{Digest, FileError, Layer, Mode, Scope, Source, TomlFile, disk};
pub use edit::ConfigFile;
pub use models::{Api, ModelConfig, Provider};

/// One `[mods.NAME]` table, or several laid over each other.
#[derive(Debug, Clone)]
pub(crate) struct Table {
    pub name: String,
    pub layer: Layer,
    pub code: Option<Code>,
    pub mode: Option<Mode>,
    pub required: bool,
    /// Whether the managed config switches the mod off for everyone.
    pub banned: bool,
    /// The table without the config's own keys; `None` if no file has the table.
    pub options: Option<Node>,
}

/// Where a table says that its mod's code is.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Code {
    /// A path or a URL.
    pub source: Source,
    /// The hash of the packed mod, if only those bytes may run.
    pub pin: Option<Digest>,
    /// Who said so.
    pub layer: Layer,
}

impl Table {
    /// A table with nothing in it, that no file has.
    pub fn bare(name: &str, layer: Layer) -> Self {
        Self {
            name: name.to_owned(),
            layer,
            code: None,
            mode: None,
            required: false,
            banned: false,
            options: None,
        }
    }

    pub fn mode(&self) -> Mode {
        self.mode.unwrap_or_default()
    }

    pub fn has_options(&self) -> bool {
        let options = self.options.as_ref();
        options.is_some_and(|options| options.table().is_ok_and(|fields| !fields.is_empty()))
    }
}

impl Code {
    pub fn path(&self) -> Option<&Path> {
        match &self.source {
            Source::Path(path) => Some(path),
            _ => None,
        }
    }

    pub fn is_same_as(&self, other: &Self) -> bool {
        match (self.path(), other.path()) {
            (Some(one), Some(another)) => disk::real(one) == disk::real(another),
            _ => self.pin == other.pin,
        }
    }
}

/// The tables of the user's or the managed config, which need not exist.
pub(crate) fn read(path: &Path, layer: Layer, scope: &Scope) -> Result<Vec<Table>, FileError> {
    match TomlFile::read_if_present(path)? {
        Some(file) => parse(&file, layer, path.parent().unwrap_or(path), scope),
        None => Ok(Vec::new()),
    }
}

/// A config's tables, in the order of the file. A relative `path` starts at `base`.
pub(crate) fn parse(
    file: &TomlFile,
    layer: Layer,
    base: &Path,
    scope: &Scope,
) -> Result<Vec<Table>, FileError> {
    let root = file.root()?;
    root.optional("api", check_api)?;
    let mut about_models = models::KEYS.iter().filter_map(|key| root.get(key));
    if let Some(table) = about_models.next().filter(|_| layer == Layer::Project) {
        let error = table.error("a project cannot say where models are");
        return Err(error.with_cure("move this table to your own config"));
    }
    root.only(&[["api", "mods"], models::KEYS].concat())
        .map_err(|error| match error.cure() {
            Some(cure) if cure.starts_with("did you mean") => error,
            _ => error.with_cure("a mod's settings go in a table such as [mods.vps-guard]"),
        })?;
    let mods = root.optional("mods", Node::table)?.unwrap_or_default();
    let locate = |path: &str| disk::real(&scope.absolute(path, base));
    mods.iter().map(|node| table(node, layer, locate)).collect()
}

fn table(node: &Node, layer: Layer, locate: impl Fn(&str) -> PathBuf) -> Result<Table, FileError> {
    check_name(&node.name, node)?;
    let options = node.without(&CONFIG_KEYS)?;

    let modes = [
        ("on", Mode::On),
        ("shadow", Mode::Shadow),
        ("off", Mode::Off),
    ];
    let mode = node.optional("mode", |mode| mode.choice(&modes))?;
    let required = node.optional("required", |required| match required.boolean()? {
        true if layer != Layer::Managed => Err(required
            .error("only the managed config can require a mod")
            .with_cure("remove this line")),
        true if mode == Some(Mode::Off) => Err(required
            .error("a required mod cannot be off")
            .with_cure("remove this line, or the `mode` line")),
        flag => Ok(flag),
    })?;

    let pin = node.optional("sha256", |pin| {
        pin.string()?.parse::<Digest>().map_err(|error| {
            let error = pin.error(error.to_string());
            error.with_cure("paste what `sha256sum` prints for the packed mod")
        })
    })?;
    let source = match (node.get("path"), node.get("url"), pin) {
        (Some(_), Some(url), _) => {
            let error = url.error("a mod has a `path` or a `url`, not both");
            return Err(error.with_cure("remove one of them"));
        }
        (Some(path), None, _) => Some(Source::Path(locate(path.string()?))),
        (None, Some(url), Some(_)) => Some(Source::Url(download_url(url)?)),
        (None, Some(url), None) => {
            let error = url.error("a `url` needs the hash of the file that it leads to");
            return Err(error.with_cure("add `sha256 = \"…\"`, as `sha256sum` prints it"));
        }
        (None, None, Some(_)) => {
            let error = node.error("`sha256` pins nothing here");
            return Err(error.with_cure("add the mod's `url` or `path`"));
        }
        (None, None, None) => None,
    };
    Ok(Table {
        name: node.name.clone(),
        layer,
        code: source.map(|source| Code { source, pin, layer }),
        mode,
        required: required == Some(true),
        banned: layer == Layer::Managed && mode == Some(Mode::Off),
        options: Some(options),
    })
}

fn download_url(node: &Node) -> Result<String, FileError> {
    let text = node.string()?;
    let error = || node.error(format!("`{text}` is not an https URL"));
    as_download_url(text).ok_or_else(|| error().with_cure("use `path` for a file on this machine"))
}

/// The URL in its normal form, if it is https, or http to this machine.
pub fn as_download_url(text: &str) -> Option<String> {
    let url = Url::parse(text).ok()?;
    let is_local = match url.host()? {
        Host::Domain(name) => name == "localhost",
        Host::Ipv4(address) => address.is_loopback(),
        Host::Ipv6(address) => address.is_loopback(),
    };
    (url.scheme() == "https" || url.scheme() == "http" && is_local).then(|| url.into())
}
