//! The instructions that are sent together: each file once, and each followed by what it imports.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

use modhost_policy::{FileError, read_text, real_path, tidy_path};
use modhost_protocol::Plain;

use super::{Candidate, Contents, Document, Gate, Kind, Markup, Omission};
use crate::context::Level;

/// How many files a chain of imports may have, with the one that it starts from.
const DEEPEST: usize = 5;

/// The words before a file's path, by which it is known again in a conversation.
pub(super) const HEADING: &str = "Instructions from ";

/// With one of these, `@name` is meant as a file, and not as a person or a package.
const TEXT_ENDINGS: [&str; 7] = ["md", "mdx", "mdc", "txt", "json", "toml", "yaml"];

/// What came of one file.
pub(in crate::context) struct Entry {
    pub file: Candidate,
    pub importer: Option<PathBuf>,
    pub globs: Vec<String>,
    /// The file whose reading brought it in.
    pub trigger: Option<PathBuf>,
    pub outcome: Result<Note, Omission>,
}

/// What the model is sent of a file.
pub(in crate::context) struct Note {
    /// With its heading.
    pub text: String,
    pub lines: usize,
    /// The file as it is on disk, if the model is shown all of it.
    pub whole: Option<String>,
}

pub(in crate::context) struct Batch<'a> {
    gate: &'a Gate<'a>,
    /// The files that the model has, as their headings name them.
    known: HashSet<String>,
    pub entries: Vec<Entry>,
    pub warnings: Vec<FileError>,
}

impl<'a> Batch<'a> {
    pub fn new(gate: &'a Gate<'a>, known: HashSet<String>) -> Self {
        Self {
            gate,
            known,
            entries: Vec::new(),
            warnings: Vec::new(),
        }
    }

    /// Adds a file and its imports, unless the model has it.
    pub fn add(&mut self, document: &Document, trigger: Option<&Path>) {
        self.follow(document, trigger, None, 1);
    }

    /// An empty batch that would follow this one.
    pub fn following(&self) -> Self {
        Self::new(self.gate, self.known.clone())
    }

    fn follow(
        &mut self,
        document: &Document,
        trigger: Option<&Path>,
        importer: Option<&Path>,
        depth: usize,
    ) {
        let file = &document.file;
        if self.known.contains(&name(&file.real)) {
            return;
        }
        let entry = |outcome| Entry {
            file: file.clone(),
            importer: importer.map(Path::to_owned),
            globs: (document.globs()).map_or_else(Vec::new, |globs| globs.typed().to_vec()),
            trigger: trigger.map(Path::to_owned),
            outcome,
        };
        let contents = match &document.contents {
            Ok(_) if depth > DEEPEST => {
                return self.leave_out(entry(Err(Omission::TooDeep(DEEPEST))));
            }
            Ok(contents) if self.has_twin(file, contents) => return,
            Ok(contents) => contents,
            Err(omission) => return self.leave_out(entry(Err(omission.clone()))),
        };
        self.known.insert(name(&file.real));
        self.warnings.extend(contents.flaw.clone());
        let markup = Markup::of(contents.markdown.body());
        // It may have been left out a moment ago, as an AGENTS.md or at the end of a longer chain.
        if file.kind == Kind::Import {
            self.entries
                .retain(|earlier| earlier.file.real != file.real);
        }
        if let Some(note) = note(document, contents, &markup, importer) {
            self.entries.push(entry(Ok(note)));
        }
        for (offset, mention) in &markup.mentions {
            match self.import(file, mention) {
                Some(import) if self.known.contains(&name(&import.real)) => {}
                Some(import) => {
                    let import = Document::open(import, self.gate);
                    self.follow(&import, trigger, Some(&file.path), depth + 1);
                }
                None if is_meant_as_file(mention) && !self.target(file, mention).is_dir() => {
                    let problem = format!("the import @{} names no file", bare(mention));
                    let error = contents.markdown.error_in_body(*offset, problem);
                    let cure = "a path starts at this file's folder; what is no import goes in `backticks`";
                    self.warnings.push(error.with_cure(cure));
                }
                None => {}
            }
        }
    }

    fn leave_out(&mut self, entry: Entry) {
        let is_same = |earlier: &Entry| earlier.file.path == entry.file.path;
        if self.entries.iter().any(is_same) {
            return;
        }
        match &entry.outcome {
            Err(Omission::Broken(error)) => self.warnings.push(error.clone()),
            Err(why @ (Omission::Untrusted(_) | Omission::Denied | Omission::TooDeep(_))) => {
                let problem = format!("it is not sent to the model: {why}");
                self.warnings
                    .push(FileError::new(&entry.file.path, problem));
            }
            _ => {}
        }
        self.entries.push(entry);
    }

    /// The file that a mention names, with or without the punctuation that ends it.
    fn import(&self, importer: &Candidate, mention: &str) -> Option<Candidate> {
        let mut paths = [mention, bare(mention)]
            .into_iter()
            .map(|typed| self.target(importer, typed));
        let path = paths.find(|path| path.metadata().is_ok_and(|found| !found.is_dir()))?;
        // Whoever imports a file of the project's, that file has only the project's reach.
        let is_in_project = importer.kind == Kind::Import && self.gate.holds(&importer.real);
        let project = &self.gate.places.project;
        Some(Candidate {
            real: real_path(&path),
            path,
            kind: Kind::Import,
            home: if is_in_project {
                project
            } else {
                &importer.home
            }
            .clone(),
            is_asked_by_project: importer.is_asked_by_project || is_in_project,
            ..importer.clone()
        })
    }

    fn target(&self, importer: &Candidate, typed: &str) -> PathBuf {
        let folder = importer.real.parent().unwrap_or(&importer.real);
        tidy_path(&self.gate.places.scope.absolute(typed, folder))
    }

    /// Whether the model has the same text from the same place in another checkout.
    fn has_twin(&self, file: &Candidate, contents: &Contents) -> bool {
        let own = self.gate.checkout_of(&file.real);
        let Some(within) = own.and_then(|own| file.real.strip_prefix(own).ok()) else {
            return false;
        };
        let others = (self.gate.checkouts.iter()).filter(|other| Some(other.as_path()) != own);
        let twins = others.map(|other| other.join(within));
        let mut twins = twins.filter(|twin| self.known.contains(&name(twin)));
        twins.any(|twin| read_text(&twin).is_ok_and(|text| text.as_ref() == Some(&contents.saved)))
    }
}

/// A file, as its heading names it.
fn name(real: &Path) -> String {
    Plain::line(&real.to_string_lossy()).into()
}

/// None if the file says nothing.
fn note(
    document: &Document,
    contents: &Contents,
    markup: &Markup,
    importer: Option<&Path>,
) -> Option<Note> {
    let (file, all) = (&document.file, contents.markdown.text());
    // Between the `---` lines of a YAML file is its content.
    let is_data = (file.path.extension()).is_some_and(|ending| ending == "yaml" || ending == "yml");
    let text = if is_data { all } else { &markup.text };
    let mut about = match file.level {
        Level::Managed => "They are the administrator's",
        Level::User => "They are the person's own, for all their projects",
        Level::Local => "They are the person's own, for this project",
        _ => "They are the project's",
    }
    .to_owned();
    if let Some(importer) = importer {
        about += &format!(", imported by {}", name(importer));
    }
    if let Some(globs) = document.globs() {
        about += &format!(", for files that match {}", globs.typed().join(", "));
    }
    let said = text.trim_start_matches('\n').trim_end();
    (!said.is_empty()).then(|| Note {
        text: format!("{HEADING}{}\n{about}.\n\n{said}", name(&file.real)),
        lines: said.lines().count(),
        whole: (text == all).then(|| contents.saved.clone()),
    })
}

fn bare(mention: &str) -> &str {
    mention.trim_end_matches(|letter: char| !letter.is_alphanumeric())
}

fn is_meant_as_file(mention: &str) -> bool {
    let ending = Path::new(bare(mention)).extension().unwrap_or_default();
    ["./", "../", "~/"]
        .iter()
        .any(|start| mention.starts_with(start))
        || TEXT_ENDINGS.iter().any(|known| ending == *known)
}
