//! The body of a report or a dialog.

use super::diff;
use crate::{
    Part, Text,
    text::{Row, blank, fit, hang, indent, marked, pad, reveal, wrap, wrap_code},
    theme::{DIM, span},
};

const GUTTER: usize = 2;
/// With less room than this for the last column of a table, it goes under the others.
const NARROWEST: usize = 20;

pub fn rows(parts: &[Part], width: usize) -> Vec<Row> {
    let rows = |part: &Part| match part {
        Part::Line(texts) => {
            let spans = Vec::from_iter(texts.iter().map(Text::span));
            // A line that is indented, as in a listing, stays so where it wraps.
            let is_indented = texts
                .first()
                .is_some_and(|first| first.text.starts_with(' '));
            let margin = if is_indented { 2 * GUTTER } else { 0 };
            hang(
                wrap(&spans, width.saturating_sub(margin)),
                &[],
                &[blank(margin)],
            )
        }
        Part::Item(text) => marked(span("• ", DIM), &[text.span()], width),
        Part::Exact(text) => {
            let lines = text.text.lines().map(reveal);
            lines
                .flat_map(|line| wrap_code(&line, text.style(), width))
                .collect()
        }
        Part::Diff(lines) => diff::rows(lines, width),
        Part::Table(rows) => table(rows, width),
        Part::Gap => vec![Row::default()],
    };
    parts.iter().flat_map(rows).collect()
}

fn table(table: &[Vec<Text>], width: usize) -> Vec<Row> {
    let split = Vec::from_iter(table.iter().filter_map(|cells| cells.split_last()));
    let widest = |column: usize| {
        let cells = split.iter().filter_map(|(_, cells)| cells.get(column));
        cells.map(|cell| cell.span().width() + GUTTER).max()
    };
    let widths = Vec::from_iter((0..).map_while(widest));
    let taken: usize = widths.iter().sum();
    let mut rows = Vec::new();
    for (last, cells) in &split {
        let cells = cells.iter().zip(&widths);
        let cells = cells.flat_map(|(cell, width)| pad(fit(&[cell.span()], *width), *width).spans);
        let start = Vec::from_iter(cells);
        if taken + NARROWEST.min(last.span().width()) <= width {
            let rest = wrap(&[last.span()], width - taken);
            rows.extend(hang(rest, &start, &[blank(taken)]));
        } else {
            rows.extend(
                wrap(&start, width)
                    .into_iter()
                    .filter(|row| !row.to_string().trim().is_empty()),
            );
            rows.extend(indent(
                wrap(&[last.span()], width.saturating_sub(GUTTER)),
                GUTTER,
            ));
        }
    }
    rows
}
