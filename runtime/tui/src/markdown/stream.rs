//! An answer that is still coming. What can no longer change is cut off, so that only the last
//! block, item or line is ever parsed again.

use std::mem;

use pulldown_cmark::{CodeBlockKind, Event, Tag};

use super::parser;

/// A paragraph that is longer than this is let go line by line.
const LONG_PARAGRAPH: usize = 1 << 10;
/// Whatever is longer than this is cut, even if that costs it some of its form.
const LONGEST: usize = 16 << 10;

/// Markdown that can be laid out by itself.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Piece {
    pub source: String,
    /// Whether it goes on with the block that the last piece ended in.
    pub joins: bool,
}

#[derive(Default)]
pub struct Stream {
    open: Piece,
}

struct Cut {
    at: usize,
    /// How much of the start the rest needs again: a fence, or a table's headings.
    carried: usize,
    joins: bool,
}

impl Stream {
    pub fn push(&mut self, words: &str) {
        self.open.source.push_str(words);
    }

    /// What may still change.
    pub fn open(&self) -> &Piece {
        &self.open
    }

    /// Takes a piece that is finished, if there is one.
    pub fn settle(&mut self) -> Option<Piece> {
        let source = &self.open.source;
        let Cut { at, carried, joins } = natural_cut(source).or_else(|| forced_cut(source))?;
        let source = [&source[..carried], &source[at..]].concat();
        let mut piece = mem::replace(&mut self.open, Piece { source, joins });
        piece.source.truncate(at);
        Some(piece)
    }

    /// Takes all that is left.
    pub fn finish(&mut self) -> Piece {
        mem::take(&mut self.open)
    }
}

/// Only whole lines are looked at, since the start of one may yet turn out to mean something else.
fn natural_cut(source: &str) -> Option<Cut> {
    let whole = &source[..=source.rfind('\n')?];
    let line_start = |at: usize| whole[..at].rfind('\n').map_or(0, |end| end + 1);
    let after_lines = |count| whole.split_inclusive('\n').take(count).map(str::len).sum();
    let (mut depth, mut block, mut start, mut inner) = (0, None, 0, 0);
    for (event, range) in parser(whole).into_offset_iter() {
        if depth == 0 {
            (block, start, inner) = (None, line_start(range.start), 0);
        }
        match event {
            Event::Start(tag) => {
                match (depth, &tag) {
                    (0, _) => block = Some(tag),
                    (1, Tag::Item) => inner = line_start(range.start),
                    _ => {}
                }
                depth += 1;
            }
            Event::End(_) => depth -= 1,
            Event::SoftBreak if depth == 1 => inner = line_start(range.end),
            Event::Text(_) if matches!(block, Some(Tag::CodeBlock(_))) => inner = range.end,
            _ => {}
        }
    }
    let cut = |at, carried, joins| (at > carried).then_some(Cut { at, carried, joins });
    match block {
        _ if start > 0 => cut(start, 0, false),
        Some(Tag::CodeBlock(CodeBlockKind::Fenced(_))) if inner == whole.len() => {
            cut(inner, after_lines(1), true)
        }
        Some(Tag::List(_)) => cut(inner, 0, true),
        Some(Tag::Paragraph) if whole.len() > LONG_PARAGRAPH => cut(inner, 0, true),
        Some(Tag::Table(_)) if whole.len() > LONGEST => cut(whole.len(), after_lines(2), false),
        _ => None,
    }
}

fn forced_cut(source: &str) -> Option<Cut> {
    (source.len() > 2 * LONGEST).then(|| {
        let start = &source[..source.floor_char_boundary(LONGEST)];
        let gap = start.rfind('\n').or_else(|| start.rfind(' '));
        Cut {
            at: gap.map_or(start.len(), |at| at + 1),
            carried: 0,
            joins: true,
        }
    })
}
