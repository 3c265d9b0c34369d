//! What a program starts, from its arguments alone.

mod containers;
mod each;
mod prefixes;
mod runners;
mod shells;
mod windows;

use crate::{Assignment, Command, Dialect, Docker, Folder, Git, Options, Word};

/// One command or script that a wrapper starts.
pub struct Launch {
    pub runs: Runs,
    pub assignments: Vec<Assignment>,
    /// None for the wrapper's own folder.
    pub folder: Option<Folder>,
    pub remote: bool,
    pub container: bool,
    /// Whether the wrapper keeps its input from what it starts.
    pub takes_stdin: bool,
    /// Whether it shares the variables and the folder of the shell that runs the wrapper.
    pub same_shell: bool,
    /// Whether its script may be in another language, so that a syntax error is no fault of the line.
    pub may_be_foreign: bool,
}

pub enum Runs {
    Words(Vec<Word>),
    Script {
        text: Word,
        dialect: Dialect,
        /// `$0`, `$1`…
        args: Option<Vec<Word>>,
    },
}

impl Launch {
    fn new(runs: Runs) -> Self {
        Self {
            runs,
            assignments: Vec::new(),
            folder: None,
            remote: false,
            container: false,
            takes_stdin: false,
            same_shell: false,
            may_be_foreign: false,
        }
    }

    fn words(words: &[Word]) -> Option<Self> {
        (!words.is_empty()).then(|| Self::new(Runs::Words(words.to_vec())))
    }

    fn script(text: &Word, dialect: Dialect) -> Self {
        Self::new(Runs::Script {
            text: text.clone(),
            dialect,
            args: None,
        })
    }

    /// The words joined by spaces and given to `sh -c`.
    fn joined(words: &[Word]) -> Option<Self> {
        (!words.is_empty()).then(|| Self::script(&Word::join(words), Dialect::Bash))
    }

    /// Shell text with more words after it, each of which stays one word.
    pub fn with_arguments(text: &str, words: &[Word]) -> Self {
        let quoted = words
            .iter()
            .map(|word| format!(" '{}'", word.text().replace('\'', r"'\''")));
        let text = format!("{text}{}", quoted.collect::<String>());
        Self::script(&text.as_str().into(), Dialect::Bash)
    }

    /// It runs on another machine, in the home folder.
    fn after_login(self) -> Self {
        Self {
            remote: true,
            folder: Some(Folder::Home("".into())),
            ..self
        }
    }

    /// A shell that reads its script from the command's input.
    fn stdin(command: &Command, dialect: Dialect) -> Option<Self> {
        Some(Self {
            takes_stdin: true,
            ..Self::script(command.stdin.as_ref()?, dialect)
        })
    }

    fn in_same_shell(self) -> Self {
        Self {
            same_shell: true,
            ..self
        }
    }

    fn in_folder(self, folder: Option<Folder>) -> Self {
        Self {
            folder: folder.or(self.folder),
            ..self
        }
    }
}

pub fn by(command: &Command) -> Vec<Launch> {
    let args = command.args.as_slice();
    let launch = match command.program.as_str() {
        "ssh" | "autossh" => return shells::ssh(command),
        "find" => return each::find(command),
        "xargs" => return each::xargs(command),
        "parallel" => return each::parallel(command),
        "git" => return git(command).unwrap_or_default(),
        program if shells::SHELLS.contains(&program) => shells::shell(command),
        "su" | "runuser" => shells::su(command),
        "eval" => Launch::joined(args.strip_prefix(&[Word::from("--")]).unwrap_or(args))
            .map(Launch::in_same_shell),
        "source" | "." => shells::source(command),
        "trap" => shells::trap(command),
        "script" => shells::script(command),
        "at" | "batch" => Launch::stdin(command, Dialect::Bash),
        program if Docker::PROGRAMS.contains(&program) => containers::docker(command),
        "kubectl" | "oc" => containers::kubectl(args),
        "pwsh" | "powershell" => windows::powershell(command),
        "invoke-expression" | "iex" => windows::invoke_expression(command),
        "start-process" | "saps" | "start" => windows::start_process(command),
        "cmd" => windows::cmd(args),
        "wsl" => windows::wsl(command),
        "plink" => windows::plink(command),
        "invoke-sshcommand" => windows::invoke_ssh_command(args),
        program if runners::is_runner(program) && command.text_of(&command.written).is_none() => {
            return runners::launches(command);
        }
        // In `$SUDO docker ps`, the first word may be a wrapper or nothing at all.
        _ if command.written.is_unknown() && command.written.may_split() => {
            Launch::words(args).filter(|_| !args[0].text().starts_with('-'))
        }
        _ => prefixes::launch(command).or_else(|| shells::own_script(command)),
    };
    Vec::from_iter(launch)
}

/// Whether a wrapper has effects of its own, and so is listed as well as what it starts. So is one
/// that runs a file, which something else may have changed since the line wrote it.
pub fn does_more(command: &Command) -> bool {
    let program = command.program.as_str();
    let is_shell = shells::SHELLS.contains(&program) || matches!(program, "source" | ".");
    let runs_file = command
        .files
        .iter()
        .any(|(path, _)| is_shell || *path == command.written);
    runs_file
        || command.is_computed()
        || runners::is_runner(program)
        || Docker::PROGRAMS.contains(&program)
        || matches!(program, "find" | "git" | "script" | "kubectl" | "oc")
}

fn git(command: &Command) -> Option<Vec<Launch>> {
    const FOREACH: Options = Options::gnu("recursive").until_operand();
    const REBASE: Options = Options::gnu("x|exec= s|strategy= X|strategy-option= onto=");
    if !command.args.iter().any(|arg| {
        matches!(arg.text(), "submodule" | "rebase" | "bisect") || arg.text().starts_with("alias.")
    }) {
        return None;
    }
    let git = Git::of(command)?;
    let alias = format!("alias.{}=", git.subcommand.text());
    if let Some(text) = git
        .config
        .iter()
        .rev()
        .find_map(|set| set.text().strip_prefix(&alias))
    {
        let text = text
            .strip_prefix('!')
            .map_or(format!("git {text}"), str::to_owned);
        return Some(vec![
            Launch::with_arguments(&text, &git.args).in_folder(Some(git.folder)),
        ]);
    }
    let after = |name: &str| {
        git.args
            .iter()
            .position(|arg| arg == name)
            .map(|at| &git.args[at + 1..])
    };
    let launches = match git.subcommand.text() {
        "submodule" => Vec::from_iter(Launch::joined(&FOREACH.read(after("foreach")?).operands)),
        "bisect" => Vec::from_iter(Launch::words(after("run")?)),
        "rebase" => REBASE
            .read(&git.args)
            .values("exec")
            .map(|text| Launch::script(text, Dialect::Bash))
            .collect(),
        _ => return None,
    };
    Some(
        launches
            .into_iter()
            .map(|launch| launch.in_folder(Some(Folder::Unknown)))
            .collect(),
    )
}
