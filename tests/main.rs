//! Every end-to-end test, in one binary because linking wasmtime is slow.
//!
//! `engine` drives the library with real mods, and `cli` drives the binary. `real` needs other
//! people's programs, which `make test-real` installs.
#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

mod engine;
mod support;
