//! What is going on: calls and subagents at work, the spinner, and what waits to be sent.

use std::time::{Duration, Instant};

use ratatui::text::Span;

use crate::{
    state::{Phase, State, TICK},
    text::{Row, blank, fit},
    theme::{ACCENT, BOLD, DIM, PLAIN, span},
};

const SPINNER: [char; 10] = ['⠋', '⠙', '⠹', '⠸', '⠼', '⠴', '⠦', '⠧', '⠇', '⠏'];
const MOST_QUEUED: usize = 3;

pub fn rows(state: &State, width: usize, room: usize, now: Instant) -> Vec<Row> {
    let mut last = Vec::new();
    if let Phase::Busy(word, since) = state.phase {
        let aside = format!(" {} · Esc interrupts", clock(now - since));
        last.push(vec![
            spinner(now - since),
            span(word, ACCENT),
            span(aside, DIM),
        ]);
    } else if !state.running.is_empty() {
        last.push(vec![span("  in the background · Esc stops it", DIM)]);
    }
    for text in state.queue.iter().take(MOST_QUEUED) {
        last.push(vec![span("  ↳ next: ", DIM), span(text, PLAIN)]);
    }
    last.extend(others(state.queue.len().saturating_sub(MOST_QUEUED)));

    let mut lines = Vec::new();
    for (index, (activity, since)) in state.running.iter().enumerate() {
        if lines.len() + last.len() + 3 > room {
            lines.extend(others(state.running.len() - index));
            break;
        }
        let (name, subject) = (span(&activity.name, BOLD), span(&activity.subject, PLAIN));
        lines.push(vec![spinner(now - *since), name, blank(1), subject]);
        let progress = activity.progress.iter();
        lines.extend(progress.map(|text| vec![span("  └ ", DIM), span(text, DIM)]));
    }
    lines
        .iter()
        .chain(&last)
        .map(|line| fit(line, width))
        .collect()
}

fn others(count: usize) -> Option<Vec<Span<'static>>> {
    (count > 0).then(|| vec![span(format!("  and {count} more"), DIM)])
}

fn spinner(elapsed: Duration) -> Span<'static> {
    let turn = elapsed.as_millis() / TICK.as_millis();
    span(
        format!("{} ", SPINNER[turn as usize % SPINNER.len()]),
        ACCENT,
    )
}

fn clock(elapsed: Duration) -> String {
    match elapsed.as_secs() {
        seconds @ ..60 => format!("{seconds}s"),
        seconds => format!("{}m {:02}s", seconds / 60, seconds % 60),
    }
}
