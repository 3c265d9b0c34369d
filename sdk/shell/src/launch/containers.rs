//! Programs that run a command in a container.

use super::Launch;
use crate::{Args, Command, Docker, Folder, Options, Word};

/// `run` and `exec`, of docker and of compose, have about a hundred settings and these flags.
const RUN: Options = Options::go(
    "a= c= e= h= l= m= p= u= v= w|workdir= entrypoint= d|detach i|interactive t|tty T|no-TTY no-tty P|publish-all \
     q|quiet rm init privileged read-only sig-proxy no-healthcheck oom-kill-disable disable-content-trust \
     use-api-socket build no-deps quiet-pull quiet-build remove-orphans service-ports use-aliases dry-run",
)
.until_operand()
.others_take_values();

pub fn docker(command: &Command) -> Option<Launch> {
    let docker = Docker::of(command)?;
    let args = match (docker.subcommand.text(), docker.args.as_slice()) {
        ("run" | "exec", args) => RUN.read(args),
        ("container", [verb, args @ ..]) if verb == "run" || verb == "exec" => RUN.read(args),
        _ => return None,
    };
    inside(&args, docker.compose || args.has("interactive"))
}

pub fn kubectl(args: &[Word]) -> Option<Launch> {
    let (before, after) = args.split_at(args.iter().position(|arg| arg == "--")?);
    if !before
        .iter()
        .any(|arg| matches!(arg.text(), "exec" | "run" | "debug"))
    {
        return None;
    }
    let options = Options::go("i|stdin n= c= f= s=").read(before);
    Some(Launch {
        remote: true,
        ..contained(&after[1..], options.has("stdin"), None)?
    })
}

/// What follows the name of the image or the container.
fn inside(args: &Args, reads_stdin: bool) -> Option<Launch> {
    let words = args.operands.get(1..).filter(|_| !args.has("help"))?;
    let entrypoint = args.value("entrypoint").filter(|program| *program != "");
    let docker = Word::from("docker");
    let entrypoint = entrypoint.or(implies_docker(&args.operands).then_some(&docker));
    let words: Vec<_> = entrypoint.into_iter().chain(words).cloned().collect();
    contained(&words, reads_stdin, args.value("workdir"))
}

/// The `docker` image puts `docker` in front of a subcommand.
fn implies_docker(operands: &[Word]) -> bool {
    const GROUPS: &[&str] = &[
        "volume",
        "image",
        "system",
        "compose",
        "container",
        "network",
        "builder",
        "run",
        "exec",
    ];
    let [image, first, ..] = operands else {
        return false;
    };
    let name = image
        .text()
        .rsplit('/')
        .next()
        .and_then(|name| name.split([':', '@']).next());
    name == Some("docker") && (GROUPS.contains(&first.text()) || first.text().starts_with('-'))
}

fn contained(words: &[Word], reads_stdin: bool, folder: Option<&Word>) -> Option<Launch> {
    let folder = folder.map_or(Folder::Unknown, |folder| Folder::Unknown.join(folder));
    Some(Launch {
        container: true,
        takes_stdin: !reads_stdin,
        folder: Some(folder),
        ..Launch::words(words)?
    })
}
