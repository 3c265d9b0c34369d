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
    /// The folder that `--git-dir` or `GIT_DIR` names. Unknown unless it is called `.git`.
    pub git_dir: Option<Folder>,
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
        let folder = match global.operands.first() == Some(&subcommand) {
            true => global
                .values("C")
                .fold(command.folder.clone(), |folder, next| folder.join(next)),
            false => Folder::Unknown,
        };
        let variable = command
            .assignments
            .iter()
            .rfind(|set| &*set.name == "GIT_DIR");
        let git_dir = global
            .value("git-dir")
            .or(variable.map(|set| &set.value))
            .map(|path| {
                match path
                    .text()
                    .rsplit(['/', '\\'])
                    .find(|name| !name.is_empty())
                {
                    Some(".git") => folder.join(path),
                    _ => Folder::Unknown,
                }
            });
        Some(Self {
            folder: if git_dir.is_some() {
                Folder::Unknown
            } else {
                folder
            },
            git_dir,
            config: global.values("c").cloned().collect(),
            subcommand,
            args,
        })
    }
}
