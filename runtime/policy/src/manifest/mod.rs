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
    declared: Arc<Declared>,
}

#[derive(Debug)]
struct Declared {
    file: TomlFile,
    no_options: Node,
    options: Schema,
    capabilities: Capabilities,
}

impl Manifest {
    /// Checks a manifest's text; `file` is for errors.
    pub fn parse(text: &str, file: &Path) -> Result<Self, FileError> {
        Self::check(TomlFile::new(text, file)?)
    }

    /// Reads and checks a `mod.toml`.
    pub fn read(file: &Path) -> Result<Self, FileError> {
        Self::check(TomlFile::read(file)?)
    }

    fn check(file: TomlFile) -> Result<Self, FileError> {
        let root = file.root()?;
        // First, since a newer format has keys that this version does not know.
        root.optional("api", check_api)?;
        root.only(&[
            "api",
            "name",
            "version",
            "description",
            "role",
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
            declared: Arc::new(Declared {
                capabilities: Capabilities::read(section("capabilities"), &options)?,
                options,
                no_options,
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

    /// Checks a config's table of options, and resolves the grants that follow from it.
    pub(crate) fn configure(
        &self,
        table: Option<&Node>,
    ) -> Result<(serde_json::Value, Grants), FileError> {
        let declared = &self.declared;
        let table = table.unwrap_or(&declared.no_options);
        let options = declared.options.check(table)?;
        let grants = declared.capabilities.resolve(&options, table)?;
        Ok((options, grants))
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
