//! What a mod may do, and who said so: manifests, options, grants, config, consent and trust.
//!
//! A [`Manifest`] asks for capabilities. With a config's options it resolves to [`Grants`], whose
//! checks are the only makers of the types that I/O takes ([`GrantedUrl`], [`GrantedProgram`],
//! [`GrantedPath`], [`GrantedVariable`]). A [`ModSpec`] is all that an engine needs to run a mod.
//!
//! [`Setup::resolve`] turns the config layers into the list of mods to run. A project's part counts
//! once a person accepts its [`Review`], and a stranger's mod once they accept its [`Offer`].
//! [`needs_person`] finds the tool calls that would undo any of this.
//!
//! This crate knows no WebAssembly runtime. It starts no process, opens no socket and prints nothing.

mod claude;
mod config;
mod consent;
mod disk;
mod globs;
mod grants;
mod home;
mod manifest;
mod package;
mod project;
mod protection;
mod scope;
mod scripts;
mod setup;
mod shelf;
mod spec;
mod store;
mod trust;
mod typed;
mod wasm;

pub use claude::{Breadth, CLAUDE_MANAGED, MCP_FILE, PathRule, SettingsPlace, split_rule};
pub use config::{Api, ConfigFile, ModelConfig, Provider, as_download_url};
pub use consent::{Offer, Update};
pub use disk::{
    make_private, read as read_file, real as real_path, tidy as tidy_path, write_atomically,
    write_shared,
};
pub use globs::{GlobTooBig, glob_builder};
pub use grants::{
    Ability, AbilityKind, GIT_SETTINGS, GrantedPath, GrantedProgram, GrantedUrl, GrantedVariable,
    Grants, Interface, NotGranted, Powers, UiKind,
};
pub use home::{Home, NoHome};
pub use manifest::{Limits, Manifest, Role};
pub use package::Package;
pub use project::Project;
pub use protection::{Changed, changed_by, needs_person};
pub use scope::Scope;
pub use scripts::{Reading, Scripts};
pub use setup::{Bundled, Configured, Request, Setup};
pub use shelf::Shelf;
pub use spec::{Entry, Layer, ModSpec, Mode, Origin, Source, Unavailable};
pub use store::Download;
pub use trust::{AskedMod, Review, Standing, TrustedFiles, decline};
pub use typed::{FileError, TomlFile, did_you_mean, parse_json, read_text};
pub use wasm::{BadDigest, Digest, Wasm};
