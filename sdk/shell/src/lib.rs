//! Reads a command line into the programs that it would run. It runs nothing, opens no file and
//! knows no rule: mods and permission rules judge what it finds.
//!
//! ```
//! use modhost_shell::{Dialect, read};
//!
//! let line = "echo 'terraform destroy'; ssh vps 'cd infra && sudo terraform -chdir=prod destroy'";
//! let commands = read(line, Dialect::Bash)?;
//! let found: Vec<_> = commands.iter().filter(|c| c.is(["terraform", "destroy"])).collect();
//! assert_eq!(found.len(), 1);
//! assert!(found[0].remote);
//! # Ok::<(), modhost_shell::ReadError>(())
//! ```
//!
//! `syntax` turns either dialect into one tree. `reader` walks the tree and expands its words.
//! `launch` knows which programs start others, and hands their words or scripts back to `reader`.

mod command;
mod docker;
mod folder;
mod git;
mod launch;
mod limits;
mod options;
mod reader;
mod syntax;
mod word;

pub use command::{Access, Assignment, Command, Link, Redirection, Wrapper};
pub use docker::Docker;
pub use folder::Folder;
pub use git::Git;
pub use options::{Args, Options};
pub use word::Word;

/// The language of a command line.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Dialect {
    /// Bash, and the other shells of its family.
    #[default]
    Bash,
    /// PowerShell.
    PowerShell,
}

/// Why a line, or a script inside it, could not be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ReadError {
    /// The text is not valid in its dialect.
    #[error("{0}")]
    Syntax(&'static str),
    /// Brackets, blocks or wrappers are nested past the limit.
    #[error("it is nested too deeply")]
    TooDeep,
    /// The text, or what it expands to, is past the limit.
    #[error("it is too long")]
    TooLong,
}

/// Every program that `line` would run, in order.
pub fn read(line: &str, dialect: Dialect) -> Result<Vec<Command>, ReadError> {
    match reader::read(line, dialect) {
        (commands, None) => Ok(commands),
        (_, Some(error)) => Err(error),
    }
}

/// As [`read`], but a line that cannot be read still gives an answer that errs towards finding
/// programs.
///
/// The statements before a syntax error are read exactly, since a shell runs them. The rest is cut
/// at every separator, bracket and quote. What lies past a limit is stood for by one last command,
/// which is [`unread`](Command::unread) and matches everything.
pub fn read_or_guess(line: &str, dialect: Dialect) -> Vec<Command> {
    reader::read(line, dialect).0
}
