//! What the person sees and answers. All text here is safe to put on a terminal.

use std::fmt;

use async_trait::async_trait;
use modhost_policy::Unavailable;
use modhost_protocol::Plain;

pub use crate::wit::ui::{Color, Tone};

/// Where the person is. Only `ask` may wait.
#[async_trait]
pub trait Screen: Send + Sync {
    /// Shows what a mod draws.
    fn show(&self, mod_name: &str, item: Show);

    /// Tells what the engine has to say about a mod.
    fn notice(&self, mod_name: &str, notice: Notice);

    /// Puts a mod's question to a person, whole and under the mod's name, and gives the index of
    /// their choice. Declining must be the first thing offered. With no one to ask, it is none.
    async fn ask(&self, _question: Question) -> Option<usize> {
        None
    }
}

/// Something that a mod draws. It displays as its text alone.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Show {
    /// Its part of the status line, or no spans to clear it.
    Status(Vec<Span>),
    /// Its band above the prompt, or none to clear it.
    Band(Option<Band>),
    /// A passing message.
    Toast(Plain),
    /// A notification for the desktop.
    Notification {
        /// Its heading.
        title: Plain,
        /// Its text.
        body: Plain,
    },
}

impl fmt::Display for Show {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = |line: &[Span]| line.iter().map(|span| &*span.text).collect::<String>();
        match self {
            Self::Status(line) => f.write_str(&text(line)),
            Self::Band(band) => {
                let lines = band.iter().flat_map(|band| &band.lines);
                f.write_str(&lines.map(|line| text(line)).collect::<Vec<_>>().join("\n"))
            }
            Self::Toast(text) => text.fmt(f),
            Self::Notification { title, body } => write!(f, "{title}: {body}"),
        }
    }
}

/// Text in one style, within one line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Span {
    /// The text.
    pub text: Plain,
    /// Its colour.
    pub color: Color,
    /// Whether it is bold.
    pub bold: bool,
}

/// Lines above the prompt.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Band {
    /// How urgent it is.
    pub tone: Tone,
    /// At least one line.
    pub lines: Vec<Vec<Span>>,
}

/// A mod's question.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Question {
    /// The mod that asks.
    pub by: String,
    /// What it asks.
    pub text: Plain,
    /// What the person may pick, besides declining.
    pub choices: Vec<Plain>,
}

/// What the engine has to say about a mod. It displays as what follows the mod's name. It is for
/// the person and never the model, since it may say how to switch a guard off.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Notice {
    /// Its code is not in the cache, and compiling it will take a while.
    Compiling,
    /// A new version took over.
    Reloaded,
    /// A new version could not load, so the old one goes on.
    KeptOld(Plain),
    /// It could not load.
    Unavailable(Plain),
    /// It failed, and the event went on without it.
    Fault(Plain),
    /// It crashed too often to be restarted.
    Stopped(Plain),
}

impl Notice {
    pub(crate) fn kept_old(unavailable: &Unavailable) -> Self {
        Self::KeptOld(explain(unavailable))
    }

    pub(crate) fn unavailable(unavailable: &Unavailable) -> Self {
        Self::Unavailable(explain(unavailable))
    }
}

fn explain(Unavailable { reason, cure, .. }: &Unavailable) -> Plain {
    Plain::new(&format!("{}\n{cure}", reason.trim_end()))
}

impl fmt::Display for Notice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Compiling => f.write_str(
                "needs its interpreter compiled, which happens once and may take a minute",
            ),
            Self::Reloaded => f.write_str("reloaded"),
            Self::KeptOld(why) => write!(f, "keeps its old version: {why}"),
            Self::Unavailable(why) => write!(f, "is not running: {why}"),
            Self::Fault(what) | Self::Stopped(what) => what.fmt(f),
        }
    }
}
