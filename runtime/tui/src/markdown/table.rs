//! A table whose cells wrap, so that it fits.

use pulldown_cmark::Alignment;
use ratatui::text::Span;

use crate::{
    text::{Row, blank, pad, wrap},
    theme::{DIM, span},
};

const GUTTER: usize = 2;
const NARROWEST: usize = 6;

type Cell = Vec<Span<'static>>;

pub struct Table {
    alignments: Vec<Alignment>,
    /// Row after row, beginning with the headings.
    cells: Vec<Cell>,
}

impl Table {
    pub fn new(alignments: Vec<Alignment>) -> Self {
        let cells = Vec::new();
        Self { alignments, cells }
    }

    pub fn add(&mut self, cell: Cell) {
        self.cells.push(cell);
    }

    pub fn rows(&self, width: usize) -> Vec<Row> {
        let Some(widths) = self.widths(width) else {
            return self.as_records(width);
        };
        let mut rows = Vec::new();
        for (index, cells) in self.cells.chunks(widths.len()).enumerate() {
            rows.extend(self.side_by_side(cells, &widths));
            if index == 0 {
                let rules = Vec::from_iter(widths.iter().map(|width| "─".repeat(*width)));
                rows.push(span(rules.join(&" ".repeat(GUTTER)), DIM).into());
            }
        }
        rows
    }

    /// The widest columns give way first. None if they would be too narrow to read.
    fn widths(&self, width: usize) -> Option<Vec<usize>> {
        let count = self.alignments.len();
        let wanted = |column| {
            let cells = self.cells.iter().skip(column).step_by(count);
            let widths = cells.map(|cell| cell.iter().map(Span::width).sum::<usize>());
            widths.max().unwrap_or_default().max(2)
        };
        let wanted = Vec::from_iter((0..count).map(wanted));
        let room = width.checked_sub(GUTTER * count.checked_sub(1)?)?;
        let capped = |most: usize| Vec::from_iter(wanted.iter().map(|width| most.min(*width)));
        let mut choices = (NARROWEST..=room).rev().map(capped);
        choices.find(|widths| widths.iter().sum::<usize>() <= room)
    }

    fn side_by_side(&self, cells: &[Cell], widths: &[usize]) -> Vec<Row> {
        let columns = cells.iter().zip(widths);
        let columns = Vec::from_iter(columns.map(|(cell, width)| wrap(cell, *width)));
        let height = columns.iter().map(Vec::len).max().unwrap_or_default();
        let mut rows = vec![Row::default(); height];
        for (index, (column, &width)) in columns.iter().zip(widths).enumerate() {
            for (at, row) in rows.iter_mut().enumerate() {
                let part = column.get(at).cloned().unwrap_or_default();
                let spare = width.saturating_sub(part.width());
                let before = match self.alignments[index] {
                    Alignment::Right => spare,
                    Alignment::Center => spare / 2,
                    Alignment::Left | Alignment::None => 0,
                };
                row.spans.push(blank(before + GUTTER * index.min(1)));
                row.spans.extend(pad(part, width - before).spans);
            }
        }
        rows
    }

    fn as_records(&self, width: usize) -> Vec<Row> {
        let mut records = self.cells.chunks(self.alignments.len().max(1));
        let (headings, mut rows) = (records.next().unwrap_or_default(), Vec::new());
        for record in records {
            rows.extend((!rows.is_empty()).then(Row::default));
            for (heading, cell) in headings.iter().zip(record) {
                rows.extend(wrap(
                    &[heading, &[span(": ", DIM)][..], cell].concat(),
                    width,
                ));
            }
        }
        rows
    }
}
