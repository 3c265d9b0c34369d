//! `modhost plugin add`: consent to a mod.

use std::{io, path::Path, process::ExitCode};

use clap::Args;
use modhost_devkit::load_shut;
use modhost_policy::{Offer, Update};

use super::{describe_source, list::warn_unless_running};
use crate::{
    Result, download,
    launch::{self, ModFlags},
    terminal::{BOLD, DIM, YELLOW, confirm, list_abilities, plain, say},
};

#[derive(Args)]
pub struct Add {
    /// A mod's folder, a packed file, or the https URL of one
    #[arg(value_name = "PATH|URL")]
    place: String,
    /// Agree without being asked
    #[arg(long, short)]
    yes: bool,
}

impl Add {
    pub fn run(self, flags: &ModFlags) -> Result {
        let request = flags.request_here()?;
        let offer = if self.place.contains("://") {
            let url = self.place.clone();
            let bytes = launch::block_on(async move { download::fetch(&url).await })?;
            Offer::from_download(&self.place, bytes, &request)?
        } else {
            Offer::from_path(Path::new(&self.place), &request)?
        };
        let (spec, home) = (offer.spec.clone(), request.scope.home().clone());
        let tried = launch::block_on(async move { Ok(load_shut(spec, &home).await.map(drop)) })?;
        tried.map_err(|error| format!("{} was not added: {error}", self.place))?;
        show(&offer)?;
        let name = &offer.spec.manifest.name;
        if !self.yes && !confirm(&format!("Add {name}?"))? {
            say!("Nothing was added. In a script, agree with --yes.")?;
            return Ok(ExitCode::FAILURE);
        }
        offer.accept()?;
        say!(
            "Added {name} to {}.",
            plain(request.scope.home().config_file().display())
        )?;
        warn_unless_running(name, &request)?;
        Ok(ExitCode::SUCCESS)
    }
}

fn show(offer: &Offer) -> io::Result<()> {
    let manifest = &offer.spec.manifest;
    say!(
        "{BOLD}{}{BOLD:#} {} ({})",
        manifest.name,
        plain(&manifest.version),
        manifest.role
    )?;
    if !manifest.description.is_empty() {
        say!(
            "It says of itself: {}",
            modhost_protocol::Plain::line(&manifest.description)
        )?;
    }
    say!("{DIM}sha256 {}{DIM:#}\n", offer.sha256())?;
    list_abilities("It can", &offer.powers.describe())?;
    say!("")?;
    match (&offer.update, &offer.replaces) {
        (Some(Update { more, .. }), _) if !more.is_empty() => list_abilities(
            &format!("{YELLOW}Beyond the version that you added, it can{YELLOW:#}"),
            more,
        ),
        (Some(Update { changed: true, .. }), _) => {
            say!("Its code has changed. It asks for no more than before.")
        }
        (Some(_), _) => say!("It is the version that you added before."),
        (None, Some(source)) => {
            say!(
                "{YELLOW}It takes the place of your {}{YELLOW:#} ({}).",
                manifest.name,
                describe_source(source)
            )
        }
        (None, None) => Ok(()),
    }
}
