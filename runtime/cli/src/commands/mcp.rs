//! `modhost mcp`: serves the mods' tools to an MCP client.

use std::{process::ExitCode, sync::Arc};

use modhost_bridge::mcp;

use crate::{
    Result,
    launch::{self, ModFlags},
    terminal,
};

pub fn run(flags: ModFlags) -> Result {
    let folder = launch::current_dir()?;
    launch::block_on(mcp::serve(Arc::new(flags), folder, |text| {
        terminal::warn(text)
    }))?;
    Ok(ExitCode::SUCCESS)
}
