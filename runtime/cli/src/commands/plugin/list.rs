//! `modhost plugin list`.

use std::process::ExitCode;

use clap::Args;
use modhost_policy::{Ability, Configured, Entry, Layer, Mode, Request, Role, Setup, Source};
use serde::Serialize;

use super::describe_source;
use crate::{
    Result,
    launch::ModFlags,
    terminal::{self, DIM, GREEN, RED, YELLOW, plain, say},
};

#[derive(Args)]
pub struct List {
    /// Print JSON, with all that each mod can do
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
pub struct Row {
    pub name: String,
    pub state: State,
    pub role: Option<Role>,
    pub version: Option<String>,
    pub layer: Layer,
    pub source: Source,
    pub problem: Option<String>,
    pub abilities: Vec<Ability>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    On,
    Shadow,
    Off,
    Unavailable,
}

impl State {
    pub fn word(self) -> &'static str {
        match self {
            Self::On => "on",
            Self::Shadow => "shadow",
            Self::Off => "off",
            Self::Unavailable => "unavailable",
        }
    }
}

impl Row {
    pub fn new(configured: &Configured) -> Self {
        let off = Self {
            name: configured.name.clone(),
            state: State::Off,
            role: configured.entry.as_ref().map(Entry::role),
            version: None,
            layer: configured.origin.layer,
            source: configured.origin.source.clone(),
            problem: None,
            abilities: Vec::new(),
        };
        match &configured.entry {
            None => off,
            Some(Entry::Ready(spec)) => Self {
                state: if spec.mode == Mode::Shadow {
                    State::Shadow
                } else {
                    State::On
                },
                version: Some(spec.manifest.version.clone()),
                abilities: spec.powers().describe(),
                ..off
            },
            Some(Entry::Unavailable(unavailable)) => Self {
                state: State::Unavailable,
                problem: Some(format!("{}\n{}", unavailable.reason, unavailable.cure)),
                ..off
            },
        }
    }

    fn warn(&self) {
        if let Some(problem) = &self.problem {
            terminal::warn(format_args!("{} is not running: {problem}", self.name));
        }
    }
}

impl List {
    pub fn run(self, flags: &ModFlags) -> Result {
        let setup = Setup::resolve(&flags.request_here()?)?;
        let rows: Vec<_> = setup.mods.iter().map(Row::new).collect();
        if self.json {
            say!("{}", serde_json::to_string_pretty(&rows)?)?;
            return Ok(ExitCode::SUCCESS);
        }
        let width = rows
            .iter()
            .map(|row| row.name.len())
            .max()
            .unwrap_or_default();
        say!(
            "{DIM}{:width$}  {:11}  {:8}  {:8}  {:10}  SOURCE{DIM:#}",
            "MOD",
            "STATE",
            "ROLE",
            "VERSION",
            "SET BY"
        )?;
        for row in &rows {
            let state = row.state.word();
            let style = match row.state {
                State::On => GREEN,
                State::Shadow => YELLOW,
                State::Off => DIM,
                State::Unavailable => RED,
            };
            let role = row.role.map(|role| role.to_string()).unwrap_or_default();
            let version = plain(row.version.as_deref().unwrap_or_default());
            let source = describe_source(&row.source);
            say!(
                "{:width$}  {style}{state:11}{style:#}  {role:8}  {version:8}  {:10}  {source}",
                row.name,
                row.layer
            )?;
        }
        rows.iter().for_each(Row::warn);
        setup.notices.iter().for_each(terminal::warn);
        Ok(ExitCode::SUCCESS)
    }
}

/// After a change to the config, tells the person if the mod still does not run, and why.
pub fn warn_unless_running(name: &str, request: &Request) -> Result<()> {
    let setup = Setup::resolve(request)?;
    for row in setup
        .mods
        .iter()
        .filter(|one| one.name == name)
        .map(Row::new)
    {
        row.warn();
        if matches!((row.state, &row.source), (State::Off, Source::Unknown)) {
            terminal::warn(format_args!("nothing brings a mod named {name} here"));
        } else if matches!(row.state, State::Off) {
            terminal::warn(format_args!(
                "{name} is switched off by the {} config",
                row.layer
            ));
        }
    }
    Ok(())
}
