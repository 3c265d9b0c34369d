//! Running programs.

use std::{borrow::Cow, time::Duration};

use super::milliseconds;
use crate::{Error, Host, Result, wit::process};

impl Host {
    /// A program to run, with no shell. Needs a template under `process` in the manifest that
    /// matches the whole line.
    ///
    /// ```no_run
    /// # use modhost_sdk::prelude::*;
    /// # async fn example(host: Host) -> Result<()> {
    /// let branch = host.program("git", ["branch", "--show-current"]).output().await?;
    /// # Ok(()) }
    /// ```
    pub fn program(self, name: &str, arguments: impl IntoIterator<Item: AsRef<str>>) -> Program {
        let arguments = arguments.into_iter().map(|word| word.as_ref().to_owned());
        Program(process::Program {
            argv: [name.to_owned()].into_iter().chain(arguments).collect(),
            folder: None,
            stdin: Vec::new(),
            timeout_ms: None,
        })
    }
}

/// A program that has not run yet.
#[derive(Clone, Debug)]
#[must_use = "a program does nothing until it is run"]
pub struct Program(process::Program);

impl Program {
    /// Runs it here instead of in the project's root. A folder outside the project and its
    /// worktrees needs a glob under `folders` in the manifest.
    pub fn folder(mut self, folder: impl Into<String>) -> Self {
        self.0.folder = Some(folder.into());
        self
    }

    /// Gives it this to read.
    pub fn stdin(mut self, input: impl Into<Vec<u8>>) -> Self {
        self.0.stdin = input.into();
        self
    }

    /// Kills it, with all that it started, after this long.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.0.timeout_ms = Some(milliseconds(timeout));
        self
    }

    /// Runs it to its end. An exit code other than 0 is no error here.
    pub async fn run(self) -> Result<Exit> {
        process::run(self.0)
            .await
            .map(Exit)
            .map_err(Error::from_host)
    }

    /// Runs it and gives what it printed, less the line ends at the end. Failing is an error.
    pub async fn output(self) -> Result<String> {
        let name = self.0.argv[0].clone();
        let exit = self.run().await?;
        if !exit.succeeded() {
            return Err(Error::new(format!(
                "{name} failed: {}",
                exit.stderr().trim()
            )));
        }
        Ok(exit.stdout().trim_end_matches(['\r', '\n']).to_owned())
    }
}

/// How a program ended.
#[derive(Clone, Debug)]
pub struct Exit(process::Exit);

impl Exit {
    /// Its exit code, or none if a signal ended it.
    pub fn code(&self) -> Option<i32> {
        self.0.code
    }

    /// Whether its exit code was 0.
    pub fn succeeded(&self) -> bool {
        self.0.code == Some(0)
    }

    /// Its standard output, as text.
    pub fn stdout(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.0.stdout)
    }

    /// Its standard output, as it was.
    pub fn stdout_bytes(&self) -> &[u8] {
        &self.0.stdout
    }

    /// Its standard error, as text.
    pub fn stderr(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.0.stderr)
    }
}
