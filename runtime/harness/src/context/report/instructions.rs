//! The part of the report that is about CLAUDE.md files, rules and their imports.

use std::path::Path;

use modhost_policy::FileError;

use super::{Kind, Reading, Report, Row, Status};
use crate::{
    Harness,
    context::{
        Globs, Level,
        front_matter::Markdown,
        instructions::{self, Entry, Gate, Omission, Survey},
    },
};

/// Past this, models follow a CLAUDE.md less well.
const MOST_LINES: usize = 200;

impl Report {
    pub(super) fn add_instructions(
        &mut self,
        harness: &Harness,
        survey: &Survey,
        file: Option<&Path>,
    ) {
        let (gate, start) = (Gate::of(harness), &harness.places.start);
        let mut hierarchy = instructions::hierarchy_at(start, &gate);
        let first = instructions::at_start(&hierarchy, &gate);
        let mut later = first.following();
        survey.add_waiting(&mut later, &mut hierarchy, &gate);

        for entry in &first.entries {
            self.add(self.row(entry));
        }
        for entry in &later.entries {
            self.add(self.waiting(entry));
        }
        let is_aside =
            |folder: &&_| !start.starts_with(folder) && !Path::starts_with(folder, start);
        for folder in survey
            .folders
            .iter()
            .map(|folder| folder.as_path())
            .filter(is_aside)
        {
            let why = "its instructions are neither above nor beneath the working folder";
            let row = Row::file(Kind::Instructions, folder, Level::Project);
            self.add(row.with(Status::Excluded, why));
        }
        if let Some(file) = file {
            let mut batch = first.following();
            instructions::add_for_file(&mut batch, &mut hierarchy, file, &gate);
            self.reading = Some(Reading {
                file: file.display().to_string(),
                adds: batch.entries.iter().map(|entry| self.row(entry)).collect(),
            });
            batch.warnings.iter().for_each(|error| self.warn(error));
        }

        let warnings = first.warnings.iter().chain(&later.warnings);
        (warnings.chain(&hierarchy.problems)).for_each(|error| self.warn(error));
        for entry in first.entries.iter().chain(&later.entries) {
            self.check_length(entry);
            self.check_globs(&entry.file.path, &entry.globs, &entry.file.home, survey);
        }
    }

    fn row(&self, entry: &Entry) -> Row {
        let kind = match entry.file.kind {
            instructions::Kind::Instructions => Kind::Instructions,
            instructions::Kind::Rule => Kind::Rule,
            instructions::Kind::Import => Kind::Import,
        };
        let row = Row::file(kind, &entry.file.path, entry.file.level);
        let omission = match &entry.outcome {
            Ok(note) => {
                let imported = |by: &_| format!("imported by {}", self.shorten(by));
                let scoped =
                    || (!entry.globs.is_empty()).then(|| format!("for {}", entry.globs.join(", ")));
                return Row {
                    why: entry.importer.as_deref().map(imported).or_else(scoped),
                    ..row.sent(&note.text)
                };
            }
            Err(omission) => omission,
        };
        let status = match omission {
            Omission::Shadowed(_) => Status::Shadowed,
            Omission::Excluded { .. } | Omission::Misnamed | Omission::TooDeep(_) => {
                Status::Excluded
            }
            Omission::Untrusted(_) | Omission::Denied => Status::Withheld,
            Omission::Broken(_) => Status::Broken,
        };
        row.with(status, omission)
    }

    fn waiting(&self, entry: &Entry) -> Row {
        let row = self.row(entry);
        if !row.is_sent() {
            return row;
        }
        let within = || format!("for files in {}", self.shorten(&entry.file.home));
        let why = row.why.clone().unwrap_or_else(within);
        row.with(Status::Waiting, why)
    }

    fn check_length(&mut self, entry: &Entry) {
        if let Ok(note) = &entry.outcome
            && entry.file.kind == instructions::Kind::Instructions
            && note.lines > MOST_LINES
        {
            let problem = format!(
                "it has {} lines, and over {MOST_LINES} are followed less well",
                note.lines
            );
            let error = FileError::new(&entry.file.path, problem);
            self.warn(&error.with_cure("move parts of it to rules with `paths`, or to skills"));
        }
    }

    /// Warns of each glob in a file's `paths` that is not understood, or matches no file.
    pub(super) fn check_globs(
        &mut self,
        path: &Path,
        globs: &[String],
        base: &Path,
        survey: &Survey,
    ) {
        let is_surveyed = survey.is_whole && base.starts_with(&self.project);
        for typed in globs {
            let glob = Globs::new([typed.clone()]);
            let is_idle = || {
                !typed.starts_with('!') && !survey.files.iter().any(|file| glob.matches(base, file))
            };
            let problem = match glob.flaws().pop() {
                Some(flaw) => flaw,
                None if is_surveyed && is_idle() => {
                    format!("`{typed}` matches no file in {}", self.shorten(base))
                }
                None => continue,
            };
            let file = Markdown::read(path).ok().flatten();
            self.warn(&match file {
                Some(file) => file.error("paths", problem),
                None => FileError::new(path, problem),
            });
        }
    }
}
