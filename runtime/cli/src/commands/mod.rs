//! One file for each subcommand: its arguments, and how it runs.

pub mod check;
pub mod connect;
pub mod context;
pub mod demo;
pub mod doctor;
pub mod headless;
pub mod hook;
pub mod log;
pub mod manual;
pub mod mcp;
pub mod plugin;
pub mod replay;
pub mod resident;
mod selection;
pub mod stats;
pub mod statusline;
pub mod trust;
