//! `modhost resident`: the process that `modhost hook` starts to keep a session's mods alive.

use std::{path::PathBuf, process::ExitCode, sync::Arc};

use clap::Args;
use modhost_bridge::{Host, resident};

use crate::{
    Result,
    launch::{self, ModFlags},
};

#[derive(Args)]
pub struct Resident {
    /// Only compile the mods that run in this folder, into the cache
    #[arg(long, value_name = "DIR")]
    compile: Option<PathBuf>,
}

impl Resident {
    pub fn run(self, flags: ModFlags) -> Result {
        launch::block_on(async move {
            match self.compile {
                Some(folder) => resident::compile(&flags.setup(&folder)?).await,
                None => resident::serve(Arc::new(flags)).await?,
            }
            Ok(ExitCode::SUCCESS)
        })
    }
}
