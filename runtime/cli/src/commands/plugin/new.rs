//! `modhost plugin new`.

use std::{path::PathBuf, process::ExitCode};

use clap::{
    Args,
    builder::{PossibleValuesParser, TypedValueParser},
};
use modhost_devkit::Template;
use modhost_policy::Home;

use crate::{
    Result,
    terminal::{plain, say},
};

#[derive(Args)]
pub struct New {
    /// The mod's name, which is also its folder; a path such as tools/NAME will do
    name: PathBuf,
    /// What to start from
    #[arg(long, default_value = Template::ALL[0].name, value_parser = template())]
    template: Template,
}

fn template() -> impl TypedValueParser<Value = Template> {
    PossibleValuesParser::new(Template::ALL.map(|template| template.name)).try_map(|name| {
        Template::ALL
            .into_iter()
            .find(|one| one.name == name)
            .ok_or("no such template")
    })
}

impl New {
    pub fn run(self) -> Result {
        self.template.create(&self.name, &Home::from_env()?)?;
        let folder = plain(self.name.display());
        say!(
            "Made the {} {folder}. Its code is in src/lib.rs, and its tests in tests/cases.toml.",
            self.template.name
        )?;
        say!("  modhost plugin test {folder}    build it and run the tests")?;
        say!("  modhost plugin dev {folder}     do so on each save, and try commands")?;
        Ok(ExitCode::SUCCESS)
    }
}
