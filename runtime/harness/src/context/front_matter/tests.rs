use std::collections::BTreeMap;

use proptest::{prelude::*, test_runner::RngSeed};
use serde::Deserialize;

use super::*;

#[derive(Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
struct Header {
    description: String,
    paths: List,
    turns: Option<u32>,
    hidden: bool,
    env: BTreeMap<String, String>,
}

fn parse(yaml: &str) -> Result<Header, FileError> {
    Markdown::new(&format!("---\n{yaml}\n---\nBody\n"), "rule.md".as_ref()).front_matter()
}

#[test]
fn a_list_may_be_typed_in_any_of_the_usual_ways() {
    for yaml in [
        "paths: *.{ts,tsx}, !lib/[id]/**",
        "paths: '*.{ts,tsx},!lib/[id]/**'",
        "paths: \"*.{ts,tsx}\", \"!lib/[id]/**\"",
        "paths: '*.{ts,tsx}', '!lib/[id]/**'",
        "paths:\r  - “*.{ts,tsx}”\r  - ‘!lib/[id]/**’",
        "paths:\n\t- *.{ts,tsx}\n\t- !lib/[id]/**",
        "paths: [*.{ts,tsx}, !lib/[id]/**]",
        "paths: [\"*.{ts,tsx}\",\n  \"!lib/[id]/**\"]",
        "paths:\n  - *.{ts,tsx} # typed\n  - !lib/[id]/**",
        "paths:\n- \"*.{ts,tsx}\"\n\n# not these\n- !lib/[id]/**\nother: 1",
    ] {
        let paths = parse(yaml).map(|header| header.paths.0);
        assert_eq!(paths.unwrap(), ["*.{ts,tsx}", "!lib/[id]/**"], "{yaml}");
    }
    assert_eq!(parse("paths:").unwrap(), Header::default());
    assert_eq!(parse("paths: [a]/[b]").unwrap().paths.0, ["[a]/[b]"]);
    assert_eq!(parse("paths:\n - {a,b}/c").unwrap().paths.0, ["{a,b}/c"]);
}

#[test]
fn a_value_that_lacks_its_quotes_is_text() {
    for text in [
        "Use when: it's late",
        "[file] [line]",
        "[file]",
        "`cargo` things",
        "@mentions",
        "\"Quoted\" at first",
        "'Quoted' at first",
        "Ends so:",
        "Fix issue #12 and more",
    ] {
        let header = parse(&format!("description: {text}\nturns: \"3\"")).unwrap();
        assert_eq!((&*header.description, header.turns), (text, Some(3)));
    }
    for yaml in [
        "description: One: it's\n  Two: more",
        "description:\n  Step one: it's\n  Two: more",
    ] {
        assert!(parse(yaml).unwrap().description.ends_with("it's Two: more"));
    }
    assert_eq!(parse("env:\n  A: b: c").unwrap().env["A"], "b: c");
}

#[test]
fn a_block_is_left_as_it_is_when_another_value_needs_quotes() {
    let header = parse("description: |\n  - *bold*: it's\npaths: *.rs").unwrap();
    assert_eq!(header.description, "- *bold*: it's\n");
}

#[test]
fn what_cannot_be_understood_is_named_with_its_line() {
    for (yaml, line) in [
        ("paths: *.rs\nturns: many", 3),
        ("hidden: true\npaths: [\"a\", \"b\"", 3),
        ("description: a\n  paths: b", 3),
        ("description: a\nno key here\nhidden: true", 3),
        ("hidden: true\ndescription: \"open", 3),
    ] {
        let error = parse(yaml).expect_err(yaml);
        assert_eq!(error.line(), Some(line), "{error}");
    }
    let unclosed = Markdown::new("---\npaths: a\nBody", "rule.md".as_ref());
    assert_eq!(
        unclosed.front_matter::<Header>().unwrap_err().line(),
        Some(1)
    );
}

#[test]
fn a_file_may_have_no_front_matter() {
    for (text, body) in [
        ("Body\n---\na: b\n---\n", "Body\n---\na: b\n---\n"),
        ("---\n\nBody", "---\n\nBody"),
        ("\n---\n---\nBody", "Body"),
        ("--- \n# nothing\n---", ""),
    ] {
        let file = Markdown::new(text, "rule.md".as_ref());
        assert_eq!(file.front_matter::<Header>().unwrap(), Header::default());
        assert_eq!(file.body(), body);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_sentence_comes_back_as_it_was_typed(text in "[é*@`][a-c:'\"*,\\[\\] ]{0,12}[.:]") {
        let saved = format!("\u{feff}---\r\ndescription: {text}\r\nhidden: true\r\n---\r\nBody\r\n");
        let file = Markdown::new(&saved, "rule.md".as_ref());
        let header: Header = file.front_matter().unwrap();
        prop_assert_eq!((header.description, header.hidden, file.body()), (text, true, "Body\n"));
    }

    #[test]
    fn any_front_matter_is_read_or_named_with_a_line_of_its_own(
        yaml in "((paths: |description: |env:|  - |  |)[aé*!&'\"\\[\\]{}#:|, ]{0,6}\n){0,5}",
    ) {
        if let Err(error) = parse(&yaml) {
            prop_assert!((2..=yaml.lines().count() + 2).contains(&error.line().unwrap()));
        }
    }
}
