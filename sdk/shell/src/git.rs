//! A git command, past its global options.

use crate::{Command, Folder, Options, Word};

const GLOBAL: Options = Options::go(
    "C= c= config-env= git-dir= work-tree= namespace= attr-source= exec-path=? h|help v|version",
)
.until_operand();

/// A git command, past its global options.
///
/// ```
/// use modhost_shell::{Dialect, Git, read};
///
/// let commands = read("cd apps && git -C api -c color.ui=never push origin", Dialect::Bash)?;
/// let git = Git::of(&commands[1]).unwrap();
/// assert_eq!((git.subcommand.text(), git.folder.path()), ("push", Some("apps/api")));
/// # Ok::<(), modhost_shell::ReadError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Git {
    /// The command's folder after each `-C`. Unknown when `--git-dir` or `GIT_DIR` names the repository.
    pub folder: Folder,
    /// Each `-c name=value`.
    pub config: Vec<Word>,
    /// `push`, `commit` and so on.
    pub subcommand: Word,
    /// The words after the subcommand.
    pub args: Vec<Word>,
}

impl Git {
    /// None for another program, and for git with no subcommand, `--help` or `--version`.
    pub fn of(command: &Command) -> Option<Self> {
        (command.program == "git").then(|| Self::assume(command))?
    }

    /// As [`of`](Self::of), whatever the program is called. For a computed one, such as `$GIT push`.
    pub fn assume(command: &Command) -> Option<Self> {
        let global = GLOBAL.read(&command.args);
        if global.has_any(&["help", "version"]) {
            return None;
        }
        let (subcommand, args) = global.subcommand(&GLOBAL)?;
        let elsewhere = global.has("git-dir")
            || global.operands.first() != Some(&subcommand)
            || command
                .assignments
                .iter()
                .any(|set| &*set.name == "GIT_DIR");
        let folder = match elsewhere {
            true => Folder::Unknown,
            false => global
                .values("C")
                .fold(command.folder.clone(), |folder, next| folder.join(next)),
        };
        Some(Self {
            folder,
            config: global.values("c").cloned().collect(),
            subcommand,
            args,
        })
    }
}
