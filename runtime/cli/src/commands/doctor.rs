//! `modhost doctor`: prints what is wrong with the mods and the connected agents, and each cure.

use std::process::ExitCode;

use modhost_bridge::doctor::{Health, examine};

use crate::{
    Result,
    launch::{self, ModFlags},
    terminal::{BOLD, GREEN, RED, YELLOW, plain, say},
};

const INDENT: &str = "\n      ";

pub fn run(flags: ModFlags) -> Result {
    let folder = launch::current_dir()?;
    let findings = launch::block_on(async move { Ok(examine(&flags, &folder).await) })?;
    for finding in &findings {
        let (style, label) = match finding.health {
            Health::Good => (GREEN, "ok"),
            Health::Doubtful => (YELLOW, "note"),
            Health::Unguarded => (RED, "FAIL"),
        };
        let lines = finding
            .text
            .lines()
            .chain(finding.cure.iter().flat_map(|cure| cure.lines()));
        let text = plain(Vec::from_iter(lines).join(INDENT));
        say!(
            "{style}{label:6}{style:#}{BOLD}{}{BOLD:#}: {text}",
            plain(&finding.subject)
        )?;
    }
    let is_unguarded = findings
        .iter()
        .any(|finding| finding.health == Health::Unguarded);
    Ok(ExitCode::from(u8::from(is_unguarded)))
}
