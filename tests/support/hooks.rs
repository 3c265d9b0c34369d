//! Playing another agent's part: its hook events, and the resident processes that they start.

use std::{
    fs,
    process::Command,
    time::{Duration, Instant},
};

use modhost_journal::{Entry, Journal, JournalError, Kind, Logged, Query};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use super::{Puppet, Run, Scratch, assert_has, test_mod};

/// One session of an agent. Dropping it ends the session.
pub struct Hooks<'a> {
    scratch: &'a Scratch,
    pub agent: &'static str,
    pub session: String,
}

impl Hooks<'_> {
    pub fn command(&self) -> Command {
        self.scratch.modhost(&["hook", self.agent])
    }

    /// An event with these fields, in the project unless they name another folder.
    pub fn event(&self, name: &str, mut fields: Value) -> Value {
        let common = json!({"session_id": self.session, "cwd": self.scratch.project, "hook_event_name": name});
        for (key, value) in common.as_object().unwrap() {
            fields
                .as_object_mut()
                .unwrap()
                .entry(key)
                .or_insert(value.clone());
        }
        fields
    }

    /// What `hook` answers, or null if it prints nothing.
    #[track_caller]
    pub fn through(&self, hook: &mut Command, event: &Value) -> Value {
        let ran = hook.feed(event.to_string()).exits(0);
        if ran.stdout.is_empty() {
            Value::Null
        } else {
            ran.json()
        }
    }

    #[track_caller]
    pub fn send(&self, name: &str, fields: Value) -> Value {
        self.through(&mut self.command(), &self.event(name, fields))
    }

    /// The event before a shell call with this input.
    pub fn shell_event(&self, input: Value) -> Value {
        let (name, call) = match self.agent {
            "gemini" => (
                "BeforeTool",
                json!({"tool_name": "run_shell_command", "tool_input": input}),
            ),
            _ => (
                "PreToolUse",
                json!({"tool_name": "Bash", "tool_input": input, "tool_use_id": "1"}),
            ),
        };
        self.event(name, call)
    }

    #[track_caller]
    pub fn before_shell(&self, input: Value) -> Value {
        self.through(&mut self.command(), &self.shell_event(input))
    }

    /// The event after a shell call that printed `text`.
    #[track_caller]
    pub fn after_shell(&self, input: Value, text: &str) -> Value {
        let mut event = self.shell_event(input);
        (event["hook_event_name"], event["tool_response"]) = match self.agent {
            "claude" => ("PostToolUse".into(), json!({"stdout": text, "stderr": ""})),
            "codex" => ("PostToolUse".into(), json!(text)),
            _ => ("AfterTool".into(), json!({"llmContent": text})),
        };
        self.through(&mut self.command(), &event)
    }

    /// The reason, if this answer is a refusal in the form that this agent obeys.
    pub fn refusal<'v>(&self, answer: &'v Value) -> Option<&'v str> {
        let specific = &answer["hookSpecificOutput"];
        match self.agent {
            "gemini" => answer["reason"]
                .as_str()
                .filter(|_| answer["decision"] == "block"),
            _ if specific["hookEventName"] == "PreToolUse"
                && specific["permissionDecision"] == "deny" =>
            {
                specific["permissionDecisionReason"].as_str()
            }
            _ => None,
        }
    }

    /// Ends the session, and gives what the mods have noted.
    pub fn end(self) -> Vec<String> {
        let scratch = self.scratch;
        drop(self);
        let notes = scratch
            .logged()
            .into_iter()
            .filter(|entry| entry.kind == Kind::Note);
        notes.map(|entry| entry.reason).collect()
    }
}

impl Drop for Hooks<'_> {
    fn drop(&mut self) {
        self.command().feed(
            self.event("SessionEnd", json!({"reason": "exit"}))
                .to_string(),
        );
    }
}

impl Scratch {
    pub fn hooks(&self, agent: &'static str) -> Hooks<'_> {
        Hooks {
            scratch: self,
            agent,
            session: "one".to_owned(),
        }
    }

    /// Makes a puppet the user's mod `m`, with these lines in its table. The bundled mods stay on.
    pub fn install(&self, puppet: &Puppet, options: &str) {
        puppet.save(self, "../home/modhost/m");
        self.configure(&format!("[mods.m]\npath = 'm'\n{options}"));
    }

    /// Makes one of the examples under `mods`, unchanged, the user's mod.
    pub fn install_example(&self, name: &str) {
        let folder = self.modhost_home.join(name);
        let manifest = format!("{}/../../mods/{name}/mod.toml", env!("CARGO_MANIFEST_DIR"));
        self.write(folder.join("mod.toml"), self.read(manifest));
        self.write(folder.join("mod.wasm"), test_mod(name));
        self.configure(&format!("[mods.{name}]\npath = '{name}'\n"));
    }

    /// Has eight sessions at once make this many calls each, every other one a forbidden one, and
    /// checks each verdict and that no process stays.
    pub fn crowd(&self, agents: &[&'static str], calls: usize) {
        let work = |number: usize| {
            let mut hooks = self.hooks(agents[number % agents.len()]);
            hooks.session = format!("session-{number}");
            for call in 0..calls {
                if call % 2 == 0 {
                    let answer = hooks.before_shell(json!({"command": "docker volume prune"}));
                    assert_has(hooks.refusal(&answer).unwrap(), "volume-prune");
                } else {
                    assert_eq!(hooks.before_shell(json!({"command": "ls"})), Value::Null);
                    assert_eq!(hooks.after_shell(json!({"command": "ls"}), ""), Value::Null);
                }
            }
        };
        std::thread::scope(|scope| {
            (0..8).for_each(|number| drop(scope.spawn(move || work(number))))
        });
        self.await_residents(0);
    }

    pub fn logged(&self) -> Vec<Entry> {
        let mut entries = Vec::new();
        let mut reader = Journal::of(self.scope().home()).reader().unwrap();
        let keep = |logged: Logged| {
            entries.push(logged.entry);
            Ok::<_, JournalError>(())
        };
        reader.each(&Query::default(), None, keep).unwrap();
        entries
    }

    /// The ids of the resident processes whose home is in this scratch folder.
    pub fn residents(&self) -> Vec<i32> {
        let mark = format!("\0HOME={}\0", self.home.display());
        let is_ours = |id: &i32| {
            let read = |file| fs::read_to_string(format!("/proc/{id}/{file}")).unwrap_or_default();
            read("cmdline").split('\0').nth(1) == Some("resident")
                && format!("\0{}", read("environ")).contains(&mark)
        };
        let names = fs::read_dir("/proc")
            .unwrap()
            .flatten()
            .map(|entry| entry.file_name());
        names
            .filter_map(|name| name.to_str()?.parse().ok())
            .filter(is_ours)
            .collect()
    }

    /// Waits until there are exactly this many.
    #[track_caller]
    pub fn await_residents(&self, count: usize) -> Vec<i32> {
        let start = Instant::now();
        loop {
            let found = self.residents();
            if found.len() == count {
                return found;
            }
            assert!(
                start.elapsed() < Duration::from_secs(30),
                "wanted {count} resident processes: {found:?}"
            );
            std::thread::sleep(Duration::from_millis(5));
        }
    }

    /// Kills the one resident process.
    #[track_caller]
    pub fn kill_resident(&self) {
        let id = Pid::from_raw(self.await_residents(1)[0]).unwrap();
        kill_process(id, Signal::KILL).unwrap();
        self.await_residents(0);
    }
}
