//! The ways in which a mod can fail.

use std::time::Duration;

/// Why a call into a mod gave no usable outcome. It displays as what follows the mod's name.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Fault {
    #[error("failed: {0}")]
    Failed(String),
    #[error("crashed: {0}")]
    Crashed(String),
    #[error("used more than its {0:?} of CPU")]
    Cpu(Duration),
    #[error("used more than its {} of memory", size(*.0))]
    Memory(usize),
    #[error("did not answer within {0:?}")]
    Silent(Duration),
    #[error("stopped responding")]
    Frozen,
    #[error("cannot take an input of more than {}", size(*.0))]
    Oversized(usize),
    #[error("is stopped because it keeps failing; the last time it {0}")]
    Stopped(Box<Fault>),
    #[error("was unloaded")]
    Unloaded,
}

/// A limit in the unit that manifests use.
pub(crate) fn size(bytes: usize) -> String {
    match bytes {
        ..0x10_0000 => format!("{} KiB", bytes >> 10),
        _ => format!("{} MiB", bytes >> 20),
    }
}

/// The start of a text from a mod that would otherwise flood a screen, a log or the model.
pub(crate) fn clip(text: &str, limit: usize) -> String {
    let (kept, rest) = text.split_at(text.floor_char_boundary(limit));
    if rest.is_empty() {
        kept.to_owned()
    } else {
        format!("{kept}…")
    }
}

/// How much is kept of a reason, an error or a note.
pub(crate) const MESSAGE_LIMIT: usize = 8 << 10;
