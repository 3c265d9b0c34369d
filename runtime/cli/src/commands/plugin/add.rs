//! `modhost plugin add`: consent to a mod.

use std::{path::Path, process::ExitCode};

use clap::Args;
use modhost_devkit::load_shut;
use modhost_policy::{Offer, Request};

use super::list::warn_unless_running;
use crate::{
    Result, agreement, download,
    launch::{self, ModFlags},
    terminal::{confirm, plain, print, say},
    typescript,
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
        let (place, own) = (self.place.clone(), request.clone());
        let offer = launch::block_on(async move {
            let offer = read(&place, &own).await?;
            typescript::prepare(&offer.package, own.scope.home());
            tried(offer, &place, &own).await
        })?;
        print(agreement::offer(&offer))?;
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

/// The mod at a path or a URL, if it loads.
pub async fn offer(place: &str, request: &Request) -> Result<Offer> {
    tried(read(place, request).await?, place, request).await
}

async fn read(place: &str, request: &Request) -> Result<Offer> {
    Ok(if place.contains("://") {
        Offer::from_download(place, download::fetch(place).await?, request)?
    } else {
        Offer::from_path(Path::new(place), request)?
    })
}

async fn tried(offer: Offer, place: &str, request: &Request) -> Result<Offer> {
    let tried = load_shut(offer.spec.clone(), request.scope.home()).await;
    tried.map_err(|error| format!("{place} was not added: {error}"))?;
    Ok(offer)
}
