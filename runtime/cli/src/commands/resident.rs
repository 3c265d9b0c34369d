//! `modhost resident`: the process that `modhost hook` starts to keep a session's mods alive.

use std::{process::ExitCode, sync::Arc};

use crate::{
    Result,
    launch::{self, ModFlags},
};

pub fn run(flags: ModFlags) -> Result {
    launch::block_on(modhost_bridge::resident::serve(Arc::new(flags)))?;
    Ok(ExitCode::SUCCESS)
}
