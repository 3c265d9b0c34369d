//! Reading the TOML files that people type.

mod error;
mod node;

use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::de::DeserializeOwned;

pub use error::{FileError, did_you_mean};
pub(crate) use error::{suggest, visible};
pub(crate) use node::{Node, Value};

use crate::disk;

/// A TOML file that a person typed, whose errors name the file, the line and the cure.
///
/// A byte-order mark and CRLF line ends are read as if they were not there.
///
/// ```
/// # use modhost_policy::TomlFile;
/// #[derive(Debug, serde::Deserialize)]
/// #[serde(deny_unknown_fields)]
/// struct Case {
///     command: String,
/// }
///
/// let file = TomlFile::new("comand = 'ls'", "case.toml".as_ref())?;
/// let error = file.parse::<Case>().unwrap_err();
/// assert_eq!(error.line(), Some(1));
/// assert_eq!(error.cure(), Some("did you mean `command`?"));
/// # Ok::<(), modhost_policy::FileError>(())
/// ```
#[derive(Debug, Clone)]
pub struct TomlFile(Arc<Contents>);

#[derive(Debug)]
struct Contents {
    path: PathBuf,
    text: String,
    /// Whether a person can find these lines in the file.
    is_typed: bool,
}

impl TomlFile {
    /// The most bytes that a file may have.
    pub const LIMIT: usize = 1 << 20;

    /// Takes text that is already in memory; `path` is for errors.
    pub fn new(text: &str, path: &Path) -> Result<Self, FileError> {
        Self::of(text, path, true)
    }

    /// Takes text that was made from the file at `path`, so that errors quote no line of it.
    pub fn made_from(text: &str, path: &Path) -> Result<Self, FileError> {
        Self::of(text, path, false)
    }

    fn of(text: &str, path: &Path, is_typed: bool) -> Result<Self, FileError> {
        if text.len() > Self::LIMIT {
            return Err(FileError::unreadable(path, &disk::too_large(Self::LIMIT)));
        }
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        let path = path.to_owned();
        Ok(Self(Arc::new(Contents {
            path,
            text,
            is_typed,
        })))
    }

    /// Reads a file.
    pub fn read(path: &Path) -> Result<Self, FileError> {
        Self::read_if_present(path)?.ok_or_else(|| FileError::new(path, "there is no such file"))
    }

    /// Reads a file that need not exist.
    pub fn read_if_present(path: &Path) -> Result<Option<Self>, FileError> {
        read_text(path)?
            .map(|text| Self::new(&text, path))
            .transpose()
    }

    /// Where the file is.
    pub fn path(&self) -> &Path {
        &self.0.path
    }

    /// The text, without a byte-order mark and with LF line ends. Spans count its bytes.
    pub fn text(&self) -> &str {
        &self.0.text
    }

    /// Parses the file. Give `T` `#[serde(deny_unknown_fields)]`, and use `toml::Spanned` for
    /// values that are checked later with [`TomlFile::error`].
    pub fn parse<T: DeserializeOwned>(&self) -> Result<T, FileError> {
        toml::from_str(self.text()).map_err(|error| self.explain(&error))
    }

    /// An error on the line where `span` begins.
    pub fn error(&self, span: Range<usize>, problem: impl Into<String>) -> FileError {
        let error = FileError::new(self.path(), problem);
        match self.0.is_typed {
            true => error.at(self.text(), span.start),
            false => error,
        }
    }

    pub(crate) fn root(&self) -> Result<Node, FileError> {
        let table = toml::de::DeTable::parse(self.text()).map_err(|error| self.explain(&error))?;
        let table = toml::de::DeValue::Table(table.into_inner());
        Node::new(self, "", 0, table)
    }

    fn explain(&self, error: &toml::de::Error) -> FileError {
        let explained = FileError::from_serde(self.path(), error.message());
        match error.span() {
            Some(span) => explained.at(self.text(), span.start),
            None => explained,
        }
    }
}

/// A typed file's text exactly as it was saved, or `None` if there is no such file.
pub fn read_text(path: &Path) -> Result<Option<String>, FileError> {
    match disk::read(path, TomlFile::LIMIT) {
        Ok(bytes) => String::from_utf8(bytes).map(Some).map_err(|_| {
            FileError::new(path, "this file is not UTF-8 text").with_cure("save it as UTF-8")
        }),
        Err(error) if is_absent(&error) => Ok(None),
        Err(error) => Err(FileError::unreadable(path, &error)),
    }
}

/// Parses a JSON file that a person typed. One that is missing or empty has the defaults.
pub fn parse_json<T: DeserializeOwned + Default>(
    text: Option<&str>,
    path: &Path,
) -> Result<T, FileError> {
    let text = text.unwrap_or_default().trim_start_matches('\u{feff}');
    if text.trim().is_empty() {
        return Ok(T::default());
    }
    serde_json::from_str(text).map_err(|error| {
        let message = error.to_string();
        let problem = message
            .rsplit_once(" at line ")
            .map_or(&*message, |(problem, _)| problem);
        let before = text
            .split_inclusive('\n')
            .take(error.line().saturating_sub(1));
        FileError::new(path, problem).at(text, before.map(str::len).sum())
    })
}

pub(crate) fn is_absent(error: &io::Error) -> bool {
    use io::ErrorKind::{NotADirectory, NotFound};
    matches!(error.kind(), NotFound | NotADirectory)
}
