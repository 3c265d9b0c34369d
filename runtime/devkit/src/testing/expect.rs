//! What a step can expect, and what was seen of it.

use std::{collections::BTreeMap, fmt};

use modhost_engine::Tone;
use serde::Serialize;
use serde_json::{Value as Json, json};
use toml::Value;

use super::{
    format::to_json,
    pattern::{
        Flaw, Pattern,
        Shape::{self, Data, List, Map, Record, Text},
    },
    report::Failure,
};

/// The keys of `expect` besides the verdicts. Each is a field of [`Seen`].
const SUBJECTS: &[(&str, Shape)] = &[
    ("reason", Text),
    ("ran", Data),
    ("input", Data),
    (
        "result",
        Record(&[("text", Text), ("status", Data), ("exit_code", Data)]),
    ),
    ("context", Text),
    ("status", Text),
    ("band", Record(&[("text", Text), ("tone", Data)])),
    ("toasts", List(&Text)),
    ("notifications", List(&Text)),
    ("questions", List(&Text)),
    (
        "runs",
        List(&Record(&[
            ("line", Text),
            ("stdin", Text),
            ("folder", Data),
        ])),
    ),
    (
        "requests",
        List(&Record(&[
            ("line", Text),
            ("body", Text),
            ("headers", Map(&Text)),
        ])),
    ),
    ("files", Map(&Text)),
    (
        "store",
        Record(&[
            ("session", Map(&Data)),
            ("project", Map(&Data)),
            ("user", Map(&Data)),
        ]),
    ),
    ("counts", List(&Record(&[("name", Data), ("detail", Data)]))),
    ("notes", List(&Text)),
    ("tools", List(&Data)),
    ("fault", Text),
];

/// What happened in one step, and what is on the screen and in the store after it.
#[derive(Default, Serialize)]
pub struct Seen {
    pub verdict: Option<String>,
    pub reason: String,
    pub ran: bool,
    pub input: Json,
    pub result: Json,
    pub context: String,
    pub status: String,
    pub band: Band,
    pub toasts: Vec<String>,
    pub notifications: Vec<String>,
    pub questions: Vec<String>,
    pub runs: Vec<Run>,
    pub requests: Vec<Request>,
    pub files: BTreeMap<String, String>,
    pub store: BTreeMap<&'static str, BTreeMap<String, Json>>,
    pub counts: Vec<Count>,
    pub notes: Vec<String>,
    pub tools: Vec<String>,
    pub fault: String,
    /// For each call that the case did not script, what to add.
    #[serde(skip)]
    pub unscripted: Vec<String>,
}

#[derive(Clone, Default, Serialize)]
pub struct Band {
    pub text: String,
    pub tone: Option<&'static str>,
}

impl Band {
    pub fn new(text: String, tone: Option<Tone>) -> Self {
        let tone = tone.map(|tone| match tone {
            Tone::Plain => "plain",
            Tone::Yellow => "yellow",
            Tone::Red => "red",
        });
        Self { text, tone }
    }
}

#[derive(Serialize)]
pub struct Run {
    pub line: String,
    pub stdin: String,
    pub folder: String,
}

#[derive(Serialize)]
pub struct Request {
    pub line: String,
    pub body: String,
    pub headers: BTreeMap<String, String>,
}

#[derive(Serialize)]
pub struct Count {
    pub name: String,
    pub detail: Option<Json>,
}

impl Seen {
    /// How the step falls short, if it does.
    pub fn judge(&self, line: usize, expectations: &[Expectation]) -> Vec<Failure> {
        let failure = |line, text| Failure { line, text };
        // Whatever else went wrong most likely follows from these.
        if !self.unscripted.is_empty() {
            let lines = self.unscripted.join("\n  ");
            return vec![failure(
                line,
                format!("the mod did what the case does not script; add\n  {lines}"),
            )];
        }
        let mut failures = Vec::new();
        if !self.fault.is_empty()
            && expectations
                .iter()
                .all(|expected| expected.subject != "fault")
        {
            let fault = self.fault.trim_end();
            failures.push(failure(
                line,
                format!("the mod had a fault: {fault}\nif it should, add `expect.fault = \"…\"`"),
            ));
        }
        let seen = json!(self);
        for expected in expectations {
            let actual = &seen[expected.subject];
            if !expected.pattern.matches(actual) {
                let why = match expected.subject {
                    "verdict" if !self.reason.is_empty() => format!(" ({})", self.reason),
                    _ => String::new(),
                };
                let (subject, typed) = (expected.subject, &expected.typed);
                let text = format!(
                    "{subject} is not as expected\nexpected: {typed}\n  actual: {actual}{why}"
                );
                failures.push(failure(expected.line, text));
            }
        }
        failures.sort_by_key(|failure| failure.line);
        failures
    }
}

/// What became of an event, with the rule behind it.
pub enum Verdict {
    Allow,
    Deny(String),
    Ask(String),
    /// The mod supplied the result, and nothing ran.
    Answer,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Allow => f.write_str("allow"),
            Self::Deny(rule) => write!(f, "deny {rule}"),
            Self::Ask(rule) => write!(f, "ask {rule}"),
            Self::Answer => f.write_str("answer"),
        }
    }
}

/// One key of `expect`.
pub struct Expectation {
    line: usize,
    subject: &'static str,
    typed: Json,
    pattern: Pattern,
}

impl Expectation {
    pub fn read(line: usize, key: &str, typed: &Value) -> Result<Self, Flaw> {
        let verdict = match (key, typed) {
            ("allow", Value::Boolean(true)) => Verdict::Allow,
            ("deny", Value::String(rule)) => Verdict::Deny(rule.clone()),
            ("ask", Value::String(rule)) => Verdict::Ask(rule.clone()),
            ("allow" | "deny" | "ask", _) => {
                let cure = "write `expect.allow = true`, `expect.deny = \"RULE\"` or `expect.ask = \"RULE\"`";
                return Err(Flaw::new(format!("`{key}` cannot be {typed}"), cure));
            }
            _ => {
                let names = SUBJECTS.iter().map(|(name, _)| *name);
                let unknown =
                    || Flaw::unknown(key, ["allow", "deny", "ask"].into_iter().chain(names));
                let &(subject, shape) = SUBJECTS
                    .iter()
                    .find(|(name, _)| *name == key)
                    .ok_or_else(unknown)?;
                let pattern = Pattern::read(typed, shape)?;
                return Ok(Self {
                    line,
                    subject,
                    typed: to_json(typed),
                    pattern,
                });
            }
        };
        Ok(Self::verdict(line, &verdict))
    }

    pub fn verdict(line: usize, verdict: &Verdict) -> Self {
        let typed = Json::from(verdict.to_string());
        Self {
            line,
            subject: "verdict",
            pattern: Pattern::Is(typed.clone()),
            typed,
        }
    }
}
