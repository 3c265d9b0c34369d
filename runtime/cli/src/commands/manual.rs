//! `modhost completions` and `modhost man-pages`: the command line's own description, for shells and `man`.

use std::{
    io::{self, Write},
    path::PathBuf,
    process::ExitCode,
};

use clap::{Args, CommandFactory};
use clap_complete::{Shell, generate};

use crate::{Cli, Result};

#[derive(Args)]
pub struct Completions {
    /// The shell that will read them
    shell: Shell,
}

impl Completions {
    pub fn run(self) -> Result {
        // `generate` panics if it cannot write.
        let mut script = Vec::new();
        generate(self.shell, &mut Cli::command(), "modhost", &mut script);
        io::stdout().write_all(&script)?;
        Ok(ExitCode::SUCCESS)
    }
}

#[derive(Args)]
pub struct ManPages {
    /// The folder to write them in
    folder: PathBuf,
}

impl ManPages {
    pub fn run(self) -> Result {
        clap_mangen::generate_to(Cli::command(), &self.folder)
            .map_err(|error| format!("cannot write in {}: {error}", self.folder.display()))?;
        Ok(ExitCode::SUCCESS)
    }
}
