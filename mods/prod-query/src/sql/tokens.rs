//! Cuts a query into tokens where PostgreSQL's own scanner would, with `standard_conforming_strings`
//! on. A general SQL tokenizer will not do: wherever it differed, code could pass for a literal.

use std::mem;

use crate::refusal::Refusal;

const DEEPEST: usize = 200;

#[derive(Debug, PartialEq)]
pub enum Token {
    /// A keyword or a name, in lower case.
    Word(String),
    /// What can only be a name: it is in double quotes, or follows `AS` or a dot.
    Name(String),
    /// A string or a number.
    Literal,
    /// One character of an operator or of punctuation.
    Sign(char),
    /// What stands between round brackets.
    Group(Vec<Token>),
}

impl Token {
    /// Its text if it may be a keyword, else nothing.
    pub fn keyword(&self) -> &str {
        match self {
            Self::Word(word) => word,
            _ => "",
        }
    }

    pub fn name(&self) -> Option<&str> {
        match self {
            Self::Word(name) | Self::Name(name) => Some(name),
            _ => None,
        }
    }
}

pub fn read(sql: &str) -> Result<Vec<Token>, Refusal> {
    let mut scanner = Scanner { rest: sql };
    let (mut tokens, mut outer) = (Vec::<Token>::new(), Vec::new());
    while let Some(token) = scanner.token()? {
        let follows = |last: &Token| *last == Token::Sign('.') || last.keyword() == "as";
        match token {
            Token::Sign('(') if outer.len() == DEEPEST => {
                return Err(Refusal::Unreadable("its brackets are nested too deeply"));
            }
            Token::Sign('(') => outer.push(mem::take(&mut tokens)),
            Token::Sign(')') => {
                let around = outer.pop().ok_or(Refusal::Unreadable("a `)` has no `(`"))?;
                let group = mem::replace(&mut tokens, around);
                tokens.push(Token::Group(group));
            }
            Token::Sign(';') if !outer.is_empty() => return Err(Refusal::SecondStatement),
            Token::Word(word) if tokens.last().is_some_and(follows) => {
                tokens.push(Token::Name(word));
            }
            token => tokens.push(token),
        }
    }
    if !outer.is_empty() {
        return Err(Refusal::Unreadable("a `(` is not closed"));
    }
    Ok(tokens)
}

struct Scanner<'a> {
    rest: &'a str,
}

impl<'a> Scanner<'a> {
    fn token(&mut self) -> Result<Option<Token>, Refusal> {
        self.space();
        while self.eat("/*") {
            self.block_comment()?;
            self.space();
        }
        let Some(first) = self.rest.chars().next() else {
            return Ok(None);
        };
        Ok(Some(if self.eat("'") {
            self.string(false)?
        } else if self.eat("e'") {
            self.string(true)?
        } else if self.eat("u&\"") {
            return Err(Refusal::EscapedName);
        } else if self.eat("\"") {
            self.quoted_name()?
        } else if self.eat("\\") {
            return Err(Refusal::PsqlCommand);
        } else if let Some(tag) = self.dollar_tag() {
            self.until(tag, "a dollar-quoted string is not closed")?;
            Token::Literal
        } else if starts_name(first) {
            let word = self.take_while(|c| is_in_tag(c) || c == '$');
            Token::Word(word.to_ascii_lowercase())
        } else if self.number() {
            Token::Literal
        } else {
            self.take(first.len_utf8());
            Token::Sign(first)
        }))
    }

    /// Passes white space and `--` comments, and says whether they held a line's end.
    fn space(&mut self) -> bool {
        let mut has_line_end = false;
        loop {
            has_line_end |= self.take_while(|c| c.is_ascii_whitespace()).contains('\n');
            if !self.eat("--") {
                return has_line_end;
            }
            self.take_while(|c| c != '\n');
        }
    }

    /// These nest.
    fn block_comment(&mut self) -> Result<(), Refusal> {
        let mut depth = 1;
        while depth > 0 {
            if self.eat("/*") {
                depth += 1;
            } else if self.eat("*/") {
                depth -= 1;
            } else {
                self.character("a /* comment is not closed")?;
            }
        }
        Ok(())
    }

    /// A quote on a later line continues the string, and an `E` before its first part still holds.
    fn string(&mut self, has_escapes: bool) -> Result<Token, Refusal> {
        const OPEN: &str = "a string is not closed";
        loop {
            match self.character(OPEN)? {
                '\\' if has_escapes => _ = self.character(OPEN)?,
                '\'' if !(self.eat("'") || (self.space() && self.eat("'"))) => {
                    return Ok(Token::Literal);
                }
                _ => {}
            }
        }
    }

    fn quoted_name(&mut self) -> Result<Token, Refusal> {
        let mut name = String::new();
        loop {
            name += self.until("\"", "a quoted name is not closed")?;
            if !self.eat("\"") {
                return Ok(Token::Name(name));
            }
            name.push('"');
        }
    }

    /// Takes a `$$` or `$tag$`.
    fn dollar_tag(&mut self) -> Option<&'a str> {
        let tag = self.rest.strip_prefix('$')?;
        let after = tag.trim_start_matches(is_in_tag).strip_prefix('$')?;
        (!tag.starts_with(is_digit)).then(|| self.take(self.rest.len() - after.len()))
    }

    /// A number takes its dot and its exponent with it, so that the word in `1.into` or `1e5into`
    /// is seen as an older server sees it.
    fn number(&mut self) -> bool {
        let digits = self.rest.strip_prefix('.').unwrap_or(self.rest);
        if !digits.starts_with(is_digit) {
            return false;
        }
        self.take_while(is_digit);
        if self.eat(".") {
            self.take_while(is_digit);
        }
        let exponent = self.rest.strip_prefix(['e', 'E']).unwrap_or_default();
        let exponent = exponent.strip_prefix(['+', '-']).unwrap_or(exponent);
        if exponent.starts_with(is_digit) {
            self.rest = exponent.trim_start_matches(is_digit);
        }
        true
    }

    fn eat(&mut self, text: &str) -> bool {
        let start = self.rest.get(..text.len());
        let is_there = start.is_some_and(|start| start.eq_ignore_ascii_case(text));
        self.take(if is_there { text.len() } else { 0 });
        is_there
    }

    fn take(&mut self, length: usize) -> &'a str {
        let taken;
        (taken, self.rest) = self.rest.split_at(length);
        taken
    }

    fn take_while(&mut self, passes: impl Fn(char) -> bool) -> &'a str {
        self.take(self.rest.find(|c| !passes(c)).unwrap_or(self.rest.len()))
    }

    fn character(&mut self, problem: &'static str) -> Result<char, Refusal> {
        let character = self
            .rest
            .chars()
            .next()
            .ok_or(Refusal::Unreadable(problem))?;
        self.take(character.len_utf8());
        Ok(character)
    }

    /// Takes the text up to `end`, and `end` too.
    fn until(&mut self, end: &str, problem: &'static str) -> Result<&'a str, Refusal> {
        let inside;
        (inside, self.rest) = self
            .rest
            .split_once(end)
            .ok_or(Refusal::Unreadable(problem))?;
        Ok(inside)
    }
}

fn starts_name(character: char) -> bool {
    character.is_ascii_alphabetic() || character == '_' || !character.is_ascii()
}

fn is_in_tag(character: char) -> bool {
    starts_name(character) || is_digit(character)
}

fn is_digit(character: char) -> bool {
    character.is_ascii_digit()
}
