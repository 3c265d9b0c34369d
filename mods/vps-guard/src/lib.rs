//! Refuses commands that hurt a shared Docker host or git history.
//!
//! `rules` decides, from the commands that a line would run. `repository` asks git for the facts
//! that three of the rules need. `judge` puts them in order, and this file connects them to the event.

mod idioms;
mod judge;
mod options;
mod push;
mod repository;
mod rules;
#[cfg(test)]
mod tests;

use std::cell::OnceCell;
use std::time::SystemTime;

use modhost_sdk::prelude::*;
use options::Options;
use repository::Machine;

/// How long git may take over one line, all lookups together.
const PATIENCE: Duration = Duration::from_secs(5);

register!(hooks);

fn hooks(options: &'static Options) -> Result<()> {
    options.check()?;
    on(ToolCall, Filter::shell(), async |host, call, _next| {
        let Some((line, dialect)) = call.command().zip(call.dialect()) else {
            return Ok(pass());
        };
        let machine = ThisMachine {
            host,
            cwd: &call.cwd,
            deadline: OnceCell::new(),
        };
        Ok(match judge::line(line, dialect, options, &machine).await? {
            Some(refusal) => deny(refusal.rule, refusal.reason),
            None => pass(),
        })
    });
    Ok(())
}

struct ThisMachine<'a> {
    host: Host,
    cwd: &'a str,
    /// Set by the first lookup.
    deadline: OnceCell<SystemTime>,
}

impl Machine for ThisMachine<'_> {
    fn project(&self) -> String {
        self.host.project()
    }

    fn cwd(&self) -> &str {
        self.cwd
    }

    async fn git(&self, folder: &str, args: &[&str]) -> Result<Option<String>> {
        let now = self.host.now();
        let Ok(left) = self
            .deadline
            .get_or_init(|| now + PATIENCE)
            .duration_since(now)
        else {
            return Ok(None);
        };
        let git = self.host.program("git", args).folder(folder).timeout(left);
        match git.run().await {
            Ok(exit) => Ok(exit
                .succeeded()
                .then(|| exit.stdout().trim_end_matches(['\r', '\n']).into())),
            Err(error) if is_no_answer(error.kind()) => Ok(None),
            Err(error) => Err(error),
        }
    }
}

/// Git took too long, it or the folder is missing, or the world is shut, as in a replay. Any other
/// fault is unexpected, and refuses the call.
fn is_no_answer(kind: ErrorKind) -> bool {
    matches!(
        kind,
        ErrorKind::TimedOut | ErrorKind::NotFound | ErrorKind::Unreachable
    )
}
