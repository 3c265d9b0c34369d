//! One argument, as its program would receive it.

use std::fmt;
use std::sync::Arc;

/// A word after quote removal and the expansions that can be known from the line alone.
///
/// Each part that is known only at run time is one [`Word::COMPUTED`] in the text. The home folder
/// stays `~`, also where it was written `$HOME`.
#[derive(Clone, Default, Eq)]
pub struct Word {
    text: Arc<str>,
    pub(crate) pattern: bool,
    pub(crate) splits: bool,
    pub(crate) source: Option<Arc<Source>>,
}

/// Where a computed part comes from.
#[derive(Default, PartialEq, Eq)]
pub(crate) struct Source {
    pub variable: Option<String>,
    pub printed_by: Option<Arc<str>>,
}

impl Word {
    /// Stands in [`text`](Self::text) for a part that is known only at run time.
    pub const COMPUTED: char = '\u{fffc}';

    /// A word of which nothing is known.
    pub fn computed() -> Self {
        Self::from(&*Self::COMPUTED.encode_utf8(&mut [0; 4]))
    }

    /// The text, with [`Word::COMPUTED`] for each unknown part.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The text, if all of it is known.
    pub fn literal(&self) -> Option<&str> {
        self.is_literal().then_some(&self.text)
    }

    /// Whether all of the text is known.
    pub fn is_literal(&self) -> bool {
        !self.text.contains(Self::COMPUTED)
    }

    /// The known text before the first computed part.
    pub fn prefix(&self) -> &str {
        self.text.split(Self::COMPUTED).next().unwrap_or_default()
    }

    /// Whether the shell may put file names in its place: it has an unquoted `*`, `?`, `[…]` or `{…}`.
    pub fn is_pattern(&self) -> bool {
        self.pattern
    }

    /// Whether it may turn out to be several words, or none, as an unquoted `$x` may.
    pub fn may_split(&self) -> bool {
        self.splits
    }

    /// The variable that gives its last computed part, as written: `DC`, or `FORCE:+--force`. A hint
    /// at what is meant, and no proof of a value.
    pub fn variable(&self) -> Option<&str> {
        self.source.as_ref()?.variable.as_deref()
    }

    /// The one short command whose output is its last computed part, such as
    /// `git branch --show-current`. A hint, like [`variable`](Self::variable).
    pub fn printed_by(&self) -> Option<&str> {
        self.source.as_ref()?.printed_by.as_deref()
    }

    /// Whether it is `text`, or has a start and an end that would let it be.
    pub fn could_be(&self, text: &str) -> bool {
        match self.text.rsplit_once(Self::COMPUTED) {
            None => *self == text,
            Some((_, suffix)) => text
                .strip_prefix(self.prefix())
                .is_some_and(|rest| rest.ends_with(suffix)),
        }
    }

    /// The words with a space between each, as `ssh` and `eval` join them.
    pub fn join(words: &[Word]) -> Word {
        match words {
            [word] => word.clone(),
            _ => Word::from(&*words.iter().map(Word::text).collect::<Vec<_>>().join(" ")),
        }
    }

    /// Whether it holds nothing known but white space, and something computed.
    pub(crate) fn is_unknown(&self) -> bool {
        let blank = |c: char| c == Self::COMPUTED || c.is_whitespace();
        self.text.chars().all(blank) && !self.is_literal()
    }
}

impl From<&str> for Word {
    fn from(text: &str) -> Self {
        Self {
            text: text.into(),
            pattern: false,
            splits: false,
            source: None,
        }
    }
}

/// The hints do not count.
impl PartialEq for Word {
    fn eq(&self, other: &Self) -> bool {
        (&self.text, self.pattern, self.splits) == (&other.text, other.pattern, other.splits)
    }
}

impl PartialEq<str> for Word {
    fn eq(&self, other: &str) -> bool {
        &*self.text == other
    }
}

impl PartialEq<&str> for Word {
    fn eq(&self, other: &&str) -> bool {
        self == *other
    }
}

/// Shows each computed part as `…`.
impl fmt::Display for Word {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text.replace(Self::COMPUTED, "…"))
    }
}

impl fmt::Debug for Word {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.to_string().fmt(f)
    }
}
