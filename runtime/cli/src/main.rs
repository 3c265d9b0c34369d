//! The `modhost` binary. It parses arguments, wires the other crates together and prints; what is
//! decided, is decided in them.

mod bundled;
mod commands;
mod download;
mod launch;
mod terminal;

use std::process::ExitCode;

use clap::{Parser, Subcommand};
use commands::{check::Check, hook::Hook, plugin::Plugin, trust::Trust};
use launch::ModFlags;

type Error = Box<dyn std::error::Error + Send + Sync>;
type Result<T = ExitCode> = std::result::Result<T, Error>;

/// Sandboxed mods for coding agents
#[derive(Parser)]
#[command(version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    mods: ModFlags,
}

#[derive(Subcommand)]
enum Command {
    /// Ask the guards about a command, without running it
    Check(Check),
    /// Answer another agent's hook
    Hook(Hook),
    /// Write, share and manage mods
    #[command(subcommand)]
    Plugin(Plugin),
    /// See what this project asks for, and decide whether it takes effect
    Trust(Trust),
}

fn main() -> ExitCode {
    let Cli { command, mods } = Cli::parse();
    let outcome = match command {
        Command::Check(check) => check.run(mods),
        Command::Hook(hook) => hook.run(mods),
        Command::Plugin(plugin) => plugin.run(mods),
        Command::Trust(trust) => trust.run(),
    };
    outcome.unwrap_or_else(|error| {
        terminal::report(&*error);
        ExitCode::from(2)
    })
}
