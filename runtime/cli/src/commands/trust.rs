//! `modhost trust`: shows what a project asks for, and records the person's decision.

use std::process::ExitCode;

use clap::Args;
use modhost_harness::context::outside_files;
use modhost_policy::{AskedMod, Request, Review, Setup, Source, Standing};

use crate::{
    Result, agreement, download,
    launch::{self, ModFlags},
    terminal::{BOLD, confirm, plain, print, say},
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

        let mut review = read_review(&request)?;
        if !review.downloads.is_empty() {
            say!("{BOLD}{project}{BOLD:#} names mods that must be fetched to be shown:")?;
            for download in &review.downloads {
                say!("  {}  {}", download.name, plain(&download.url))?;
            }
            if !self.yes && !confirm("Fetch them? Nothing of theirs runs yet.")? {
                return unchanged();
            }
            let request = request.clone();
            review = launch::block_on(async move { fetched(review, &request).await })?;
        }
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
                print(review.mods.iter().filter_map(agreement::leave_to_build))?;
                return Ok(ExitCode::SUCCESS);
            }
            _ => {}
        }

        say!("{BOLD}{project}{BOLD:#} asks for this:\n")?;
        print(agreement::review(&review))?;
        say!("")?;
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
        Ok(!self.yes && confirm(&agreement::may_build(asked))?)
    }
}

/// All that the project asks for, the files that its instructions would send included.
pub fn read_review(request: &Request) -> Result<Review> {
    let mut review = Review::read(request)?;
    review.ask_to_send(&outside_files(request, &launch::current_dir()?)?);
    Ok(review)
}

/// The review once its downloads are here. A mod that could not be fetched has that as its problem.
pub async fn fetched(review: Review, request: &Request) -> Result<Review> {
    let mut failures = Vec::new();
    for wanted in review.downloads {
        let source = Source::Url(wanted.url.clone());
        let failure = download::keep_all(&[wanted], request.scope.home())
            .await
            .pop();
        failures.extend(failure.map(|error| (source, error)));
    }
    let mut review = read_review(request)?;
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
