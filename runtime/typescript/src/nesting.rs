//! Keeping a hostile file from overflowing the stack.
//!
//! oxc's parser recurses with no limit, and only a parser can tell a bracket from text. So it gets
//! a stack that would do even if each mark in the file opened a level. Pages that it does not
//! touch cost nothing. What walks the tree afterwards relies on [`check`].

use std::{panic, sync::mpsc, thread, time::Duration};

use oxc::{
    ast::{AstKind, ast::Program},
    ast_visit::Visit,
    span::GetSpan,
};

use crate::strip::Flaw;

/// Of the tree. A long chain of `+`, `else if` or method calls is as deep as it is long.
const MOST_LEVELS: usize = 1000;
const MOST_MARKS: usize = 200_000;

/// Enough to walk [`MOST_LEVELS`].
pub const BASE_STACK: usize = 64 << 20;
const STACK_PER_MARK: usize = if cfg!(debug_assertions) {
    12 << 10
} else {
    4 << 10
};

/// The parser tries `<` and `(` in two ways, so its work grows with the square of their depth.
const MOST_UNCLOSED: usize = 500;

/// For a file that hides that depth, by closing its brackets in strings.
const PATIENCE: Duration = Duration::from_secs(10);

/// Runs work that parses `text`.
pub fn with_stack_for<T: Send + 'static>(
    text: &str,
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, Flaw> {
    let marks = marks(text);
    if marks > MOST_MARKS {
        let problem = format!("this file has more than {MOST_MARKS} words and signs");
        return Err(Flaw::new(
            problem,
            "split it, or move its data to a .json file",
        ));
    }
    if let Some(offset) = [(b'(', b')'), (b'<', b'>')]
        .into_iter()
        .find_map(|pair| too_deep(text, pair))
    {
        let problem = format!("more than {MOST_UNCLOSED} brackets are open here");
        return Err(Flaw {
            offset: Some(offset),
            ..Flaw::new(problem, "give its parts names")
        });
    }
    let (done, finished) = mpsc::channel();
    let builder = thread::Builder::new().stack_size(BASE_STACK + marks * STACK_PER_MARK);
    let spawned = builder.spawn(move || done.send(work()).ok());
    spawned.map_err(|error| Flaw::new(format!("cannot start to read it: {error}"), "split it"))?;
    finished
        .recv_timeout(PATIENCE)
        .map_err(|_| Flaw::new("this file is too tangled to read", "write it more simply"))
}

fn too_deep(text: &str, (open, close): (u8, u8)) -> Option<usize> {
    let mut depth = 0_usize;
    text.bytes().position(|byte| {
        depth = (depth + usize::from(byte == open)).saturating_sub(usize::from(byte == close));
        depth > MOST_UNCLOSED
    })
}

/// No fewer than the levels that the parser can go down.
fn marks(text: &str) -> usize {
    let is_word = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_';
    let opens = |byte: u8| byte.is_ascii_punctuation() && !b")]},;'\"_".contains(&byte);
    let before = [b' '].into_iter().chain(text.bytes());
    let counts =
        |(before, byte): &(u8, u8)| opens(*byte) || byte.is_ascii_lowercase() && !is_word(*before);
    before.zip(text.bytes()).filter(counts).count()
}

pub fn check(program: &Program<'_>) -> Result<(), Flaw> {
    struct Depth(usize);
    impl<'a> Visit<'a> for Depth {
        fn enter_node(&mut self, node: AstKind<'a>) {
            self.0 += 1;
            if self.0 > MOST_LEVELS {
                // A visitor has no other way to stop. This is no panic, and prints nothing.
                panic::resume_unwind(Box::new(node.span().start));
            }
        }

        fn leave_node(&mut self, _: AstKind<'a>) {
            self.0 -= 1;
        }
    }
    let walk = panic::AssertUnwindSafe(|| Depth(0).visit_program(program));
    panic::catch_unwind(walk).map_err(|stopped| Flaw {
        offset: stopped.downcast_ref::<u32>().map(|offset| *offset as usize),
        ..Flaw::new(
            format!("this nests more than {MOST_LEVELS} levels deep"),
            "give its parts names",
        )
    })
}
