//! What `check` says about one call.

use std::fmt;

use modhost_engine::{Runtime, Verdict};
use modhost_protocol::{Objection, ToolCall};
use serde::Serialize;
use serde_json::Value;

use crate::terminal::{GREEN, RED, YELLOW, plain};

#[derive(Serialize)]
pub struct Answer {
    decision: Decision,
    #[serde(rename = "mod")]
    by: Option<String>,
    rule: Option<String>,
    reason: Option<String>,
    /// The input that would run, if a guard rewrote it.
    #[serde(skip_serializing_if = "Option::is_none")]
    input: Option<Value>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Decision {
    Allow,
    Ask,
    Deny,
}

impl Answer {
    pub async fn to(call: ToolCall, runtime: &Runtime) -> Self {
        let asked = call.input.clone();
        match runtime.judge(call).await.0 {
            Verdict::Deny(objection) => Self::new(Decision::Deny, Some(objection)),
            Verdict::Answer(result) => Self::refusal(
                "answered",
                format!("A guard answers in the tool's place: {}", result.text),
            ),
            Verdict::Clear { call, questions } => {
                let decision = if questions.is_empty() {
                    Decision::Allow
                } else {
                    Decision::Ask
                };
                Self {
                    input: Some(call.input).filter(|input| *input != asked),
                    ..Self::new(decision, questions.into_iter().next())
                }
            }
        }
    }

    /// A refusal that is modhost's own.
    pub fn refusal(rule: &str, reason: String) -> Self {
        let (by, rule) = (Objection::HOST.to_owned(), rule.to_owned());
        Self::new(Decision::Deny, Some(Objection { by, rule, reason }))
    }

    fn new(decision: Decision, objection: Option<Objection>) -> Self {
        let (by, rule, reason) = match objection {
            Some(Objection { by, rule, reason }) => (Some(by), Some(rule), Some(reason)),
            None => (None, None, None),
        };
        Self {
            decision,
            by,
            rule,
            reason,
            input: None,
        }
    }

    pub fn exit_code(&self) -> u8 {
        u8::from(self.decision != Decision::Allow)
    }
}

impl fmt::Display for Answer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.decision {
            Decision::Allow => write!(f, "{GREEN}allowed{GREEN:#}"),
            Decision::Ask => write!(f, "{YELLOW}needs a person{YELLOW:#}, says"),
            Decision::Deny => write!(f, "{RED}refused{RED:#} by"),
        }?;
        if let (Some(by), Some(rule), Some(reason)) = (&self.by, &self.rule, &self.reason) {
            write!(f, " {by} ({rule}): {}", plain(reason))?;
        }
        if let Some(input) = &self.input {
            write!(f, "\nA guard rewrote the input to {}", plain(input))?;
        }
        Ok(())
    }
}
