//! A case file as it is typed.

use std::{collections::BTreeMap, ops::Range};

use modhost_policy::did_you_mean;
use serde::Deserialize;
use serde_json::Value as Json;
use toml::{Spanned, Value};

use super::{
    replies::{Answer, File, HttpReply, Lapse, ProgramReply, Returned, Variable},
    shorthand::{One, Several, Shorthand},
};

pub type Place = Range<usize>;
pub type Keyed = BTreeMap<Spanned<String>, Value>;
pub type Rows = Vec<Spanned<One<Table>>>;
type Placed<T> = Option<Spanned<T>>;

/// A file, a case, a step or a row. They share most of their keys, so one type reads them all, and
/// [`Table::misplaced`] finds a key that its level does not take.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Table {
    pub name: Placed<String>,

    pub options: Keyed,
    pub now: Placed<Value>,
    pub cwd: Option<String>,
    pub run: BTreeMap<String, Several<ProgramReply>>,
    pub http: BTreeMap<String, Several<HttpReply>>,
    pub files: BTreeMap<String, One<File>>,
    pub env: BTreeMap<String, One<Variable>>,
    pub store: Shelves,
    pub answer: Option<One<Answer>>,

    pub bash: Placed<String>,
    pub powershell: Placed<String>,
    pub tool: Placed<String>,
    pub prompt: Placed<String>,
    pub command: Placed<String>,
    pub event: Placed<String>,
    pub reload: Placed<bool>,
    pub input: Placed<toml::Table>,
    pub returns: Placed<One<Returned>>,
    pub wait: Placed<Lapse>,
    pub expect: Placed<Keyed>,

    pub allow: Placed<Rows>,
    pub deny: Placed<ByRule>,
    pub ask: Placed<ByRule>,
    pub case: Placed<Vec<Spanned<Table>>>,
    pub step: Placed<Vec<Spanned<Table>>>,
}

/// Values that the mod finds stored.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Shelves {
    pub session: toml::Table,
    pub project: toml::Table,
    pub user: toml::Table,
    pub broken: Option<bool>,
}

/// Rows under the name of the rule that stops them.
pub struct ByRule(pub BTreeMap<String, Rows>);

impl<'de> Deserialize<'de> for ByRule {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Rules;

        impl<'de> serde::de::Visitor<'de> for Rules {
            type Value = ByRule;

            fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str("the rule's name before its list, as in deny.my-rule = […]")
            }

            fn visit_map<A: serde::de::MapAccess<'de>>(self, rules: A) -> Result<ByRule, A::Error> {
                BTreeMap::deserialize(serde::de::value::MapAccessDeserializer::new(rules))
                    .map(ByRule)
            }
        }

        deserializer.deserialize_map(Rules)
    }
}

impl Shorthand for Table {
    const FORMS: &str =
        "a command line, or a table such as { tool = 'Read', input.file_path = '…' }";

    fn from_text(line: String) -> Self {
        let bash = Some(Spanned::new(0..0, line));
        Self {
            bash,
            ..Self::default()
        }
    }
}

/// Each of these keys that the table has, with its place.
macro_rules! present {
    ($table:ident: $($key:ident),*) => {
        [$($table.$key.as_ref().map(|value| (stringify!($key), value.span()))),*].into_iter().flatten()
    };
}

/// What a table stands for.
#[derive(Clone, Copy)]
pub enum Level {
    File,
    /// A case with `allow`, `deny` or `ask`.
    Rows,
    Row,
    Case,
    Step,
}

impl Table {
    /// The keys that make something happen.
    pub fn actions(&self) -> impl Iterator<Item = (&'static str, Place)> + use<> {
        present!(self: bash, powershell, tool, prompt, command, event, reload)
    }

    pub fn has_rows(&self) -> bool {
        present!(self: allow, deny, ask).next().is_some()
    }

    /// A key that does not belong at this level: its name, its place and the cure.
    pub fn misplaced(&self, level: Level) -> Option<(&'static str, Place, &'static str)> {
        let mut doing = self
            .actions()
            .chain(present!(self: input, returns, wait, expect, step));
        let (found, cure) = match level {
            Level::File => (
                doing.chain(present!(self: name)).next(),
                "put it under a line that says [[case]], and a further step under [[case.step]]",
            ),
            Level::Rows => (
                doing.next().or(present!(self: case).next()),
                "a case with `allow`, `deny` or `ask` lists holds only those and their world; begin another [[case]]",
            ),
            Level::Row => (
                present!(self: allow, deny, ask, case, step).next(),
                "a row is one call; for more, write a [[case]]",
            ),
            Level::Case => (
                present!(self: case).next(),
                "a case's further steps are each a [[case.step]]",
            ),
            Level::Step => (
                present!(self: now, allow, deny, ask, case, step).next(),
                "it belongs to a whole [[case]]; in a step, move the clock with `wait` and check with `expect.…`",
            ),
        };
        found.map(|(key, place)| (key, place, cure))
    }
}

/// The same value in JSON, where a date is text.
pub fn to_json(value: &Value) -> Json {
    match value {
        Value::String(text) => text.as_str().into(),
        Value::Integer(number) => (*number).into(),
        Value::Float(number) => (*number).into(),
        Value::Boolean(flag) => (*flag).into(),
        Value::Datetime(date) => date.to_string().into(),
        Value::Array(items) => items.iter().map(to_json).collect(),
        Value::Table(table) => table
            .iter()
            .map(|(key, value)| (key, to_json(value)))
            .collect(),
    }
}

/// The cure for a name that is not one of the known ones.
pub fn suggest<'a>(typed: &str, known: impl Iterator<Item = &'a str>) -> String {
    let known: Vec<_> = known.collect();
    match did_you_mean(typed, known.iter().copied()) {
        Some(name) => format!("did you mean `{name}`?"),
        None => format!("use one of `{}`", known.join("`, `")),
    }
}

/// Text as a TOML string on one line, in the quotes that need the fewest escapes.
pub fn quoted(text: &str) -> String {
    let is_literal = !text.contains(|letter: char| letter == '\'' || letter.is_control());
    match is_literal && text.contains(['"', '\\']) {
        true => format!("'{text}'"),
        false => Json::from(text).to_string().replace('\x7f', "\\u007f"),
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_suggested_key_reads_back_as_the_same_text(text in "[a'\"\\\\\n\t\0\x7f é]{0,8}") {
            let table: toml::Table = format!("{} = 1", quoted(&text)).parse().unwrap();
            prop_assert!(table.contains_key(&text));
        }
    }
}
