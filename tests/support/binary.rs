//! Running programs as a test must: in an empty environment, with a scratch home.

use std::{
    ffi::OsStr,
    io::Write,
    process::{Command, Stdio},
};

use serde_json::Value;

use super::Scratch;

pub struct Ran {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Scratch {
    /// A program in the project, with `bin` in the scratch folder first on its PATH.
    pub fn program(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command
            .env_clear()
            .current_dir(&self.project)
            .stdin(Stdio::null());
        command.env(
            "PATH",
            format!("{}/bin:/usr/local/bin:/usr/bin:/bin", self.root.display()),
        );
        command
            .env("HOME", &self.home)
            .env("MODHOST_HOME", &self.modhost_home);
        command
    }

    pub fn modhost(&self, arguments: &[&str]) -> Command {
        let mut command = self.program(env!("CARGO_BIN_EXE_modhost"));
        command.args(arguments);
        command
    }

    /// A stand-in that only adds its command line to [`Self::calls`].
    pub fn fake(&self, program: &str) {
        let log = self.root.join("calls.log");
        self.write(&log, self.calls());
        let script = format!("#!/bin/sh\necho \"{program} $*\" >> '{}'\n", log.display());
        self.write(self.root.join("bin").join(program), script);
    }

    pub fn calls(&self) -> String {
        std::fs::read_to_string(self.root.join("calls.log")).unwrap_or_default()
    }

    /// `decision`, or `decision mod/rule`, for a call in the form that `check --batch` reads.
    pub fn verdict(&self, flags: &[&str], call: Value) -> String {
        let ran = self
            .modhost(&["check", "--batch"])
            .args(flags)
            .feed(call.to_string());
        let answer = ran.json();
        let text = |key| answer[key].as_str().unwrap_or_default();
        match text("decision") {
            "allow" => "allow".to_owned(),
            decision => format!("{decision} {}/{}", text("mod"), text("rule")),
        }
    }
}

pub trait Run {
    /// Runs it to its end with this on its standard input.
    fn feed(&mut self, input: impl AsRef<[u8]>) -> Ran;

    fn run(&mut self) -> Ran {
        self.feed("")
    }
}

impl Run for Command {
    fn feed(&mut self, input: impl AsRef<[u8]>) -> Ran {
        let piped = self
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let mut child = piped
            .spawn()
            .unwrap_or_else(|error| panic!("cannot run {self:?}: {error}"));
        let (mut stdin, input) = (child.stdin.take().unwrap(), input.as_ref());
        let output = std::thread::scope(|scope| {
            // A program may refuse its input before it has read it all.
            scope.spawn(move || stdin.write_all(input).ok());
            child.wait_with_output().unwrap()
        });
        Ran {
            code: output.status.code().unwrap_or(-1),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }
}

impl Ran {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(
            self.code, code,
            "it printed:\n{}\n{}",
            self.stdout, self.stderr
        );
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        let parsed = serde_json::from_str(&self.stdout);
        assert!(
            parsed.is_ok(),
            "it printed no JSON:\n{}\n{}",
            self.stdout,
            self.stderr
        );
        parsed.unwrap()
    }

    pub fn json_lines(&self) -> Vec<Value> {
        self.stdout
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }
}
