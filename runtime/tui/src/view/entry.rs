//! The conversation. Each entry has its mark in the first column, and its text stays out of that.

use super::{call, parts};
use crate::{
    Entry, Level,
    markdown::{self, Piece},
    text::{Row, blank, hang, indent, keep_first, marked},
    theme::{ACCENT, BOLD, MAGENTA, PLAIN, span},
};

const MOST_PROMPT_ROWS: usize = 40;

pub fn rows(entry: &Entry, width: usize) -> Vec<Row> {
    let mut rows = vec![Row::default()];
    match entry {
        Entry::Prompt(text) => {
            let color = if text.starts_with('!') {
                MAGENTA
            } else {
                ACCENT
            };
            let all = marked(span("❯ ", color.patch(BOLD)), &[span(text, BOLD)], width);
            rows.extend(keep_first(all, MOST_PROMPT_ROWS, width));
        }
        Entry::Call(ended) => rows.extend(call::rows(ended, width)),
        Entry::Note(level, text) => {
            rows.extend(marked(level.mark(), &[span(text.trim_end(), PLAIN)], width));
        }
        Entry::Report(title, body) => {
            rows.extend(marked(Level::Plain.mark(), &[span(title, BOLD)], width));
            rows.extend(indent(parts::rows(body, width.saturating_sub(2)), 2));
        }
    }
    rows
}

/// A piece of the model's answer. After anything else it gets the model's mark again.
pub fn words(piece: &Piece, is_in_answer: bool, width: usize) -> Vec<Row> {
    let mut rows = markdown::render(&piece.source, width.saturating_sub(2));
    if !is_in_answer {
        rows.drain(..rows.iter().take_while(|row| row.width() == 0).count());
    }
    let mark = if is_in_answer {
        blank(2)
    } else {
        span("● ", PLAIN)
    };
    let mut rows = hang(rows, &[mark], &[blank(2)]);
    if !(rows.is_empty() || is_in_answer && piece.joins) {
        rows.insert(0, Row::default());
    }
    rows
}
