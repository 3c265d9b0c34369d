//! PowerShell statements. An expression is not parsed, only searched for the brackets and blocks
//! in it, because only those can run a program.

mod tidying;
mod words;

use std::rc::Rc;

use super::{Cursor, Node, Part, Parts, Redirect, Result, Simple, Target, bare};
use crate::{Access, Link, ReadError, limits};

const MISMATCH: ReadError = ReadError::Syntax("its brackets or separators do not match up");

/// How far to look for the `=` of an assignment.
const MAX_TARGET: usize = 256;

/// Words that start a statement and name no program.
const KEYWORDS: &str = "if elseif else foreach for while do until switch default try catch finally trap \
    param begin process end clean break continue class enum using data";

/// Parses to the end of the text. `keep` gets each statement and the text after it.
pub fn script<'t>(cursor: &mut Cursor<'t, '_>, mut keep: impl FnMut(Node, &'t str)) -> Result<()> {
    while at_statement(cursor)? {
        keep(statement(cursor)?, cursor.rest);
    }
    if cursor.rest.is_empty() {
        Ok(())
    } else {
        Err(MISMATCH)
    }
}

/// The statements up to `close`. In a hash table, each has a key and `=` in front.
fn block(cursor: &mut Cursor, close: &str, keyed: bool) -> Result<Node> {
    let mut statements = Vec::new();
    while at_statement(cursor)? {
        if keyed {
            statements.push(Node::Values(vec![words::word(cursor, Some('='))?]));
            skip_blanks(cursor)?;
            cursor.eat("=");
            skip_lines(cursor)?;
        }
        statements.push(cursor.nested(statement)?);
    }
    if !cursor.eat(close) {
        return Err(ReadError::Syntax("a bracket is never closed"));
    }
    Ok(if statements.len() == 1 {
        statements.remove(0)
    } else {
        Node::Sequence(statements)
    })
}

fn at_statement(cursor: &mut Cursor) -> Result<bool> {
    skip_lines(cursor)?;
    while cursor.eat(";") {
        skip_lines(cursor)?;
    }
    Ok(!matches!(cursor.peek(), None | Some(')' | '}')))
}

/// Passes spaces, continued lines and comments.
fn skip_blanks(cursor: &mut Cursor) -> Result<()> {
    loop {
        cursor.take_while(|c| c.is_whitespace() && c != '\n');
        match cursor.eat_any(&["`\n", "<#", "#"]) {
            Some("<#") => cursor.take_until("#>", "a comment is never closed")?,
            Some("#") => cursor.take_while(|c| c != '\n'),
            Some(_) => continue,
            None => return Ok(()),
        };
    }
}

fn skip_lines(cursor: &mut Cursor) -> Result<()> {
    skip_blanks(cursor)?;
    while cursor.eat("\n") {
        skip_blanks(cursor)?;
    }
    Ok(())
}

fn statement(cursor: &mut Cursor) -> Result<Node> {
    cursor.budget.spend(limits::COMMAND)?;
    if let Some((name, replaces)) = eat_assignment(cursor) {
        skip_lines(cursor)?;
        let value = vec![words::value_of(cursor.nested(statement)?)];
        let value = if replaces {
            value
        } else {
            vec![Part::computed(value)]
        };
        return Ok(Node::Simple(Simple {
            assignments: vec![(name, value)],
            ..Simple::default()
        }));
    }
    let mut node = pipeline(cursor)?;
    while let Some(operator) = cursor.eat_any(&["&&", "||"]) {
        skip_lines(cursor)?;
        node = node.chain(
            if operator == "&&" {
                Link::And
            } else {
                Link::Or
            },
            pipeline(cursor)?,
        );
    }
    Ok(if cursor.eat("&") {
        Node::Background(Box::new(node))
    } else {
        node
    })
}

/// Passes `$name =`. Gives the name, and whether what follows is the whole of its new value.
fn eat_assignment(cursor: &mut Cursor) -> Option<(String, bool)> {
    let start = &cursor.rest[..cursor.rest.floor_char_boundary(MAX_TARGET)];
    let length = start.find(|c: char| !c.is_alphanumeric() && !"$_:.,[]{}' \t".contains(c))?;
    let (target, after) = cursor.rest.split_at(length);
    if !target.starts_with(['$', '[']) || target.contains(" {") {
        return None;
    }
    let operator = ["=", "+=", "-=", "*=", "/=", "??="]
        .into_iter()
        .find(|operator| after.starts_with(operator))?;
    let (_, variable) = target.trim_end().split_once('$')?;
    let name = variable.split(|c| !words::is_variable_char(c)).next()?;
    cursor.take(length + operator.len());
    Some((name.to_lowercase(), operator == "=" && name == variable))
}

fn pipeline(cursor: &mut Cursor) -> Result<Node> {
    let mut stages = vec![stage(cursor, true)?];
    loop {
        // A pipe may end one line or begin the next.
        let end = cursor.rest;
        skip_lines(cursor)?;
        if cursor.rest.starts_with("||") || !cursor.eat("|") {
            cursor.rest = end;
            return Ok(if stages.len() == 1 {
                stages.remove(0)
            } else {
                Node::Pipeline(stages)
            });
        }
        skip_lines(cursor)?;
        stages.push(stage(cursor, false)?);
    }
}

/// One command or expression of a pipeline.
fn stage(cursor: &mut Cursor, first: bool) -> Result<Node> {
    cursor.budget.spend(limits::COMMAND)?;
    let called = cursor.eat_any(&["&", ". "]).is_some();
    let name = cursor
        .rest
        .split(|c| words::ends_word(c) || c == '(' || c == '{')
        .next()
        .unwrap_or_default();
    let is = |keywords: &str| {
        first
            && !called
            && keywords
                .split(' ')
                .any(|keyword| keyword.eq_ignore_ascii_case(name))
    };
    if is("return throw exit") {
        cursor.take(name.len());
        skip_blanks(cursor)?;
        return if cursor.peek().is_none_or(words::ends_word) {
            Ok(Node::Sequence(Vec::new()))
        } else {
            cursor.nested(statement)
        };
    }
    if is("function filter") {
        cursor.take(name.len());
        return function(cursor);
    }
    if is(KEYWORDS) {
        cursor.take(name.len());
        return clause(cursor, name);
    }
    let is_number =
        name.starts_with(|c: char| c.is_ascii_digit()) && !name.contains(char::is_alphabetic);
    let is_expression = !called
        && (is_number
            || cursor
                .rest
                .starts_with(|c| "$@([{!-+,".contains(c) || words::is_quote(c)));
    let command = arguments(cursor, is_expression)?;
    if command.words.is_empty() {
        return Err(MISMATCH);
    }
    let runs_block = matches!(command.words[0].as_slice(), [Part::Block(_)]);
    Ok(if is_expression || runs_block {
        match Node::Values(command.words) {
            values if command.redirects.is_empty() => values,
            values => Node::Redirected(Box::new(values), command.redirects),
        }
    } else if invokes_remotely(&command.words) {
        Node::Remote(Box::new(Node::Simple(command)))
    } else {
        Node::Simple(command)
    })
}

/// The words and redirections up to the end of a stage. An expression with operators in it gives
/// one computed word.
fn arguments(cursor: &mut Cursor, is_expression: bool) -> Result<Simple> {
    let mut command = Simple::default();
    let (mut after_comma, mut has_operator) = (true, false);
    loop {
        skip_blanks(cursor)?;
        if let Some(redirect) = redirect(cursor)? {
            command.redirects.push(redirect);
        } else if cursor.eat(",") {
            skip_lines(cursor)?;
            after_comma = true;
        } else if cursor.peek().is_none_or(words::ends_word) {
            break;
        } else if !cursor.eat("--% ") {
            let word = words::word(cursor, None)?;
            // A number counts too, so that a counter which `++` changes is never taken for known.
            has_operator |= !std::mem::take(&mut after_comma)
                || word.iter().any(|part| matches!(part, Part::Bare(_)));
            command.words.push(word);
        }
    }
    if is_expression && has_operator && !tidying::drop_operators(&mut command.words) {
        command.words = vec![vec![Part::computed(
            command.words.into_iter().flatten().collect(),
        )]];
    }
    Ok(command)
}

/// A keyword's brackets and its block. An `else` or `catch` that follows is a statement of its own.
fn clause(cursor: &mut Cursor, keyword: &str) -> Result<Node> {
    let mut steps = Vec::new();
    let mut each = None;
    loop {
        skip_blanks(cursor)?;
        if cursor.eat("(") {
            each = keyword
                .eq_ignore_ascii_case("foreach")
                .then(|| eat_loop_variable(cursor))
                .flatten();
            steps.push(vec![words::value_of(block(cursor, ")", false)?)]);
            if keyword.eq_ignore_ascii_case("param") {
                break;
            }
        } else if cursor.eat("{") {
            let body = Box::new(block(cursor, "}", false)?);
            match each {
                Some(name) => {
                    return Ok(Node::For {
                        name,
                        values: steps,
                        body,
                    });
                }
                None => steps.push(vec![Part::Block(body)]),
            }
            break;
        } else if cursor.peek().is_none_or(words::ends_word) {
            break;
        } else {
            steps.push(words::word(cursor, None)?);
        }
    }
    // A `foreach` whose block is on the next line still gives its variable new values.
    let value = vec![Part::computed(steps.into_iter().flatten().collect())];
    Ok(match each {
        Some(name) => Node::Simple(Simple {
            assignments: vec![(name, value)],
            ..Simple::default()
        }),
        None => Node::Values(vec![value]),
    })
}

/// Passes the `$item in` of a `foreach`.
fn eat_loop_variable(cursor: &mut Cursor) -> Option<String> {
    let variable = cursor.rest.trim_start().strip_prefix('$')?;
    let (name, after) = variable.split_at(variable.find(|c| !words::is_variable_char(c))?);
    let (keyword, values) = after.trim_start().split_at_checked(2)?;
    keyword.eq_ignore_ascii_case("in").then(|| {
        cursor.rest = values;
        name.to_lowercase()
    })
}

fn function(cursor: &mut Cursor) -> Result<Node> {
    skip_blanks(cursor)?;
    let name = cursor
        .take_while(|c| !words::ends_word(c) && c != '(' && c != '{')
        .to_lowercase();
    let mut steps = Vec::new();
    for (open, close) in [("(", ")"), ("{", "}")] {
        skip_lines(cursor)?;
        if cursor.eat(open) {
            steps.push(block(cursor, close, false)?);
        }
    }
    Ok(Node::Function {
        name,
        body: Rc::new(Node::Sequence(steps)),
    })
}

fn redirect(cursor: &mut Cursor) -> Result<Option<Redirect>> {
    let descriptor = match cursor.rest.as_bytes() {
        [b'>', ..] => 1,
        [b'*' | b'1'..=b'6', b'>', ..] => cursor.take(1).parse().unwrap_or(1),
        _ => return Ok(None),
    };
    let access = match cursor.eat_any(&[">&1", ">&2", ">>", ">"]) {
        Some(">>") => Access::Append,
        Some(">") => Access::Write,
        _ => {
            return Ok(Some(Redirect {
                descriptor,
                target: Target::Descriptor,
            }));
        }
    };
    skip_blanks(cursor)?;
    let target = match words::word(cursor, None)? {
        word if matches!(word.as_slice(), [Part::Variable { name, .. }] if name == "null") => {
            Target::Descriptor
        }
        word => Target::File(access, word),
    };
    Ok(Some(Redirect { descriptor, target }))
}

/// Whether this is `Invoke-Command` with a machine to run its block on.
fn invokes_remotely(words: &[Parts]) -> bool {
    let mut names = words
        .iter()
        .map(|word| bare(word).unwrap_or_default().to_ascii_lowercase());
    matches!(names.next().as_deref(), Some("invoke-command" | "icm"))
        && names.any(|name| {
            ["-com", "-cn", "-se", "-ho", "-vm", "-con"]
                .iter()
                .any(|start| name.starts_with(start))
        })
}
