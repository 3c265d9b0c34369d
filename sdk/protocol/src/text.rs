//! The one place where text from a mod or a model is made safe to show.

use std::{fmt, ops::Deref};

use serde::{Deserialize, Serialize};

/// Text that cannot move a cursor, change a colour or reorder what is shown around it.
///
/// Only the offending characters go. What an escape sequence carried stays in sight, so nothing
/// can be hidden from a person who is asked to approve it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "String")]
pub struct Plain(String);

impl Plain {
    /// Keeps tabs and line breaks, each of which becomes `\n`.
    pub fn new(text: &str) -> Self {
        let kept = text.replace("\r\n", "\n");
        let kept = kept.chars().filter_map(|character| match character {
            '\r' | '\u{85}' | '\u{2028}' | '\u{2029}' => Some('\n'),
            _ => Self::keeps(character).then_some(character),
        });
        Self(kept.collect())
    }

    /// Whether a character is one that plain text may hold.
    pub fn keeps(character: char) -> bool {
        match character {
            '\n' | '\t' => true,
            '\u{61c}'
            | '\u{200e}'
            | '\u{200f}'
            | '\u{2028}'..='\u{202e}'
            | '\u{2066}'..='\u{2069}' => false,
            _ => !character.is_control(),
        }
    }

    /// Makes tabs and line breaks spaces, for a place that has one line.
    pub fn line(text: &str) -> Self {
        Self(Self::new(text).0.replace(['\n', '\t'], " "))
    }
}

impl From<String> for Plain {
    fn from(text: String) -> Self {
        Self::new(&text)
    }
}

impl From<Plain> for String {
    fn from(plain: Plain) -> Self {
        plain.0
    }
}

impl Deref for Plain {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Plain {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_and_bidi_characters_go_and_the_rest_stays() {
        let text = "\x1b[2Jcafé\u{9b}1m \u{202e}txt\u{2066}\x07\x08\0 日本\t👩‍💻";
        assert_eq!(&*Plain::new(text), "[2Jcafé1m txt 日本\t👩‍💻");
    }

    #[test]
    fn a_carriage_return_starts_a_line_and_overwrites_nothing() {
        assert_eq!(&*Plain::new("a\r\nb\rc"), "a\nb\nc");
        assert_eq!(&*Plain::line("a\r\nb\rc"), "a b c");
    }
}
