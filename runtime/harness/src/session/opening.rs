//! Which session to open.

use crate::{Error, Places, Transcript};

/// Which session to open.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Opening {
    /// A new one.
    #[default]
    New,
    /// The project's latest.
    Continue,
    /// The project's with this id.
    Resume(String),
}

impl Opening {
    /// The session's id, which the mods are loaded with.
    pub fn session_id(&self, places: &Places) -> Result<String, Error> {
        let known = || Transcript::list(&places.records()).into_iter();
        let (found, wanted) = match self {
            Self::New => return Ok(uuid::Uuid::new_v4().to_string()),
            Self::Continue => (known().next(), "to continue"),
            Self::Resume(id) => (known().find(|known| known == id), id.as_str()),
        };
        found.ok_or_else(|| Error::NoSession {
            wanted: wanted.to_owned(),
            project: places.project.clone(),
        })
    }
}
