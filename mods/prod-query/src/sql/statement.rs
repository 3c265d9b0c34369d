//! The shape of a query: one statement, which reads, and neither locks rows nor makes a table.

use super::tokens::Token::{self, Group, Sign};
use crate::refusal::Refusal;

/// In these, `FOR` gives a length, which may be a column called `share`.
const TAKE_FOR: [&str; 2] = ["substring", "overlay"];

pub fn check(tokens: &[Token]) -> Result<(), Refusal> {
    let statements = tokens.split(|token| *token == Sign(';'));
    let mut statements = statements.filter(|statement| !statement.is_empty());
    match (statements.next(), statements.next()) {
        (None, _) => Err(Refusal::Unreadable("it is empty")),
        (Some(only), None) => reads(only).and_then(|()| clauses(only, "")),
        (Some(_), Some(_)) => Err(Refusal::SecondStatement),
    }
}

/// Most words that begin a write may also name a column, so only a statement's first word is judged.
fn reads(mut statement: &[Token]) -> Result<(), Refusal> {
    loop {
        let Some((first, rest)) = statement.split_first() else {
            return Err(Refusal::Unreadable("a statement is missing"));
        };
        statement = match (first, first.keyword()) {
            (Group(inner), _) => inner,
            (_, "select" | "values" | "table" | "show") => return Ok(()),
            (_, "with") => after_with(rest)?,
            (_, "explain") => after_explain(rest),
            (_, "copy") => return Err(Refusal::Copy),
            (_, "") => return Err(Refusal::Unreadable("it starts with no keyword")),
            (_, other) => return Err(Refusal::NotARead(other.to_uppercase())),
        };
    }
}

/// Passes `(ANALYZE, …)` or `ANALYZE VERBOSE`. A bracket may also open the query itself.
pub fn after_explain(mut tokens: &[Token]) -> &[Token] {
    const QUERIES: [&str; 5] = ["", "select", "values", "table", "with"];
    let is_option = |token: &Token| match token {
        Group(inner) => inner
            .first()
            .is_some_and(|first| !QUERIES.contains(&first.keyword())),
        _ => matches!(token.keyword(), "analyze" | "analyse" | "verbose"),
    };
    while let Some((_, rest)) = tokens.split_first().filter(|(first, _)| is_option(first)) {
        tokens = rest;
    }
    tokens
}

/// Checks each `name AS (…)`, and gives the statement that follows them.
fn after_with(mut tokens: &[Token]) -> Result<&[Token], Refusal> {
    loop {
        let mut from_as = tokens.iter().skip_while(|token| token.keyword() != "as");
        let Some(Group(body)) = from_as.find(|token| matches!(token, Group(_))) else {
            return Err(Refusal::Unreadable("a WITH has no `AS (…)`"));
        };
        reads(body)?;
        tokens = &tokens[tokens.len() - from_as.count()..];
        // `SEARCH … SET column` and `CYCLE … USING column` may follow.
        for (opening, closing) in [("search", "set"), ("cycle", "using")] {
            if tokens
                .first()
                .is_some_and(|first| first.keyword() == opening)
            {
                let end = tokens.iter().position(|token| token.keyword() == closing);
                tokens = end
                    .and_then(|end| tokens.get(end + 2..))
                    .unwrap_or_default();
            }
        }
        if tokens.first() != Some(&Sign(',')) {
            return Ok(tokens);
        }
    }
}

/// Looks at every depth. `function` is the word before the brackets that hold `tokens`.
fn clauses(tokens: &[Token], function: &str) -> Result<(), Refusal> {
    let keyword = |index: usize| tokens.get(index).map_or("", Token::keyword);
    for (index, token) in tokens.iter().enumerate() {
        match (
            token,
            [keyword(index), keyword(index + 1), keyword(index + 2)],
        ) {
            (Group(inner), _) => {
                if inner.first().is_some_and(|first| first.keyword() == "with") {
                    reads(inner)?;
                }
                clauses(inner, index.checked_sub(1).map_or("", keyword))?;
            }
            (_, ["into", ..]) => return Err(Refusal::SelectInto),
            _ if TAKE_FOR.contains(&function) && keyword(0) != "select" => {}
            (
                _,
                ["for", "update" | "share", _] | ["for", "no", "key"] | ["for", "key", "share"],
            ) => {
                return Err(Refusal::RowLock);
            }
            _ => {}
        }
    }
    Ok(())
}
