//! PowerShell words: quotes, here-strings, escapes, variables and brackets.

use super::{MISMATCH, block, tidying};
use crate::ReadError;
use crate::syntax::{Cursor, Items, Node, Part, Parts, Result, escapes};

const UNCLOSED_QUOTE: ReadError = ReadError::Syntax("a quote is never closed");
// PowerShell takes typographic quotes for plain ones.
const SINGLE: &[char] = &['\'', '‘', '’'];
const DOUBLE: &[char] = &['"', '“', '”'];

pub fn ends_word(c: char) -> bool {
    c.is_whitespace() || matches!(c, ';' | '|' | '&' | ')' | '}')
}

pub fn is_quote(c: char) -> bool {
    SINGLE.contains(&c) || DOUBLE.contains(&c)
}

pub fn is_variable_char(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || c == ':'
}

/// What a statement gives when it is used as a value.
pub fn value_of(node: Node) -> Part {
    match node {
        Node::Values(items) => Part::List(items),
        script => Part::Output {
            script: Box::new(script),
            quoted: true,
        },
    }
}

/// One word. `stop` is one more character that ends it.
pub fn word(cursor: &mut Cursor, stop: Option<char>) -> Result<Parts> {
    let mut parts = Vec::new();
    let mut is_member = false;
    while let Some(next) = cursor.peek().filter(|c| !ends_word(*c) && Some(*c) != stop) {
        let after_text = matches!(parts.last(), Some(Part::Bare(_)));
        if cursor.rest.starts_with("`\n")
            || (matches!(next, ',' | '>') && !after_text && !parts.is_empty())
        {
            break;
        }
        is_member |= matches!(next, '.' | '[')
            && matches!(
                parts.as_slice(),
                [Part::Variable { .. } | Part::List(_) | Part::Output { .. }]
            );
        // In `stash@{0}`, the `@` is text.
        if next == '@' && !parts.is_empty() {
            cursor.push_char(&mut parts, false)?;
        } else if let Some(part) = bracket(cursor)? {
            cursor.push(&mut parts, part)?;
        } else if parts.is_empty() && here_string(cursor, &mut parts)? {
            break;
        } else if SINGLE.contains(&next) {
            cursor.bump();
            verbatim_text(cursor, &mut parts)?;
        } else if DOUBLE.contains(&next) {
            cursor.bump();
            expanding_text(cursor, &mut parts, DOUBLE)?;
        } else if matches!(next, '$' | '@') {
            variable(cursor, &mut parts, Items::Each)?;
        } else {
            let escaped = cursor.eat("`");
            cursor.push_char(&mut parts, escaped)?;
        }
    }
    if is_member {
        tidying::drop_methods(&mut parts);
    }
    match parts.is_empty() {
        true => Err(MISMATCH),
        false if is_member && parts.len() > 1 => Ok(vec![Part::computed(parts)]),
        false => Ok(parts),
    }
}

fn bracket(cursor: &mut Cursor) -> Result<Option<Part>> {
    if !cursor.rest.starts_with(['(', '{', '$', '@']) {
        return Ok(None);
    }
    Ok(Some(match cursor.eat_any(&["(", "$(", "@(", "{", "@{"]) {
        None => return Ok(None),
        Some("{") => Part::Block(Box::new(block(cursor, "}", false)?)),
        Some("@{") => Part::computed(vec![value_of(
            cursor.nested(|cursor| block(cursor, "}", true))?,
        )]),
        Some(_) => match block(cursor, ")", false)? {
            // An array may have one item on each line.
            Node::Sequence(lines) => {
                Part::List(lines.into_iter().map(|line| vec![value_of(line)]).collect())
            }
            statement => value_of(statement),
        },
    }))
}

fn variable(cursor: &mut Cursor, parts: &mut Parts, items: Items) -> Result<()> {
    let sign = cursor.take(1);
    let name = match cursor.eat("{") {
        true => cursor.take_until("}", "a bracket is never closed")?,
        false => cursor.take_while(is_variable_char),
    };
    match name.to_lowercase() {
        name if name.is_empty() => cursor.push_text(parts, sign, true),
        // The reader keeps a function's arguments, and the home folder, under Bash's names.
        name if name == "args" => cursor.push(
            parts,
            Part::Variable {
                name: "@".into(),
                items,
                quoted: true,
            },
        ),
        name if matches!(&*name, "home" | "env:userprofile") => cursor.push(
            parts,
            Part::Variable {
                name: "HOME".into(),
                items,
                quoted: true,
            },
        ),
        name => cursor.push(
            parts,
            Part::Variable {
                name,
                items,
                quoted: true,
            },
        ),
    }
}

fn here_string(cursor: &mut Cursor, parts: &mut Parts) -> Result<bool> {
    let end = match cursor.eat_any(&["@'", "@\""]) {
        Some("@'") => "\n'@",
        Some(_) => "\n\"@",
        None => return Ok(false),
    };
    let text = cursor.take_until(end, "a here-string is never closed")?;
    let text = text.split_once('\n').map_or("", |(_, text)| text);
    match end {
        "\n'@" => cursor.push_text(parts, text, true)?,
        _ => expanding_text(&mut cursor.within(text)?, parts, &[])?,
    }
    Ok(true)
}

fn verbatim_text(cursor: &mut Cursor, parts: &mut Parts) -> Result<()> {
    loop {
        let text = cursor.take_while(|c| !SINGLE.contains(&c));
        cursor.push_text(parts, text, true)?;
        cursor.bump().ok_or(UNCLOSED_QUOTE)?;
        if !cursor.rest.starts_with(SINGLE) {
            return Ok(());
        }
        cursor.push_char(parts, true)?;
    }
}

/// Text with variables and escapes, up to one of `quotes` or, with none, to the end.
fn expanding_text(cursor: &mut Cursor, parts: &mut Parts, quotes: &[char]) -> Result<()> {
    loop {
        let text = cursor.take_while(|c| c != '$' && c != '`' && !quotes.contains(&c));
        cursor.push_text(parts, text, true)?;
        match cursor.peek() {
            None if quotes.is_empty() => return Ok(()),
            None => return Err(UNCLOSED_QUOTE),
            Some('$') if cursor.eat("$(") => {
                let script = Box::new(block(cursor, ")", false)?);
                cursor.push(
                    parts,
                    Part::Output {
                        script,
                        quoted: true,
                    },
                )?;
            }
            Some('$') => variable(cursor, parts, Items::Joined)?,
            Some('`') => {
                cursor.bump();
                let escaped = cursor
                    .bump()
                    .map(|letter| escapes::control(letter).unwrap_or(letter));
                cursor.push_text(parts, &String::from_iter(escaped), true)?;
            }
            Some(_) => {
                cursor.bump();
                if !cursor.rest.starts_with(quotes) {
                    return Ok(());
                }
                cursor.push_char(parts, true)?;
            }
        }
    }
}
