//! `modhost hook AGENT`: answers one event of another agent.

use std::{io::Write, process::ExitCode, sync::Arc, time::Duration};

use clap::Args;
use modhost_bridge::{self as bridge, Agent};

use crate::{Result, launch::ModFlags};

#[derive(Args)]
pub struct Hook {
    /// Whose event is on standard input: claude, codex or gemini
    agent: Agent,
    /// Give up after this long, and refuse the tool; keep it below the agent's own timeout
    #[arg(long, value_name = "SECONDS", default_value_t = bridge::Hook::DEADLINE.as_secs())]
    deadline: u64,
    /// End the session's resident process once it has gone unused for this long
    #[arg(long, value_name = "SECONDS", default_value_t = bridge::Hook::IDLE.as_secs())]
    idle: u64,
}

impl Hook {
    /// Answers a bare `modhost hook AGENT`, which every tool call waits for, without building the parser.
    pub fn run_if_plain() -> Option<Result> {
        match Vec::from_iter(std::env::args_os()).as_slice() {
            [_, command, agent] if command == "hook" => {
                let hook = bridge::Hook::new(agent.to_str()?.parse().ok()?);
                Some(answer(hook, ModFlags::default()))
            }
            _ => None,
        }
    }

    pub fn run(self, flags: ModFlags) -> Result {
        let hook = bridge::Hook {
            agent: self.agent,
            deadline: Duration::from_secs(self.deadline),
            idle: Duration::from_secs(self.idle.max(1)),
        };
        answer(hook, flags)
    }
}

fn answer(hook: bridge::Hook, flags: ModFlags) -> Result {
    let answer = hook.answer(Arc::new(flags));
    if !answer.is_empty() {
        writeln!(std::io::stdout(), "{answer}")?;
    }
    Ok(ExitCode::SUCCESS)
}
