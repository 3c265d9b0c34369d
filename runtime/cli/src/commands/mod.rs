//! One file for each subcommand: its arguments, and how it runs.

pub mod check;
pub mod headless;
pub mod hook;
pub mod log;
pub mod plugin;
pub mod replay;
mod selection;
pub mod stats;
pub mod trust;
