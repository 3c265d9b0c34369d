//! Every end-to-end test, in one binary because linking wasmtime is slow.
//!
//! `engine` drives the library with real mods, `cli` the binary, `devkit` an author's loop,
//! `bundled` the mods inside the binary, and `faults` all of them when things go wrong.
//! `real` needs other people's programs, which `make test-real` installs.
#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

mod bridge;
mod bundled;
mod cli;
mod context;
mod devkit;
mod engine;
mod faults;
mod harness;
mod interpreter;
mod real;
mod scripts;
mod support;
mod terminal;
