//! What a mod may do, and who said so: manifests, options, grants, config, consent and trust.
//!
//! A [`Manifest`] asks for capabilities. With a config's options it resolves to [`Grants`], whose
//! checks are the only makers of the types that I/O takes ([`GrantedUrl`], [`GrantedProgram`],
//! [`GrantedPath`], [`GrantedVariable`]). A [`ModSpec`] is all that an engine needs to run a mod.
//!
//! This crate knows no WebAssembly runtime. It starts no process, opens no socket and prints nothing.

mod disk;
mod grants;
mod home;
mod manifest;
mod package;
mod project;
mod scope;
mod spec;
mod typed;
mod wasm;

pub use disk::{make_private, write_atomically};
pub use grants::{
    Ability, AbilityKind, GrantedPath, GrantedProgram, GrantedUrl, GrantedVariable, Grants,
    Interface, NotGranted, Powers, UiKind,
};
pub use home::{Home, NoHome};
pub use manifest::{Limits, Manifest, Role};
pub use package::Package;
pub use project::Project;
pub use scope::Scope;
pub use spec::{Entry, Layer, ModSpec, Mode, Origin, Source, Unavailable};
pub use typed::{FileError, TomlFile, did_you_mean};
pub use wasm::{BadDigest, Digest, Wasm};
