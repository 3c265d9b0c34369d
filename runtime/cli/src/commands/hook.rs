//! `modhost hook AGENT`: answers one event of another agent.

use std::{io::Read, path::Path, process::ExitCode, sync::Arc};

use clap::{Args, ValueEnum};
use modhost_bridge::{Messages, claude};
use modhost_classic_hooks::{Input, Output};

use crate::{
    Result,
    launch::{self, Launch, ModFlags},
    terminal::say,
};

const INPUT_LIMIT: u64 = 32 << 20;

#[derive(Args)]
pub struct Hook {
    /// The agent whose hook input is on standard input
    agent: Agent,
}

#[derive(Clone, Copy, ValueEnum)]
enum Agent {
    /// Claude Code
    Claude,
}

impl Hook {
    /// The agent lets a tool run when its hook fails, so every fault here is printed as a refusal.
    pub fn run(self, flags: ModFlags) -> Result {
        let Agent::Claude = self.agent;
        let output = launch::block_on(answer(flags))
            .unwrap_or_else(|error| claude::fault(&error.to_string()));
        if output != Output::default() {
            say!("{}", serde_json::to_string(&output)?)?;
        }
        Ok(ExitCode::SUCCESS)
    }
}

async fn answer(flags: ModFlags) -> Result<Output> {
    let mut json = Vec::new();
    if std::io::stdin().take(INPUT_LIMIT).read_to_end(&mut json)? as u64 == INPUT_LIMIT {
        return Err(format!("the hook's input is larger than {} MiB", INPUT_LIMIT >> 20).into());
    }
    let input: Input = serde_json::from_slice(&json)
        .map_err(|error| format!("the hook's input cannot be read: {error}"))?;
    let Some(call) = claude::tool_call(&input) else {
        return Ok(Output::default());
    };
    let cwd = launch::current_dir()?.join(Path::new(&input.cwd));
    let setup = launch::resolve(&flags.request(&cwd)?).await?;
    let messages = Arc::new(Messages::new(setup.notices.clone()));
    let launch = Launch {
        agent: "claude",
        session_id: &input.session_id,
        cwd: &cwd,
        screen: messages.clone(),
        dry_run: true,
    };
    let mods = launch.start(&setup).await;
    let (verdict, context) = mods.runtime.judge(call.clone()).await;
    mods.close();
    Ok(claude::before_tool(
        &call,
        verdict,
        &context,
        messages.take(),
    ))
}
