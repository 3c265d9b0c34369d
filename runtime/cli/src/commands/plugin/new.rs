//! `modhost plugin new`.

use std::{path::PathBuf, process::ExitCode};

use clap::{
    Args, ValueEnum,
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
    /// What to write it in. TypeScript needs no toolchain
    #[arg(long, value_enum, default_value_t = Language::Rust)]
    lang: Language,
}

#[derive(Clone, Copy, ValueEnum)]
enum Language {
    Rust,
    #[value(alias = "typescript")]
    Ts,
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
        let (code, tests, first) = match self.lang {
            Language::Rust => {
                self.template.create(&self.name, &Home::from_env()?)?;
                ("src/lib.rs", "tests/cases.toml", "build it and ")
            }
            Language::Ts => {
                self.template.create_typescript(&self.name)?;
                ("hooks/register.ts", "tests/register.test.ts", "")
            }
        };
        let folder = plain(self.name.display());
        say!(
            "Made the {} {folder}. Its code is in {code}, and its tests in {tests}.",
            self.template.name
        )?;
        say!("  modhost plugin test {folder}    {first}run the tests")?;
        say!("  modhost plugin dev {folder}     do so on each save, and try commands")?;
        Ok(ExitCode::SUCCESS)
    }
}
