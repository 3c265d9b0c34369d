//! Markdown files that people type, with YAML between two `---` lines at the top.

mod list;
mod quoting;
#[cfg(test)]
mod tests;

use std::{
    ops::Range,
    path::{Path, PathBuf},
};

pub use list::List;
use modhost_policy::{FileError, read_text};
use serde::de::DeserializeOwned;
use serde_saphyr::{DuplicateKeyPolicy, MessageFormatter, UserMessageFormatter};

/// How many values of one file may need quotes. Each costs another parse.
const MOST_MENDED: usize = 32;

/// A Markdown file. A byte-order mark is dropped, and every line ends with LF.
#[derive(Clone, Debug)]
pub struct Markdown {
    path: PathBuf,
    text: String,
    /// The YAML, without the lines around it.
    header: Range<usize>,
    body: usize,
}

impl Markdown {
    /// Reads a file, if there is one. A pipe, a device and a file over 1 MiB are errors.
    pub fn read(path: &Path) -> Result<Option<Self>, FileError> {
        Ok(read_text(path)?.map(|text| Self::new(&text, path)))
    }

    /// Takes text that is already in memory; `path` is for errors.
    pub fn new(text: &str, path: &Path) -> Self {
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        let text = text.replace('\r', "\n");
        let (header, body) = split(&text).unwrap_or_default();
        Self {
            path: path.to_owned(),
            text,
            header,
            body,
        }
    }

    /// The same, for a file that needs no front matter. Words with no key between two `---` lines
    /// are a part of its text.
    pub fn prose(text: &str, path: &Path) -> Self {
        let mut file = Self::new(text, path);
        let header = &file.text[file.header.clone()];
        let has_key = header.lines().any(|line| quoting::key_of(line).is_some());
        if !has_key && !header.trim().is_empty() {
            (file.header, file.body) = (0..0, 0);
        }
        file
    }

    /// What follows a key on its line, even if the front matter cannot be read or lacks a `---`.
    pub(crate) fn value_on_line(&self, key: &str) -> Option<&str> {
        let top = match self.body {
            0 => self.text.trim_start().split("\n\n").next()?,
            _ => &self.text[self.header.clone()],
        };
        let line = top
            .lines()
            .find(|line| quoting::key_of(line) == Some(key))?;
        let value = quoting::value_of(line)?.split(" #").next()?;
        Some(value.trim_end().trim_matches(['"', '\'']))
    }

    /// Where the file is.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// All of it.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// What follows the front matter.
    pub fn body(&self) -> &str {
        &self.text[self.body..]
    }

    /// The front matter, or the defaults if there is none. Give `T` `#[serde(default)]`, and use
    /// [`List`] for lists.
    ///
    /// A value that YAML would want quoted, such as `a: b`, `*.rs` or `[file] [line]`, is read as text.
    pub fn front_matter<T: DeserializeOwned + Default>(&self) -> Result<T, FileError> {
        if self.body == 0 && is_unclosed(&self.text) {
            let error = self.error_on(0, "the front matter has no end");
            return Err(error.with_cure("add a line of `---` after it"));
        }
        let mut yaml = quoting::quote_descriptions(&self.text[self.header.clone()]);
        let mut mended = 0;
        loop {
            let options = serde_saphyr::options! {
                with_snippet: false,
                duplicate_keys: DuplicateKeyPolicy::LastWins,
                coerce_quoted_scalars: true,
                // Or else `!*.lock` would be a tag on an empty value.
                reject_unsupported_tags: true,
            };
            let error = match serde_saphyr::from_str_with_options::<Option<T>>(&yaml, options) {
                Ok(parsed) => return Ok(parsed.unwrap_or_default()),
                Err(error) => error,
            };
            let line = error.location().map_or(1, |at| at.line().max(1)) as usize - 1;
            match quoting::mend(&yaml, line).filter(|_| mended < MOST_MENDED) {
                Some(quoted) => (yaml, mended) = (quoted, mended + 1),
                None => {
                    let problem = UserMessageFormatter.format_message(error.original_error());
                    let problem = format!("the front matter cannot be read: {problem}");
                    let last = yaml.lines().count().saturating_sub(1);
                    return Err(self.error_on(self.first_header_line() + line.min(last), problem));
                }
            }
        }
    }

    /// An error about a key of the front matter, on that key's line.
    pub fn error(&self, key: &str, problem: impl Into<String>) -> FileError {
        let mut lines = self.text[self.header.clone()].lines();
        let line = lines.position(|line| quoting::key_of(line) == Some(key));
        let line = line.map_or(0, |line| self.first_header_line() + line);
        self.error_on(line, problem)
    }

    /// An error on the line that holds this byte of the body.
    pub fn error_in_body(&self, offset: usize, problem: impl Into<String>) -> FileError {
        FileError::new(&self.path, problem).at(&self.text, self.body + offset)
    }

    fn first_header_line(&self) -> usize {
        self.text[..self.header.start].lines().count()
    }

    fn error_on(&self, index: usize, problem: impl Into<String>) -> FileError {
        let before = self.text.split_inclusive('\n').take(index);
        FileError::new(&self.path, problem).at(&self.text, before.map(str::len).sum())
    }
}

fn is_fence(line: &str) -> bool {
    line.trim_end() == "---"
}

/// Where the YAML is, and where the body begins.
fn split(text: &str) -> Option<(Range<usize>, usize)> {
    let mut lines = text.trim_start().split_inclusive('\n');
    let blank = text.len() - text.trim_start().len();
    let start = blank + lines.next().filter(|line| is_fence(line))?.len();
    let mut end = start;
    for line in lines {
        if is_fence(line) {
            return Some((start..end, end + line.len()));
        }
        end += line.len();
    }
    None
}

/// Whether a text begins like front matter, and not merely with a horizontal line.
fn is_unclosed(text: &str) -> bool {
    let mut lines = text.trim_start().lines();
    lines.next().is_some_and(is_fence) && lines.next().and_then(quoting::key_of).is_some()
}
