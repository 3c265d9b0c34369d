//! The error of a hook, and of a call to the host.

use std::fmt;

use crate::wit::types;
pub use crate::wit::types::ErrorKind;

/// What hooks and host calls return.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure. `?` makes one from any standard error.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

impl Error {
    /// A failure of the mod's own.
    pub fn new(message: impl Into<String>) -> Self {
        Self {
            kind: ErrorKind::Failed,
            message: message.into(),
        }
    }

    /// What went wrong, for code to act on.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    pub(crate) fn from_host(types::Error { kind, message }: types::Error) -> Self {
        Self { kind, message }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl<E: std::error::Error> From<E> for Error {
    fn from(error: E) -> Self {
        Self::new(error.to_string())
    }
}
