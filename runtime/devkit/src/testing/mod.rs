//! `tests/*.toml`: cases that run a mod in the real engine, in a scripted world, on a virtual clock.
//! A TypeScript mod's `*.test.ts` run beside them.

mod action;
mod case;
mod expect;
mod format;
mod junit;
mod options;
mod pattern;
mod play;
mod replies;
mod report;
mod script;
mod scripted;
mod shorthand;
mod stage;

use std::{
    collections::BTreeSet,
    fs, io,
    path::{Path, PathBuf},
    time::Instant,
};

use case::Case;
use modhost_policy::{FileError, Home, Scripts, TomlFile};
use modhost_typescript::TypeScript;
use options::Subject;
use report::Outcome;
pub use report::Report;
use scripted::TestFile;

/// A mod's cases, read and checked.
pub struct Suite {
    folder: PathBuf,
    cases: Vec<Case>,
    scripts: Vec<TestFile>,
    filter: String,
}

impl Suite {
    /// Reads the cases of the built mod in `folder`.
    pub fn read(folder: &Path, typescript: &TypeScript) -> Result<Self, FileError> {
        let subject = Subject {
            package: typescript.open(folder)?,
            scripts: typescript,
        };
        let scripts = scripted::read(folder, &subject.package, typescript)?;
        let folder = folder.join("tests");
        let files = case_files(&folder)?;
        if files.is_empty() && scripts.is_empty() {
            return Err(FileError::new(&folder, "there are no tests")
                .with_cure("add a .toml file there, with a line such as: allow = [\"ls\"]"));
        }
        let mut cases = Vec::new();
        for path in files {
            cases.extend(case::read(&TomlFile::read(&path)?, &subject)?);
        }
        Ok(Self {
            folder,
            cases,
            scripts,
            filter: String::new(),
        })
    }

    /// Keeps the cases whose name, or whose file's name, holds `text`.
    pub fn only(mut self, text: &str) -> Result<Self, FileError> {
        self.cases.retain(|case| {
            let file = case.file.file_name().unwrap_or_default();
            case.name.contains(text) || file.to_string_lossy().contains(text)
        });
        self.filter = text.to_owned();
        // The names of a script's tests are known only once it runs.
        if self.cases.is_empty() && self.scripts.is_empty() {
            return Err(self.none_named());
        }
        Ok(self)
    }

    fn none_named(&self) -> FileError {
        FileError::new(&self.folder, format!("no case is named `{}`", self.filter))
            .with_cure("give a part of a case's name, or of its file's")
    }

    /// Runs each case in a new instance of the mod. Of `home` it uses only the cache.
    ///
    /// It blocks, since each case has a runtime of its own whose clock is paused.
    pub fn run(&self, home: &Home) -> io::Result<Report> {
        let run = |case: &Case| {
            let began = Instant::now();
            Ok(Outcome {
                failures: play::play(case, home)?,
                took: began.elapsed(),
                file: case.file.clone(),
                line: case.line,
                name: case.name.clone(),
            })
        };
        let mut outcomes: Vec<_> = self.cases.iter().map(run).collect::<io::Result<_>>()?;
        let mut notes = BTreeSet::new();
        for file in &self.scripts {
            outcomes.extend(file.run(&self.filter, home, &mut notes)?);
        }
        if outcomes.is_empty() && !self.filter.is_empty() {
            return Err(io::Error::other(self.none_named()));
        }
        Ok(Report { outcomes, notes })
    }
}

fn case_files(folder: &Path) -> Result<Vec<PathBuf>, FileError> {
    let listed = fs::read_dir(folder).and_then(|entries| {
        let paths = entries.map(|entry| Ok(entry?.path()));
        paths.collect::<io::Result<Vec<_>>>()
    });
    let mut files = match listed {
        Ok(files) => files,
        Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
        Err(error) => return Err(FileError::new(folder, format!("cannot list it: {error}"))),
    };
    let holds_cases = |folder: &&PathBuf| {
        !folder.ends_with("fixtures") && case_files(folder).is_ok_and(|files| !files.is_empty())
    };
    if let Some(nested) = files.iter().filter(|path| path.is_dir()).find(holds_cases) {
        return Err(
            FileError::new(nested, "the .toml files in this folder would not be run")
                .with_cure("move cases up beside the others, and other files to tests/fixtures"),
        );
    }
    files.retain(|file| crate::is_named(file, "toml"));
    files.sort();
    Ok(files)
}
