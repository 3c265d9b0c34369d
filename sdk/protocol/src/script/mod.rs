//! A TypeScript mod as the host hands it to the component that runs it, and the table of what
//! such a mod can use: the component's errors and the host's checks both read it.

mod calls;
mod events;

use std::collections::BTreeMap;

pub use calls::{Call, ELEMENTS, LACKING_ELEMENTS, Need, SITE, SITE_NEEDS, offered_name};
pub use events::{Hookable, Standing, selects};
use serde::{Deserialize, Serialize};

/// What that component's `register` is given in place of plain options.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Launch {
    /// The mod's code.
    pub program: Program,
    /// The mod's own options.
    pub options: serde_json::Value,
    /// The mod's folder, as an absolute path: `$.plugin.root`.
    pub root: String,
    /// Whether its role is guard.
    pub is_guard: bool,
}

/// All of a mod's code, as JavaScript modules.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Program {
    /// The mod's name.
    pub name: String,
    /// The paths of the modules that export `register`, in order.
    pub entries: Vec<String>,
    /// Each module, by its path within the mod's folder.
    pub modules: BTreeMap<String, Module>,
}

/// One file, without its types. Its JSX has become calls of the globals `h` and `Fragment`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Module {
    /// The JavaScript.
    pub code: String,
    /// The path that each relative import leads to.
    pub imports: BTreeMap<String, String>,
    /// For each line of `code`, the line of the file that it came from, counted from 1.
    pub lines: Vec<u32>,
}
