//! The author's loop: making, building, checking, testing and reloading mods.
//!
//! Building runs native code, so nothing here builds a folder unless its caller says that a person
//! chose it. This crate prints nothing, and knows no agent and no mod by name.

mod build;
mod nowhere;
mod reload;
mod scaffold;
mod testing;
mod typescript;
mod validate;
mod watch;

pub use build::{Build, BuildError, Crate, Output, Profile};
pub use reload::Reloader;
pub use scaffold::Template;
pub use testing::{Report, Suite};
pub use typescript::{TYPES_FILE, write_types};
pub use validate::{Findings, Lacking, Summary, Validation, load_shut};
pub use watch::{Interest, WatchError, Watcher};

/// Whether a file has this extension, and is not one of the hidden ones that editors keep beside it.
fn is_named(file: &std::path::Path, extension: &str) -> bool {
    let name = file.file_name().unwrap_or_default();
    !name.as_encoded_bytes().starts_with(b".") && file.extension().is_some_and(|e| e == extension)
}
