//! One of the model's questions.

use super::{Choice, Dialog, Form, Manner, Reply, Role};
use crate::{Part, theme::ACCENT};

/// One of the model's questions. It grants nothing. The answer is in words.
pub struct Interview {
    /// The question.
    pub text: String,
    /// The answers on offer, each with what would follow from it.
    pub options: Vec<(String, String)>,
    /// Whether several may be picked.
    pub takes_several: bool,
}

impl Dialog for Interview {
    type Answer = Option<String>;

    fn form(&self) -> Form {
        let offered = self.options.iter().map(|(label, detail)| Choice {
            detail: detail.clone(),
            ..Choice::new(label, Role::Picks)
        });
        let other = Choice::new("Something else", Role::Writes);
        Form {
            title: "The model asks".to_owned(),
            border: ACCENT,
            body: vec![Part::line(self.text.as_str())],
            choices: offered.chain([other]).collect(),
            start: 0,
            manner: match self.takes_several {
                true => Manner::Several,
                false => Manner::Guarded,
            },
        }
    }

    fn answer(self, reply: Option<Reply>) -> Option<String> {
        let Reply { picked, words } = reply?;
        let options = picked.iter().filter_map(|index| self.options.get(*index));
        let labels = options.map(|(label, _)| label.clone());
        Some(Vec::from_iter(labels.chain(words)).join(", "))
    }
}
