//! `modhost plugin enable`, `disable` and `remove`: edits to the user's config.

use std::process::ExitCode;

use clap::Args;
use modhost_policy::{ConfigFile, Entry, Layer, Mode, Request, Setup, Source, did_you_mean};

use super::list::warn_unless_running;
use crate::{
    Result,
    launch::ModFlags,
    terminal::{self, plain, say},
};

#[derive(Args)]
pub struct Named {
    /// The mod's name, as `plugin list` shows it
    pub name: String,
}

impl Named {
    pub fn switch_on(&self, flags: &ModFlags) -> Result<Request> {
        let (request, config) = self.find(flags)?;
        // A bundled mod keeps its line, which is what stops a project from switching it off.
        let is_bundled = request.bundled.iter().any(|one| one.name == self.name);
        if !is_bundled {
            config.clear_mode(&self.name)?;
        }
        if is_bundled || self.is_held_back(&request)? {
            config.set_mode(&self.name, Mode::On)?;
        }
        Ok(request)
    }

    pub fn switch_off(&self, flags: &ModFlags) -> Result<Request> {
        let (request, config) = self.find(flags)?;
        config.set_mode(&self.name, Mode::Off)?;
        Ok(request)
    }

    pub fn enable(self, flags: &ModFlags) -> Result {
        let request = self.switch_on(flags)?;
        say!("{} is on in your config.", self.name)?;
        warn_unless_running(&self.name, &request)?;
        Ok(ExitCode::SUCCESS)
    }

    pub fn disable(self, flags: &ModFlags) -> Result {
        let request = self.switch_off(flags)?;
        say!("{} is off in your config.", self.name)?;
        self.fail_if_running(&request)
    }

    pub fn remove(self, flags: &ModFlags) -> Result {
        let (request, config) = self.find(flags)?;
        let file = plain(request.scope.home().config_file().display());
        if config.remove(&self.name)? {
            say!("Removed {} from {file}.", self.name)?;
        } else {
            say!("{file} does not name {}.", self.name)?;
        }
        self.fail_if_running(&request)
    }

    fn find(&self, flags: &ModFlags) -> Result<(Request, ConfigFile)> {
        let request = flags.request_here()?;
        let setup = Setup::resolve(&request)?;
        let configured = setup.mods.iter().map(|one| one.name.as_str());
        let names: Vec<_> = configured
            .chain(request.bundled.iter().map(|bundled| bundled.name))
            .collect();
        if !names.contains(&self.name.as_str()) {
            let cure =
                did_you_mean(&self.name, names).map(|name| format!("did you mean `{name}`?"));
            let cure = cure.unwrap_or("`modhost plugin list` shows them".to_owned());
            return Err(format!("no mod is named `{}`; {cure}", self.name).into());
        }
        let config = ConfigFile::at(request.scope.home().config_file());
        Ok((request, config))
    }

    /// Whether another layer has the mod off, or in shadow mode.
    fn is_held_back(&self, request: &Request) -> Result<bool> {
        let mods = Setup::resolve(request)?.mods;
        let mut named = mods.iter().filter(|one| one.name == self.name);
        Ok(named.any(|one| match &one.entry {
            Some(Entry::Ready(spec)) => spec.mode != Mode::On,
            Some(Entry::Unavailable(unavailable)) => unavailable.mode != Mode::On,
            None => one.origin.source != Source::Unknown,
        }))
    }

    fn fail_if_running(&self, request: &Request) -> Result {
        let Some(warning) = self.still_runs(request)? else {
            return Ok(ExitCode::SUCCESS);
        };
        terminal::warn(warning);
        Ok(ExitCode::FAILURE)
    }

    /// Another layer may still run the mod, and the person must not think that it is gone.
    pub fn still_runs(&self, request: &Request) -> Result<Option<String>> {
        let setup = Setup::resolve(request)?;
        let is_this = |name: &str| name.split('@').next() == Some(&self.name);
        let Some(running) = setup
            .mods
            .iter()
            .find(|one| is_this(&one.name) && one.entry.is_some())
        else {
            return Ok(None);
        };
        let why = match running.origin.layer {
            Layer::Managed => "your administrator requires it".to_owned(),
            Layer::Project => {
                "this project's config names it; `modhost trust --decline` goes on without that"
                    .to_owned()
            }
            Layer::PluginDir => "--plugin-dir names it".to_owned(),
            Layer::User | Layer::Default => format!(
                "it is on by default; `modhost plugin disable {}` stops it",
                self.name
            ),
        };
        Ok(Some(format!("{} still runs here: {why}", self.name)))
    }
}
