//! The one error for anything that a person typed.

use std::path::{Path, PathBuf};
use std::{fmt, io};

/// How much of a line an error quotes.
const QUOTED_CHARACTERS: usize = 200;

/// What is wrong in a file, where, and what to do about it.
///
/// ```text
/// mod.toml:3: unknown key `rol`
///     3 | rol = "guard"
///   did you mean `role`?
/// ```
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub struct FileError {
    file: PathBuf,
    line: Option<(usize, String)>,
    problem: String,
    cure: Option<String>,
    to_paste: Box<[String]>,
}

impl FileError {
    /// An error about a file as a whole.
    pub fn new(file: &Path, problem: impl Into<String>) -> Self {
        Self {
            file: file.to_owned(),
            line: None,
            problem: problem.into(),
            cure: None,
            to_paste: Box::default(),
        }
    }

    /// Adds what to do next.
    #[must_use]
    pub fn with_cure(mut self, cure: impl Into<String>) -> Self {
        self.cure = Some(cure.into());
        self
    }

    /// Adds lines to paste, which are shown beneath the cure.
    pub(crate) fn with_lines(mut self, lines: impl IntoIterator<Item = String>) -> Self {
        self.to_paste = lines.into_iter().collect();
        self
    }

    /// The file.
    pub fn file(&self) -> &Path {
        &self.file
    }

    /// The line, counted from 1.
    pub fn line(&self) -> Option<usize> {
        self.line.as_ref().map(|(number, _)| *number)
    }

    /// What is wrong.
    pub fn problem(&self) -> &str {
        &self.problem
    }

    /// What to do next.
    pub fn cure(&self) -> Option<&str> {
        self.cure.as_deref()
    }

    /// The error for a file that the system would not read.
    pub fn unreadable(file: &Path, error: &io::Error) -> Self {
        Self::new(file, format!("cannot read this file: {error}"))
    }

    /// The error for a file that the system would not write.
    pub fn unwritable(file: &Path, error: &io::Error) -> Self {
        Self::new(file, format!("cannot write this file: {error}"))
    }

    /// Adds the line of `text` that holds the byte at `offset`.
    #[must_use]
    pub fn at(mut self, text: &str, offset: usize) -> Self {
        let before = &text.as_bytes()[..offset.min(text.trim_end().len())];
        let index = before.iter().filter(|&&byte| byte == b'\n').count();
        let line = text.lines().nth(index).unwrap_or_default().trim();
        self.line = Some((index + 1, line.chars().take(QUOTED_CHARACTERS).collect()));
        self
    }

    /// Puts a message of serde's or of the TOML parser's in the words of the file's author.
    pub(super) fn from_serde(file: &Path, message: &str) -> Self {
        let mut quoted = message.split('`').skip(1).step_by(2);
        let name = quoted.next().unwrap_or_default();
        for (serde_word, word) in [("field", "key"), ("variant", "value")] {
            if message.starts_with(&format!("unknown {serde_word} `")) {
                return Self::new(file, format!("unknown {word} `{name}`"))
                    .with_cure(suggest(name, quoted));
            }
        }
        if message.starts_with("missing field `") {
            return Self::new(file, format!("`{name}` is missing"))
                .with_cure(format!("add `{name} = …`"));
        }
        let message = message
            .replace("a sequence", "a list")
            .replace("type: sequence", "type: list")
            .replace("a map", "a table")
            .replace("type: map", "type: table");
        let error = Self::new(file, &message);
        if message.contains("escape") || message.contains("unicode value") {
            error.with_cure("put text with backslashes in 'single quotes'")
        } else if message.contains('“') || message.contains("must be quoted") {
            error.with_cure("put text in straight \"double quotes\"")
        } else {
            error
        }
    }
}

impl fmt::Display for FileError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (file, problem) = (visible(self.file.display()), visible(&self.problem));
        match &self.line {
            Some((number, text)) => {
                let text = visible(text.replace('\t', " "));
                write!(f, "{file}:{number}: {problem}\n{number:>5} | {text}")?;
            }
            None => write!(f, "{file}: {problem}")?,
        }
        let mut lines = self.cure.iter().chain(&self.to_paste);
        lines.try_for_each(|line| write!(f, "\n  {}", visible(line)))
    }
}

/// The known name that `typed` is most likely a slip for.
pub fn did_you_mean<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed: String = typed.to_lowercase().chars().take(100).collect();
    let likeness = |name: &str| {
        let edits = strsim::normalized_damerau_levenshtein(&typed, &name.to_lowercase());
        let abbreviated = typed.len() >= 3 && name.starts_with(&typed);
        if abbreviated { edits.max(0.6) } else { edits }
    };
    known
        .into_iter()
        .map(|name| (likeness(name), name))
        .filter(|(score, _)| *score >= 0.6)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, name)| name)
}

/// The cure for an unknown name: the likely one, or else all of them.
pub(crate) fn suggest<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let known: Vec<&str> = known.into_iter().collect();
    match did_you_mean(typed, known.iter().copied()) {
        Some(name) => format!("did you mean `{name}`?"),
        None if known.is_empty() => "remove it: nothing can be set here".to_owned(),
        None => format!("use one of `{}`", known.join("`, `")),
    }
}

/// Spells out control and invisible characters. They are shown, not dropped, because a person who
/// is asked to consent to a text or to mend it must see all of it.
pub(crate) fn visible(text: impl fmt::Display) -> String {
    let mut shown = String::new();
    for character in text.to_string().chars() {
        match character {
            // Combining accents are how macOS spells file names.
            '"' | '\'' | '\\' | '\u{300}'..='\u{36f}' => shown.push(character),
            _ => shown.extend(character.escape_debug()),
        }
    }
    shown
}
