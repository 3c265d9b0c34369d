//! Running a program to its end, in a process group that dies if it is given up.

use std::{
    collections::VecDeque,
    fs::File,
    io,
    os::{fd::AsFd, unix::process::ExitStatusExt},
    process::Stdio,
    sync::LazyLock,
    time::Duration,
};

use process_wrap::tokio::{ChildWrapper, CommandWrap, ProcessSession};
use rustix::process::{Pid, Signal, kill_process_group};
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWriteExt},
    process::Command,
};

static HAS_TERMINAL: LazyLock<bool> = LazyLock::new(|| File::open("/dev/tty").is_ok());

/// What a program left.
pub(crate) struct Exit {
    /// As a shell would give it. None if its time ran out.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

/// Feeds a program and waits for it, but not for what it leaves in the background.
/// Of each output, the first and the last half of `limit` bytes are kept.
pub(crate) async fn run(
    command: Command,
    input: &[u8],
    timeout: Duration,
    limit: usize,
) -> io::Result<Exit> {
    let mut group = Group::spawn(command)?;
    let child = &mut group.child;
    let pipes = (
        child.stdin().take(),
        child.stdout().take(),
        child.stderr().take(),
    );
    let (Some(mut stdin), Some(stdout), Some(stderr)) = pipes else {
        return Err(io::ErrorKind::BrokenPipe.into());
    };
    let (mut stdout, mut stderr) = (Capture::new(stdout, limit), Capture::new(stderr, limit));
    let talk = async {
        // A program need not read its input.
        let feed = async move { stdin.write_all(input).await.ok() };
        tokio::join!(feed, stdout.fill(), stderr.fill());
        std::future::pending().await
    };
    let status = tokio::select! {
        status = child.wait() => Some(status?),
        () = tokio::time::sleep(timeout) => None,
        () = talk => None,
    };
    if status.is_some() {
        group.id = None;
    }
    drop(group);
    Ok(Exit {
        code: status.and_then(|status| status.code().or(status.signal().map(|n| 128 + n))),
        stdout: stdout.finish(),
        stderr: stderr.finish(),
    })
}

struct Group {
    child: Box<dyn ChildWrapper>,
    /// None once the program has ended by itself.
    id: Option<Pid>,
}

impl Group {
    /// A session of its own keeps a program off the terminal, but costs a fork. With no terminal,
    /// a group is enough.
    fn spawn(mut command: Command) -> io::Result<Self> {
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let child: Box<dyn ChildWrapper> = if *HAS_TERMINAL {
            CommandWrap::from(command).wrap(ProcessSession).spawn()?
        } else {
            command.process_group(0);
            CommandWrap::from(command).spawn()?
        };
        let id = child.id().and_then(|id| Pid::from_raw(id.try_into().ok()?));
        Ok(Self { child, id })
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        if let Some(id) = self.id {
            // It fails only if the group is gone already.
            kill_process_group(id, Signal::KILL).ok();
        }
    }
}

struct Capture<Pipe> {
    pipe: Pipe,
    kept: Ends,
}

impl<Pipe: AsyncRead + AsFd + Unpin + Send + 'static> Capture<Pipe> {
    fn new(pipe: Pipe, limit: usize) -> Self {
        let kept = Ends::new(limit);
        Self { pipe, kept }
    }

    async fn fill(&mut self) {
        let mut buffer = vec![0; 16 << 10];
        while let Ok(count @ 1..) = self.pipe.read(&mut buffer).await {
            self.kept.push(&buffer[..count]);
        }
    }

    /// Takes what is in the pipe now. What the background writes later is thrown away, since a
    /// closed pipe would kill it.
    fn finish(mut self) -> String {
        let waiting = rustix::io::ioctl_fionread(&self.pipe).unwrap_or(0);
        let mut rest = vec![0; waiting as usize];
        let count = rustix::io::read(&self.pipe, &mut rest[..]).unwrap_or(0);
        self.kept.push(&rest[..count]);
        let mut pipe = self.pipe;
        tokio::spawn(async move { tokio::io::copy(&mut pipe, &mut tokio::io::sink()).await });
        self.kept.text()
    }
}

/// The two ends of an output.
pub(crate) struct Ends {
    half: usize,
    head: Vec<u8>,
    tail: VecDeque<u8>,
    left_out: usize,
}

impl Ends {
    fn new(limit: usize) -> Self {
        Self {
            half: limit / 2,
            head: Vec::new(),
            tail: VecDeque::new(),
            left_out: 0,
        }
    }

    /// A text without its middle, if it is longer than `limit` bytes.
    pub fn of(text: &str, limit: usize) -> String {
        let mut ends = Self::new(limit);
        ends.push(text.as_bytes());
        ends.text()
    }

    fn push(&mut self, bytes: &[u8]) {
        let (head, tail) = bytes.split_at(bytes.len().min(self.half - self.head.len()));
        self.head.extend(head);
        self.tail.extend(tail);
        let excess = self.tail.len().saturating_sub(self.half);
        self.tail.drain(..excess);
        self.left_out += excess;
    }

    fn text(mut self) -> String {
        if self.left_out > 0 {
            let note = format!("\n[{} bytes are left out here.]\n", self.left_out);
            self.head.extend(note.bytes());
        }
        self.head.extend(self.tail);
        String::from_utf8_lossy(&self.head).into_owned()
    }
}
