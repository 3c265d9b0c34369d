//! A mod's question.

use super::{Choice, Dialog, Form, Manner, Reply, Role};
use crate::{Part, theme::MAGENTA};

/// A choice that is longer than this may not fit its place, so the text repeats it whole.
const LONG_CHOICE: usize = 40;

/// A mod's question. It starts on declining, and has no "always". The answer is a choice's index.
pub struct Question {
    /// The mod that asks.
    pub by: String,
    /// What it asks.
    pub text: String,
    /// What the person may pick, besides declining.
    pub choices: Vec<String>,
}

impl Dialog for Question {
    type Answer = Option<usize>;

    fn form(&self) -> Form {
        let mut body = vec![Part::Exact(self.text.as_str().into())];
        let mut choices = vec![Choice::new("Decline", Role::Declines)];
        for label in &self.choices {
            choices.push(Choice::new(label, Role::Picks));
            if label.len() > LONG_CHOICE {
                let whole = format!("Choice {}: {label}", choices.len());
                body.extend([Part::Gap, Part::Exact(whole.into())]);
            }
        }
        Form {
            title: format!("The mod {} asks", self.by),
            border: MAGENTA,
            body,
            choices,
            start: 0,
            manner: Manner::Guarded,
        }
    }

    fn answer(self, reply: Option<Reply>) -> Option<usize> {
        Reply::choice(reply)?.checked_sub(1)
    }
}
