//! `modhost plugin pack`.

use std::{path::PathBuf, process::ExitCode};

use clap::Args;
use modhost_devkit::{Build, Crate, Profile};
use modhost_policy::{Home, Scripts, write_shared};

use crate::{
    Result, launch,
    terminal::{plain, say},
    typescript,
};

#[derive(Args)]
pub struct Pack {
    /// The mod's folder. Its source, if it has any, is built first
    #[arg(default_value = ".")]
    dir: PathBuf,
    /// Where to write it [default: NAME.wasm]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
}

impl Pack {
    pub fn run(self) -> Result {
        if let Some(source) = Crate::find(&self.dir, &Home::from_env()?) {
            let build = Build {
                profile: Profile::Optimised,
                output: launch::build_output(),
            };
            launch::block_on(async move { Ok(source.build(build).await?) })?;
        }
        let package = typescript::reader().open(&self.dir)?;
        let packed = package.pack()?;
        let file = self
            .output
            .unwrap_or_else(|| format!("{}.wasm", package.manifest.name).into());
        let shown = plain(file.display());
        write_shared(&file, packed.bytes())
            .map_err(|error| format!("cannot write {shown}: {error}"))?;
        say!(
            "Packed {shown} ({} KiB)\nsha256 = \"{}\"",
            packed.bytes().len().div_ceil(1 << 10),
            packed.digest()
        )?;
        Ok(ExitCode::SUCCESS)
    }
}
