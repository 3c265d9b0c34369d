//! Real programs, each in a session of its own, so that it has no terminal to prompt on.

use std::{io, process::Stdio};

use modhost_policy::GrantedProgram;
use process_wrap::tokio::{ChildWrapper, CommandWrap, ProcessSession};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};

use super::within;
use crate::Exit;

/// Kills the process group of a program that is given up.
struct Running {
    child: Box<dyn ChildWrapper>,
    has_ended: bool,
}

impl Drop for Running {
    fn drop(&mut self) {
        if !self.has_ended {
            // It fails only if the group is gone already.
            self.child.start_kill().ok();
        }
    }
}

pub(super) async fn run(program: &GrantedProgram, stdin: &[u8], limit: usize) -> io::Result<Exit> {
    if !program.folder().is_dir() {
        let problem = format!("there is no folder {}", program.folder().display());
        return Err(io::Error::new(io::ErrorKind::NotFound, problem));
    }
    let mut command = CommandWrap::with_new(program.locate()?, |command| {
        command
            .args(program.arguments())
            .current_dir(program.folder());
        command.env_clear().envs(program.environment());
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
    });
    let child = command.wrap(ProcessSession).spawn()?;
    let mut running = Running {
        child,
        has_ended: false,
    };
    let ((), stdout, stderr) = tokio::try_join!(
        feed(running.child.stdin().take(), stdin),
        drain(running.child.stdout().take(), limit),
        drain(running.child.stderr().take(), limit),
    )?;
    let code = running.child.wait().await?.code();
    running.has_ended = true;
    Ok(Exit {
        code,
        stdout,
        stderr,
    })
}

async fn feed(pipe: Option<impl AsyncWrite + Unpin>, input: &[u8]) -> io::Result<()> {
    let Some(mut pipe) = pipe else { return Ok(()) };
    match pipe.write_all(input).await {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written,
    }
}

async fn drain(pipe: Option<impl AsyncRead + Unpin>, limit: usize) -> io::Result<Vec<u8>> {
    let mut output = Vec::new();
    if let Some(pipe) = pipe {
        pipe.take(limit as u64 + 1).read_to_end(&mut output).await?;
    }
    within(limit, "its output", output)
}
