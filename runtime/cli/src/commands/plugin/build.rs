//! `modhost plugin build`.

use std::{path::PathBuf, process::ExitCode};

use clap::Args;
use modhost_devkit::{BuildError, Crate, Output, Profile, TYPES_FILE, write_types};
use modhost_policy::{FileError, Home, Manifest, Scripts};

use crate::{
    Result, launch,
    terminal::{self, plain, say},
    typescript,
};

#[derive(Args)]
#[command(
    after_help = "Building a Rust mod runs the folder's build scripts and macros with all of your rights."
)]
pub struct Build {
    /// The mod's folder
    #[arg(default_value = ".")]
    dir: PathBuf,
}

impl Build {
    pub fn run(self) -> Result {
        if typescript::reader().is_in(&self.dir) {
            return self.check_typescript();
        }
        Manifest::read(&self.dir.join("mod.toml"))?;
        let source = Crate::find(&self.dir, &Home::from_env()?).ok_or_else(|| {
            FileError::new(&self.dir, "there is no Cargo.toml, and so nothing to build")
                .with_cure("start a mod with `modhost plugin new NAME`")
        })?;
        let build = modhost_devkit::Build {
            profile: Profile::Optimised,
            output: Output::Shown,
        };
        launch::block_on(async move {
            match source.build(build).await {
                Ok(()) => say!("Built {}", plain(self.dir.join("mod.wasm").display()))?,
                Err(error @ BuildError::Failed(_)) => {
                    terminal::report(&error);
                    return Ok(ExitCode::FAILURE);
                }
                Err(error) => return Err(error.into()),
            }
            Ok(ExitCode::SUCCESS)
        })
    }

    fn check_typescript(&self) -> Result {
        write_types(&self.dir)?;
        if let Err(error) = typescript::reader().open(&self.dir) {
            terminal::report(&error);
            return Ok(ExitCode::FAILURE);
        }
        typescript::prepare_for(&self.dir, &Home::from_env()?);
        say!(
            "Its source reads, and needs no build. Its types are in {}.",
            plain(self.dir.join(TYPES_FILE).display())
        )?;
        Ok(ExitCode::SUCCESS)
    }
}
