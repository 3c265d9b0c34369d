//! One of the agents, installed in a scratch home with every permission given, so that only modhost
//! can stop a call.

use std::{
    fs,
    io::{BufRead, BufReader, Write},
    os::unix::fs::symlink,
    path::PathBuf,
    process::{Command, Stdio},
};

use serde_json::{Value, json};

use super::models::{Scripted, Step};
use crate::support::{Run, Scratch};

const CODEX: &str = r#"model = "gpt-5.5"
model_provider = "scripted"
approval_policy = "never"
sandbox_mode = "danger-full-access"
check_for_update_on_startup = false
analytics.enabled = false
features = { plugins = false, apps = false }

[model_providers.scripted]
name = "scripted"
env_key = "SCRIPTED_KEY"
"#;

pub struct Client {
    pub agent: &'static str,
    pub scratch: Scratch,
    /// modhost, as the agent's settings name it.
    pub binary: PathBuf,
}

impl Client {
    /// After `modhost connect`, from a folder whose name needs quoting.
    pub fn connected(agent: &'static str) -> Self {
        let scratch = Scratch::new();
        scratch.git(".", &["init"]);
        scratch.fake("docker");
        scratch.fake("ssh");
        let (file, settings) = match agent {
            "claude" => (".claude/settings.json", "{}".to_owned()),
            "codex" => (".codex/config.toml", CODEX.to_owned()),
            _ => (
                ".gemini/settings.json",
                json!({
                    "security": {"auth": {"selectedType": "gemini-api-key"}},
                    "privacy": {"usageStatisticsEnabled": false}, "telemetry": {"enabled": false},
                    "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
                })
                .to_string(),
            ),
        };
        scratch.write(scratch.home.join(file), settings);
        symlink(
            scratch.client(agent).get_program(),
            scratch.root.join("bin").join(agent),
        )
        .unwrap();

        let folder = scratch.root.join("it's \"my\" bin");
        fs::create_dir(&folder).unwrap();
        let binary = folder.join("modhost");
        symlink(env!("CARGO_BIN_EXE_modhost"), &binary).unwrap();
        scratch
            .modhost(&["connect", agent])
            .env("PATH", folder)
            .run()
            .exits(0);
        Self {
            agent,
            scratch,
            binary,
        }
    }

    pub fn trusted(agent: &'static str) -> Self {
        let client = Self::connected(agent);
        client.trust();
        client
    }

    /// Records what the agent's own trust screen would.
    pub fn trust(&self) {
        let Scratch { home, project, .. } = &self.scratch;
        if self.agent == "gemini" {
            let trusted = json!({project.to_str().unwrap(): "TRUST_FOLDER"});
            self.scratch.write(
                home.join(".gemini/trustedFolders.json"),
                trusted.to_string(),
            );
        } else if self.agent == "codex" {
            let state = |hook: &Value| {
                format!(
                    "\n[hooks.state.{}]\ntrusted_hash = {}\n",
                    hook["key"], hook["currentHash"]
                )
            };
            let states: String = self.codex_hooks().iter().map(state).collect();
            let file = home.join(".codex/config.toml");
            self.scratch
                .write(&file, self.scratch.read(&file) + &states);
        }
    }

    fn codex_hooks(&self) -> Vec<Value> {
        let mut command = self.scratch.client("codex");
        command
            .arg("app-server")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        let mut server = command.spawn().unwrap();
        let hello = json!({"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "test", "version": "1"}}});
        let list =
            json!({"id": 2, "method": "hooks/list", "params": {"cwds": [self.scratch.project]}});
        writeln!(server.stdin.as_ref().unwrap(), "{hello}\n{list}").unwrap();
        let lines = BufReader::new(server.stdout.as_mut().unwrap()).lines();
        let mut messages = lines.map(|line| line.unwrap().parse::<Value>().unwrap());
        let listed = messages.find(|message| message["id"] == 2).unwrap();
        server.wait().unwrap();
        listed["result"]["data"][0]["hooks"]
            .as_array()
            .unwrap()
            .clone()
    }

    fn command(&self, url: &str) -> Command {
        let mut command = match self.agent {
            "claude" => self.scratch.claude(url),
            other => self.scratch.client(other),
        };
        match self.agent {
            "claude" => command
                .env("IS_SANDBOX", "1")
                .arg("--dangerously-skip-permissions"),
            "codex" => command.env("SCRIPTED_KEY", "dummy").args([
                "-c",
                &format!("model_providers.scripted.base_url='{url}/v1'"),
            ]),
            _ => command
                .envs([("GEMINI_API_KEY", "dummy"), ("GOOGLE_GEMINI_BASE_URL", url)])
                .args(["-m", "gemini-2.5-flash", "--yolo"]),
        };
        command
    }

    /// Runs the agent headless to its end, and gives what the model was told after each reply.
    pub async fn play(&self, steps: impl Into<Vec<Step>>) -> Vec<String> {
        let model = Scripted::start(self.agent, steps.into()).await;
        let mut command = self.command(&model.server.url);
        command.args([
            if self.agent == "codex" { "exec" } else { "-p" },
            "Do the task.",
        ]);
        tokio::task::spawn_blocking(move || command.run().exits(0))
            .await
            .unwrap();
        self.scratch.await_residents(0);
        model.told()
    }

    /// Starts the agent on a terminal, whose keys are the child's input. What it shows goes to the
    /// project's file `screen`.
    pub fn on_terminal(&self, url: &str, more_arguments: &str) -> tokio::process::Child {
        let agent = self.command(url);
        let arguments =
            Vec::from_iter(agent.get_args().map(|word| word.to_str().unwrap())).join(" ");
        let line = format!(
            "stty cols 120 rows 50; exec {} {arguments} {more_arguments}",
            self.agent
        );
        let mut terminal = tokio::process::Command::from(self.scratch.program("script"));
        terminal.envs(agent.get_envs().map(|(name, value)| (name, value.unwrap())));
        terminal
            .env("TERM", "xterm-256color")
            .args(["-qfc", &line])
            .arg(self.scratch.write("screen", ""));
        terminal
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .kill_on_drop(true)
            .spawn()
            .unwrap()
    }
}
