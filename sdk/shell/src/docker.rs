//! A docker or compose command, past its global options.

use crate::{Command, Options, Word};

const DOCKER: Options =
    Options::go("config= c|context= H|host= l|log-level= tlscacert= tlscert= tlskey= connection= url= h|help v|version").until_operand();

const COMPOSE: Options = Options::go(
    "f|file= p|project-name= profile= env-file= project-directory= ansi= progress= parallel= c|context= H|host= \
     log-level= tlscacert= tlscert= tlskey= dry-run h|help version",
)
.until_operand();

/// A docker or compose command, past its global options.
///
/// ```
/// use modhost_shell::{Dialect, Docker, read};
///
/// let commands = read("docker -c prod compose -f down.yml up -d", Dialect::Bash)?;
/// let docker = Docker::of(&commands[0]).unwrap();
/// assert!(docker.compose && docker.subcommand == "up");
/// # Ok::<(), modhost_shell::ReadError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Docker {
    /// Whether it is `docker compose` or `docker-compose`.
    pub compose: bool,
    /// `volume`, `run`, or compose's `down`, and so on.
    pub subcommand: Word,
    /// The words after the subcommand.
    pub args: Vec<Word>,
}

impl Docker {
    /// docker, and the programs that copy its command line.
    pub const PROGRAMS: &[&str] = &[
        "docker",
        "docker-compose",
        "podman",
        "podman-compose",
        "nerdctl",
    ];

    /// None for another program, and where nothing would be done: with no subcommand, or with a
    /// global `--help`, `--version` or `--dry-run`.
    pub fn of(command: &Command) -> Option<Self> {
        let program = command.program.as_str();
        Self::PROGRAMS
            .contains(&program)
            .then(|| Self::assume(&command.args, program.ends_with("-compose")))?
    }

    /// As [`of`](Self::of), from the arguments alone. For a computed program, such as `$COMPOSE down`.
    pub fn assume(args: &[Word], compose: bool) -> Option<Self> {
        let options = if compose { COMPOSE } else { DOCKER };
        let global = options.read(args);
        if global.has_any(&["help", "version", "dry-run"]) {
            return None;
        }
        match global.subcommand(&options)? {
            (subcommand, args) if subcommand == "compose" && !compose => Self::assume(&args, true),
            (subcommand, args) => Some(Self {
                compose,
                subcommand,
                args,
            }),
        }
    }
}
