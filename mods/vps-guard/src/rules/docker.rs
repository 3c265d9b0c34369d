//! volume-prune, image-prune-all and compose-down-volumes.

use modhost_sdk::shell::{Command, Docker, Options};

use super::Refusal;
use crate::idioms;
use crate::options::Switches;

const PRUNE: Options = Options::go("a|all f|force filter= volumes h|help");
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
    let group = ["volume", "image", "system"]
        .into_iter()
        .find(|group| docker.subcommand == *group)?;
    let args = PRUNE.read(&docker.args);
    if args.has("help") || *args.operands.first()? != "prune" {
        return None;
    }
    if on.volume_prune && (group == "volume" || (group == "system" && args.has("volumes"))) {
        return Some(Refusal::new(
            "volume-prune",
            "Pruning volumes reaches every project on this Docker host, and a stopped project's volumes are \
             its databases. Find the one volume that you mean with `docker volume ls`, ask a person whether \
             it may go, and only then run `docker volume rm NAME`.",
        ));
    }
    (on.image_prune_all && group != "volume" && args.has("all")).then(|| {
        Refusal::new(
            "image-prune-all",
            "Pruning all unused images removes tagged ones too, and those are what the projects on this \
             Docker host roll back to. Run `docker image prune -f`, which removes only dangling images.",
        )
    })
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
