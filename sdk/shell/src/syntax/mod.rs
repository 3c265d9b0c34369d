//! The tree that both dialects are parsed into. It keeps only what decides which programs run.

mod bash;
mod cursor;
pub mod escapes;
mod guess;
mod powershell;

use std::cell::OnceCell;
use std::rc::Rc;

use crate::limits::Budget;
use crate::{Access, Dialect, Link, ReadError};
use cursor::Cursor;

pub type Result<T> = std::result::Result<T, ReadError>;

pub enum Node {
    Simple(Simple),
    Sequence(Vec<Node>),
    /// Commands joined by `&&` and `||`.
    Chain(Box<Node>, Vec<(Link, Node)>),
    Pipeline(Vec<Node>),
    Subshell(Box<Node>),
    Background(Box<Node>),
    /// Runs once or not at all.
    Maybe(Box<Node>),
    /// Runs any number of times.
    Loop(Box<Node>),
    For {
        name: String,
        values: Vec<Parts>,
        body: Box<Node>,
    },
    Function {
        name: String,
        body: Rc<Node>,
    },
    Redirected(Box<Node>, Vec<Redirect>),
    /// Words that are expanded and printed, and name no program.
    Values(Vec<Parts>),
    /// Runs on another machine.
    Remote(Box<Node>),
}

#[derive(Default)]
pub struct Simple {
    pub assignments: Vec<(String, Parts)>,
    pub words: Vec<Parts>,
    pub redirects: Vec<Redirect>,
}

pub struct Redirect {
    pub descriptor: u32,
    pub target: Target,
}

pub enum Target {
    File(Access, Parts),
    /// `2>&1`
    Descriptor,
    /// A here-string, or a heredoc, whose text comes later in the script than its command.
    Text(Rc<OnceCell<Parts>>),
}

/// A word as it was written.
pub type Parts = Vec<Part>;

pub enum Part {
    /// Unquoted text, in which `*` and braces are special.
    Bare(String),
    Quoted(String),
    Variable {
        name: String,
        items: Items,
        quoted: bool,
    },
    /// `$(…)`
    Output {
        script: Box<Node>,
        quoted: bool,
    },
    /// `<(…)` or `>(…)`
    Process(Box<Node>),
    /// A PowerShell script block.
    Block(Box<Node>),
    /// An array.
    List(Vec<Parts>),
    /// An expansion that is not worked out, though what is inside it may run programs.
    Computed {
        inside: Parts,
        quoted: bool,
    },
}

/// Which items of an array a variable gives.
#[derive(Clone, Copy, PartialEq)]
pub enum Items {
    First,
    Each,
    Joined,
}

impl Node {
    /// `self && next` or `self || next`.
    fn chain(self, link: Link, next: Node) -> Node {
        let (first, mut rest) = match self {
            Node::Chain(first, rest) => (first, rest),
            first => (Box::new(first), Vec::new()),
        };
        rest.push((link, next));
        Node::Chain(first, rest)
    }
}

impl Part {
    fn computed(inside: Parts) -> Part {
        Part::Computed {
            inside,
            quoted: true,
        }
    }
}

/// The text of a word that has no quotes and no expansions.
pub fn bare(word: &[Part]) -> Option<&str> {
    match word {
        [Part::Bare(text)] => Some(text),
        _ => None,
    }
}

pub fn is_name_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

pub fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| !c.is_ascii_digit()) && text.chars().all(is_name_char)
}

/// Parses a script. From a statement with a syntax error on, the tree is a guess, and the error
/// comes with it.
pub fn parse(
    text: &str,
    dialect: Dialect,
    budget: &mut Budget,
) -> Result<(Node, Option<ReadError>)> {
    budget.spend(text.len())?;
    let mut cursor = Cursor::new(text, budget);
    let mut statements = Vec::new();
    let mut unparsed = text;
    let keep = |statement, rest| {
        statements.push(statement);
        unparsed = rest;
    };
    let outcome = match dialect {
        Dialect::Bash => bash::script(&mut cursor, keep),
        Dialect::PowerShell => powershell::script(&mut cursor, keep),
    };
    match outcome {
        Ok(()) => Ok((Node::Sequence(statements), None)),
        Err(error @ ReadError::Syntax(_)) => {
            statements.extend(guess::statements(unparsed, dialect, budget)?);
            Ok((Node::Sequence(statements), Some(error)))
        }
        Err(error) => Err(error),
    }
}
