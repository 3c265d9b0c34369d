//! Reads a mod in Claude Code's TypeScript format. It runs none of the mod's code.
//!
//! [`TypeScript`] turns a folder into a package that holds the source, and a spec of that package
//! into one that runs the interpreter on it.

mod declarations;
mod files;
mod link;
mod nesting;
mod plugin;
mod proposal;
mod reader;
mod script;
mod strip;
mod survey;

pub use declarations::declarations;
pub use link::{EXTENSIONS, own_module};
pub use reader::TypeScript;
pub use script::{Script, add_module};
pub use survey::{Grant, Lack, Place, Survey};
