//! Why something may not go ahead.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A guard's grounds for refusing an event, or for wanting a person to approve it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Objection {
    /// The mod's name, or [`Objection::HOST`].
    #[serde(rename = "mod")]
    pub by: String,
    /// A short name to count by, such as `volume-prune`.
    pub rule: String,
    /// Why, and what to do instead. The model reads it.
    pub reason: String,
}

impl Objection {
    /// Who objects when it is modhost itself. No mod can have this name.
    pub const HOST: &str = "modhost";
}

impl fmt::Display for Objection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({}): {}", self.by, self.rule, self.reason)
    }
}

/// A refused event. It displays as what the model is told.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Refusal {
    /// Who refused, and why.
    pub objection: Objection,
    /// Whether the tool had run by then, so that only its result is withheld.
    pub ran: bool,
}

impl From<Objection> for Refusal {
    fn from(objection: Objection) -> Self {
        Self {
            objection,
            ran: false,
        }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let opening = if self.ran {
            "The tool did run, but its result is withheld"
        } else {
            "Refused"
        };
        write!(f, "{opening} by {}", self.objection)
    }
}
