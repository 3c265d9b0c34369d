//! `AskUserQuestion`: the model's questions for the person.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Builtin, Nature, Output};
use crate::{Agent, Mode};

/// One of the model's questions.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Question {
    /// The whole question.
    pub question: String,
    /// A label of a word or two.
    #[serde(default)]
    pub header: String,
    /// Two to four answers. The person can always write another.
    pub options: Vec<Choice>,
    /// Whether several may be picked.
    #[serde(default)]
    pub multi_select: bool,
}

/// An answer on offer.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Choice {
    /// A few words.
    pub label: String,
    /// What would follow from it.
    #[serde(default)]
    pub description: String,
}

pub(super) struct AskUserQuestion;

#[derive(Deserialize, JsonSchema)]
pub(super) struct Input {
    /// One to four questions.
    questions: Vec<Question>,
}

impl Builtin for AskUserQuestion {
    const NAME: &str = "AskUserQuestion";
    const DESCRIPTION: &str = "Asks the person to choose, when the work depends on something that \
        only they can decide.";
    const NATURE: Nature = Nature::Organises;
    type Input = Input;

    async fn run(&self, Input { questions }: Input, agent: &Agent) -> Result<Output, String> {
        if !(1..=4).contains(&questions.len()) {
            return Err("Ask one to four questions.".to_owned());
        }
        let harness = agent.harness();
        let person = harness
            .frontend
            .person()
            .filter(|_| harness.permissions.mode() != Mode::DontAsk);
        let person =
            person.ok_or("No one is there to answer. Choose, and say what you assumed.")?;
        let answers = person
            .answer(&questions)
            .await
            .ok_or("The person declined to answer.")?;
        let pairs = || questions.iter().map(|asked| &asked.question).zip(&answers);
        let lines: Vec<_> = pairs()
            .map(|(asked, answer)| format!("{asked}\n{answer}"))
            .collect();
        let details = json!({ "questions": questions, "answers": BTreeMap::from_iter(pairs()) });
        Ok(Output::ok(
            format!("The person answered:\n\n{}", lines.join("\n\n")),
            details,
        ))
    }
}
