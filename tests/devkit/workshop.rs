//! A scratch home in which mods can be built, and a session that reloads them.

use std::{
    env,
    future::ready,
    os::unix::fs::symlink,
    path::{Path, PathBuf},
    process::Command,
    sync::Arc,
};

use modhost_devkit::Reloader;
use modhost_engine::{Runtime, Services, Session, Verdict};
use modhost_policy::{Setup, make_private};
use modhost_protocol::{SessionStart, ToolCall};

use crate::support::{Recorder, Run, Scratch};

pub fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

impl Scratch {
    /// Shares built dependencies with the other tests.
    pub fn workshop() -> Self {
        let scratch = Self::new();
        let shared = Path::new(env!("CARGO_TARGET_TMPDIR")).join("cargo");
        make_private(&shared).unwrap();
        symlink(shared, scratch.modhost_home.join("cache/cargo")).unwrap();
        scratch
    }

    /// A program that can find Rust, and the crates that this workspace has fetched.
    pub fn with_rust(&self, program: impl AsRef<Path>) -> Command {
        let mut command = self.program(program.as_ref());
        let toolchain = Path::new(env!("CARGO")).parent().unwrap();
        command.env("PATH", format!("{}:/usr/bin:/bin", toolchain.display()));
        for (name, usual) in [("CARGO_HOME", ".cargo"), ("RUSTUP_HOME", ".rustup")] {
            command.env(
                name,
                env::var_os(name).map_or(env::home_dir().unwrap().join(usual), PathBuf::from),
            );
        }
        command.env("CARGO_NET_OFFLINE", "true");
        command
    }

    /// `modhost plugin …`, with Rust at hand.
    pub fn plugin(&self, arguments: &[&str]) -> Command {
        let mut command = self.with_rust(env!("CARGO_BIN_EXE_modhost"));
        command.arg("plugin").args(arguments);
        command
    }

    /// The guard template, built and tested. Its rule is `no-destroy`.
    pub fn built_guard(&self, folder: &str) {
        self.plugin(&["new", folder]).run().exits(0);
        self.plugin(&["test", folder]).run().exits(0);
    }

    #[track_caller]
    pub fn edit(&self, path: &str, from: &str, to: &str) {
        let text = self.read(path);
        assert!(text.contains(from), "{path} has no {from:?}");
        self.write(path, text.replace(from, to));
    }
}

/// The mods of a scratch's configs, reloaded on save.
pub struct Live {
    pub runtime: Arc<Runtime>,
    pub seen: Arc<Recorder>,
    _reloader: Reloader,
}

impl Live {
    pub async fn start(scratch: &Scratch) -> Self {
        let request = scratch.request();
        let setup = Setup::resolve(&request).unwrap();
        let seen = Arc::<Recorder>::default();
        let services = Services {
            screen: seen.clone(),
            log: seen.clone(),
            ..Services::default()
        };
        let session = Session::new("test", "1", &scratch.project, setup.scope.clone());
        let runtime = Arc::new(Runtime::load(session, services, setup.entries()).await);
        runtime.raise(SessionStart::default()).await;
        let resolve = move || ready(Setup::resolve(&request));
        let _reloader =
            Reloader::start(Arc::clone(&runtime), seen.clone(), setup, resolve).unwrap();
        Self {
            runtime,
            seen,
            _reloader,
        }
    }

    /// The rule that stops a command, or `allow`.
    pub async fn rule(&self, command: &str) -> String {
        let cwd = self.runtime.session().cwd.to_string_lossy();
        match self.runtime.judge(ToolCall::bash(command, cwd)).await.0 {
            Verdict::Deny(objection) => objection.rule,
            Verdict::Clear { questions, .. } => questions
                .first()
                .map_or("allow", |asked| &asked.rule)
                .to_owned(),
            Verdict::Answer(result) => result.text,
        }
    }
}
