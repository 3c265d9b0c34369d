//! Where a name that looks like a call is certainly none. In doubt, each answer here is no.

use super::statement::after_explain;
use super::tokens::Token::{self, Group, Sign};

const AFTER_FROM: [&str; 8] = [
    "where", "group", "having", "window", "order", "limit", "offset", "fetch",
];

/// These are calls with no brackets, and may stand in FROM.
const BARE_CALLS: &str = "current_catalog current_date current_role current_schema current_time \
    current_timestamp current_user localtime localtimestamp session_user system_user user";

/// Where a statement's WITH gives its names. The shape `name(…) AS (…)` alone does not tell: in
/// FROM it is a call.
pub fn with_names(statement: &[Token]) -> Vec<usize> {
    let mut rest = match statement {
        [first, rest @ ..] if first.keyword() == "explain" => after_explain(rest),
        _ => statement,
    };
    let mut places = Vec::new();
    if !skip(&mut rest, |token| token.keyword() == "with") {
        return places;
    }
    skip(&mut rest, |token| token.keyword() == "recursive");
    loop {
        places.push(statement.len() - rest.len());
        while skip(&mut rest, |token| token.keyword() != "as") {}
        while skip(&mut rest, |token| !matches!(token, Group(_))) {}
        if !(skip(&mut rest, |_| true) && skip(&mut rest, |token| *token == Sign(','))) {
            return places;
        }
    }
}

fn skip(tokens: &mut &[Token], passes: impl Fn(&Token) -> bool) -> bool {
    tokens.first().is_some_and(passes) && tokens.split_off_first().is_some()
}

/// The name of a SELECT's only source, if that is a table or a subquery. It stands for a row, while
/// in `FROM lower('x') t` it stands for a text, and `t.pg_read_file` reads that file.
pub fn only_row(select: &[Token]) -> Option<&str> {
    let has = |word| select.iter().any(|token| token.keyword() == word);
    if !has("select") || ["union", "intersect", "except"].into_iter().any(has) {
        return None;
    }
    let parts = Vec::from_iter(select.split(|token| token.keyword() == "from"));
    let [columns, rest] = parts[..] else {
        return None;
    };
    let ends = |token: &Token| *token == Sign(';') || AFTER_FROM.contains(&token.keyword());
    let source = rest.split(ends).next()?;
    let is_call = |token: &Token| BARE_CALLS.split(' ').any(|call| call == token.keyword());
    if columns.last()?.keyword() == "distinct" || source.iter().any(is_call) {
        return None;
    }
    match source {
        [name] | [_, name] => name.name(),
        [_, word, name] if word.keyword() == "as" => name.name(),
        _ => None,
    }
}

/// Whether these brackets may hold a query, in which names have a meaning of their own.
pub fn may_be_query(tokens: &[Token]) -> bool {
    const STARTS: [&str; 4] = ["select", "values", "table", "with"];
    let starts = |first: &Token| matches!(first, Group(_)) || STARTS.contains(&first.keyword());
    tokens.first().is_some_and(starts)
}
