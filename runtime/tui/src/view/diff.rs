//! Changes to a file.

use crate::{
    Change, DiffLine,
    text::{Row, blank, reveal, wrap_code},
    theme::{DIM, GREEN, PLAIN, RED, span},
};

pub fn rows(lines: &[DiffLine], width: usize) -> Vec<Row> {
    let highest = lines.iter().filter_map(|line| line.number).max();
    let gutter = highest.map_or(0, |number| number.to_string().len() + 1);
    let mut rows = Vec::new();
    for line in lines {
        let (sign, style) = match line.change {
            Change::Same => ("  ", PLAIN),
            Change::Added => ("+ ", GREEN),
            Change::Removed => ("- ", RED),
            Change::Skipped => ("⋮ ", DIM),
        };
        let number = line.number.map(|number| format!("{number} "));
        let mut number = Some(span(
            format!("{:>gutter$}", number.unwrap_or_default()),
            DIM,
        ));
        let text = reveal(&line.text).replace('\n', "<U+000A>");
        for mut row in wrap_code(&text, style, width.saturating_sub(gutter)) {
            if number.is_some() {
                row.spans[0] = span(sign, style);
            }
            row.spans
                .insert(0, number.take().unwrap_or_else(|| blank(gutter)));
            rows.push(row);
        }
    }
    rows
}
