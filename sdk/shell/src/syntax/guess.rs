//! A rough reading of text that cannot be parsed. It errs towards finding programs.

use super::{Node, Part, Result, Simple, is_name};
use crate::Dialect;
use crate::limits::{self, Budget};

const SEPARATORS: [char; 9] = ['\n', ';', '&', '|', '(', ')', '{', '}', '`'];
const QUOTES: [char; 2] = ['\'', '"'];
const KEYWORDS: [&str; 9] = [
    "if", "then", "else", "elif", "while", "until", "do", "!", "=",
];

/// Nothing tells which quotes pair up, so a piece with quotes is read twice: without them, and cut at each.
pub fn statements(text: &str, dialect: Dialect, budget: &mut Budget) -> Result<Vec<Node>> {
    let text = match dialect {
        Dialect::Bash => text.replace("\\\n", "").replace('\\', ""),
        Dialect::PowerShell => text.replace("`\n", " "),
    };
    let mut statements = Vec::new();
    for piece in text.split(SEPARATORS) {
        statements.extend(command(&piece.replace(QUOTES, ""), budget)?);
        for quoted in piece.split(QUOTES).skip(1) {
            statements.extend(command(quoted, budget)?);
        }
    }
    Ok(statements)
}

fn command(text: &str, budget: &mut Budget) -> Result<Option<Node>> {
    let leads = |word: &&str| {
        KEYWORDS.contains(word)
            || word.starts_with('$')
            || word.split_once('=').is_some_and(|(name, _)| is_name(name))
    };
    budget.spend(limits::WORD)?;
    let mut words = Vec::new();
    for word in text.split_whitespace().skip_while(leads) {
        budget.spend(limits::WORD + word.len())?;
        words.push(match word.split_once('$') {
            Some((known, _)) => vec![Part::Quoted(known.into()), Part::computed(Vec::new())],
            None => vec![Part::Quoted(word.into())],
        });
    }
    if words.is_empty() {
        return Ok(None);
    }
    budget.spend(limits::COMMAND)?;
    Ok(Some(Node::Simple(Simple {
        words,
        ..Simple::default()
    })))
}
