//! The list of completions, under the prompt.

use super::window;
use crate::{
    state::Completion,
    text::{Row, fit, pad},
    theme::{ACCENT, BOLD, DIM, PLAIN, span},
};

const MOST_ROWS: usize = 8;

pub fn rows(completion: &Completion, width: usize, room: usize) -> Vec<Row> {
    let (offers, selected) = (&completion.offers, completion.selected);
    let mut rows = Vec::new();
    if completion.is_searching() {
        let heading = match offers.is_empty() {
            true => "  No earlier prompt has this · Esc closes",
            false => "  Earlier prompts · Enter takes one · Esc closes",
        };
        rows.push(fit(&[span(heading, DIM)], width));
    }
    let height = MOST_ROWS.min(room.saturating_sub(rows.len()));
    let described = offers.iter().filter(|offer| !offer.detail.is_empty());
    let column = described.map(|offer| offer.text.len() + 4).max();
    let top = window(selected, offers.len(), height);
    for (index, offer) in offers.iter().enumerate().skip(top).take(height) {
        let (mark, style) = match index == selected {
            true => ("› ", ACCENT.patch(BOLD)),
            false => ("  ", PLAIN),
        };
        let name = fit(&[span(mark, style), span(&offer.text, style)], width);
        let mut row = pad(name, column.unwrap_or_default().min(width / 2));
        row.spans.push(span(&offer.detail, DIM));
        rows.push(fit(&row.spans, width));
    }
    rows
}
