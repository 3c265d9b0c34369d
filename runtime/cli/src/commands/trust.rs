//! `modhost trust`: shows what a project asks for, and records the person's decision.

use std::{io, process::ExitCode};

use clap::{Args, builder::styling::Style};
use modhost_harness::context::outside_files;
use modhost_policy::{AskedMod, Mode, Request, Review, Setup, Source, Standing};

use super::plugin::describe_source;
use crate::{
    Result, download,
    launch::{self, ModFlags},
    terminal::{BOLD, DIM, GREEN, RED, YELLOW, confirm, list_abilities, plain, say},
};

#[derive(Args)]
pub struct Trust {
    /// Go on without this project's config, and drop any trust in it
    #[arg(long, conflicts_with_all = ["yes", "build", "no_build"])]
    decline: bool,
    /// Fetch the mods that it pins, and trust it, without being asked
    #[arg(long, short)]
    yes: bool,
    /// Let modhost build this mod of the project's from source, now and on each save (repeatable)
    #[arg(long, value_name = "MOD")]
    build: Vec<String>,
    /// Stop building this mod of the project's (repeatable)
    #[arg(long, value_name = "MOD")]
    no_build: Vec<String>,
}

impl Trust {
    pub fn run(self) -> Result {
        let request = ModFlags::default().request_here()?;
        let project = plain(request.scope.project().root().display());
        if self.decline {
            modhost_policy::decline(&request.scope)?;
            say!("Going on without the config of {project}. `modhost trust` takes it up again.")?;
            return Ok(ExitCode::SUCCESS);
        }

        let mut review = Review::read(&request)?;
        if !review.downloads.is_empty() {
            say!("{BOLD}{project}{BOLD:#} names mods that must be fetched to be shown:")?;
            for download in &review.downloads {
                say!("  {}  {}", download.name, plain(&download.url))?;
            }
            if !self.yes && !confirm("Fetch them? Nothing of theirs runs yet.")? {
                return unchanged();
            }
            review = fetched(review, &request)?;
        }
        review.ask_to_send(&outside_files(&request, &launch::current_dir()?)?);
        let sources: Vec<_> = review
            .mods
            .iter()
            .filter(|asked| asked.has_source)
            .collect();
        if let Some(unknown) = self
            .build
            .iter()
            .chain(&self.no_build)
            .find(|name| sources.iter().all(|asked| asked.name != **name))
        {
            return Err(format!("this project has no mod in source form named `{unknown}`").into());
        }
        let has_news = self.build.len() + self.no_build.len() + review.downloads.len() > 0;
        match Setup::resolve(&request).map(|setup| setup.standing) {
            Ok(Standing::NoConfig) if review.is_settled() => {
                return done(&format!("{project} asks for nothing."));
            }
            Ok(Standing::Trusted) if review.is_settled() && !has_news => {
                say!("{project} is trusted, and nothing has changed.")?;
                review.mods.iter().try_for_each(show_leave_to_build)?;
                return Ok(ExitCode::SUCCESS);
            }
            _ => {}
        }

        say!("{BOLD}{project}{BOLD:#} asks for this:\n")?;
        show(&review)?;
        if !self.yes && !confirm("Trust it?")? {
            return unchanged();
        }
        let mut rebuild = Vec::new();
        for asked in sources {
            if self.may_build(asked)? {
                rebuild.push(asked.name.as_str());
            }
        }
        review.accept(&rebuild)?;
        done("Trusted. Until you trust an edit, this copy holds.")
    }

    fn may_build(&self, asked: &AskedMod) -> Result<bool> {
        if self.no_build.contains(&asked.name) {
            return Ok(false);
        }
        if asked.origin.may_build || self.build.contains(&asked.name) {
            return Ok(true);
        }
        let name = &asked.name;
        let question = format!(
            "Build {name} from source, now and whenever it changes? Building runs its code outside the sandbox."
        );
        Ok(!self.yes && confirm(&question)?)
    }
}

/// The review once its downloads are here. A mod that could not be fetched has that as its problem.
fn fetched(review: Review, request: &Request) -> Result<Review> {
    let mut failures = Vec::new();
    for wanted in review.downloads {
        let (source, home) = (
            Source::Url(wanted.url.clone()),
            request.scope.home().clone(),
        );
        let keep = async move { Ok(download::keep_all(&[wanted], &home).await) };
        failures.extend(launch::block_on(keep)?.pop().map(|error| (source, error)));
    }
    let mut review = Review::read(request)?;
    for asked in &mut review.mods {
        if let Some((_, error)) = failures.iter().find(|(url, _)| *url == asked.origin.source) {
            asked.problem = Some(error.clone());
        }
    }
    Ok(review)
}

fn unchanged() -> Result {
    say!("Nothing has changed. `modhost trust --decline` goes on without this project's config.")?;
    Ok(ExitCode::FAILURE)
}

fn done(message: &str) -> Result {
    say!("{message}")?;
    Ok(ExitCode::SUCCESS)
}

fn show_diff(lines: Vec<String>) -> io::Result<()> {
    for line in lines {
        let style = match line.chars().next() {
            Some('+') => GREEN,
            Some('-') => RED,
            Some('@') => DIM,
            _ => Style::new(),
        };
        say!("  {style}{line}{style:#}")?;
    }
    Ok(())
}

fn show(review: &Review) -> io::Result<()> {
    show_diff(review.config_diff())?;
    for (file, lines) in review.agent_file_diffs() {
        say!(
            "\n{BOLD}{file}{BOLD:#}, for modhost's own agent. Hooks and MCP servers run outside any sandbox:"
        )?;
        show_diff(lines)?;
    }
    let outside = review.new_outside_files();
    if !outside.is_empty() {
        say!(
            "\nIts instructions would send the model these files from {BOLD}outside the project{BOLD:#}:"
        )?;
    }
    for file in outside {
        say!("  {YELLOW}{file}{YELLOW:#}")?;
    }
    for asked in &review.mods {
        show_mod(asked)?;
        show_leave_to_build(asked)?;
    }
    for name in &review.removed {
        say!("\n{BOLD}{name}{BOLD:#} is no longer named.")?;
    }
    review
        .notices
        .iter()
        .try_for_each(|notice| say!("\n{}", plain(notice)))?;
    say!("")
}

fn show_leave_to_build(asked: &AskedMod) -> io::Result<()> {
    if !asked.has_source || !asked.origin.may_build {
        return Ok(());
    }
    say!(
        "{YELLOW}modhost builds {} whenever it changes{YELLOW:#}, which runs its code outside the sandbox. \
         `modhost trust --no-build {}` stops that.",
        describe_source(&asked.origin.source),
        asked.name
    )
}

fn show_mod(asked: &AskedMod) -> io::Result<()> {
    let name = &asked.name;
    if asked.mode == Mode::Off {
        return say!("\n{BOLD}{name}{BOLD:#} is {YELLOW}switched off{YELLOW:#}.");
    }
    let state = match asked {
        AskedMod { is_new: true, .. } => "new",
        AskedMod { changed: true, .. } => "its code or manifest has changed",
        _ => "its code is as you trusted it",
    };
    let role = asked
        .manifest
        .as_ref()
        .map_or("mod".to_owned(), |manifest| manifest.role.to_string());
    let shadow = if asked.mode == Mode::Shadow {
        " in shadow mode"
    } else {
        ""
    };
    say!(
        "\n{BOLD}{name}{BOLD:#} ({role}{shadow}, {}): {state}",
        describe_source(&asked.origin.source)
    )?;
    if let Some(digest) = asked.digest() {
        say!("{DIM}sha256 {digest}{DIM:#}")?;
    }
    list_abilities(
        if asked.is_new {
            "It can"
        } else {
            "It can now also"
        },
        &asked.more,
    )?;
    asked
        .problem
        .iter()
        .try_for_each(|problem| say!("{YELLOW}It cannot run yet:{YELLOW:#} {}", plain(problem)))
}
