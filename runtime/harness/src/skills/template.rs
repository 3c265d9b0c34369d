//! A skill's body: text and commands, with placeholders in both.
//!
//! The commands are found first, and each placeholder is filled in once. So neither an argument nor
//! a command's output can bring in another command or placeholder.

use std::sync::LazyLock;

use regex::Regex;

/// A block that opens with three backticks and `!`, or `` !`command` `` at the start of a word.
static COMMAND: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?m)^[ \t]*(```![ \t]*\n((?s:.*?))\n[ \t]*```)|(?:^|[ \t])(!`([^`\n]+)`)")
        .expect("it is a constant")
});

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Piece<'a> {
    Text(&'a str),
    Command(&'a str),
}

pub(super) fn has_commands(body: &str) -> bool {
    let begins_word = |(at, _): (usize, &str)| {
        body[..at]
            .chars()
            .next_back()
            .is_none_or(char::is_whitespace)
    };
    body.match_indices("!`").any(begins_word) || body.contains("```!")
}

pub(super) fn pieces(body: &str) -> Vec<Piece<'_>> {
    let (mut pieces, mut done) = (Vec::new(), 0);
    for found in has_commands(body)
        .then(|| COMMAND.captures_iter(body))
        .into_iter()
        .flatten()
    {
        let mut groups = found.iter().skip(1).flatten();
        if let (Some(whole), Some(command)) = (groups.next(), groups.next()) {
            pieces.extend([
                Piece::Text(&body[done..whole.start()]),
                Piece::Command(command.as_str()),
            ]);
            done = whole.end();
        }
    }
    pieces.push(Piece::Text(&body[done..]));
    pieces
}

/// What a placeholder stands for.
#[derive(Clone, Copy)]
pub(super) enum Value<'a> {
    /// `$ARGUMENTS`: as typed, and word by word.
    All(&'a str, &'a [String]),
    Argument(&'a str),
    /// One of modhost's, such as `${CLAUDE_SKILL_DIR}`.
    Variable(&'a str),
}

impl<'a> Value<'a> {
    pub fn text(self) -> &'a str {
        match self {
            Self::All(text, _) | Self::Argument(text) | Self::Variable(text) => text,
        }
    }
}

pub(super) struct Values<'a> {
    arguments: &'a str,
    words: Vec<String>,
    names: &'a [String],
    variables: &'a [(&'a str, &'a str)],
}

impl<'a> Values<'a> {
    pub fn new(
        arguments: &'a str,
        names: &'a [String],
        variables: &'a [(&'a str, &'a str)],
    ) -> Self {
        Self {
            arguments,
            words: words(arguments),
            names,
            variables,
        }
    }

    pub fn in_text(&self, template: &str) -> String {
        self.fill(template, |filled, value| filled.push_str(value.text()))
    }

    /// Whether a template has a place for any of the arguments.
    pub fn are_used_by(&self, template: &str) -> bool {
        let mut are_used = false;
        self.fill(template, |_, value| {
            are_used |= !matches!(value, Value::Variable(_))
        });
        are_used
    }

    /// `put` adds a value to what has been filled in so far. One backslash keeps an argument's
    /// placeholder as it is.
    pub fn fill(&self, template: &str, mut put: impl FnMut(&mut String, Value<'_>)) -> String {
        let (mut filled, mut rest) = (String::new(), template);
        while let Some((before, after)) = rest.split_once('$') {
            let is_escaped = before.ends_with('\\') && !before.ends_with("\\\\");
            filled.push_str(before);
            rest = after;
            match self.placeholder(after) {
                Some((value, _)) if is_escaped && !matches!(value, Some(Value::Variable(_))) => {
                    filled.pop();
                    filled.push('$');
                }
                Some((Some(value), tail)) => {
                    put(&mut filled, value);
                    rest = tail;
                }
                _ => filled.push('$'),
            }
        }
        filled + rest
    }

    /// The placeholder that follows a `$`, with its value if it has one, and what comes after it.
    fn placeholder<'t>(&self, text: &'t str) -> Option<(Option<Value<'_>>, &'t str)> {
        if let Some(braced) = text.strip_prefix('{') {
            let (name, rest) = braced.split_once('}')?;
            let (_, value) = self.variables.iter().find(|(known, _)| *known == name)?;
            return Some((Some(Value::Variable(value)), rest));
        }
        let end = text.find(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
        let (name, rest) = text.split_at(end.unwrap_or(text.len()));
        let word = |index: usize| self.words.get(index).map(|word| Value::Argument(word));
        if name == "ARGUMENTS" {
            let bracketed = rest.strip_prefix('[').and_then(|rest| rest.split_once(']'));
            let indexed =
                bracketed.and_then(|(index, rest)| Some((word(index.parse().ok()?), rest)));
            return indexed.or(Some((Some(Value::All(self.arguments, &self.words)), rest)));
        }
        match self.names.iter().position(|known| known == name) {
            Some(index) => Some((word(index).or(Some(Value::Argument(""))), rest)),
            None => Some((word(name.parse().ok()?), rest)),
        }
    }
}

/// Quotes around a whole word keep its spaces. Any other quote is a letter, as in `don't`.
fn words(mut text: &str) -> Vec<String> {
    let mut words = Vec::new();
    loop {
        text = text.trim_start();
        let quoted = text
            .chars()
            .next()
            .filter(|first| matches!(first, '"' | '\''));
        let quoted = quoted.and_then(|quote| text[1..].split_once(quote));
        let quoted = quoted.filter(|(_, rest)| rest.chars().next().is_none_or(char::is_whitespace));
        let (word, rest) = match quoted {
            Some(quoted) => quoted,
            None if text.is_empty() => return words,
            None => text.split_once(char::is_whitespace).unwrap_or((text, "")),
        };
        words.push(word.to_owned());
        text = rest;
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    #[test]
    fn each_kind_of_placeholder_is_filled_in_once() {
        let names = ["first", "second", "third", "fourth"].map(str::to_owned);
        let values = Values::new(r#""a b" don't $0"#, &names, &[("DIR", "/d")]);
        for (template, filled) in [
            ("$ARGUMENTS.", r#""a b" don't $0."#),
            ("$0|$ARGUMENTS[1]|$2", "a b|don't|$0"),
            ("$3 $ARGUMENTS[3] [$fourth]", "$3 $ARGUMENTS[3] []"),
            ("$second $seconds $1st $", "don't $seconds $1st $"),
            (r"\$1.00 \$9 \\$1 \$HOME", r"$1.00 $9 \\don't \$HOME"),
            (r"${DIR} \${DIR} ${OTHER} ${", r"/d \/d ${OTHER} ${"),
        ] {
            assert_eq!(values.in_text(template), filled);
        }
    }

    #[test]
    fn a_command_begins_a_word_or_is_a_block() {
        assert_eq!(
            pieces("!`a` b=!`c` !`d`\n```!\ne\nf\n```\n"),
            [
                Piece::Text(""),
                Piece::Command("a"),
                Piece::Text(" b=!`c` "),
                Piece::Command("d"),
                Piece::Text("\n"),
                Piece::Command("e\nf"),
                Piece::Text("\n"),
            ]
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

        #[test]
        fn the_arguments_come_through_as_they_were_typed(before in "[é !`\n]{0,6}", typed in "[é0 $'\"\\\\{}!`]{0,12}") {
            let filled = Values::new(&typed, &[], &[]).in_text(&format!("{before}$ARGUMENTS"));
            prop_assert_eq!(filled, format!("{before}{typed}"));
        }
    }
}
