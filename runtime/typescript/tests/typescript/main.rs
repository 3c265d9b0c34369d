//! Reading TypeScript mods, and what they come to be granted. Nothing here runs one.
#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

mod desk;
mod granting;
mod reading;
mod survey;
