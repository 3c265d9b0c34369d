//! Bash words: quotes, escapes and expansions.

use super::{
    MISMATCH, UNCLOSED_BRACKET, eat_keyword, script, skip_blanks, skip_lines, substitution,
};
use crate::ReadError;
use crate::syntax::{Cursor, Items, Node, Part, Parts, Result, escapes, is_name, is_name_char};

const UNCLOSED_QUOTE: &str = "a quote is never closed";

pub fn ends_word(c: char) -> bool {
    matches!(
        c,
        ' ' | '\t' | '\n' | ';' | '&' | '|' | '(' | ')' | '<' | '>'
    )
}

fn is_special(c: char) -> bool {
    matches!(c, '\\' | '\'' | '"' | '$' | '`')
}

pub fn at_word(cursor: &Cursor) -> bool {
    cursor.peek().is_some_and(|c| !ends_word(c))
        || matches!(cursor.rest.as_bytes(), [b'<' | b'>', b'(', ..])
}

pub fn word(cursor: &mut Cursor) -> Result<Parts> {
    if !at_word(cursor) {
        return Err(MISMATCH);
    }
    let mut parts = Vec::new();
    loop {
        let last = match parts.last() {
            Some(Part::Bare(text)) => text.chars().next_back(),
            _ => None,
        };
        match cursor.peek() {
            Some(c) if is_special(c) => special(cursor, &mut parts)?,
            Some(c) if !ends_word(c) => {
                let text = cursor.take_while(|c| !ends_word(c) && !is_special(c));
                cursor.push_text(&mut parts, text, false)?;
            }
            Some('<' | '>') if at_word(cursor) => {
                cursor.take(2);
                let script = substitution(cursor)?;
                cursor.push(&mut parts, Part::Process(script))?;
            }
            // An array given to `declare`, or an extended glob such as `!(*.md)`.
            Some('(') if matches!(last, Some('=' | '?' | '*' | '+' | '@' | '!')) => {
                cursor.bump();
                let inside = match last {
                    Some('=') => vec![Part::List(array(cursor)?)],
                    _ => bracketed(cursor, Some('('), ')', false)?,
                };
                cursor.push(
                    &mut parts,
                    Part::Computed {
                        inside,
                        quoted: false,
                    },
                )?;
            }
            _ => return Ok(parts),
        }
    }
}

/// The words up to the next operator or line end.
pub fn list(cursor: &mut Cursor) -> Result<Vec<Parts>> {
    let mut words = Vec::new();
    skip_blanks(cursor);
    while at_word(cursor) {
        words.push(word(cursor)?);
        skip_blanks(cursor);
    }
    Ok(words)
}

/// The items of an array, after its `(`.
pub fn array(cursor: &mut Cursor) -> Result<Vec<Parts>> {
    let mut items = Vec::new();
    loop {
        skip_lines(cursor)?;
        if cursor.eat(")") {
            return Ok(items);
        }
        items.push(cursor.nested(word)?);
    }
}

/// The inside of `[[ … ]]`, after its `[[`.
pub fn condition(cursor: &mut Cursor) -> Result<Parts> {
    let mut parts = Vec::new();
    while !eat_keyword(cursor, "]]") {
        if at_word(cursor) {
            parts.extend(word(cursor)?);
        } else {
            cursor.bump().ok_or(ReadError::Syntax(UNCLOSED_BRACKET))?;
        }
    }
    Ok(parts)
}

/// The inside of `(( … ))`, if that comes next. `((a); b)` starts the same way, and is a subshell.
pub fn arithmetic(cursor: &mut Cursor) -> Result<Option<Parts>> {
    let start = cursor.rest;
    if !cursor.eat("((") {
        return Ok(None);
    }
    let inside = bracketed(cursor, Some('('), ')', true)?;
    if cursor.eat(")") {
        return Ok(Some(inside));
    }
    cursor.budget.spend(cursor.since(start).len())?;
    cursor.rest = start;
    Ok(None)
}

/// The text of an unquoted heredoc.
pub fn heredoc(cursor: &mut Cursor) -> Result<Parts> {
    let mut parts = Vec::new();
    cursor.nested(|cursor| expanding_text(cursor, &mut parts, None))?;
    Ok(parts)
}

/// Text in which only `$`, backticks and a few escapes are special, up to `quote` or the end.
fn expanding_text(cursor: &mut Cursor, parts: &mut Parts, quote: Option<char>) -> Result<()> {
    let is_escaped = |c| matches!(c, '\\' | '$' | '`') || Some(c) == quote;
    if cursor.peek() == quote {
        cursor.push_text(parts, "", true)?;
    }
    loop {
        let text = cursor.take_while(|c| !is_escaped(c));
        if !text.is_empty() {
            cursor.push_text(parts, text, true)?;
        }
        match cursor.peek() {
            Some('$' | '`') => expansion(cursor, parts, true)?,
            Some('\\') if cursor.eat("\\\n") => {}
            Some('\\') => {
                if cursor.rest[1..].starts_with(is_escaped) {
                    cursor.bump();
                }
                cursor.push_char(parts, true)?;
            }
            _ if cursor.bump() == quote => return Ok(()),
            _ => return Err(ReadError::Syntax(UNCLOSED_QUOTE)),
        }
    }
}

/// One escape, quoted string or expansion, outside double quotes.
fn special(cursor: &mut Cursor, parts: &mut Parts) -> Result<()> {
    match cursor.eat_any(&["\\\n", "\\", "'", "$'", "\"", "$\""]) {
        Some("\\\n") => Ok(()),
        Some("\\") => cursor.push_char(parts, true),
        Some("'") => {
            let text = cursor.take_until("'", UNCLOSED_QUOTE)?;
            cursor.push_text(parts, text, true)
        }
        Some("$'") => {
            let text = escapes::decode(escaped_until(cursor, '\'')?);
            cursor.push_text(parts, &text, true)
        }
        Some(_) => expanding_text(cursor, parts, Some('"')),
        None => expansion(cursor, parts, false),
    }
}

/// The text up to a `quote` that has no backslash before it.
fn escaped_until<'t>(cursor: &mut Cursor<'t, '_>, quote: char) -> Result<&'t str> {
    let start = cursor.rest;
    loop {
        cursor.take_while(|c| c != quote && c != '\\');
        let text = cursor.since(start);
        match cursor.bump().ok_or(ReadError::Syntax(UNCLOSED_QUOTE))? {
            '\\' => cursor.bump(),
            _ => return Ok(text),
        };
    }
}

/// What starts with `$` or a backtick.
fn expansion(cursor: &mut Cursor, parts: &mut Parts, quoted: bool) -> Result<()> {
    let part = if cursor.bump() == Some('`') {
        Part::Output {
            script: backticks(cursor, quoted)?,
            quoted,
        }
    } else if let Some(inside) = arithmetic(cursor)? {
        Part::computed(inside)
    } else if cursor.eat("(") {
        Part::Output {
            script: substitution(cursor)?,
            quoted,
        }
    } else if cursor.eat("[") {
        Part::computed(bracketed(cursor, Some('['), ']', true)?)
    } else if cursor.eat("{") {
        let start = cursor.rest;
        let inside = bracketed(cursor, None, '}', quoted)?;
        let written = cursor.since(start).strip_suffix('}').unwrap_or_default();
        variable(written, quoted).unwrap_or(Part::Computed { inside, quoted })
    } else {
        let name = match cursor.peek() {
            Some(c) if c.is_ascii_digit() || "@*#?-$!".contains(c) => cursor.take(1),
            _ => cursor.take_while(is_name_char),
        };
        if name.is_empty() {
            return cursor.push_text(parts, "$", true);
        }
        variable(name, quoted).unwrap_or(Part::computed(Vec::new()))
    };
    cursor.push(parts, part)
}

fn variable(written: &str, quoted: bool) -> Option<Part> {
    let (name, items) = match written.split_once('[').unwrap_or((written, "0]")) {
        ("@", "0]") => ("@", Items::Each),
        ("*", "0]") => ("@", Items::Joined),
        (name, _) if !is_name(name) && name.parse::<u8>().is_err() => return None,
        (name, "0]") => (name, Items::First),
        (name, "@]") => (name, Items::Each),
        (name, "*]") => (name, Items::Joined),
        _ => return None,
    };
    Some(Part::Variable {
        name: name.into(),
        items,
        quoted,
    })
}

fn backticks(cursor: &mut Cursor, quoted: bool) -> Result<Box<Node>> {
    let mut text = String::new();
    let mut chars = escaped_until(cursor, '`')?.chars().peekable();
    while let Some(c) = chars.next() {
        let escaped = chars.next_if(|next| {
            c == '\\' && (matches!(next, '\\' | '$' | '`') || (quoted && *next == '"'))
        });
        text.push(escaped.unwrap_or(c));
    }
    let mut statements = Vec::new();
    cursor
        .within(&text)?
        .nested(|cursor| script(cursor, |statement, _| statements.push(statement)))?;
    Ok(Box::new(Node::Sequence(statements)))
}

/// The parts up to the `close` that matches. Where the text counts as `quoted`, single quotes still
/// hide a bracket, but do not stop a substitution.
fn bracketed(cursor: &mut Cursor, open: Option<char>, close: char, quoted: bool) -> Result<Parts> {
    cursor.nested(|cursor| {
        let mut parts = Vec::new();
        let mut depth = 0_usize;
        loop {
            match cursor.peek().ok_or(ReadError::Syntax(UNCLOSED_BRACKET))? {
                '\'' if quoted => {
                    cursor.bump();
                    let text = cursor.take_until("'", UNCLOSED_QUOTE)?;
                    parts.extend(heredoc(&mut cursor.within(text)?)?);
                }
                c if is_special(c) => special(cursor, &mut parts)?,
                c if c == close && depth == 0 => {
                    cursor.bump();
                    return Ok(parts);
                }
                c => {
                    depth = depth + usize::from(Some(c) == open) - usize::from(c == close);
                    cursor.push_char(&mut parts, false)?;
                }
            }
        }
    })
}
