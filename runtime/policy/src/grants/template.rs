//! Argument templates: the whole command lines that a mod may run.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Flaw, Piece, manifest_string};

const SLOT: &str = "{}";
/// How a manifest writes the two characters of a slot when it means them literally.
const NOT_A_SLOT: &str = "{{}}";

/// A program and each of its arguments.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Template(pub Vec<Word>);

/// One argument.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(untagged)]
pub(crate) enum Word {
    Fixed(String),
    /// Text of the mod's choice, which cannot begin with `-`, between two fixed texts.
    Slot {
        before: String,
        after: String,
    },
}

impl Template {
    pub(super) fn matches(&self, argv: &[String]) -> bool {
        let mut pairs = self.0.iter().zip(argv);
        self.0.len() == argv.len() && pairs.all(|(word, argument)| word.matches(argument))
    }

    /// A manifest's template for exactly this command line.
    pub(super) fn suggest(argv: &[String]) -> String {
        let word = |word: &String| manifest_string(&word.replace(SLOT, NOT_A_SLOT));
        format!("[{}]", argv.iter().map(word).collect::<Vec<_>>().join(", "))
    }
}

impl Word {
    pub fn new(pieces: &[Piece]) -> Result<Self, Flaw> {
        // The fixed texts, with a slot between each two.
        let (mut done, mut text) = (Vec::new(), String::new());
        for piece in pieces {
            let Piece::Typed(typed) = piece else {
                text.push_str(piece.text());
                continue;
            };
            for (index, part) in typed.split(NOT_A_SLOT).enumerate() {
                text.push_str(if index > 0 { SLOT } else { "" });
                for (index, fixed) in part.split(SLOT).enumerate() {
                    done.extend((index > 0).then(|| std::mem::take(&mut text)));
                    text.push_str(fixed);
                }
            }
        }
        let whole = Piece::join(pieces);
        if whole.contains('\0') {
            return Err(Flaw::new("an argument cannot hold a NUL", "remove it"));
        }
        if whole.starts_with('-') && matches!(pieces, [Piece::Value(_), ..]) {
            return Err(Flaw::new(
                format!("`{whole}` begins with `-`, so a program would take it for a flag"),
                "give a value that does not begin with `-`",
            ));
        }
        match (done.pop(), done.is_empty()) {
            (None, _) => Ok(Self::Fixed(text)),
            (Some(before), true) => Ok(Self::Slot {
                before,
                after: text,
            }),
            (Some(_), false) => Err(Flaw::new(
                "an argument can have only one `{}`",
                "use one slot, or write `{{}}` for the characters themselves",
            )),
        }
    }

    /// The first word of a template.
    pub fn program(pieces: &[Piece]) -> Result<Self, Flaw> {
        let cure = "name a program on PATH, or give its whole path";
        match Self::new(pieces)? {
            Self::Slot { .. } => Err(Flaw::new("a program's name cannot be a `{}` slot", cure)),
            Self::Fixed(name) if !is_program(&name) => {
                Err(Flaw::new(format!("`{name}` cannot be run"), cure))
            }
            word => Ok(word),
        }
    }

    pub(super) fn fixed(&self) -> Option<&str> {
        match self {
            Self::Fixed(text) => Some(text),
            Self::Slot { .. } => None,
        }
    }

    fn matches(&self, argument: &str) -> bool {
        match self {
            Self::Fixed(text) => text == argument,
            Self::Slot { before, after } => argument
                .strip_prefix(before.as_str())
                .is_some_and(|rest| !rest.starts_with('-') && rest.ends_with(after.as_str())),
        }
    }
}

/// A relative path would be looked for in the project, which anyone may have written.
pub(super) fn is_program(name: &str) -> bool {
    !name.is_empty() && (name.starts_with('/') || !name.contains('/'))
}

impl fmt::Display for Template {
    /// Two templates that differ never look alike.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let quoted = |text: &str| {
            let is_plain = |c: char| c.is_ascii_graphic() && !"\"'`<>\\".contains(c);
            match text.chars().all(is_plain) {
                true => text.to_owned(),
                false => format!("{text:?}"),
            }
        };
        let words = self.0.iter().map(|word| match word {
            Word::Fixed(text) if text.is_empty() => "\"\"".to_owned(),
            Word::Fixed(text) => quoted(text),
            Word::Slot { before, after } => format!("{}<any>{}", quoted(before), quoted(after)),
        });
        f.write_str(&words.collect::<Vec<_>>().join(" "))
    }
}
