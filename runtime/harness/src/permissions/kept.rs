//! The approvals that a person gave for more than one call.

use std::{
    collections::BTreeSet,
    fmt, io,
    path::{Path, PathBuf},
};

use modhost_policy::{FileError, parse_json, read_text, write_atomically};
use serde::{Deserialize, Serialize};

use super::{Permissions, Rule};

const VERSION: u32 = 1;

/// What an "always" approves. It displays as what follows that word.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Keep {
    /// This very command line, in this project, for good.
    Command(String),
    /// Edits in the working folders, until exit.
    Edits,
    /// Fetching from this host, until exit.
    Host(String),
    /// This tool, until exit.
    Tool(String),
}

impl fmt::Display for Keep {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Command(_) => f.write_str("allow this command in this project"),
            Self::Edits => f.write_str("allow edits in this project, until exit"),
            Self::Host(name) | Self::Tool(name) => write!(f, "allow {name}, until exit"),
        }
    }
}

/// Commands are kept among modhost's own files, where neither the project nor the model can add one.
pub(super) struct Kept {
    file: PathBuf,
    approvals: BTreeSet<Keep>,
}

#[derive(Default, Serialize, Deserialize)]
struct Stored {
    version: u32,
    commands: BTreeSet<String>,
}

impl Stored {
    fn read(file: &Path) -> Result<BTreeSet<String>, FileError> {
        let stored: Self = parse_json(read_text(file)?.as_deref(), file)?;
        if stored.version > VERSION {
            return Err(
                FileError::new(file, "a newer modhost wrote this").with_cure("update modhost")
            );
        }
        Ok(stored.commands)
    }
}

impl Kept {
    pub fn load(file: PathBuf) -> Result<Self, FileError> {
        let approvals = Stored::read(&file)?
            .into_iter()
            .map(Keep::Command)
            .collect();
        Ok(Self { file, approvals })
    }

    pub fn has(&self, keep: &Keep) -> bool {
        self.approvals.contains(keep)
    }

    pub fn add(&mut self, keep: Keep) -> io::Result<()> {
        self.set(keep, true)
    }

    fn set(&mut self, keep: Keep, is_kept: bool) -> io::Result<()> {
        match is_kept {
            true => self.approvals.insert(keep.clone()),
            false => self.approvals.remove(&keep),
        };
        let Keep::Command(line) = keep else {
            return Ok(());
        };
        // Another session may have added some since.
        let mut commands = Stored::read(&self.file).map_err(io::Error::other)?;
        commands.retain(|other| *other != line);
        commands.extend(is_kept.then_some(line));
        let version = VERSION;
        write_atomically(
            &self.file,
            &serde_json::to_vec_pretty(&Stored { version, commands })?,
        )
    }
}

impl Permissions {
    /// The deny, ask and allow rules, as they were written.
    pub fn rules(&self) -> [Vec<String>; 3] {
        let texts = |rules: &[Rule]| rules.iter().map(|rule| rule.text.clone()).collect();
        [texts(&self.deny), texts(&self.ask), texts(&self.allow)]
    }

    /// What the person has said "always" to.
    pub fn approvals(&self) -> Vec<Keep> {
        self.kept.lock().approvals.iter().cloned().collect()
    }

    /// Takes an approval back.
    pub fn forget(&self, keep: Keep) -> io::Result<()> {
        self.kept.lock().set(keep, false)
    }
}
