//! Whether a tool call, or a prompt, may go ahead.

use modhost_protocol::Objection;

use super::{Choice, Dialog, Form, Manner, Reply, Role};
use crate::{Color, Part, Text, theme::YELLOW};

/// Whether a tool call, or a prompt, may go ahead.
pub struct Permission {
    /// Such as `Run this command?`.
    pub title: String,
    /// All that would happen.
    pub subject: Vec<Part>,
    /// Who wants a person to look, and why.
    pub questions: Vec<Objection>,
    /// What follows the word "always", if that may be offered.
    pub always: Option<String>,
}

/// The answer to a [`Permission`].
#[derive(Debug, PartialEq, Eq)]
pub enum Approval {
    /// Yes, this time.
    Once,
    /// Yes, and from now on.
    Always,
    /// No, perhaps with words for the model.
    No(Option<String>),
}

impl Dialog for Permission {
    type Answer = Approval;

    fn form(&self) -> Form {
        let mut body = self.subject.clone();
        body.push(Part::Gap);
        for Objection { by, rule, reason } in &self.questions {
            body.push(Part::Line(match by.as_str() {
                Objection::HOST => vec![Text::dim(reason)],
                _ => vec![
                    Text::bold(by, Color::Magenta),
                    format!(" asks ({rule}): {reason}").into(),
                ],
            }));
        }
        let mut choices = vec![
            Choice::new("Yes, once", Role::Picks),
            Choice::new("No", Role::Declines),
            Choice::new("No, and say what to do instead", Role::Writes),
        ];
        // Last, since ↑ and Enter is also how people send their last prompt again.
        let always = |what| Choice::new(format!("Yes, and always {what}"), Role::Picks);
        choices.extend(self.always.iter().map(always));
        Form {
            title: self.title.clone(),
            border: YELLOW,
            body,
            choices,
            start: 1,
            manner: Manner::Guarded,
        }
    }

    fn answer(self, reply: Option<Reply>) -> Approval {
        let Some(Reply { picked, words }) = reply else {
            return Approval::No(None);
        };
        match picked[..] {
            [0] => Approval::Once,
            [3] => Approval::Always,
            _ => Approval::No(words),
        }
    }
}
