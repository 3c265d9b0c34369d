//! The draft, between two rules.

use ratatui::{buffer::Buffer, layout::Rect, widgets::Widget};
use ratatui_textarea::CursorMove;
use unicode_width::UnicodeWidthStr;

use super::{Size, window};
use crate::{
    state::{Draft, State},
    text::{Row, blank, fit, hang},
    theme::{ACCENT, BOLD, DIM, MAGENTA, span},
};

const HINT: &str = "Ask anything · / commands · @ files · ! shell";

/// The rows, and the cursor's place among them.
pub fn rows(state: &State, size: Size) -> (Vec<Row>, (usize, usize)) {
    let (line, mark) = match state.draft.is_shell_command() {
        true => (MAGENTA, MAGENTA),
        false => (DIM, ACCENT),
    };
    let room = Size {
        width: size.width.saturating_sub(2),
        height: (size.height / 3).max(1),
    };
    let (mut text, (row, column)) = draft(&state.draft, room);
    if state.draft.is_empty() {
        text = vec![fit(&[span(HINT, DIM)], room.width)];
    }
    let rule = vec![Row::from(span("─".repeat(size.width), line))];
    let text = hang(text, &[span("❯ ", mark.patch(BOLD))], &[blank(2)]);
    ([rule.clone(), text, rule].concat(), (row + 1, column + 2))
}

/// The rows around the cursor, and its place among them.
pub fn draft(draft: &Draft, room: Size) -> (Vec<Row>, (usize, usize)) {
    let clamp = |length: usize| u16::try_from(length).unwrap_or(u16::MAX);
    // The last column is for the cursor, after a row that is full.
    let area = |height| Rect::new(0, 0, clamp(room.width.max(3) - 1), clamp(height));

    // The widget tells how high its text is only through a cursor at the end.
    let mut probe = draft.area.clone();
    probe.render(area(1), &mut Buffer::empty(area(1)));
    probe.move_cursor(CursorMove::Bottom);
    probe.move_cursor(CursorMove::End);
    let whole = area(probe.screen_cursor().row + 1);

    let mut buffer = Buffer::empty(whole);
    draft.area.render(whole, &mut buffer);
    let cursor = draft.area.screen_cursor();
    let top = window(cursor.row, whole.height.into(), room.height);
    let lines = buffer.content.chunks(whole.width.into());
    let rows = lines.skip(top).take(room.height).map(|cells| {
        let (mut spans, mut at) = (Vec::new(), 0);
        while let Some(cell) = cells.get(at) {
            spans.push(span(cell.symbol(), cell.style()));
            at += cell.symbol().width().max(1);
        }
        fit(&spans, room.width)
    });
    (rows.collect(), (cursor.row - top, cursor.col))
}
