//! Conditions on an event's fields, judged on the host.

use std::{fmt, sync::OnceLock};

use globset::{Glob, GlobMatcher};
use modhost_policy::glob_builder;
use regex::Regex;
use serde_json::Value;

use crate::wit::hooks;

const PATTERN_LIMIT: usize = 4 << 10;

/// A test on one field. Its pattern is checked at once, and compiled when first needed.
#[derive(Debug)]
pub(crate) struct Condition {
    field: String,
    test: Test,
}

#[derive(Debug)]
enum Test {
    OneOf(Vec<Value>),
    NoneOf(Vec<Value>),
    Regex(String, OnceLock<Option<Regex>>),
    Glob(Glob, OnceLock<GlobMatcher>),
}

impl Condition {
    pub fn parse(hooks::Condition { field, test }: &hooks::Condition) -> Result<Self, String> {
        let test = match test {
            hooks::Test::Regex(pattern) | hooks::Test::Glob(pattern)
                if pattern.len() > PATTERN_LIMIT =>
            {
                return Err(format!(
                    "the pattern for `{field}` is longer than {PATTERN_LIMIT} bytes"
                ));
            }
            hooks::Test::OneOf(values) => {
                let values = values.iter().map(|json| serde_json::from_str(json));
                let values = values.collect::<Result<_, _>>();
                Test::OneOf(
                    values
                        .map_err(|error| format!("a value for `{field}` is not JSON: {error}"))?,
                )
            }
            hooks::Test::Regex(pattern) => {
                regex_syntax::parse(pattern).map_err(|error| format!("`{field}` has a {error}"))?;
                Test::Regex(pattern.clone(), OnceLock::new())
            }
            hooks::Test::Glob(pattern) => {
                let glob = glob_builder(pattern).map_err(|error| format!("`{field}`: {error}"))?;
                let glob = glob
                    .build()
                    .map_err(|error| format!("`{field}` has an {error}"))?;
                Test::Glob(glob, OnceLock::new())
            }
        };
        let field = field.clone();
        Ok(Self { field, test })
    }

    pub fn none_of(field: &str, values: &[&str]) -> Self {
        Self {
            field: field.to_owned(),
            test: Test::NoneOf(values.iter().copied().map(Value::from).collect()),
        }
    }

    pub fn holds_for(&self, event: &Value) -> bool {
        self.holds_at(event, self.field.split('.'))
    }

    fn holds_at<'a>(&self, value: &Value, mut path: impl Iterator<Item = &'a str> + Clone) -> bool {
        if let Value::Array(items) = value {
            return items.iter().any(|item| self.holds_at(item, path.clone()));
        }
        match path.next() {
            Some(key) => value
                .get(key)
                .is_some_and(|inner| self.holds_at(inner, path)),
            None => self.test.passes(value),
        }
    }
}

impl Test {
    fn passes(&self, value: &Value) -> bool {
        match (self, value) {
            (Self::OneOf(values), _) => values.contains(value),
            (Self::NoneOf(values), _) => !values.contains(value),
            (Self::Regex(pattern, compiled), Value::String(text)) => {
                // One that is too big to compile matches everything, so that no guard misses a call.
                let regex = compiled.get_or_init(|| Regex::new(pattern).ok());
                regex.as_ref().is_none_or(|regex| regex.is_match(text))
            }
            (Self::Glob(glob, compiled), Value::String(text)) => compiled
                .get_or_init(|| glob.compile_matcher())
                .is_match(text),
            (Self::Regex(..) | Self::Glob(..), _) => false,
        }
    }
}

impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let any_of = |values: &[Value]| {
            let values: Vec<_> = values.iter().map(Value::to_string).collect();
            values.join(" or ")
        };
        let field = &self.field;
        match &self.test {
            Test::OneOf(values) => write!(f, "{field} is {}", any_of(values)),
            Test::NoneOf(values) => write!(f, "{field} is not {}", any_of(values)),
            Test::Regex(pattern, _) => write!(f, "{field} matches /{pattern}/"),
            Test::Glob(glob, _) => write!(f, "{field} matches {glob}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};
    use serde_json::json;

    use super::*;
    use hooks::Test::{Glob, OneOf, Regex};

    fn condition(field: &str, test: hooks::Test) -> Result<Condition, String> {
        let field = field.to_owned();
        Condition::parse(&hooks::Condition { field, test })
    }

    fn holds(field: &str, test: hooks::Test, event: &Value) -> bool {
        condition(field, test).unwrap().holds_for(event)
    }

    #[test]
    fn a_list_matches_if_any_item_does() {
        let event =
            json!({"files": ["/a/b.rs", "/a/.env"], "input": {"edits": [{"n": 1}, {"n": 2}]}});
        assert!(holds("files", Glob("**/.env".into()), &event));
        assert!(!holds("files", Glob("**/*.py".into()), &event));
        assert!(holds("input.edits.n", OneOf(vec!["2".into()]), &event));
    }

    #[test]
    fn a_field_that_is_missing_or_not_text_is_no_match() {
        let event = json!({"input": {"timeout": 5}});
        assert!(!holds("input.command", Regex(".*".into()), &event));
        assert!(!holds("input.timeout", Regex("5".into()), &event));
        assert!(!holds("input.timeout.deeper", Glob("*".into()), &event));
    }

    #[test]
    fn a_glob_reaches_across_lines_and_slashes() {
        let event = json!({"text": "cd a/b\ngit push"});
        assert!(holds("text", Glob("*git push*".into()), &event));
    }

    #[test]
    fn a_bad_pattern_names_its_field() {
        assert!(
            condition("text", Regex("(".into()))
                .unwrap_err()
                .contains("`text`")
        );
        assert!(
            condition("text", Glob("[".into()))
                .unwrap_err()
                .contains("`text`")
        );
    }

    #[test]
    fn a_regex_too_big_to_compile_misses_nothing() {
        assert!(holds(
            "text",
            Regex(r"\w{900}{900}".into()),
            &json!({"text": "a"})
        ));
    }

    #[test]
    fn a_glob_that_is_too_deep_to_compile_is_refused() {
        let deep = "{a,b".repeat(95) + &"}".repeat(95);
        assert!(
            condition("text", Glob(deep))
                .unwrap_err()
                .contains("64 pairs of braces")
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 128, ..Default::default() })]

        #[test]
        fn each_kind_of_test_finds_a_literal_and_nothing_else(wanted in "[ -\\[\\]-~]{1,12}", found in "[ab]{1,3}") {
            for text in [&wanted, &found] {
                let event = json!({"input": {"a": text}});
                for test in [
                    OneOf(vec![json!(wanted).to_string()]),
                    Regex(format!("^{}$", regex::escape(&wanted))),
                    Glob(globset::escape(&wanted)),
                ] {
                    prop_assert_eq!(holds("input.a", test, &event), *text == wanted);
                }
            }
        }

        #[test]
        fn any_pattern_is_refused_or_judged(pattern in r"[a*?\[\]{},()|\\/!^$.+-]{0,10}") {
            for test in [Regex(pattern.clone()), Glob(pattern)] {
                if let Ok(condition) = condition("text", test) {
                    condition.holds_for(&json!({"text": "a/b"}));
                    let lacking = json!({});
                    prop_assert!(!condition.holds_for(&lacking));
                }
            }
        }

        #[test]
        fn a_glob_matches_what_its_regex_does(pattern in r"(\*?[a/.?]){0,4}\*?", text in "[a/.\n]{0,5}") {
            let regex = pattern.replace('.', r"\.").replace('?', ".").replace('*', ".*");
            let event = json!({"text": text});
            prop_assert_eq!(holds("text", Glob(pattern), &event), holds("text", Regex(format!("(?s)^{regex}$")), &event));
        }

        #[test]
        fn a_field_is_found_at_its_own_path_and_no_other_through_any_lists(
            levels in prop::collection::vec(("[ab]", 0..3_u8), 1..4),
            field in r"[ab](\.[ab]){0,2}",
        ) {
            let event = levels.iter().rfold(json!("x"), |inner, (key, lists)| {
                json!({key: (0..*lists).fold(inner, |item, _| json!([null, {"c": "x"}, item, "y"]))})
            });
            let is_its_path = field.split('.').eq(levels.iter().map(|(key, _)| key));
            prop_assert_eq!(holds(&field, OneOf(vec![json!("x").to_string()]), &event), is_its_path);
        }
    }
}
