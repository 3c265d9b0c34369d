//! What came of a suite.

use std::{collections::BTreeSet, fmt, path::PathBuf, time::Duration};

use modhost_protocol::Plain;

/// What came of each case. It displays as the failures, any notes, and a count for each file if
/// there are several.
pub struct Report {
    pub(super) outcomes: Vec<Outcome>,
    pub(super) notes: BTreeSet<String>,
}

pub(super) struct Outcome {
    pub file: PathBuf,
    pub line: usize,
    pub name: String,
    pub took: Duration,
    pub failures: Vec<Failure>,
}

pub(super) struct Failure {
    pub line: usize,
    pub text: String,
}

impl Report {
    /// Whether every case passed.
    pub fn passed(&self) -> bool {
        failed(&self.outcomes) == 0
    }

    /// How many passed and failed, in words.
    pub fn tally(&self) -> String {
        tally(&self.outcomes)
    }

    pub(super) fn files(&self) -> impl Iterator<Item = &[Outcome]> {
        self.outcomes.chunk_by(|one, other| one.file == other.file)
    }
}

impl Outcome {
    pub fn file(&self) -> Plain {
        Plain::line(&self.file.to_string_lossy())
    }

    /// Each failure, after its place.
    pub fn explanation(&self) -> Plain {
        let explain = |Failure { line, text }: &Failure| {
            format!("{}:{line}: {}", self.file(), text.replace('\n', "\n  "))
        };
        Plain::new(
            &self
                .failures
                .iter()
                .map(explain)
                .collect::<Vec<_>>()
                .join("\n"),
        )
    }
}

pub(super) fn failed(outcomes: &[Outcome]) -> usize {
    outcomes
        .iter()
        .filter(|outcome| !outcome.failures.is_empty())
        .count()
}

fn tally(outcomes: &[Outcome]) -> String {
    match failed(outcomes) {
        0 => format!("{} passed", outcomes.len()),
        failed => format!("{} passed, {failed} failed", outcomes.len() - failed),
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for outcome in self
            .outcomes
            .iter()
            .filter(|outcome| !outcome.failures.is_empty())
        {
            writeln!(
                f,
                "FAILED {}\n{}\n",
                Plain::line(&outcome.name),
                outcome.explanation()
            )?;
        }
        for note in &self.notes {
            writeln!(f, "note: {}", Plain::line(note))?;
        }
        if self.files().count() > 1 {
            for outcomes in self.files() {
                writeln!(f, "{}: {}", outcomes[0].file(), tally(outcomes))?;
            }
        }
        Ok(())
    }
}
