//! One bundled mod in its sandbox, with real programs and sockets, on a clock that a test may pause.

use std::{
    io::Write,
    path::Path,
    process::{Command, Stdio},
    sync::{Arc, mpsc},
    time::SystemTime,
};

use async_trait::async_trait;
use modhost_engine::{
    Cleared, ErrorKind, Exit, Fetch, HostError, RealWorld, Response, Runtime, Services, Session,
    Show, World,
};
use modhost_policy::{Entry, GrantedProgram, Manifest, ModSpec, Wasm};
use modhost_protocol::{Status, ToolCall, ToolResult};
use tokio::{task::spawn_blocking, time::Instant};

use super::{Recorder, Scratch};

/// A bundled mod, with what would stand under `[mods.NAME]`.
pub fn bundled(name: &str, options: &str) -> Entry {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../mods");
    let manifest = Manifest::read(&folder.join(name).join("mod.toml")).unwrap();
    let wasm = std::fs::read(format!("{}/{name}.wasm", env!("OUT_DIR"))).unwrap();
    let spec = ModSpec::new(manifest, Wasm::new(wasm), options);
    spec.unwrap_or_else(|error| panic!("{error}")).into()
}

pub struct Rig {
    pub runtime: Runtime,
    pub seen: Arc<Recorder>,
    pub scratch: Arc<Scratch>,
}

impl Rig {
    pub async fn new(scratch: Scratch, name: &str, options: &str) -> Self {
        let (scratch, seen) = (Arc::new(scratch), Arc::<Recorder>::default());
        let services = Services {
            screen: seen.clone(),
            log: seen.clone(),
            world: Arc::new(ScratchWorld {
                scratch: Arc::clone(&scratch),
                began: (SystemTime::now(), Instant::now()),
            }),
            ..Services::default()
        };
        let session = Session::new("test", "session-1", &scratch.project, scratch.scope());
        let runtime = Runtime::load(session, services, [bundled(name, options)]).await;
        assert_eq!(seen.notices(), [""; 0]);
        Self {
            runtime,
            seen,
            scratch,
        }
    }

    /// Really runs a line as a Bash call, and gives what the mod added for the model. As in some
    /// agents, the result does not tell how the line ended.
    pub async fn shell(&self, line: &str) -> String {
        let tool = |_: Cleared<ToolCall>| async {
            let mut bash = self.scratch.program("bash");
            bash.args(["-c", &format!("exec 2>&1; {line}")]);
            let output = run(bash, Vec::new()).await.stdout;
            ToolResult::new(Status::Interrupted, String::from_utf8_lossy(&output))
        };
        let call = ToolCall::bash(line, self.scratch.project.to_str().unwrap());
        let dispatched = self.runtime.dispatch(call, &tool).await;
        dispatched.result.unwrap();
        dispatched
            .context
            .into_iter()
            .map(|added| added.text)
            .collect()
    }

    /// The text of each thing of one kind that the mod has shown.
    pub fn shown(&self, is_wanted: fn(&Show) -> bool) -> Vec<String> {
        let items = self.seen.shown().into_iter().map(|(_, item)| item);
        items
            .filter(is_wanted)
            .map(|item| item.to_string())
            .collect()
    }

    pub fn status(&self) -> String {
        let lines = self.shown(|item| matches!(item, Show::Status(_)));
        lines.last().cloned().unwrap_or_default()
    }

    pub fn band(&self) -> String {
        let bands = self.shown(|item| matches!(item, Show::Band(_)));
        bands.last().cloned().unwrap_or_default()
    }

    pub fn toasts(&self) -> Vec<String> {
        self.shown(|item| matches!(item, Show::Toast(_)))
    }

    pub fn notifications(&self) -> Vec<String> {
        self.shown(|item| matches!(item, Show::Notification { .. }))
    }

    /// The detail of each occurrence of a counter.
    pub fn counted(&self, counter: &str) -> Vec<serde_json::Value> {
        let mark = format!(": count {counter} ");
        let detail = |line: &String| serde_json::from_str(line.split_once(&mark)?.1).ok();
        self.seen.log().iter().filter_map(detail).collect()
    }
}

/// The real world, but with the scratch home and PATH. A paused clock stands still while it works.
struct ScratchWorld {
    scratch: Arc<Scratch>,
    began: (SystemTime, Instant),
}

#[async_trait]
impl World for ScratchWorld {
    fn now(&self) -> SystemTime {
        self.began.0 + self.began.1.elapsed()
    }

    async fn run(
        &self,
        program: &GrantedProgram,
        stdin: Vec<u8>,
        limit: usize,
    ) -> Result<Exit, HostError> {
        // This machine's own would reach beyond the test, so each must be put in `bin` first.
        let name = program.name();
        let is_missing = ["ssh", "docker", "gh"].contains(&name)
            && !self.scratch.root.join("bin").join(name).exists();
        if is_missing || !program.folder().is_dir() {
            return Err(HostError::new(ErrorKind::NotFound, name));
        }
        let mut command = self.scratch.program(name);
        command
            .args(program.arguments())
            .current_dir(program.folder());
        let exit = run(command, stdin).await;
        assert!(exit.stdout.len().max(exit.stderr.len()) <= limit);
        Ok(exit)
    }

    async fn fetch(&self, fetch: &Fetch, limit: usize) -> Result<Response, HostError> {
        // Tokio moves a paused clock on whenever it is idle, unless a blocking task is running.
        let (_fetching, over) = mpsc::channel::<()>();
        spawn_blocking(move || over.recv());
        RealWorld.fetch(fetch, limit).await
    }
}

async fn run(mut command: Command, stdin: Vec<u8>) -> Exit {
    let running = spawn_blocking(move || {
        let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = piped.stderr(Stdio::piped()).spawn().unwrap();
        // A program that cannot connect reads nothing.
        child.stdin.take().unwrap().write_all(&stdin).ok();
        child.wait_with_output().unwrap()
    });
    let output = running.await.unwrap();
    Exit {
        code: output.status.code(),
        stdout: output.stdout,
        stderr: output.stderr,
    }
}
