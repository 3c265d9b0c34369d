//! Putting modhost into an agent's settings, and taking it out again.
//!
//! Each function here only works out [`Edit`]s, so that a file that cannot be parsed is found
//! before any is written.

mod hooks;
mod json;
mod line;
mod made;
mod program;
mod server;
mod status_line;

use std::path::{Path, PathBuf};

pub(crate) use hooks::{Entry, read_line};
pub(crate) use json::Document;
use made::Made;
use modhost_policy::{FileError, read_file, write_atomically};
pub(crate) use program::locate;
pub use program::this_program;

use crate::Agent;

/// Claude Code keeps its history beside its MCP servers.
const SIZE_LIMIT: usize = 64 << 20;

/// One agent's settings, the user's or a project's.
#[derive(Clone, Debug)]
pub struct Settings {
    /// Whose they are.
    pub agent: Agent,
    /// Whether they are a project's.
    pub is_project: bool,
    pub(crate) hooks_file: PathBuf,
    servers_file: PathBuf,
}

/// A change to one file. A file that is not there is an empty text.
#[derive(Debug)]
pub struct Edit {
    /// The file.
    pub file: PathBuf,
    /// What it holds.
    pub before: String,
    /// What it is to hold.
    pub after: String,
    made: Made,
}

impl Settings {
    /// The user's, wherever the agent's own variable has moved them.
    pub fn of_user(agent: Agent) -> Result<Self, &'static str> {
        let variable = |name| {
            std::env::var_os(name)
                .filter(|value| !value.is_empty())
                .map(PathBuf::from)
        };
        let home =
            || variable("HOME").ok_or("HOME is not set, so the agent's settings cannot be found");
        let moved = variable(match agent {
            Agent::Claude => "CLAUDE_CONFIG_DIR",
            Agent::Codex => "CODEX_HOME",
            Agent::Gemini => "GEMINI_CLI_HOME",
        });
        let top = moved.clone().map_or_else(home, Ok)?;
        let folder = moved.filter(|_| agent != Agent::Gemini);
        Ok(Self::within(agent, &top, folder, false))
    }

    /// Those of the project at `root`.
    pub fn of_project(agent: Agent, root: &Path) -> Self {
        Self::within(agent, root, None, true)
    }

    fn within(agent: Agent, top: &Path, folder: Option<PathBuf>, is_project: bool) -> Self {
        let folder = folder.unwrap_or_else(|| top.join(format!(".{}", agent.name())));
        let settings = folder.join("settings.json");
        let (hooks_file, servers_file) = match agent {
            Agent::Claude if is_project => (settings, top.join(".mcp.json")),
            Agent::Claude => (settings, top.join(".claude.json")),
            Agent::Codex => (folder.join("hooks.json"), folder.join("config.toml")),
            Agent::Gemini => (settings.clone(), settings),
        };
        Self {
            agent,
            is_project,
            hooks_file,
            servers_file,
        }
    }

    /// What makes the agent run `program` for its hooks, its MCP server and its status line.
    pub fn connect(&self, program: &str) -> Result<Vec<Edit>, FileError> {
        self.check()?;
        let mut edits = self.set(Some(program))?;
        for edit in &mut edits {
            edit.made.note(&edit.before, &edit.after);
        }
        Ok(edits)
    }

    /// What undoes [`Self::connect`].
    pub fn disconnect(&self) -> Result<Vec<Edit>, FileError> {
        let mut edits = self.set(None)?;
        for edit in edits.iter_mut().filter(|edit| is_json(&edit.file)) {
            edit.after = revise(edit, |text| edit.made.unmake(text))?;
        }
        Ok(edits)
    }

    /// Whether the agent can read its files as they are.
    pub(crate) fn check(&self) -> Result<(), FileError> {
        for file in [&self.hooks_file, &self.servers_file]
            .into_iter()
            .filter(|file| is_json(file))
        {
            json::check(&read(file)?, self.agent).map_err(|problem| {
                FileError::new(
                    file,
                    format!("{} cannot read this file: {problem}", self.agent),
                )
                .with_cure("save it as plain JSON, and try again")
            })?;
        }
        Ok(())
    }

    fn set(&self, program: Option<&str>) -> Result<Vec<Edit>, FileError> {
        let mut edits = Vec::new();
        change(&mut edits, &self.hooks_file, |text| {
            let document = Document::parse(text)?;
            hooks::set(&document, self.agent, program)?;
            if self.agent.adapter().has_status_line() {
                status_line::set(&document, program, self.is_project)?;
            }
            Ok(document.into_text())
        })?;
        change(&mut edits, &self.servers_file, |text| match self.agent {
            Agent::Codex => server::set_in_toml(text, program),
            Agent::Claude | Agent::Gemini => server::set_in_json(text, program),
        })?;
        edits.retain(|edit| edit.before != edit.after);
        Ok(edits)
    }

    /// What the person must still tell the agent itself, once it is connected.
    pub fn trust_step(&self) -> Option<&'static str> {
        match (self.agent, self.is_project) {
            (Agent::Claude, false) => None,
            (Agent::Claude, true) => Some(
                "Claude Code will ask whether to trust this folder and its MCP server `modhost`: accept both.",
            ),
            (Agent::Codex, _) => Some(
                "Codex skips a hook without a word until you trust it: start `codex` here, \
                 trust the folder if it asks, and trust modhost's hooks in `/hooks`.",
            ),
            (Agent::Gemini, _) => Some(
                "Gemini CLI runs no hook in a folder that it does not trust: \
                 start `gemini` in each project, and trust the folder.",
            ),
        }
    }

    /// The hooks file as it is.
    pub(crate) fn read(&self) -> Result<Document, FileError> {
        read_json(&self.hooks_file)
    }

    /// The command of the status line that is set here, leaving out modhost's part.
    pub fn other_status_line(&self) -> Option<String> {
        status_line::other(&self.read().ok()?)
    }
}

impl Edit {
    /// Makes the change, so that a reader finds the old file or the new and never a mix.
    pub fn apply(&self) -> Result<(), FileError> {
        let written = if self.after.is_empty() && self.made.file && !self.file.is_symlink() {
            std::fs::remove_file(&self.file)
        } else {
            // Without the record, `disconnect` only leaves some empty lists behind.
            self.made.save(&self.file).ok();
            write_atomically(&self.file, self.after.as_bytes())
        };
        written
            .map_err(|error| FileError::new(&self.file, format!("cannot write this file: {error}")))
    }
}

fn is_json(file: &Path) -> bool {
    file.extension() == Some("json".as_ref())
}

/// Adds to a file's edit.
fn change(
    edits: &mut Vec<Edit>,
    file: &Path,
    make: impl FnOnce(&str) -> Result<String, String>,
) -> Result<(), FileError> {
    let mut edit = match edits.pop_if(|edit| edit.file == file) {
        Some(edit) => edit,
        None => {
            let before = read(file)?;
            Edit {
                file: file.to_owned(),
                made: Made::recall(file, &before),
                after: before.clone(),
                before,
            }
        }
    };
    edit.after = revise(&edit, make)?;
    edits.push(edit);
    Ok(())
}

/// What `make` makes of the edited text. A byte-order mark stays, unseen by it.
fn revise(
    edit: &Edit,
    make: impl FnOnce(&str) -> Result<String, String>,
) -> Result<String, FileError> {
    let text = edit.after.trim_start_matches('\u{feff}');
    let mark = &edit.after[..edit.after.len() - text.len()];
    let changed = make(text).map_err(|problem| {
        FileError::new(&edit.file, problem)
            .with_cure("nothing was changed; mend the file, and try again")
    })?;
    Ok(format!("{mark}{changed}"))
}

fn read(file: &Path) -> Result<String, FileError> {
    match read_file(file, SIZE_LIMIT) {
        Ok(bytes) => String::from_utf8(bytes).map_err(|_| {
            FileError::new(file, "this file is not UTF-8 text").with_cure("save it as UTF-8")
        }),
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(String::new()),
        Err(error) => Err(FileError::new(
            file,
            format!("cannot read this file: {error}"),
        )),
    }
}

pub(crate) fn read_json(file: &Path) -> Result<Document, FileError> {
    let text = read(file)?;
    Document::parse(text.trim_start_matches('\u{feff}'))
        .map_err(|problem| FileError::new(file, problem))
}
