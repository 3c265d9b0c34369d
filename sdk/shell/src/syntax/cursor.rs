//! A place in a script, and the limits that a parser must keep to.

use super::{Part, Parts, Result};
use crate::ReadError;
use crate::limits::{self, Budget};

pub struct Cursor<'t, 'b> {
    pub rest: &'t str,
    pub depth: usize,
    pub budget: &'b mut Budget,
    /// Bash's heredocs whose text begins after the next line end.
    pub heredocs: Vec<super::bash::Heredoc>,
}

impl<'t, 'b> Cursor<'t, 'b> {
    pub fn new(text: &'t str, budget: &'b mut Budget) -> Self {
        Self {
            rest: text,
            depth: 0,
            budget,
            heredocs: Vec::new(),
        }
    }

    /// A cursor on a piece that was cut out of this script.
    pub fn within<'u>(&mut self, text: &'u str) -> Result<Cursor<'u, '_>> {
        self.budget.spend(text.len())?;
        Ok(Cursor {
            depth: self.depth,
            ..Cursor::new(text, self.budget)
        })
    }

    pub fn peek(&self) -> Option<char> {
        self.rest.chars().next()
    }

    pub fn bump(&mut self) -> Option<char> {
        let next = self.peek()?;
        self.take(next.len_utf8());
        Some(next)
    }

    pub fn take(&mut self, length: usize) -> &'t str {
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest;
        taken
    }

    pub fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'t str {
        self.take(self.rest.find(|c| !wanted(c)).unwrap_or(self.rest.len()))
    }

    /// The text up to `end`, which is passed too. Without one, the syntax error is `unclosed`.
    pub fn take_until(&mut self, end: &str, unclosed: &'static str) -> Result<&'t str> {
        let (taken, rest) = self
            .rest
            .split_once(end)
            .ok_or(ReadError::Syntax(unclosed))?;
        self.rest = rest;
        Ok(taken)
    }

    pub fn eat(&mut self, text: &str) -> bool {
        self.rest
            .strip_prefix(text)
            .map(|rest| self.rest = rest)
            .is_some()
    }

    pub fn eat_any(&mut self, texts: &[&'static str]) -> Option<&'static str> {
        texts.iter().copied().find(|text| self.eat(text))
    }

    /// The text passed since the cursor was at `start`.
    pub fn since(&self, start: &'t str) -> &'t str {
        &start[..start.len() - self.rest.len()]
    }

    pub fn descend(&mut self) -> Result<()> {
        self.depth += 1;
        if self.depth > limits::MAX_NESTING {
            Err(ReadError::TooDeep)
        } else {
            Ok(())
        }
    }

    pub fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.descend()?;
        let parsed = parse(self)?;
        self.depth -= 1;
        Ok(parsed)
    }

    pub fn push(&mut self, parts: &mut Parts, part: Part) -> Result<()> {
        self.budget.spend(limits::WORD)?;
        if parts.is_empty() {
            // Most words have one part, and a long line has many words.
            parts.reserve_exact(1);
        }
        parts.push(part);
        Ok(())
    }

    pub fn push_text(&mut self, parts: &mut Parts, text: &str, quoted: bool) -> Result<()> {
        self.budget.spend(text.len())?;
        match (parts.last_mut(), quoted) {
            (Some(Part::Quoted(last)), true) | (Some(Part::Bare(last)), false) => {
                last.push_str(text)
            }
            (_, true) => self.push(parts, Part::Quoted(text.into()))?,
            (_, false) => self.push(parts, Part::Bare(text.into()))?,
        }
        Ok(())
    }

    /// Moves the next character into `parts`, as text.
    pub fn push_char(&mut self, parts: &mut Parts, quoted: bool) -> Result<()> {
        self.budget.spend(limits::CHARACTER)?;
        let text = self.take(self.peek().map_or(0, char::len_utf8));
        self.push_text(parts, text, quoted)
    }
}
