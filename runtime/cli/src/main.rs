//! The `modhost` binary. It parses arguments, wires the other crates together and prints; what is
//! decided, is decided in them.

mod agent;
mod agreement;
mod bridged;
mod bundled;
mod commands;
mod download;
mod interactive;
mod launch;
mod terminal;
mod typescript;

use std::process::ExitCode;

use agent::AgentFlags;
use clap::{Parser, Subcommand};
use commands::context::Context;
use commands::headless::Headless;
use commands::manual::{Completions, ManPages};
use commands::{
    check::Check, hook::Hook, log::Log, plugin::Plugin, replay::Replay, stats::Stats, trust::Trust,
};
use commands::{connect::Connect, doctor, mcp, resident::Resident, statusline::Statusline};
use launch::ModFlags;

type Error = Box<dyn std::error::Error + Send + Sync>;
type Result<T = ExitCode> = std::result::Result<T, Error>;

/// Sandboxed mods for coding agents
#[derive(Parser)]
#[command(version)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    headless: Headless,
    #[command(flatten)]
    agent: AgentFlags,
    #[command(flatten)]
    mods: ModFlags,
}

#[derive(Subcommand)]
enum Command {
    /// Ask the guards about a command, without running it
    Check(Check),
    /// Put the mods into Claude Code, Codex or Gemini CLI
    Connect(Connect),
    /// List what the agent's model is sent here, what it is not, and why
    Context(Context),
    /// See the agent and the four mods at work, with a scripted model
    Demo,
    /// Take the mods out of an agent again
    Disconnect(Connect),
    /// Check that each connected agent is guarded
    Doctor,
    /// Answer another agent's hook
    Hook(Hook),
    /// Serve the mods' tools to an MCP client, on standard input and output
    Mcp,
    #[command(hide = true)]
    Resident(Resident),
    /// Print what the mods have drawn, for Claude Code's status line
    Statusline(Statusline),
    /// Write, share and manage mods
    #[command(subcommand)]
    Plugin(Plugin),
    /// See what this project asks for, and decide whether it takes effect
    Trust(Trust),
    /// List what mods decided
    Log(Log),
    /// Sum up what mods did, and what they cost
    Stats(Stats),
    /// List what today's guards would have refused in past sessions
    Replay(Replay),
    /// Print a shell's completions for modhost
    Completions(Completions),
    #[command(hide = true)]
    ManPages(ManPages),
}

fn main() -> ExitCode {
    let outcome = Hook::run_if_plain().unwrap_or_else(|| Cli::parse().run());
    outcome.unwrap_or_else(|error| {
        terminal::report(&*error);
        ExitCode::from(2)
    })
}

impl Cli {
    fn run(self) -> Result {
        match self.command {
            Some(command) => command.run(self.mods),
            None => self.headless.run(self.agent, self.mods),
        }
    }
}

impl Command {
    fn run(self, mods: ModFlags) -> Result {
        match self {
            Command::Check(check) => check.run(mods),
            Command::Connect(connect) => connect.connect(),
            Command::Context(context) => context.run(mods),
            Command::Demo => commands::demo::run(),
            Command::Disconnect(connect) => connect.disconnect(),
            Command::Doctor => doctor::run(mods),
            Command::Hook(hook) => hook.run(mods),
            Command::Mcp => mcp::run(mods),
            Command::Resident(resident) => resident.run(mods),
            Command::Statusline(statusline) => statusline.run(mods),
            Command::Plugin(plugin) => plugin.run(mods),
            Command::Trust(trust) => trust.run(),
            Command::Log(log) => log.run(),
            Command::Stats(stats) => stats.run(),
            Command::Replay(replay) => replay.run(mods),
            Command::Completions(completions) => completions.run(),
            Command::ManPages(pages) => pages.run(),
        }
    }
}
