//! `modhost plugin …`: writing, sharing and managing mods.

pub mod add;
mod build;
mod dev;
pub mod list;
mod new;
mod pack;
pub mod switch;
mod test;
mod validate;

use clap::Subcommand;
use modhost_policy::Source;
use modhost_protocol::Plain;

use crate::{Result, launch::ModFlags, terminal::plain};

#[derive(Subcommand)]
pub enum Plugin {
    /// Make a small mod that works, with tests
    New(Box<new::New>),
    /// Build a Rust mod's mod.wasm, or check a TypeScript mod and write its types
    Build(build::Build),
    /// Run a mod's cases, in a scripted world
    Test(test::Test),
    /// Check a mod before it is loaded, and say what it does
    Validate(validate::Validate),
    /// Reload and test a mod on each save, and try commands on it
    Dev(dev::Dev),
    /// Make one .wasm file of a mod, with its manifest inside
    Pack(pack::Pack),
    /// Show what a mod can do, and add it to your config if you agree
    Add(add::Add),
    /// List the mods, and whether each one runs here
    List(list::List),
    /// Take a mod out of your config
    Remove(switch::Named),
    /// Switch a mod on in your config
    Enable(switch::Named),
    /// Switch a mod off in your config
    Disable(switch::Named),
}

impl Plugin {
    pub fn run(self, flags: ModFlags) -> Result {
        match self {
            Self::New(new) => new.run(),
            Self::Build(build) => build.run(),
            Self::Test(test) => test.run(),
            Self::Validate(validate) => validate.run(),
            Self::Dev(dev) => dev.run(flags),
            Self::Pack(pack) => pack.run(),
            Self::Add(add) => add.run(&flags),
            Self::List(list) => list.run(&flags),
            Self::Remove(named) => named.remove(&flags),
            Self::Enable(named) => named.enable(&flags),
            Self::Disable(named) => named.disable(&flags),
        }
    }
}

pub fn describe_source(source: &Source) -> Plain {
    match source {
        Source::Bundled => plain("bundled"),
        Source::Path(path) => plain(path.display()),
        Source::Url(url) => plain(url),
        Source::Unknown => plain("no source"),
    }
}
