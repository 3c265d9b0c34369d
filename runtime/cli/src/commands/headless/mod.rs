//! `modhost -p PROMPT`: the agent, with no one to ask.

mod input;
mod report;

use std::{
    io::{self, IsTerminal, Read},
    sync::Arc,
};

use clap::Args;
use modhost_harness::{Ending, Error, Session, Turn};
use report::{Format, Report};
use tokio::signal::unix::{SignalKind, signal};

use crate::{
    Result,
    agent::AgentFlags,
    launch::{self, ModFlags},
    terminal::StandardError,
};

const LONGEST_INPUT: u64 = 8 << 20;
/// How often hooks in the background may wake the model, so that a run always ends.
const MOST_WAKINGS: u32 = 8;

#[derive(Args)]
#[command(next_help_heading = "Running the agent")]
pub struct Headless {
    /// What the agent is to do. With -p and without it, or with `-`, standard input is read
    prompt: Option<String>,
    /// Run the agent without a terminal, and print its answer
    #[arg(long, short)]
    print: bool,
    /// What to print
    #[arg(
        long,
        value_enum,
        default_value_t,
        value_name = "FORMAT",
        requires = "print"
    )]
    output_format: Format,
    /// Stop after this many requests to the model
    #[arg(long, value_name = "N", requires = "print", value_parser = clap::value_parser!(u32).range(1..))]
    max_turns: Option<u32>,
    /// Scripts for Claude Code pass it with `stream-json`.
    #[arg(long, hide = true)]
    verbose: bool,
}

impl Headless {
    pub fn run(self, agent: AgentFlags, mods: ModFlags) -> Result {
        if !self.print {
            return crate::interactive::run(self.prompt, agent, mods);
        }
        let prompt = self.prompt()?;
        launch::block_on(async move {
            let report = Arc::new(Report::new(self.output_format));
            let screen = Arc::new(StandardError);
            let (session, launched) = agent
                .start(&mods, screen, report.clone(), self.max_turns)
                .await?;
            report.begin(&session);
            let mut turn = Turn::default();
            stop_on_signals(&turn)?;
            let ending = work(&session, &prompt, &mut turn).await;
            let code = report.finish(ending, &turn);
            session.end("other").await;
            launched.close();
            code
        })
    }

    /// With a prompt, what is piped in goes after it, unless the pipe stays silent: whoever started
    /// modhost may hold it open for ever.
    fn prompt(&self) -> Result<String> {
        let given = self.prompt.as_deref().filter(|prompt| *prompt != "-");
        let mut piped = Vec::new();
        if !io::stdin().is_terminal() && (given.is_none() || input::is_coming()) {
            io::stdin()
                .take(LONGEST_INPUT + 1)
                .read_to_end(&mut piped)?;
        }
        if piped.len() as u64 > LONGEST_INPUT {
            return Err(
                "standard input is longer than 8 MiB; name a file in the prompt instead".into(),
            );
        }
        let piped = String::from_utf8_lossy(&piped);
        let prompt = format!(
            "{}\n\n{}",
            given.unwrap_or_default(),
            piped.trim_start_matches('\u{feff}')
        );
        match prompt.trim() {
            "" => Err("there is no prompt; give one after -p, or on standard input".into()),
            prompt => Ok(prompt.to_owned()),
        }
    }
}

async fn work(
    session: &Session,
    prompt: &str,
    turn: &mut Turn,
) -> std::result::Result<Ending, Error> {
    let mut ending = session.submit(prompt, turn).await?;
    let mut wakings = 0;
    while ending == Ending::Done {
        if session.subagents().is_empty() {
            wakings += 1;
        }
        if wakings > MOST_WAKINGS {
            break;
        }
        ending = match turn
            .stop
            .run_until_cancelled(session.agent().inbox().settle())
            .await
        {
            Some(true) => session.wake(turn).await?,
            Some(false) => break,
            None => Ending::Interrupted,
        };
    }
    Ok(ending)
}

/// The tools' processes are in groups of their own, so a signal reaches them only through the turn.
fn stop_on_signals(turn: &Turn) -> io::Result<()> {
    for kind in [
        SignalKind::interrupt(),
        SignalKind::terminate(),
        SignalKind::hangup(),
    ] {
        let (mut signal, stop) = (signal(kind)?, turn.stop.clone());
        tokio::spawn(async move {
            signal.recv().await;
            stop.cancel();
        });
    }
    Ok(())
}
