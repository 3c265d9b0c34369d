//! `modhost plugin validate`.

use std::{fmt::Display, io, path::PathBuf, process::ExitCode};

use clap::Args;
use modhost_devkit::{Summary, Validation};
use modhost_policy::Home;
use serde::Serialize;

use crate::{
    Result, agreement, launch,
    terminal::{self, BOLD, GREEN, RED, YELLOW, say},
    typescript,
};

#[derive(Args)]
#[command(
    after_help = "Exits with 0 if the mod is valid, and 1 if not. It builds only a folder that you have built before."
)]
pub struct Validate {
    /// The mod's folder, or a packed file
    #[arg(default_value = ".")]
    path: PathBuf,
    /// Check it with this option set, as a line of its config (repeatable)
    #[arg(long, value_name = "KEY = VALUE")]
    option: Vec<String>,
    /// Take warnings as errors
    #[arg(long)]
    strict: bool,
    /// Print what was found as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Json<'a> {
    valid: bool,
    #[serde(flatten)]
    validation: &'a Validation,
}

impl Validate {
    pub fn run(self) -> Result {
        let home = Home::from_env()?;
        typescript::prepare_for(&self.path, &home);
        launch::block_on(async move {
            let validation = &Validation::of(
                &self.path,
                &self.option.join("\n"),
                typescript::reader(),
                &home,
                launch::build_output(),
            )
            .await;
            let valid = validation.passes(self.strict);
            if self.json {
                say!("{}", terminal::json(&Json { valid, validation })?)?;
            } else {
                print(validation, valid)?;
            }
            Ok(ExitCode::from(u8::from(!valid)))
        })
    }
}

fn print(validation: &Validation, valid: bool) -> io::Result<()> {
    validation.summary.iter().try_for_each(describe)?;
    if let Some(found) = &validation.findings {
        terminal::print(agreement::findings(found))?;
    }
    if let Some(lines) = &validation.proposal {
        say!("It has no mod.toml. `modhost plugin add` would ask you to grant it:")?;
        lines.lines().try_for_each(|line| say!("  {line}"))?;
    }
    for warning in &validation.warnings {
        say!("{YELLOW}warning:{YELLOW:#} {warning}")?;
    }
    for error in &validation.errors {
        say!("{RED}error:{RED:#} {error}")?;
    }
    match valid {
        true => say!("{GREEN}valid{GREEN:#}"),
        false => say!("{RED}not valid{RED:#}"),
    }
}

fn describe(summary: &Summary) -> io::Result<()> {
    let Summary {
        name,
        version,
        role,
        description,
        ..
    } = summary;
    say!(
        "{}",
        format!("{BOLD}{name}{BOLD:#} {version} ({role})  {description}").trim_end()
    )?;
    list("It hooks", summary.hooks.iter())?;
    let tools = summary.tools.iter().map(|tool| format!("the tool {tool}"));
    list(
        "It offers",
        tools.chain(summary.commands.iter().map(|command| format!("/{command}"))),
    )?;
    terminal::list_abilities("It can", &summary.abilities)?;
    say!("If it fails, {}.", summary.on_failure)
}

fn list(heading: &str, items: impl Iterator<Item: Display>) -> io::Result<()> {
    for (index, item) in items.enumerate() {
        if index == 0 {
            say!("{heading}:")?;
        }
        say!("  - {item}")?;
    }
    Ok(())
}
