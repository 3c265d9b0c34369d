//! `modhost replay`: what today's guards would have said about past sessions.

mod transcript;

use std::{
    collections::{BTreeMap, HashSet},
    fs::File,
    hash::{BuildHasher, RandomState},
    io::BufReader,
    path::{Path, PathBuf},
    process::ExitCode,
    sync::Arc,
};

use clap::Args;
use indicatif::{ProgressBar, ProgressStyle};
use modhost_engine::{Runtime, Services, Session, ShutWorld, Verdict};
use modhost_policy::{Entry, Mode, Role};
use modhost_protocol::{Objection, SessionStart};
use serde_json::json;
use transcript::{PastCall, Transcript};

use crate::{
    Result,
    launch::{self, ModFlags},
    terminal::{self, DIM, RED, StandardError, YELLOW, excerpt, plain, say},
};

#[derive(Args)]
pub struct Replay {
    /// Transcripts, or folders of them, such as ~/.claude/projects
    #[arg(required = true, value_name = "TRANSCRIPT")]
    paths: Vec<PathBuf>,
    /// Print a line of JSON for each call that would not have been allowed
    #[arg(long)]
    json: bool,
}

impl Replay {
    pub fn run(self, flags: ModFlags) -> Result {
        let files = self.files()?;
        launch::block_on(async move {
            let bar = ProgressBar::new(files.iter().map(|(_, size)| size).sum());
            bar.set_style(ProgressStyle::with_template(
                "{wide_bar} {bytes}/{total_bytes}, {eta} left",
            )?);
            let mut run = Run {
                guards: load_guards(&flags).await?,
                json: self.json,
                bar,
                seen: (HashSet::new(), RandomState::new()),
                objections: BTreeMap::new(),
            };
            for (file, _) in &files {
                run.replay(file).await?;
            }
            run.bar.finish_and_clear();
            if !self.json {
                run.sum_up(files.len())?;
            }
            Ok(ExitCode::SUCCESS)
        })
    }

    /// Each transcript, with its size.
    fn files(&self) -> Result<Vec<(PathBuf, u64)>> {
        let mut files = Vec::new();
        for path in &self.paths {
            let before = files.len();
            for found in ignore::WalkBuilder::new(path)
                .standard_filters(false)
                .sort_by_file_path(Path::cmp)
                .build()
            {
                let found = found?;
                let is_named = found.depth() == 0
                    || found
                        .path()
                        .extension()
                        .is_some_and(|ending| ending == "jsonl");
                if is_named && !found.path().is_dir() {
                    files.push((found.path().to_owned(), found.metadata()?.len()));
                }
            }
            if files.len() == before {
                return Err(format!("there is no .jsonl file in {}", path.display()).into());
            }
        }
        Ok(files)
    }
}

/// With the outside world shut, no journal, and those in shadow mode taken at their word.
async fn load_guards(flags: &ModFlags) -> Result<Runtime> {
    let cwd = launch::current_dir()?;
    let setup = launch::resolve(&flags.request(&cwd)?).await?;
    setup.notices.iter().for_each(terminal::warn);
    let mut guards = setup.entries();
    guards.retain(|entry| entry.role() == Role::Guard);
    for guard in &mut guards {
        if let Entry::Ready(spec) = guard {
            spec.mode = Mode::On;
        }
    }
    let services = Services {
        world: Arc::new(ShutWorld),
        screen: Arc::new(StandardError),
        ..Services::default()
    };
    let runtime = Runtime::load(
        Session::new("replay", "replay", cwd, setup.scope),
        services,
        guards,
    )
    .await;
    if let Some(missing) = runtime.mods().iter().find(|guard| guard.spec().is_err()) {
        return Err(format!(
            "a replay would say nothing true while {} is not running",
            missing.name()
        )
        .into());
    }
    runtime.raise(SessionStart::default()).await;
    Ok(runtime)
}

struct Run {
    guards: Runtime,
    json: bool,
    bar: ProgressBar,
    /// Hashes of the calls so far: a resumed session's transcript repeats the earlier one's.
    seen: (HashSet<u64>, RandomState),
    /// How often each mod and rule objected.
    objections: BTreeMap<String, u64>,
}

impl Run {
    async fn replay(&mut self, path: &Path) -> Result<()> {
        let name = plain(path.display());
        let file = File::open(path).map_err(|error| format!("{name}: {error}"))?;
        let mut transcript = Transcript::new(BufReader::with_capacity(
            256 << 10,
            self.bar.wrap_read(file),
        ));
        while let Some(past) = transcript
            .next_call()
            .map_err(|problem| format!("{name}: {problem}"))?
        {
            let (seen, hasher) = &mut self.seen;
            if !seen.insert(hasher.hash_one((&past.call.id, &past.time, &past.call.input))) {
                continue;
            }
            match self.guards.judge(past.call.clone()).await.0 {
                Verdict::Deny(objection) => self.report(&name, &past, "deny", &objection)?,
                Verdict::Clear { questions, .. } if !questions.is_empty() => {
                    self.report(&name, &past, "ask", &questions[0])?
                }
                Verdict::Clear { .. } | Verdict::Answer(_) => {}
            }
        }
        if let [first, rest @ ..] = &transcript.damaged[..] {
            let more = if rest.is_empty() {
                String::new()
            } else {
                format!(", and {} more", rest.len())
            };
            self.bar.suspend(|| {
                terminal::warn(format_args!(
                    "{name}:{first}: this line is damaged and was skipped{more}"
                ))
            });
        }
        Ok(())
    }

    fn report(
        &mut self,
        file: &str,
        past: &PastCall,
        decision: &str,
        objection: &Objection,
    ) -> Result<()> {
        let (PastCall { line, time, call }, Objection { by, rule, reason }) = (past, objection);
        let verdict = format!("{by} would {decision} {rule}");
        let text = if self.json {
            terminal::json(&json!({
                "file": file, "line": line, "time": time, "tool": call.tool, "input": call.input,
                "decision": decision, "mod": by, "rule": rule, "reason": reason,
            }))?
        } else {
            let style = if decision == "deny" { RED } else { YELLOW };
            // A guard that needed the outside world has not really judged the call.
            let cause = if rule == "fault" {
                format!("\n  {}", excerpt(reason))
            } else {
                String::new()
            };
            format!(
                "{style}{verdict}{style:#}  {DIM}{file}:{line}{DIM:#}\n  {}{cause}",
                excerpt(&call.to_string())
            )
        };
        *self.objections.entry(verdict).or_default() += 1;
        Ok(self.bar.suspend(|| say!("{text}"))?)
    }

    fn sum_up(&self, files: usize) -> Result<()> {
        let stopped: u64 = self.objections.values().sum();
        let gap = if stopped > 0 { "\n" } else { "" };
        say!(
            "{gap}Transcripts: {files}. Tool calls: {}. Not allowed: {stopped}.",
            self.seen.0.len()
        )?;
        Ok(self
            .objections
            .iter()
            .try_for_each(|(verdict, count)| say!("{count:>7}  {verdict}"))?)
    }
}
