//! The process that keeps one session's mods alive between hooks.
//!
//! This file is its life: it listens until the session ends, the agent exits, nothing has come for
//! a while, or it is replaced. `server` answers each request.

mod address;
mod agent_process;
mod server;
mod start;
mod wire;

use std::{fs::File, io, os::fd::AsFd, sync::Arc, time::Duration};

pub(crate) use address::{Address, Link};
pub(crate) use agent_process::AgentProcess;
use modhost_policy::Setup;
use server::Server;
use start::{BRIEF, Brief};
pub(crate) use start::{await_greeting, connect_or_start};
use tokio::{
    net::UnixListener,
    signal::unix::{SignalKind, signal},
    task::JoinSet,
    time::{sleep, timeout},
};
pub(crate) use wire::{Build, Connection, Query, Request, Response};

use crate::{Host, HostResult, host::load_shut};

/// How long requests under way may take once it is time to go.
const GRACE: Duration = Duration::from_secs(2);

/// Serves the session for which a [`Hook`](crate::Hook) started this process.
pub async fn serve(host: Arc<dyn Host>) -> HostResult<()> {
    let brief = std::env::var(BRIEF).map_err(|_| "only `modhost hook` starts this process")?;
    let brief: Brief = serde_json::from_str(&brief)?;
    // Out of the hook's process group, which the agent may kill, and away from its terminal.
    rustix::process::setsid()?;
    let listener = take_listener()?;
    let mut terminated = signal(SignalKind::terminate())?;
    let (process, idle) = (brief.process, brief.idle);
    let mut agent_ended = std::pin::pin!(async {
        match process {
            Some(process) => process.ended().await,
            None => std::future::pending().await,
        }
    });
    let server = Arc::new(Server::new(host, brief)?);

    let mut requests = JoinSet::new();
    let is_session_over = loop {
        tokio::select! {
            accepted = listener.accept() => {
                let Ok((stream, _)) = accepted else { break false };
                let me = rustix::process::geteuid().as_raw();
                if stream.peer_cred().is_ok_and(|peer| peer.uid() == me) {
                    requests.spawn(Arc::clone(&server).answer(Connection::new(stream)));
                }
            }
            Some(_) = requests.join_next() => {}
            () = sleep(idle), if requests.is_empty() => break false,
            () = server.closed() => break false,
            _ = terminated.recv() => break false,
            () = &mut agent_ended => break true,
        }
    };
    server.vacate();
    // Whoever has connected but not been heard now starts another.
    drop(listener);
    let finish = async {
        while requests.join_next().await.is_some() {}
        if is_session_over {
            server.end_unannounced().await;
        }
    };
    timeout(GRACE, finish).await.ok();
    server.close_log();
    Ok(())
}

/// Leaves the mods' compiled code in the cache, for a resident process that is to stay small.
pub async fn compile(setup: &Setup) {
    load_shut(setup).await;
}

fn take_listener() -> io::Result<UnixListener> {
    let listener = io::stdin().as_fd().try_clone_to_owned()?;
    rustix::stdio::dup2_stdin(File::open("/dev/null")?)?;
    let listener = std::os::unix::net::UnixListener::from(listener);
    // Whoever connects from now on is told this process's id, and not that of the hook.
    rustix::net::listen(&listener, i32::MAX)?;
    listener.set_nonblocking(true)?;
    UnixListener::from_std(listener)
}
