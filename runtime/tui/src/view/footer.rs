//! Under the prompt: the mode, the model and what it has cost, then the mods' status line.

use ratatui::text::Span;

use super::bands::status;
use crate::{
    Facts, quantity,
    state::State,
    text::{Row, blank, fit, pad},
    theme::{DIM, MAGENTA, PLAIN, YELLOW, span},
};

/// From here on, the share of the context is a warning.
const NEARLY_FULL: u8 = 80;

pub fn rows(state: &State, width: usize) -> Vec<Row> {
    let left = match &state.facts {
        _ if state.leaving.is_some() => span("Ctrl+C again exits", PLAIN),
        _ if state.draft.is_shell_command() => span("a shell command", MAGENTA),
        None => span("starting…", DIM),
        Some(facts) => facts.mode.span(),
    };
    let left = fit(&[blank(2), left], width);
    let room = width.saturating_sub(left.width() + 2);
    let right = state.facts.as_ref().map(|facts| right(facts, room));
    let right = right.unwrap_or_default();
    let mut first = pad(left, width - right.width());
    first.spans.extend(right.spans);

    let mut statuses = Vec::<Row>::new();
    for (name, line) in &state.board.statuses {
        let part = status(name, line, width);
        match statuses.last_mut() {
            Some(row) if row.width() + 1 + part.width() <= width => {
                row.spans.extend([blank(1)].into_iter().chain(part.spans));
            }
            _ => statuses.push(part),
        }
    }
    [vec![first], statuses].concat()
}

/// What does not fit is left out, from the end.
fn right(facts: &Facts, room: usize) -> Row {
    let mut spans = vec![match &facts.model {
        Some(model) => span(model, DIM),
        None => span("no model", YELLOW),
    }];
    let context = facts.context.map(|used| {
        let style = if used >= NEARLY_FULL { YELLOW } else { DIM };
        span(format!(" · {used}% of context"), style)
    });
    let (sent, received) = facts.tokens;
    let tokens = format!(" · ↑{} ↓{}", quantity(sent), quantity(received));
    for part in context
        .into_iter()
        .chain((sent + received > 0).then(|| span(tokens, DIM)))
    {
        if spans.iter().chain([&part]).map(Span::width).sum::<usize>() <= room {
            spans.push(part);
        }
    }
    fit(&spans, room)
}
