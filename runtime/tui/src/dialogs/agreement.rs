//! Trust in a project, consent to a mod, and the smaller questions that go with them.

use super::{Choice, Dialog, Form, Manner, Reply, Role};
use crate::{Part, theme::YELLOW};

/// It starts on the first choice, which changes nothing.
fn form(title: &str, body: &[Part], no: &str, others: &[(&str, Role)]) -> Form {
    let mut choices = vec![Choice::new(no, Role::Declines)];
    choices.extend((others.iter()).map(|(label, role)| Choice::new(label, role.clone())));
    Form {
        title: title.to_owned(),
        border: YELLOW,
        body: body.to_vec(),
        choices,
        start: 0,
        manner: Manner::Guarded,
    }
}

/// Whether what a project asks for takes effect.
pub struct Trust(pub Vec<Part>);

/// The answer to [`Trust`].
#[derive(Debug, PartialEq, Eq)]
pub enum Trusted {
    /// Nothing is decided.
    Later,
    /// It takes effect.
    Yes,
    /// The person goes on without it.
    No,
}

impl Dialog for Trust {
    type Answer = Trusted;

    fn form(&self) -> Form {
        let others = [
            ("Trust it", Role::Picks),
            ("Go on without it, and do not ask again", Role::Declines),
        ];
        form("Trust this project?", &self.0, "Not now", &others)
    }

    fn answer(self, reply: Option<Reply>) -> Trusted {
        match Reply::choice(reply) {
            Some(1) => Trusted::Yes,
            Some(2) => Trusted::No,
            _ => Trusted::Later,
        }
    }
}

/// Whether a mod is added, with its grants.
pub struct Consent {
    /// The mod.
    pub name: String,
    /// What it could do.
    pub grants: Vec<Part>,
}

impl Dialog for Consent {
    type Answer = bool;

    fn form(&self) -> Form {
        let title = format!("Add the mod {}?", self.name);
        let yes = ("Add it, with these grants", Role::Picks);
        form(&title, &self.grants, "No", &[yes])
    }

    fn answer(self, reply: Option<Reply>) -> bool {
        Reply::choice(reply) == Some(1)
    }
}

/// A question whose safe answer is no.
pub struct Confirmation {
    /// The question.
    pub title: String,
    /// What a yes would mean.
    pub body: Vec<Part>,
}

impl Dialog for Confirmation {
    type Answer = bool;

    fn form(&self) -> Form {
        form(&self.title, &self.body, "No", &[("Yes", Role::Picks)])
    }

    fn answer(self, reply: Option<Reply>) -> bool {
        Reply::choice(reply) == Some(1)
    }
}
