//! `modhost` in a terminal: the harness on one thread, the screen on another, and what passes between.
//!
//! - `driver` holds the session, and does what the person submits. `desk` takes their other actions.
//! - `front` and `screen` turn what the harness and the mods have to say into updates and dialogs.
//! - `commands` has the `/commands`.

mod calls;
mod commands;
mod desk;
mod driver;
mod files;
mod front;
mod history;
mod modes;
mod screen;
mod trust;

use std::{
    io::{self, IsTerminal},
    process::ExitCode,
    sync::{Arc, OnceLock},
    thread,
};

pub use driver::Driver;
use modhost_tui::{Actions, Handle, Terminal, Update};
use tokio::signal::unix::{SignalKind, signal};

use crate::{
    Result,
    agent::AgentFlags,
    launch::ModFlags,
    terminal::{DIM, say},
};

pub fn has_terminal() -> bool {
    let is_dumb = std::env::var_os("TERM").is_some_and(|name| name == "dumb");
    io::stdin().is_terminal() && io::stdout().is_terminal() && !is_dumb
}

pub fn run(prompt: Option<String>, flags: AgentFlags, mods: ModFlags) -> Result {
    let hint = "`modhost -p PROMPT` runs the agent, and `modhost --help` lists the commands";
    match &prompt {
        // One word is more likely a mistyped command than a task.
        Some(word) if !word.contains(char::is_whitespace) && !word.starts_with(['/', '!']) => {
            return Err(format!("`{word}` is no command; {hint}").into());
        }
        _ if !has_terminal() => return Err(format!("there is no terminal; {hint}").into()),
        _ => {}
    }
    let (code, kept) = host(Terminal::run, async |ui, actions| {
        let Some(mut driver) = Driver::open(ui, actions, flags, mods).await? else {
            return Ok(None);
        };
        if let Some(prompt) = prompt {
            driver.begin_with(&prompt).await;
        }
        driver.rest();
        while let Some(text) = driver.next().await {
            driver.perform(&text).await;
            driver.rest();
        }
        driver.close().await
    })?;
    if let Some(id) = kept {
        say!("\n{DIM}To go on with this session: modhost --resume {id}{DIM:#}")?;
    }
    Ok(code)
}

/// Runs the person's end on this thread and the work on another, until both are over.
pub fn host<T: Send>(
    show: impl FnOnce(Terminal) -> io::Result<()>,
    work: impl AsyncFnOnce(Handle, Actions) -> Result<T> + Send,
) -> Result<(ExitCode, T)> {
    struct Quit(Handle);
    impl Drop for Quit {
        fn drop(&mut self) {
            self.0.send(Update::Quit);
        }
    }

    let (ui, actions, terminal) = modhost_tui::link();
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    // Before the terminal is taken, so that no signal can leave it so.
    let signalled = Arc::new(OnceLock::new());
    for kind in endings() {
        let _within = runtime.enter();
        let (mut signal, ui, signalled) = (signal(kind)?, ui.clone(), Arc::clone(&signalled));
        runtime.spawn(async move {
            signal.recv().await;
            signalled.get_or_init(|| 128 + kind.as_raw_value() as u8);
            ui.send(Update::Quit);
        });
    }
    let (shown, worked) = thread::scope(|scope| {
        let worker = thread::Builder::new()
            .stack_size(8 << 20)
            .spawn_scoped(scope, move || {
                let quit = Quit(ui);
                let outcome = runtime.block_on(work(quit.0.clone(), actions));
                // This drops every task, and so kills each process that is still waited for.
                runtime.shutdown_background();
                outcome
            })?;
        io::Result::Ok((show(terminal), worker.join()))
    })?;
    let outcome = worked.map_err(|_| "the agent panicked")??;
    match signalled.get() {
        Some(&code) => Ok((ExitCode::from(code), outcome)),
        None => Ok(shown.map(|()| (ExitCode::SUCCESS, outcome))?),
    }
}

/// The signals that end a session.
pub fn endings() -> [SignalKind; 4] {
    [
        SignalKind::hangup(),
        SignalKind::interrupt(),
        SignalKind::quit(),
        SignalKind::terminate(),
    ]
}
