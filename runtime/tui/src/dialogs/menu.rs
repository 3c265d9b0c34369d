//! A list that the person opened with a command.

use std::path::PathBuf;

use super::{Choice, Dialog, Form, Manner, Reply, Role};
use crate::{Part, theme::ACCENT};

/// A list that the person opened with a command. The answer is an item's index.
#[derive(Default)]
pub struct Menu {
    /// Its heading.
    pub title: String,
    /// What goes above the items.
    pub body: Vec<Part>,
    /// At least one.
    pub items: Vec<MenuItem>,
    /// The item that it starts on.
    pub start: usize,
}

/// A line of a [`Menu`].
#[derive(Default)]
pub struct MenuItem {
    /// What it is.
    pub label: String,
    /// More about it.
    pub detail: String,
    /// A file that picking it opens in the person's editor.
    pub file: Option<PathBuf>,
}

impl MenuItem {
    /// An item that opens no file.
    pub fn new(label: impl ToString, detail: impl ToString) -> Self {
        Self {
            label: label.to_string(),
            detail: detail.to_string(),
            file: None,
        }
    }
}

impl Dialog for Menu {
    type Answer = Option<usize>;

    fn form(&self) -> Form {
        let choice = |item: &MenuItem| Choice {
            label: item.label.clone(),
            detail: item.detail.clone(),
            role: item.file.clone().map_or(Role::Picks, Role::Edits),
        };
        Form {
            title: self.title.clone(),
            border: ACCENT,
            body: self.body.clone(),
            choices: self.items.iter().map(choice).collect(),
            start: self.start.min(self.items.len().saturating_sub(1)),
            manner: Manner::Menu,
        }
    }

    fn answer(self, reply: Option<Reply>) -> Option<usize> {
        Reply::choice(reply)
    }
}
