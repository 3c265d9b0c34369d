//! From text of any origin to rows that fit. All text reaches the screen through here.

use std::mem;

use modhost_protocol::Plain;
use ratatui::{
    style::Style,
    text::{Line, Span},
};
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

use crate::theme::{DIM, PLAIN, span};

/// One row of the screen. Its spans carry the styles.
pub type Row = Line<'static>;

const TAB: usize = 4;

/// Breaks text into rows, between words where it can. There is always at least one.
pub fn wrap(spans: &[Span<'_>], width: usize) -> Vec<Row> {
    Wrapper::new(width, false).run(spans)
}

/// As [`wrap`] for one line of code, of which no space is dropped. A row that only goes on from
/// the last is marked, so that it is not taken for another line.
pub fn wrap_code(line: &str, style: Style, width: usize) -> Vec<Row> {
    let rows = Wrapper::new(width.saturating_sub(2), true).run(&[Span::styled(line, style)]);
    hang(rows, &[span("  ", PLAIN)], &[span("↪ ", DIM)])
}

/// Wraps text to the right of a mark.
pub fn marked(mark: Span<'static>, spans: &[Span<'_>], width: usize) -> Vec<Row> {
    let under = blank(mark.width());
    hang(
        wrap(spans, width.saturating_sub(mark.width())),
        &[mark],
        &[under],
    )
}

/// Puts something before the first row, and something else before the rest.
pub fn hang(mut rows: Vec<Row>, first: &[Span<'static>], rest: &[Span<'static>]) -> Vec<Row> {
    for (index, row) in rows.iter_mut().enumerate() {
        let margin = if index == 0 { first } else { rest };
        row.spans.splice(..0, margin.iter().cloned());
    }
    rows
}

pub fn indent(rows: Vec<Row>, by: usize) -> Vec<Row> {
    hang(rows, &[blank(by)], &[blank(by)])
}

pub fn blank(width: usize) -> Span<'static> {
    span(" ".repeat(width), PLAIN)
}

/// As much as fits on one row, with an ellipsis for the rest.
pub fn fit(spans: &[Span<'_>], width: usize) -> Row {
    let all = spans.iter().flat_map(|span| {
        let shown = graphemes(span).map(|text| if is_space(text) { " " } else { text });
        shown.map(|text| (text, span.style))
    });
    let (mut cells, mut used) = (Vec::new(), 0);
    for cell in all {
        used += cell.0.width();
        cells.push(cell);
        if used > width {
            while used >= width
                && let Some((text, _)) = cells.pop()
            {
                used -= text.width();
            }
            cells.extend((width > 0).then_some(("…", DIM)));
            break;
        }
    }
    row(&cells)
}

/// Fills a row out to a width.
pub fn pad(mut row: Row, width: usize) -> Row {
    row.spans.push(blank(width.saturating_sub(row.width())));
    row
}

/// Keeps the first rows, and ends the last of them with an ellipsis if there were more.
pub fn keep_first(mut rows: Vec<Row>, most: usize, width: usize) -> Vec<Row> {
    if rows.len() > most {
        rows.truncate(most);
        if let Some(last) = rows.last_mut() {
            last.spans.push(span(" …", DIM));
            *last = fit(&last.spans, width);
        }
    }
    rows
}

/// Spells out each character that a terminal would not show, for a person who must approve them all.
pub fn reveal(line: &str) -> String {
    let mut shown = String::with_capacity(line.len());
    for character in line.chars() {
        let is_invisible = matches!(character,
            '\u{a0}' | '\u{ad}' | '\u{34f}' | '\u{115f}' | '\u{1160}' | '\u{17b4}' | '\u{17b5}'
            | '\u{180b}'..='\u{180f}' | '\u{2000}'..='\u{200f}' | '\u{202f}' | '\u{205f}'..='\u{206f}'
            | '\u{3164}' | '\u{fe00}'..='\u{fe0f}' | '\u{feff}' | '\u{ffa0}' | '\u{fff0}'..='\u{fffb}'
            | '\u{1bca0}'..='\u{1bca3}' | '\u{1d173}'..='\u{1d17a}' | '\u{e0000}'..='\u{e0fff}');
        if is_invisible || !Plain::keeps(character) {
            shown += &format!("<U+{:04X}>", u32::from(character));
        } else {
            shown.push(character);
        }
    }
    shown
}

/// A count in a few characters, such as `950`, `12.3k` or `1.2M`.
pub fn quantity(count: u64) -> String {
    match count {
        ..1_000 => count.to_string(),
        1_000..99_950 => format!("{:.1}k", count as f64 / 1e3),
        99_950..999_500 => format!("{:.0}k", count as f64 / 1e3),
        _ => format!("{:.1}M", count as f64 / 1e6),
    }
}

fn is_break(grapheme: &str) -> bool {
    matches!(grapheme, "\n" | "\r\n" | "\r")
}

fn is_space(grapheme: &str) -> bool {
    grapheme == "\t" || is_break(grapheme)
}

fn graphemes<'a>(span: &'a Span<'_>) -> impl Iterator<Item = &'a str> {
    let all = span.content.graphemes(true);
    all.filter(|text| is_break(text) || text.chars().all(Plain::keeps))
}

type Cell<'a> = (&'a str, Style);

fn row(cells: &[Cell<'_>]) -> Row {
    let runs = cells.chunk_by(|one, next| one.1 == next.1);
    runs.map(|run| span(String::from_iter(run.iter().map(|cell| cell.0)), run[0].1))
        .collect()
}

struct Wrapper<'a> {
    width: usize,
    keeps_spaces: bool,
    rows: Vec<Row>,
    cells: Vec<Cell<'a>>,
    used: usize,
}

impl<'a> Wrapper<'a> {
    fn new(width: usize, keeps_spaces: bool) -> Self {
        Self {
            width: width.max(2),
            keeps_spaces,
            rows: Vec::new(),
            cells: Vec::new(),
            used: 0,
        }
    }

    fn run(mut self, spans: &'a [Span<'_>]) -> Vec<Row> {
        for span in spans {
            for text in graphemes(span) {
                match text {
                    "\t" => (self.used % TAB..TAB).for_each(|_| self.push((" ", span.style))),
                    _ if is_break(text) => self.end_row(self.cells.len()),
                    _ => self.push((text, span.style)),
                }
            }
        }
        self.end_row(self.cells.len());
        self.rows
    }

    fn push(&mut self, cell: Cell<'a>) {
        let width = cell.0.width();
        if self.used + width > self.width && cell.0 == " " && !self.keeps_spaces {
            return self.end_row(self.cells.len());
        }
        while self.used + width > self.width && !self.cells.is_empty() {
            let margin = self.cells.iter().take_while(|cell| cell.0 == " ").count();
            let space = self.cells.iter().rposition(|cell| cell.0 == " ");
            let space = space.filter(|at| *at > margin);
            self.end_row(space.map_or(self.cells.len(), |at| at + 1));
        }
        self.used += width;
        self.cells.push(cell);
    }

    fn end_row(&mut self, at: usize) {
        let rest = self.cells.split_off(at);
        self.rows.push(row(&mem::replace(&mut self.cells, rest)));
        self.used = self.cells.iter().map(|cell| cell.0.width()).sum();
    }
}
