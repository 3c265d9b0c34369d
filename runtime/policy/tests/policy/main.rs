//! The policy crate through its public API, on real files and real git.
#![allow(clippy::unwrap_used)]

mod config_edits;
mod consent;
mod files;
mod http;
mod layers;
mod machine;
mod manifest;
mod options;
mod powers;
mod programs;
mod protection;
mod storage;
mod trust;
