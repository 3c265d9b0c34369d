//! Expressions that only tidy a script's line ends before it goes to a Unix shell. They are read as
//! the script itself.

use crate::syntax::{Part, Parts, bare};

/// Drops each ``-replace "`r", ""`` from the end of an expression. True if only its value is left.
pub fn drop_operators(words: &mut Vec<Parts>) -> bool {
    let count = words.len();
    let is_replace = |word: &Parts| {
        bare(word)
            .is_some_and(|text| matches!(&*text.to_ascii_lowercase(), "-replace" | "-creplace"))
    };
    while let Some(at) = words.iter().rposition(is_replace)
        && drops_returns(&words[at + 1..])
    {
        words.truncate(at);
    }
    count > 1
        && matches!(words.as_slice(), [value] if !value.iter().any(|part| matches!(part, Part::Bare(_))))
}

/// Drops each ``.Replace("`r", "")`` and `.Trim()` from the end of a word.
pub fn drop_methods(parts: &mut Parts) {
    while let [.., _, Part::Bare(method), Part::List(args)] = parts.as_slice()
        && match &*method.to_ascii_lowercase() {
            ".replace" => drops_returns(args),
            ".trim" | ".trimend" | ".trimstart" => args.is_empty(),
            _ => false,
        }
    {
        parts.truncate(parts.len() - 2);
    }
}

/// Whether a pattern and its replacement differ only by a carriage return.
fn drops_returns(args: &[Parts]) -> bool {
    fn text(word: &Parts) -> Option<&str> {
        match word.as_slice() {
            [Part::Quoted(text)] => Some(text),
            _ => None,
        }
    }
    let (pattern, replacement) = match args {
        [pattern] => (text(pattern), Some("")),
        [pattern, replacement] => (text(pattern), text(replacement)),
        _ => return false,
    };
    matches!(
        pattern.zip(replacement),
        Some(("\r" | r"\r", "") | ("\r\n" | "\r?\n" | r"\r\n" | r"\r?\n", "\n"))
    )
}
