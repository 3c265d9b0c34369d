//! What a new conversation would be sent, what waits, what is left out, and why. It comes from the
//! code that agents use, and needs no model.

mod instructions;
mod layout;
mod library;

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use modhost_policy::FileError;
use serde::Serialize;

use super::{
    Level, git,
    instructions::{Gate, Survey},
    memory::Memory,
    tokens,
};
use crate::Harness;

/// The context of a session, source by source. [`Report::lines`] lays it out.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Report {
    /// About how many tokens are sent at the start, without the tools' descriptions.
    pub tokens: usize,
    /// Those that are sent at the start are in the order in which they are.
    pub sources: Vec<Row>,
    /// What reading the file that was asked about would add.
    pub reading: Option<Reading>,
    /// What a person should mend.
    pub warnings: Vec<Warning>,
    #[serde(skip)]
    project: PathBuf,
    #[serde(skip)]
    user: Option<PathBuf>,
}

/// One source of context.
#[derive(Clone, Debug, Serialize)]
pub struct Row {
    /// What sort of source it is.
    pub kind: Kind,
    /// The name of a skill or a subagent, or of what has no file.
    pub name: Option<String>,
    /// Its file.
    pub path: Option<String>,
    /// Whose it is.
    pub level: Level,
    /// What becomes of it.
    pub status: Status,
    /// About how many tokens it takes once it is sent. For a skill or a subagent, that is its listing.
    pub tokens: usize,
    /// What brings it in, or why it is cut or left out.
    pub why: Option<String>,
}

/// A sort of source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    /// The system prompt.
    System,
    /// A CLAUDE.md or its like.
    Instructions,
    /// A file in a `rules` folder.
    Rule,
    /// What another file names with `@`.
    Import,
    /// The index of the auto memory.
    Memory,
    /// The git status.
    Git,
    /// A skill or a command.
    Skill,
    /// A subagent.
    Subagent,
}

/// What becomes of a source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    /// It is sent.
    Sent,
    /// A part of it is sent.
    Cut,
    /// It is sent once something calls for it.
    Waiting,
    /// Another takes its place.
    Shadowed,
    /// A setting, a limit, or its name or place keeps it out.
    Excluded,
    /// It needs trust, or a permission rule covers it.
    Withheld,
    /// It cannot be read or understood.
    Broken,
}

/// What reading a file would add to a new conversation.
#[derive(Clone, Debug, Serialize)]
pub struct Reading {
    /// The file.
    pub file: String,
    /// In order.
    pub adds: Vec<Row>,
}

/// Something wrong in a file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Warning {
    /// The file.
    pub file: String,
    /// The line, counted from 1.
    pub line: Option<usize>,
    /// What is wrong.
    pub problem: String,
    /// What to do.
    pub cure: Option<String>,
}

impl Report {
    /// Reads everything afresh. `file` is absolute and tidy, and need not exist.
    pub async fn of(harness: &Arc<Harness>, file: Option<PathBuf>) -> Self {
        let git = git::status(harness, &harness.places.start).await;
        let harness = Arc::clone(harness);
        let reading = tokio::task::spawn_blocking(move || {
            let mut report = Self {
                project: harness.places.project.clone(),
                user: harness.places.scope.user_folder().map(Path::to_owned),
                ..Self::default()
            };
            let (survey, file) = (Survey::of(&Gate::of(&harness)), file.as_deref());
            let window = harness.models.window(&report.add_system(&harness));
            report.add_instructions(&harness, &survey, file);
            report.add_memory(&harness);
            report.add_git(&harness, git);
            report.add_library(&harness, window, &survey, file);
            report
        });
        reading.await.expect("reading files does not panic")
    }

    fn add_git(&mut self, harness: &Harness, status: Option<String>) {
        let row = Row::named(Kind::Git, "the git status", Level::BuiltIn);
        match status {
            Some(status) => self.add(row.sent(&status)),
            None if harness.settings.includes_git_status() => {}
            None => self.add(row.with(Status::Excluded, "includeGitInstructions is off")),
        }
    }

    fn add_memory(&mut self, harness: &Harness) {
        let Some(folder) = harness.places.memory() else {
            return;
        };
        let row = Row::file(Kind::Memory, &Memory::index_in(&folder), Level::User);
        if !harness.settings.has_auto_memory() {
            return self.add(row.with(Status::Excluded, "autoMemoryEnabled is off"));
        }
        match Memory::read(&folder) {
            Ok(memory) => {
                let row = row.sent(&memory.reminder());
                self.add(match memory.cut() {
                    Some(why) => row.with(Status::Cut, why),
                    None => row,
                });
            }
            Err(error) => {
                self.add(row.with(Status::Broken, error.problem()));
                self.warn(&error);
            }
        }
    }

    fn add(&mut self, row: Row) {
        if row.is_sent() {
            self.tokens += row.tokens;
        }
        self.sources.push(row);
    }

    fn warn(&mut self, error: &FileError) {
        let warning = Warning {
            file: error.file().display().to_string(),
            line: error.line(),
            problem: error.problem().to_owned(),
            cure: error.cure().map(str::to_owned),
        };
        if !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }
}

impl Row {
    fn named(kind: Kind, name: &str, level: Level) -> Self {
        Self {
            kind,
            name: Some(name.to_owned()),
            path: None,
            level,
            status: Status::Sent,
            tokens: 0,
            why: None,
        }
    }

    fn file(kind: Kind, path: &Path, level: Level) -> Self {
        Self {
            name: None,
            path: Some(path.display().to_string()),
            ..Self::named(kind, "", level)
        }
    }

    fn sent(self, text: &str) -> Self {
        let tokens = tokens::estimate(text);
        Self { tokens, ..self }
    }

    fn with(self, status: Status, why: impl ToString) -> Self {
        let why = Some(why.to_string());
        Self {
            status,
            why,
            ..self
        }
    }

    fn is_sent(&self) -> bool {
        matches!(self.status, Status::Sent | Status::Cut)
    }
}
