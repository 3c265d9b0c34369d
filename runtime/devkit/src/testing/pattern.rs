//! Holding what happened against what a case says of it.

use regex::Regex;
use serde_json::Value as Json;
use toml::Value;

use super::format::{suggest, to_json};

const TEXT_TESTS: [&str; 4] = ["is", "has", "lacks", "regex"];
const GIVE_TEXT: &str = "give a part of the text in quotes, or \"\" for none";

/// The form of something that can be expected.
#[derive(Clone, Copy)]
pub enum Shape {
    /// Text, of which a case gives a part.
    Text,
    /// Any value. A case gives it whole, but for the keys of a table that it leaves out.
    Data,
    List(&'static Shape),
    /// Under names that the case chooses.
    Map(&'static Shape),
    /// A case may give the first field alone.
    Record(&'static [(&'static str, Shape)]),
}

pub enum Pattern {
    Is(Json),
    Has(String),
    Lacks(String),
    Regex(Regex),
    All(Vec<Pattern>),
    Count(usize),
    Items(Vec<Pattern>),
    Field(String, Box<Pattern>),
}

pub struct Flaw {
    pub problem: String,
    pub cure: String,
}

impl Flaw {
    pub fn new(problem: impl Into<String>, cure: impl Into<String>) -> Self {
        Self {
            problem: problem.into(),
            cure: cure.into(),
        }
    }

    pub fn unknown<'a>(key: &str, known: impl Iterator<Item = &'a str>) -> Self {
        Self::new(format!("unknown key `{key}`"), suggest(key, known))
    }
}

impl Pattern {
    pub fn read(typed: &Value, shape: Shape) -> Result<Self, Flaw> {
        match (shape, typed) {
            (Shape::Text, _) => Self::text(typed),
            (Shape::Data, Value::Table(_)) => Self::map(typed, shape),
            (Shape::Data, Value::Array(_)) => Self::list(typed, shape),
            (Shape::Data, _) => Ok(Self::Is(to_json(typed))),
            (Shape::List(item), _) => Self::list(typed, *item),
            (Shape::Map(item), _) => Self::map(typed, *item),
            (Shape::Record(fields), _) => Self::record(typed, fields),
        }
    }

    fn text(typed: &Value) -> Result<Self, Flaw> {
        match typed {
            Value::String(text) if text.is_empty() => Ok(Self::Is("".into())),
            Value::String(part) => Ok(Self::Has(part.clone())),
            Value::Array(parts) => Self::all(parts.iter().map(Self::text)),
            Value::Table(tests) => {
                Self::all(tests.iter().map(|(name, text)| Self::text_test(name, text)))
            }
            _ => Err(Flaw::new(format!("{typed} is not text"), GIVE_TEXT)),
        }
    }

    fn list(typed: &Value, item: Shape) -> Result<Self, Flaw> {
        let items = match typed {
            Value::Integer(count @ 0..) => return Ok(Self::Count(*count as usize)),
            Value::Array(items) => items,
            only => std::slice::from_ref(only),
        };
        let items = items.iter().map(|typed| Self::read(typed, item));
        items.collect::<Result<_, _>>().map(Self::Items)
    }

    fn map(typed: &Value, item: Shape) -> Result<Self, Flaw> {
        let Value::Table(table) = typed else {
            let problem = format!("{typed} is not a table");
            return Err(Flaw::new(problem, "write it like { name = … }"));
        };
        if table.is_empty() {
            return Ok(Self::Count(0));
        }
        let entry = |(key, value): (&String, _)| Ok(Self::read(value, item)?.at(key));
        Self::all(table.iter().map(entry))
    }

    fn record(typed: &Value, fields: &[(&str, Shape)]) -> Result<Self, Flaw> {
        let (first, first_shape) = fields[0];
        let Value::Table(table) = typed else {
            return Ok(Self::read(typed, first_shape)?.at(first));
        };
        Self::all(table.iter().map(|(key, value)| {
            if let Some((_, shape)) = fields.iter().find(|(name, _)| name == key) {
                Ok(Self::read(value, *shape)?.at(key))
            } else if matches!(first_shape, Shape::Text) && TEXT_TESTS.contains(&key.as_str()) {
                Ok(Self::text_test(key, value)?.at(first))
            } else {
                Err(Flaw::unknown(key, fields.iter().map(|(name, _)| *name)))
            }
        }))
    }

    fn at(self, key: &str) -> Self {
        Self::Field(key.to_owned(), Box::new(self))
    }

    fn text_test(name: &str, typed: &Value) -> Result<Self, Flaw> {
        match (name, typed) {
            _ if !TEXT_TESTS.contains(&name) => Err(Flaw::unknown(name, TEXT_TESTS.into_iter())),
            (_, Value::Array(texts)) => {
                Self::all(texts.iter().map(|text| Self::text_test(name, text)))
            }
            ("is", Value::String(text)) => Ok(Self::Is(text.as_str().into())),
            (_, Value::String(text)) if text.is_empty() => Self::all([]),
            ("has", Value::String(text)) => Ok(Self::Has(text.clone())),
            ("lacks", Value::String(text)) => Ok(Self::Lacks(text.clone())),
            (_, Value::String(text)) => Regex::new(text).map(Self::Regex).map_err(|error| {
                let cause = error.to_string();
                let cause = cause.lines().last().unwrap_or_default();
                Flaw::new(format!("`{text}` is no regular expression"), cause)
            }),
            _ => Err(Flaw::new(
                format!("`{name}` takes text"),
                "put it in quotes",
            )),
        }
    }

    fn all(patterns: impl IntoIterator<Item = Result<Self, Flaw>>) -> Result<Self, Flaw> {
        let patterns = patterns.into_iter().collect::<Result<Vec<_>, _>>()?;
        if patterns.is_empty() {
            return Err(Flaw::new("this checks nothing", GIVE_TEXT));
        }
        Ok(Self::All(patterns))
    }

    pub fn matches(&self, actual: &Json) -> bool {
        match (self, actual) {
            (Self::Is(Json::Number(one)), Json::Number(other))
                if one.is_f64() || other.is_f64() =>
            {
                one.as_f64() == other.as_f64()
            }
            (Self::Is(expected), _) => expected == actual,
            (Self::Has(part), Json::String(text)) => text.contains(part),
            (Self::Lacks(part), Json::String(text)) => !text.contains(part),
            (Self::Regex(regex), Json::String(text)) => regex.is_match(text),
            (Self::All(patterns), _) => patterns.iter().all(|pattern| pattern.matches(actual)),
            (Self::Count(count), Json::Array(items)) => items.len() == *count,
            (Self::Count(count), Json::Object(fields)) => fields.len() == *count,
            (Self::Items(patterns), Json::Array(items)) => {
                let mut pairs = patterns.iter().zip(items);
                patterns.len() == items.len() && pairs.all(|(pattern, item)| pattern.matches(item))
            }
            (Self::Field(key, pattern), _) => {
                actual.get(key).is_some_and(|value| pattern.matches(value))
            }
            _ => false,
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn holds(typed: &str, shape: Shape, actual: Json) -> bool {
        let pattern = Pattern::read(&typed.parse().unwrap(), shape).ok().unwrap();
        pattern.matches(&actual)
    }

    #[test]
    fn text_is_matched_in_part_and_empty_text_whole() {
        for (typed, expected) in [
            ("'is down'", true),
            ("''", false),
            ("['down', 'shop']", true),
            ("['down', 'blog']", false),
            ("{ is = 'shop' }", false),
            ("{ has = 'shop', lacks = ['up', 'ok'] }", true),
            ("{ lacks = ['up', 'down'] }", false),
            ("{ regex = '^s.*n$' }", true),
        ] {
            assert_eq!(
                holds(typed, Shape::Text, json!("shop is down")),
                expected,
                "{typed}"
            );
        }
        assert!(!holds("{ lacks = 'x' }", Shape::Text, Json::Null));
    }

    #[test]
    fn a_list_is_matched_whole_and_in_order() {
        const RUNS: Shape = Shape::List(&Shape::Record(&[
            ("line", Shape::Text),
            ("stdin", Shape::Text),
        ]));
        let runs = json!([{"line": "git log", "stdin": ""}, {"line": "psql", "stdin": "select 1"}]);
        for (typed, expected) in [
            ("2", true),
            ("[]", false),
            ("'git'", false),
            ("['psql', 'git']", false),
            ("['git', { stdin = 'select' }]", true),
            ("[{ is = 'git' }, 'psql']", false),
        ] {
            assert_eq!(holds(typed, RUNS, runs.clone()), expected, "{typed}");
        }
    }

    #[test]
    fn data_is_exact_but_for_keys_left_out() {
        let data = json!({"name": "shop", "load": 1.0, "up": false});
        assert!(holds(
            "{ name = 'shop', load = 1 }",
            Shape::Data,
            data.clone()
        ));
        assert!(!holds("{ name = 'sho' }", Shape::Data, data.clone()));
        assert!(!holds("{ down = false }", Shape::Data, data.clone()));
        assert!(!holds("{}", Shape::Data, data));
    }
}
