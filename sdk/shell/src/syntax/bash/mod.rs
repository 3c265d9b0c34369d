//! Bash. One pass lifts each simple command out of the text and leaves an outline of the statement,
//! such as `if c0 ; then c1 | c2 ; fi`, which rable parses.
//!
//! rable never sees a word or a heredoc: it recurses in them without a limit, holds four bytes for
//! each character, and leaves some substitutions unparsed. The depth of an outline can be counted
//! before it is parsed, because no quote can hide a bracket there.

mod grammar;
mod simple;
mod words;

use super::{Cursor, Node, Part, Parts, Result, Simple};
use crate::{ReadError, limits};
pub use simple::Heredoc;

const MISMATCH: ReadError =
    ReadError::Syntax("its keywords, brackets or separators do not match up");
const UNCLOSED_BRACKET: &str = "a bracket is never closed";

/// Parses to the end of the text. `keep` gets each statement and the text after it.
pub fn script<'t>(cursor: &mut Cursor<'t, '_>, mut keep: impl FnMut(Node, &'t str)) -> Result<()> {
    while let Some(statement) = statement(cursor)? {
        keep(statement, cursor.rest);
    }
    if cursor.rest.is_empty() {
        Ok(())
    } else {
        Err(MISMATCH)
    }
}

/// Parses the inside of `$(…)` and passes its closing bracket.
fn substitution(cursor: &mut Cursor) -> Result<Box<Node>> {
    let outer_heredocs = std::mem::take(&mut cursor.heredocs);
    let mut statements = Vec::new();
    while let Some(statement) = cursor.nested(statement)? {
        statements.push(statement);
    }
    let still_open = std::mem::replace(&mut cursor.heredocs, outer_heredocs);
    cursor.heredocs.extend(still_open);
    match cursor.eat(")") {
        true => Ok(Box::new(Node::Sequence(statements))),
        false => Err(ReadError::Syntax(UNCLOSED_BRACKET)),
    }
}

/// The next top-level statement. None at the end of the text, or at a `)` that closes it.
fn statement(cursor: &mut Cursor) -> Result<Option<Node>> {
    skip_lines(cursor)?;
    let mut outline = Outline::default();
    while outline.advance(cursor)? {
        if outline.commands.len() > limits::MAX_JOINED {
            return Err(ReadError::TooLong);
        }
    }
    match outline.text.as_str() {
        "" => Ok(None),
        "c0 " => Ok(outline.commands.pop().map(Node::Simple)),
        text => grammar::parse(text, outline.commands).map(Some),
    }
}

/// Passes spaces, continued lines and a comment.
fn skip_blanks(cursor: &mut Cursor) {
    while cursor.eat_any(&[" ", "\t", "\\\n"]).is_some() {}
    if cursor.peek() == Some('#') {
        cursor.take_while(|c| c != '\n');
    }
}

/// Passes line ends too, and the heredocs that follow them.
fn skip_lines(cursor: &mut Cursor) -> Result<()> {
    skip_blanks(cursor);
    while cursor.eat("\n") {
        simple::read_heredocs(cursor)?;
        skip_blanks(cursor);
    }
    Ok(())
}

/// Passes `keyword` if it is the whole of the next word.
fn eat_keyword(cursor: &mut Cursor, keyword: &str) -> bool {
    let after = cursor.rest.strip_prefix(keyword);
    after.is_some_and(|after| after.chars().next().is_none_or(words::ends_word))
        && cursor.eat(keyword)
}

fn eat_any_keyword(cursor: &mut Cursor, keywords: &[&'static str]) -> Option<&'static str> {
    keywords
        .iter()
        .copied()
        .find(|keyword| eat_keyword(cursor, keyword))
}

/// Passes the `()` after a function's name.
fn eat_empty_brackets(cursor: &mut Cursor) -> bool {
    let inside = cursor.rest.trim_start_matches(' ').strip_prefix('(');
    let after = inside.and_then(|inside| inside.trim_start_matches(' ').strip_prefix(')'));
    after.map(|after| cursor.rest = after).is_some()
}

#[derive(Default)]
struct Outline {
    text: String,
    /// What each `c0`, `c1`… in the text stands for.
    commands: Vec<Simple>,
    /// The cursor's depth outside each block that is still open.
    open: Vec<usize>,
    last: Last,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Last {
    #[default]
    Other,
    BlockEnd,
    FunctionName,
}

impl Outline {
    /// Adds the next token or simple command. False at the end of the statement.
    fn advance(&mut self, cursor: &mut Cursor) -> Result<bool> {
        skip_blanks(cursor);
        let last = std::mem::take(&mut self.last);
        match cursor.peek() {
            None => return Ok(false),
            Some(')') if self.open.is_empty() => return Ok(false),
            Some('\n' | ';') if self.open.is_empty() => {
                if cursor.eat(";") && self.text.is_empty() {
                    return Err(MISMATCH);
                }
                return skip_lines(cursor).map(|()| false);
            }
            Some('\n') => self.separator(cursor, "\n")?,
            Some(';' | '&' | '|') if !cursor.rest.starts_with("&>") => {
                return self.operator(cursor);
            }
            Some(')') => {
                cursor.bump();
                self.close(cursor, ")")?;
            }
            Some('(') => match words::arithmetic(cursor)? {
                Some(inside) => self.test("((", inside),
                None => {
                    cursor.bump();
                    self.open(cursor, "(")?;
                }
            },
            Some(_) => self.keyword_or_command(cursor, last)?,
        }
        Ok(true)
    }

    fn operator(&mut self, cursor: &mut Cursor) -> Result<bool> {
        match cursor
            .eat_any(&[";;&", ";;", ";&", ";", "&&", "&", "||", "|&", "|"])
            .ok_or(MISMATCH)?
        {
            ";;&" | ";;" | ";&" => {
                self.token(";;");
                self.case_pattern(cursor)?;
            }
            "&" if self.open.is_empty() => {
                self.token("&");
                return Ok(false);
            }
            "|&" => self.separator(cursor, "|")?,
            operator => self.separator(cursor, operator)?,
        }
        Ok(true)
    }

    fn keyword_or_command(&mut self, cursor: &mut Cursor, last: Last) -> Result<()> {
        const KEYWORDS: &[&str] = &[
            "if", "while", "until", "{", "fi", "done", "esac", "}", "then", "else", "do", "elif",
            "for", "select", "case", "function", "[[", "!", "coproc",
        ];
        match eat_any_keyword(cursor, KEYWORDS) {
            Some(keyword @ ("if" | "while" | "until" | "{")) => self.open(cursor, keyword)?,
            Some(keyword @ ("fi" | "done" | "esac" | "}")) => self.close(cursor, keyword)?,
            Some("for" | "select") => self.for_heading(cursor)?,
            Some("case") => self.case_heading(cursor)?,
            Some("[[") => self.test("[[", words::condition(cursor)?),
            _ if last == Last::FunctionName => return Err(MISMATCH),
            Some("!" | "coproc") => {}
            Some("function") => {
                skip_blanks(cursor);
                let name = words::word(cursor)?;
                eat_empty_brackets(cursor);
                self.function_name(cursor, vec![name])?;
            }
            Some("elif") => {
                cursor.descend()?;
                self.token("elif");
            }
            Some(keyword) => self.token(keyword),
            None if eat_time_of_block(cursor) => {}
            None => {
                let command = simple::command(cursor)?;
                if last == Last::BlockEnd && command.words.is_empty() {
                    self.text.push('<');
                    self.command(command);
                } else if command.words.len() == 1 && eat_empty_brackets(cursor) {
                    self.function_name(cursor, command.words)?;
                } else {
                    self.command(command);
                }
            }
        }
        Ok(())
    }

    /// Lifts `name in a b c` as a command whose first word is the name.
    fn for_heading(&mut self, cursor: &mut Cursor) -> Result<()> {
        self.open(cursor, "for")?;
        skip_blanks(cursor);
        let unknown = |inside| vec![Part::computed(inside)];
        let mut heading = Vec::new();
        if let Some(inside) = words::arithmetic(cursor)? {
            heading.extend([Vec::new(), unknown(inside)]);
        } else {
            heading.push(words::word(cursor)?);
            skip_lines(cursor)?;
            match eat_keyword(cursor, "in") {
                true => heading.extend(words::list(cursor)?),
                false => heading.push(unknown(Vec::new())),
            }
        }
        self.words(heading);
        skip_blanks(cursor);
        cursor.eat(";");
        self.separator(cursor, ";")
    }

    fn case_heading(&mut self, cursor: &mut Cursor) -> Result<()> {
        self.open(cursor, "case")?;
        skip_blanks(cursor);
        self.words(vec![words::word(cursor)?]);
        skip_lines(cursor)?;
        if !eat_keyword(cursor, "in") {
            return Err(MISMATCH);
        }
        self.token("in");
        self.case_pattern(cursor)
    }

    fn case_pattern(&mut self, cursor: &mut Cursor) -> Result<()> {
        skip_lines(cursor)?;
        if eat_keyword(cursor, "esac") {
            return self.close(cursor, "esac");
        }
        cursor.eat("(");
        let mut patterns = words::list(cursor)?;
        while cursor.eat("|") {
            patterns.extend(words::list(cursor)?);
        }
        if !cursor.eat(")") {
            return Err(MISMATCH);
        }
        self.words(patterns);
        self.separator(cursor, ")")
    }

    fn function_name(&mut self, cursor: &mut Cursor, name: Vec<Parts>) -> Result<()> {
        self.words(name);
        self.last = Last::FunctionName;
        self.separator(cursor, "( )")
    }

    /// `[[ … ]]` and `(( … ))` are commands with one computed argument, and end like a block.
    fn test(&mut self, program: &str, inside: Parts) {
        self.token("{");
        self.words(vec![
            vec![Part::Quoted(program.into())],
            vec![Part::computed(inside)],
        ]);
        self.token("; }");
        self.last = Last::BlockEnd;
    }

    fn open(&mut self, cursor: &mut Cursor, token: &str) -> Result<()> {
        self.open.push(cursor.depth);
        cursor.descend()?;
        self.separator(cursor, token)
    }

    fn close(&mut self, cursor: &mut Cursor, token: &str) -> Result<()> {
        cursor.depth = self.open.pop().ok_or(MISMATCH)?;
        self.token(token);
        self.last = Last::BlockEnd;
        Ok(())
    }

    /// Adds a token after which line ends mean nothing.
    fn separator(&mut self, cursor: &mut Cursor, token: &str) -> Result<()> {
        self.token(token);
        skip_lines(cursor)
    }

    fn token(&mut self, token: &str) {
        self.text.extend([token, " "]);
    }

    fn words(&mut self, words: Vec<Parts>) {
        self.command(Simple {
            words,
            ..Simple::default()
        });
    }

    fn command(&mut self, command: Simple) {
        self.text
            .extend(["c", &self.commands.len().to_string(), " "]);
        self.commands.push(command);
    }
}

/// Passes a `time` that stands before a block. Before a program, it is read as a wrapper.
fn eat_time_of_block(cursor: &mut Cursor) -> bool {
    let start = cursor.rest;
    if !eat_keyword(cursor, "time") {
        return false;
    }
    skip_blanks(cursor);
    eat_keyword(cursor, "-p");
    skip_blanks(cursor);
    let block = cursor.rest;
    let found = cursor.eat("(")
        || eat_any_keyword(
            cursor,
            &["{", "if", "for", "while", "until", "case", "[[", "!"],
        )
        .is_some();
    cursor.rest = if found { block } else { start };
    found
}
