//! A simple command: assignments, words, redirections and heredocs.

use std::cell::OnceCell;
use std::rc::Rc;

use super::{MISMATCH, skip_blanks, words};
use crate::syntax::{
    Cursor, Items, Part, Parts, Redirect, Result, Simple, Target, bare, is_name, is_name_char,
};
use crate::{Access, ReadError, limits};

/// How far to look for the `]=` of `name[subscript]=value`.
const MAX_SUBSCRIPT: usize = 128;

pub struct Heredoc {
    delimiter: String,
    quoted: bool,
    strips_tabs: bool,
    text: Rc<OnceCell<Parts>>,
}

pub fn command(cursor: &mut Cursor) -> Result<Simple> {
    cursor.budget.spend(limits::COMMAND)?;
    let mut command = Simple::default();
    let beginning = cursor.rest;
    loop {
        skip_blanks(cursor);
        if let Some(redirect) = redirect(cursor)? {
            command.redirects.push(redirect);
        } else if !words::at_word(cursor) {
            return if cursor.since(beginning).is_empty() {
                Err(MISMATCH)
            } else {
                Ok(command)
            };
        } else if let Some(assignment) = command
            .words
            .is_empty()
            .then(|| assignment(cursor))
            .transpose()?
            .flatten()
        {
            command.assignments.push(assignment);
        } else {
            command.words.push(words::word(cursor)?);
        }
    }
}

fn assignment(cursor: &mut Cursor) -> Result<Option<(String, Parts)>> {
    let start = cursor.rest;
    let name = cursor.take_while(is_name_char);
    let sets_item = || {
        let start = &cursor.rest[..cursor.rest.floor_char_boundary(MAX_SUBSCRIPT)];
        let word = start.split(char::is_whitespace).next().unwrap_or_default();
        word.contains("]=") || word.contains("]+=")
    };
    let operator = match cursor.peek() {
        _ if !is_name(name) => None,
        Some('[') if sets_item() => Some("["),
        _ => cursor.eat_any(&["=", "+="]),
    };
    let Some(operator) = operator else {
        cursor.rest = start;
        return Ok(None);
    };
    let old = |items| {
        vec![Part::Variable {
            name: name.into(),
            items,
            quoted: true,
        }]
    };
    let value = if cursor.eat("(") {
        let mut items = words::array(cursor)?;
        if operator == "+=" {
            items.insert(0, old(Items::Each));
        }
        vec![Part::List(items)]
    } else {
        let value = if words::at_word(cursor) {
            words::word(cursor)?
        } else {
            Vec::new()
        };
        match operator {
            "=" => value,
            "+=" => old(Items::First).into_iter().chain(value).collect(),
            _ => vec![Part::computed(value)],
        }
    };
    Ok(Some((name.into(), value)))
}

fn redirect(cursor: &mut Cursor) -> Result<Option<Redirect>> {
    const OPERATORS: &[&str] = &[
        "<<<", "<<-", "<<", "<&", "<>", "<", ">>", ">&", ">|", ">", "&>>", "&>",
    ];
    let start = cursor.rest;
    let number = cursor.take_while(|c| c.is_ascii_digit());
    let possible = matches!(cursor.peek(), Some('<' | '>' | '&')) && !words::at_word(cursor);
    let Some(operator) = possible
        .then(|| cursor.eat_any(OPERATORS))
        .flatten()
        .filter(|operator| number.is_empty() || !operator.starts_with('&'))
    else {
        cursor.rest = start;
        return Ok(None);
    };
    skip_blanks(cursor);
    if !words::at_word(cursor) {
        return Err(ReadError::Syntax("a redirection has no target"));
    }
    let target_start = cursor.rest;
    let mut word = words::word(cursor)?;
    let names_descriptor =
        bare(&word).is_some_and(|text| text.chars().all(|c| c.is_ascii_digit() || c == '-'));
    let target = match operator {
        "<<<" => {
            cursor.push_text(&mut word, "\n", true)?;
            Target::Text(Rc::new(word.into()))
        }
        "<<" | "<<-" => {
            const QUOTING: [char; 3] = ['\'', '"', '\\'];
            let written = cursor.since(target_start);
            let text = Rc::default();
            cursor.heredocs.push(Heredoc {
                delimiter: written.replace(QUOTING, ""),
                quoted: written.contains(QUOTING),
                strips_tabs: operator == "<<-",
                text: Rc::clone(&text),
            });
            Target::Text(text)
        }
        "<&" | ">&" if names_descriptor => Target::Descriptor,
        "<" | "<&" => Target::File(Access::Read, word),
        ">>" | "&>>" => Target::File(Access::Append, word),
        _ => Target::File(Access::Write, word),
    };
    let descriptor = number
        .parse()
        .unwrap_or(u32::from(!operator.starts_with('<')));
    Ok(Some(Redirect { descriptor, target }))
}

/// Reads the text of each heredoc that the line just ended has opened.
pub fn read_heredocs(cursor: &mut Cursor) -> Result<()> {
    for heredoc in std::mem::take(&mut cursor.heredocs) {
        let body = heredoc.body(cursor);
        let parts = if heredoc.quoted {
            cursor.budget.spend(body.len())?;
            vec![Part::Quoted(body)]
        } else {
            words::heredoc(&mut cursor.within(&body)?)?
        };
        heredoc.text.get_or_init(|| parts);
    }
    Ok(())
}

impl Heredoc {
    /// Like Bash, this takes the end of the script for a missing delimiter.
    fn body(&self, cursor: &mut Cursor) -> String {
        let mut body = String::new();
        while !cursor.rest.is_empty() {
            if self.strips_tabs {
                cursor.take_while(|c| c == '\t');
            }
            if let Some(after) = cursor.rest.strip_prefix(&self.delimiter) {
                let ends_substitution = cursor.depth > 0 && after.starts_with(')');
                if after.is_empty() || after.starts_with('\n') || ends_substitution {
                    cursor.rest = after.strip_prefix('\n').unwrap_or(after);
                    break;
                }
            }
            body.push_str(
                cursor.take(
                    cursor
                        .rest
                        .find('\n')
                        .map_or(cursor.rest.len(), |end| end + 1),
                ),
            );
        }
        body
    }
}
