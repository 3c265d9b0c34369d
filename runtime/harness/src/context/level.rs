//! Whose a file is.

use std::fmt;

use serde::Serialize;

/// Whose a file is. Of two skills with one name, that of the lesser level wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Level {
    /// The administrator's, for everyone on the machine.
    Managed,
    /// The user's, for all their projects.
    User,
    /// The project's, for everyone who works on it.
    Project,
    /// In the project, but meant for this user alone.
    Local,
    /// Part of a mod.
    Mod,
    /// Part of modhost.
    BuiltIn,
}

impl Level {
    /// Whether such a file may have come with a clone, and so can ask but not grant.
    pub fn needs_trust(self) -> bool {
        matches!(self, Self::Project | Self::Local)
    }
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Managed => "managed",
            Self::User => "user",
            Self::Project => "project",
            Self::Local => "local",
            Self::Mod => "mod",
            Self::BuiltIn => "built-in",
        })
    }
}
