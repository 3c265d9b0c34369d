//! volume-prune, image-prune-all and compose-down-volumes.

use modhost_sdk::shell::{Command, Dialect, Docker, Options, Word, read_or_guess};

use super::Refusal;
use crate::idioms;
use crate::options::Switches;

const PRUNE: Options = Options::go("a|all f|force filter= volumes h|help");
const LIST: Options = Options::go("f|filter= format=");
const DOWN: Options =
    Options::go("v|volume|volumes t|timeout= rmi= f|file= p|project-name= dry-run h|help");

pub fn judge(command: &Command, on: &Switches) -> Option<Refusal> {
    let readings = match command.is_computed() {
        true => [
            Docker::assume(&command.args, false),
            Docker::assume(&command.args, true)
                .filter(|_| idioms::may_be_compose(&command.written)),
        ],
        false => [Docker::of(command), None],
    };
    readings.iter().flatten().find_map(|docker| {
        if docker.compose {
            down(docker, on)
        } else {
            prune(docker, on)
        }
    })
}

fn prune(docker: &Docker, on: &Switches) -> Option<Refusal> {
    let args = PRUNE.read(&docker.args);
    let (group, action) = match docker.subcommand.text() {
        _ if args.has("help") => return None,
        "rmi" => ("image", "rm"),
        group => (group, args.operands.first()?.text()),
    };
    let lists_all = || {
        args.operands
            .iter()
            .any(|word| is_whole_listing(word, group))
    };
    let (volumes, images) = match (group, action) {
        ("volume", "prune") => (true, false),
        ("image", "prune") => (false, args.has("all")),
        ("system", "prune") => (args.has("volumes"), args.has("all")),
        ("system", "reset") => (true, true),
        ("volume", "rm" | "remove") => (args.has("all") || lists_all(), false),
        ("image", "rm" | "remove") => (false, args.has("all") || lists_all()),
        _ => return None,
    };
    if on.volume_prune && volumes {
        return Some(Refusal::new(
            "volume-prune",
            "Pruning volumes reaches every project on this Docker host, and a stopped project's volumes are \
             its databases. Find the one volume that you mean with `docker volume ls`, ask a person whether \
             it may go, and only then run `docker volume rm NAME`.",
        ));
    }
    (on.image_prune_all && images).then(|| {
        Refusal::new(
            "image-prune-all",
            "Pruning all unused images removes tagged ones too, and those are what the projects on this \
             Docker host roll back to. Run `docker image prune -f`, which removes only dangling images.",
        )
    })
}

/// Whether a word is `$(docker volume ls -q)` or its like, with nothing to narrow it.
fn is_whole_listing(word: &Word, group: &str) -> bool {
    let commands = read_or_guess(word.printed_by().unwrap_or_default(), Dialect::Bash);
    let Some(listing) = commands.first().and_then(Docker::of) else {
        return false;
    };
    let args = LIST.read(&listing.args);
    // An unused volume is one that a prune would take.
    let is_narrowed =
        (args.values("filter")).any(|filter| group == "image" || filter != "dangling=true");
    !is_narrowed && args.operands.len() == usize::from(listing.subcommand != "images")
}

fn down(docker: &Docker, on: &Switches) -> Option<Refusal> {
    let args = (on.compose_down_volumes && docker.subcommand == "down")
        .then(|| DOWN.read(&docker.args))?;
    (args.has("volumes") && !args.has_any(&["help", "dry-run"])).then(|| {
        Refusal::new(
            "compose-down-volumes",
            "With -v or --volumes, this also deletes the project's volumes, and its database with them. Run \
             the same command without that option: `docker compose down` removes the containers and keeps \
             the data.",
        )
    })
}
