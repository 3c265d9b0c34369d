//! What becomes of a call that no rule decides.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize, de::IntoDeserializer};

/// What becomes of a call that no rule decides.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Mode {
    /// The person is asked, except about reading in the working folders.
    #[default]
    #[serde(alias = "manual")]
    Default,
    /// Nor about changing files there.
    AcceptEdits,
    /// No file may be changed.
    Plan,
    /// What would be asked is refused.
    DontAsk,
    /// A model judges what would be asked. If it has doubts, the person is asked.
    Auto,
    /// It runs.
    BypassPermissions,
}

impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl FromStr for Mode {
    type Err = serde::de::value::Error;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        Self::deserialize(name.into_deserializer())
    }
}
