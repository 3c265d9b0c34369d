//! `tests/*.toml`: cases that run a mod in the real engine, in a scripted world, on a virtual clock.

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
mod shorthand;
mod stage;

use std::{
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

/// A mod's cases, read and checked.
pub struct Suite {
    folder: PathBuf,
    cases: Vec<Case>,
}

impl Suite {
    /// Reads the cases of the built mod in `folder`.
    pub fn read(folder: &Path, typescript: &TypeScript) -> Result<Self, FileError> {
        let subject = Subject {
            package: typescript.open(folder)?,
            scripts: typescript,
        };
        let folder = folder.join("tests");
        let mut cases = Vec::new();
        for path in case_files(&folder)? {
            cases.extend(case::read(&TomlFile::read(&path)?, &subject)?);
        }
        Ok(Self { folder, cases })
    }

    /// Keeps the cases whose name, or whose file's name, holds `text`.
    pub fn only(mut self, text: &str) -> Result<Self, FileError> {
        self.cases.retain(|case| {
            let file = case.file.file_name().unwrap_or_default();
            case.name.contains(text) || file.to_string_lossy().contains(text)
        });
        if self.cases.is_empty() {
            let error = FileError::new(&self.folder, format!("no case is named `{text}`"));
            return Err(error.with_cure("give a part of a case's name, or of its file's"));
        }
        Ok(self)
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
        let outcomes = self.cases.iter().map(run).collect::<io::Result<_>>()?;
        Ok(Report { outcomes })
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
    let holds_cases =
        |folder: &&PathBuf| !folder.ends_with("fixtures") && case_files(folder).is_ok();
    if let Some(nested) = files.iter().filter(|path| path.is_dir()).find(holds_cases) {
        return Err(
            FileError::new(nested, "the .toml files in this folder would not be run")
                .with_cure("move cases up beside the others, and other files to tests/fixtures"),
        );
    }
    files.retain(|file| crate::is_named(file, "toml"));
    files.sort();
    if files.is_empty() {
        return Err(FileError::new(folder, "there are no tests")
            .with_cure("add a .toml file there, with a line such as: allow = [\"ls\"]"));
    }
    Ok(files)
}
