//! From the state to rows. One file for each thing on the screen.

mod activity;
mod bands;
mod call;
mod completion;
pub mod dialog;
mod diff;
mod entry;
mod footer;
mod parts;
mod prompt;

use std::{mem, time::Instant};

pub use bands::{band, status, toast};

use crate::{
    state::{Finished, State},
    text::Row,
};

/// The rows that a dialog leaves to the rest, if the screen has them to spare.
const BESIDE_DIALOG: usize = 4;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Size {
    pub width: usize,
    pub height: usize,
}

/// What is to be painted.
#[derive(Default)]
pub struct Frame {
    /// These go to the scrollback, and are never seen again here.
    pub finished: Vec<Row>,
    /// No more than the screen is high.
    pub live: Vec<Row>,
    /// The row among the live ones, and the column.
    pub cursor: Option<(usize, usize)>,
}

/// Lays out what has finished since the last time.
pub fn finished(state: &mut State, width: usize) -> Vec<Row> {
    let mut rows = Vec::new();
    for finished in mem::take(&mut state.finished) {
        match finished {
            Finished::Entry(finished) => {
                rows.extend(entry::rows(&finished, width));
                state.is_in_answer = false;
            }
            Finished::Words(piece) => {
                let words = entry::words(&piece, state.is_in_answer, width);
                state.is_in_answer |= !words.is_empty();
                rows.extend(words);
            }
        }
    }
    rows
}

/// From the bottom up, each part gets the room that those below it leave.
pub fn frame(state: &mut State, size: Size, now: Instant) -> Frame {
    state.advance(now);
    let Size { width, height } = size;
    let finished = finished(state, width);
    let (input, cursor) = input(state, size, now);

    let room = height.saturating_sub(input.len());
    let mut above = bands::rows(
        &state.board,
        width,
        room.min(height / 3).max(state.board.bands.len()),
    );
    if state.dialogs.is_empty() {
        let room = room.saturating_sub(above.len() + 1).min(height / 2);
        above.splice(..0, activity::rows(state, width, room, now));
    }
    above.insert(0, Row::default());
    above.splice(
        ..0,
        entry::words(state.answer.open(), state.is_in_answer, width),
    );

    let start = above.len();
    let mut live = [above, input].concat();
    let hidden = live.len().saturating_sub(height);
    live.drain(..hidden);
    let cursor =
        cursor.and_then(|(row, column)| Some(((start + row).checked_sub(hidden)?, column)));
    Frame {
        finished,
        live,
        cursor,
    }
}

/// The dialog if there is one, and else the prompt with what goes under it.
fn input(state: &mut State, size: Size, now: Instant) -> (Vec<Row>, Option<(usize, usize)>) {
    let (waiting, has_draft) = (
        state.dialogs.len().saturating_sub(1),
        !state.draft.is_empty(),
    );
    if let Some(asking) = state.dialogs.front_mut() {
        let height = size.height - size.height.saturating_sub(16).min(BESIDE_DIALOG);
        let aside = dialog::Aside {
            is_ready: asking.is_ready(now),
            waiting,
            has_draft,
        };
        return dialog::rows(asking, Size { height, ..size }, &aside);
    }
    let (mut rows, cursor) = prompt::rows(state, size);
    let room = size.height.saturating_sub(rows.len());
    let mut under = match state.completion.is_open() {
        true => completion::rows(&state.completion, size.width, room),
        false => footer::rows(state, size.width),
    };
    under.truncate(room);
    rows.append(&mut under);
    (rows, Some(cursor))
}

/// Where a window of some height begins, if it is to hold an index.
fn window(index: usize, count: usize, height: usize) -> usize {
    index
        .saturating_sub(height / 2)
        .min(count.saturating_sub(height))
}
