//! One file of instructions.

use std::path::{Path, PathBuf};

use modhost_policy::{FileError, read_text};

use super::{Gate, Omission};
use crate::context::{Globs, Level, front_matter::Markdown, rules};

/// How a file was come by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::context) enum Kind {
    Instructions,
    Rule,
    Import,
}

/// A file that may be instructions, before it is opened.
#[derive(Clone, Debug)]
pub(in crate::context) struct Candidate {
    pub path: PathBuf,
    /// Where that leads.
    pub real: PathBuf,
    pub kind: Kind,
    pub level: Level,
    /// The folder that it speaks for, where its globs start.
    pub home: PathBuf,
    /// Whether a file that may have come with a clone is what leads to it.
    pub is_asked_by_project: bool,
    /// Why its place or its name keeps it from counting, if one does.
    pub passed_over: Option<Omission>,
}

impl Candidate {
    pub fn new(path: PathBuf, real: PathBuf, kind: Kind, level: Level, home: &Path) -> Self {
        Self {
            path,
            real,
            kind,
            level,
            home: home.to_owned(),
            is_asked_by_project: level.needs_trust(),
            passed_over: None,
        }
    }
}

/// A file that was opened, or turned away.
pub(in crate::context) struct Document {
    pub file: Candidate,
    pub contents: Result<Contents, Omission>,
}

pub(in crate::context) struct Contents {
    /// Exactly as it is on disk.
    pub saved: String,
    pub markdown: Markdown,
    /// The files that a rule is for, unless it is for all.
    pub globs: Option<Globs>,
    /// What is wrong with a rule's front matter. Such a rule always applies.
    pub flaw: Option<FileError>,
}

impl Document {
    pub fn open(file: Candidate, gate: &Gate) -> Self {
        let contents = gate.admit(&file);
        let contents = contents.and_then(|()| Contents::read(&file).map_err(Omission::Broken));
        Self { file, contents }
    }

    pub fn open_all(files: Vec<Candidate>, gate: &Gate) -> Vec<Self> {
        (files.into_iter().map(|file| Self::open(file, gate))).collect()
    }

    pub fn globs(&self) -> Option<&Globs> {
        self.contents.as_ref().ok()?.globs.as_ref()
    }

    /// Whether it has something to say about a file in a folder that it speaks for.
    pub fn applies_to(&self, file: &Path) -> bool {
        (self.globs()).is_none_or(|globs| globs.matches(&self.file.home, file))
    }
}

impl Contents {
    fn read(file: &Candidate) -> Result<Self, FileError> {
        let missing = || FileError::new(&file.path, "this symlink leads nowhere");
        let saved = read_text(&file.path)?.ok_or_else(missing)?;
        if saved.contains('\0') {
            let error = FileError::new(&file.path, "this file is not UTF-8 text");
            return Err(error.with_cure("save it as UTF-8"));
        }
        let markdown = match file.kind {
            Kind::Rule => Markdown::new(&saved, &file.path),
            Kind::Instructions | Kind::Import => Markdown::prose(&saved, &file.path),
        };
        let (globs, flaw) = match (file.kind == Kind::Rule).then(|| rules::globs_of(&markdown)) {
            Some(Ok(globs)) => (globs, None),
            Some(Err(flaw)) => {
                let cure = "until that is mended, the rule applies to every file";
                (None, Some(flaw.with_cure(cure)))
            }
            None => (None, None),
        };
        Ok(Self {
            saved,
            markdown,
            globs,
            flaw,
        })
    }
}
