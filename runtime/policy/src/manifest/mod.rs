//! `mod.toml`: what a mod is, and what it asks for.

mod capabilities;
mod limits;
mod options;
mod placeholder;

use std::collections::BTreeSet;
use std::fmt;
use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::typed::{Node, visible};
use crate::{FileError, Grants, Interface, TomlFile};
use capabilities::Capabilities;
pub use limits::Limits;
use options::Schema;

/// The newest format of manifests and configs that this version reads.
const API: i64 = 1;

/// The keys of a `[mods.NAME]` table that are not the mod's options.
pub(crate) const CONFIG_KEYS: [&str; 5] = ["path", "mode", "url", "sha256", "required"];

/// The key under which a config grants to a mod whose manifest was inferred.
pub(crate) const GRANTS: &str = "grants";

/// What happens when a mod fails.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// It may refuse, and its failure refuses.
    Guard,
    /// It cannot refuse, and its failure changes nothing.
    Observer,
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Guard => "guard",
            Self::Observer => "observer",
        })
    }
}

/// A checked `mod.toml`.
#[derive(Debug, Clone)]
pub struct Manifest {
    /// Lower-case words with dashes between them; safe as a file name.
    pub name: String,
    /// The author's version of the mod.
    pub version: String,
    /// What the author says that it does, on one line.
    pub description: String,
    /// Guard or observer.
    pub role: Role,
    /// What it may use.
    pub limits: Limits,
    /// Whether modhost wrote it for a mod that has no `mod.toml`. A config's `grants` are laid over it.
    pub is_inferred: bool,
    /// Whether they have been.
    pub is_granted: bool,
    declared: Arc<Declared>,
}

#[derive(Debug)]
struct Declared {
    file: TomlFile,
    root: Node,
    no_options: Node,
    options: Schema,
    capabilities: Capabilities,
}

impl Manifest {
    /// The keys of `[capabilities]` that an inferred manifest can have. None of them reaches outside
    /// the session, so no edit of such a mod can get it further.
    pub const UNASKED: [&str; 3] = ["ui", "tools", "commands"];

    /// Checks a manifest's text; `file` is for errors.
    pub fn parse(text: &str, file: &Path) -> Result<Self, FileError> {
        Self::check(TomlFile::new(text, file)?)
    }

    /// Reads and checks a `mod.toml`.
    pub fn read(file: &Path) -> Result<Self, FileError> {
        Self::check(TomlFile::read(file)?)
    }

    /// Checks what was `made` from a mod's other files, with its `mod.toml`, if any, laid over that.
    pub fn completed(made: TomlFile, typed: Option<TomlFile>) -> Result<Self, FileError> {
        let Some(typed) = typed else {
            return Self::check(made);
        };
        let root = typed.root()?.over(&made.root()?, &mut Vec::new());
        let whole = TomlFile::made_from(&root.to_toml(), typed.path())?;
        Self::as_written(root, whole)
    }

    /// Checks that a mod can have this name; `file` is for errors.
    pub fn check_name(name: &str, file: &Path) -> Result<(), FileError> {
        check_name(name, &TomlFile::made_from("", file)?.root()?)
    }

    /// Whether a config keeps this key of a mod's table for itself.
    pub fn is_config_key(key: &str) -> bool {
        key == GRANTS || CONFIG_KEYS.contains(&key)
    }

    fn check(file: TomlFile) -> Result<Self, FileError> {
        Self::as_written(file.root()?, file)
    }

    fn as_written(root: Node, file: TomlFile) -> Result<Self, FileError> {
        let manifest = Self::of(root, file)?;
        let root = &manifest.declared.root;
        let stays_within = |table: &Node| table.only(&Self::UNASKED).is_ok();
        let asks =
            root.get("limits").is_some() || !root.get("capabilities").is_none_or(stays_within);
        match root
            .get("inferred")
            .filter(|_| manifest.is_inferred && asks)
        {
            Some(mark) => Err(mark
                .error("modhost infers no manifest that asks for this much")
                .with_cure("remove this line")),
            None => Ok(manifest),
        }
    }

    fn of(root: Node, file: TomlFile) -> Result<Self, FileError> {
        // First, since a newer format has keys that this version does not know.
        root.optional("api", check_api)?;
        root.only(&[
            "api",
            "name",
            "version",
            "description",
            "role",
            "inferred",
            "limits",
            "options",
            "capabilities",
        ])?;
        let name = root.require("name", "\"my-mod\"")?;
        check_name(name.string()?, name)?;
        let version = root.require("version", "\"0.1.0\"")?.string()?;
        let description = root.optional("description", Node::string)?;
        let description: Vec<_> = description.unwrap_or_default().split_whitespace().collect();
        let role = root.require("role", "\"guard\"` or `role = \"observer\"")?;
        let no_options = root.emptied();
        let section = |key| root.get(key).unwrap_or(&no_options);
        let options = Schema::declare(section("options"))?;
        Ok(Self {
            name: name.string()?.to_owned(),
            version: visible(version),
            description: visible(description.join(" ")),
            role: role.choice(&[("guard", Role::Guard), ("observer", Role::Observer)])?,
            limits: Limits::read(section("limits"))?,
            is_inferred: root.optional("inferred", Node::boolean)? == Some(true),
            is_granted: false,
            declared: Arc::new(Declared {
                capabilities: Capabilities::read(section("capabilities"), &options)?,
                options,
                no_options,
                root,
                file,
            }),
        })
    }

    /// The text that this was parsed from.
    pub fn text(&self) -> &str {
        self.declared.file.text()
    }

    /// The file that this was parsed from.
    pub fn file(&self) -> &Path {
        self.declared.file.path()
    }

    /// The interfaces that `[capabilities]` declares, even if with some options they grant nothing.
    pub fn interfaces(&self) -> BTreeSet<Interface> {
        self.declared.capabilities.interfaces()
    }

    /// The options that grants are drawn from, such as `projects.*.health`.
    pub fn granting_options(&self) -> BTreeSet<String> {
        self.declared.capabilities.options()
    }

    /// The manifest that holds with a config's table.
    pub(crate) fn granted(&self, table: Option<&Node>) -> Result<Self, FileError> {
        let Some(grants) = table.and_then(|table| table.get(GRANTS)) else {
            return Ok(self.clone());
        };
        if !self.is_inferred {
            return match self
                .declared
                .root
                .get("options")
                .and_then(|all| all.get(GRANTS))
            {
                Some(_) => Ok(self.clone()),
                None => Err(grants
                    .error("this mod has a mod.toml, which says what it may do")
                    .with_cure("remove its `grants`")),
            };
        }
        let own = ["role", "limits"];
        grants.only(&[&own[..], &Capabilities::KEYS].concat())?;
        let mut capabilities = grants.without(&own)?;
        capabilities.name = "capabilities".to_owned();
        let fields = own.iter().filter_map(|key| grants.get(key).cloned());
        let laid = grants.with_fields("", fields.chain([capabilities]));
        let root = laid.over(&self.declared.root, &mut Vec::new());
        Ok(Self {
            is_granted: true,
            ..Self::of(root, self.declared.file.clone())?
        })
    }

    /// Checks a config's table, and gives the manifest, the options and the grants that follow from it.
    pub(crate) fn configure(
        &self,
        table: Option<&Node>,
    ) -> Result<(Self, serde_json::Value, Grants), FileError> {
        let manifest = self.granted(table)?;
        let declared = &manifest.declared;
        let table = table.unwrap_or(&self.declared.no_options);
        let table = &table.without(self.is_inferred.then_some(GRANTS).as_slice())?;
        let options = declared.options.check(table)?;
        let mut grants = declared.capabilities.resolve(&options, table)?;
        if self.is_inferred {
            grants.written_in(&self.name, "your config");
        }
        Ok((manifest, options, grants))
    }

    /// A config's line for each option that has no default.
    pub(crate) fn required_options(&self) -> Vec<String> {
        self.declared.options.required("")
    }
}

pub(crate) fn check_api(node: &Node) -> Result<(), FileError> {
    match node.integer()? {
        API => Ok(()),
        newer if newer > API => Err(node
            .error(format!(
                "this file is in format {newer}, and this modhost reads format {API}"
            ))
            .with_cure("upgrade modhost")),
        other => Err(node
            .error(format!("there is no format {other}"))
            .with_cure(format!("write `api = {API}`"))),
    }
}

/// Checks a mod's name, which was typed at `node`.
pub(crate) fn check_name(name: &str, node: &Node) -> Result<(), FileError> {
    let is_word = |word: &str| {
        !word.is_empty() && word.bytes().all(|b| matches!(b, b'a'..=b'z' | b'0'..=b'9'))
    };
    if name == "modhost" {
        let error = node.error("the name `modhost` is reserved");
        return Err(error.with_cure("choose another name"));
    }
    if name.len() > 64 || !name.split('-').all(is_word) {
        return Err(node
            .error(format!("`{name}` is not a mod's name"))
            .with_cure(
                "use up to 64 lower-case letters, digits and dashes, as in `no-terraform-destroy`",
            ));
    }
    Ok(())
}
