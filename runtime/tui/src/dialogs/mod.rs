//! What the person can be asked. Each dialog fills in the one form, which alone takes keys.

mod agreement;
mod interview;
mod menu;
mod permission;
mod question;

use std::path::PathBuf;

pub use agreement::{Confirmation, Consent, Trust, Trusted};
pub use interview::Interview;
pub use menu::{Menu, MenuItem};
pub use permission::{Approval, Permission};
pub use question::Question;
use ratatui::style::Style;

use crate::Part;

/// Something to ask through [`Handle::ask`](crate::Handle::ask).
pub trait Dialog {
    /// What the person decides.
    type Answer;

    /// What they are shown.
    fn form(&self) -> Form;

    /// What their reply means. With none, they declined.
    fn answer(self, reply: Option<Reply>) -> Self::Answer;
}

/// A text to read, and choices.
pub struct Form {
    pub(crate) title: String,
    pub(crate) border: Style,
    pub(crate) body: Vec<Part>,
    pub(crate) choices: Vec<Choice>,
    /// The choice that it starts on.
    pub(crate) start: usize,
    pub(crate) manner: Manner,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Manner {
    /// It comes unasked or grants something, so stray keys are kept from it.
    Guarded,
    /// The same, and several choices may be ticked.
    Several,
    /// The person opened it, and it grants nothing.
    Menu,
}

pub(crate) struct Choice {
    pub label: String,
    pub detail: String,
    pub role: Role,
}

#[derive(Clone, PartialEq)]
pub(crate) enum Role {
    Declines,
    /// In a guarded form, it counts only once the end of the text has been shown.
    Picks,
    /// It takes some words.
    Writes,
    /// It opens a file in the person's editor.
    Edits(PathBuf),
}

impl Choice {
    fn new(label: impl ToString, role: Role) -> Self {
        Self {
            label: label.to_string(),
            detail: String::new(),
            role,
        }
    }
}

/// What the person did with a form.
#[derive(Debug, PartialEq)]
pub struct Reply {
    pub(crate) picked: Vec<usize>,
    pub(crate) words: Option<String>,
}

impl Reply {
    fn choice(reply: Option<Self>) -> Option<usize> {
        reply?.picked.first().copied()
    }
}
