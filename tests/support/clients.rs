//! Agents: our own, and other people's, which `make test-real` installs.

use std::{path::Path, process::Command};

use super::Scratch;

impl Scratch {
    /// One of the installed programs. It starts only where there is no network but loopback.
    pub fn client(&self, name: &str) -> Command {
        let interfaces = std::fs::read_to_string("/proc/net/route").unwrap();
        assert!(
            interfaces.lines().count() <= 1,
            "{name} may run only with no network: use `make test-real`"
        );
        let program = Path::new(env!("CARGO_MANIFEST_DIR"))
            .join("../../target/real/node_modules/.bin")
            .join(name);
        assert!(
            program.exists(),
            "{name} is not installed: use `make test-real`"
        );
        self.program(program)
    }

    /// `modhost -p`, with a dummy key for the scripted model at `url`.
    pub fn agent(&self, url: &str, arguments: &[&str]) -> Command {
        self.with_model(url, &[&["-p"], arguments].concat())
    }

    /// `modhost`, likewise.
    pub fn with_model(&self, url: &str, arguments: &[&str]) -> Command {
        let mut agent = self.modhost(arguments);
        agent
            .env("ANTHROPIC_BASE_URL", url)
            .env("ANTHROPIC_API_KEY", "sk-ant-dummy");
        agent
    }

    /// Claude Code, with a dummy key for the scripted model at `url`.
    pub fn claude(&self, url: &str) -> Command {
        let mut claude = self.client("claude");
        claude
            .env("ANTHROPIC_BASE_URL", url)
            .env("ANTHROPIC_API_KEY", "sk-ant-dummy")
            .env("SHELL", "/bin/bash");
        for quiet in [
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
            "DISABLE_AUTOUPDATER",
            "DISABLE_TELEMETRY",
        ] {
            claude.env(quiet, "1");
        }
        claude
    }
}
