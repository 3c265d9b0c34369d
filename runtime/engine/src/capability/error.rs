//! Making the errors that mods get from the host.

use std::{io, time::Duration};

use modhost_policy::NotGranted;

use crate::{ErrorKind, HostError, fault::size};

impl HostError {
    /// An error for a mod to handle.
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        let message = message.into();
        Self { kind, message }
    }

    /// An I/O error, after what it concerns.
    pub fn io(subject: impl std::fmt::Display, error: &io::Error) -> Self {
        let kind = match error.kind() {
            io::ErrorKind::NotFound => ErrorKind::NotFound,
            io::ErrorKind::TimedOut => ErrorKind::TimedOut,
            io::ErrorKind::FileTooLarge => ErrorKind::TooLarge,
            _ => ErrorKind::Failed,
        };
        Self::new(kind, format!("{subject}: {error}"))
    }

    /// `what` is past a limit in bytes.
    pub fn too_large(what: &str, limit: usize) -> Self {
        Self::new(
            ErrorKind::TooLarge,
            format!("{what} is larger than {}", size(limit)),
        )
    }

    pub(crate) fn invalid(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Invalid, message)
    }

    pub(crate) fn timed_out(what: &str, limit: Duration) -> Self {
        Self::new(
            ErrorKind::TimedOut,
            format!("{what} took more than {limit:?}"),
        )
    }

    pub(crate) fn call_is_over() -> Self {
        Self::invalid("that call is over")
    }
}

impl From<NotGranted> for HostError {
    fn from(refusal: NotGranted) -> Self {
        Self::new(ErrorKind::NotGranted, refusal.to_string())
    }
}
