//! A tool call that has ended: a line, and a short result.

use modhost_protocol::Objection;
use ratatui::text::Span;

use super::diff;
use crate::{
    Call, Outcome,
    text::{Row, blank, fit, hang, indent, keep_first, marked, wrap},
    theme::{BOLD, DIM, GREEN, PLAIN, RED, YELLOW, span},
};

const MOST_HEADING_ROWS: usize = 3;
const MOST_OUTPUT_LINES: usize = 4;
const MOST_DIFF_LINES: usize = 40;
/// The width of what goes before a result.
const MARGIN: usize = 4;

pub fn rows(call: &Call, width: usize) -> Vec<Row> {
    let mark = match call.outcome {
        Outcome::Ok => span("✓ ", GREEN),
        Outcome::Failed => span("✗ ", RED),
        Outcome::Stopped => span("⊘ ", YELLOW),
        Outcome::Refused(_) | Outcome::Withheld(_) => span("⊘ ", RED),
    };
    let heading = [
        span(&call.tool, BOLD),
        blank(1),
        span(call.subject.trim(), PLAIN),
    ];
    let mut rows = marked(mark, &heading, width);
    if !call.is_whole {
        rows = keep_first(rows, MOST_HEADING_ROWS, width);
    }
    rows.extend(match &call.outcome {
        Outcome::Refused(objection) => refusal("Refused by ", objection, width),
        Outcome::Withheld(objection) => {
            refusal("It ran. Its result is withheld by ", objection, width)
        }
        _ => result(call, width),
    });
    rows
}

fn refusal(opening: &str, objection: &Objection, width: usize) -> Vec<Row> {
    let text = [
        span(format!("{opening}{}", objection.by), RED.patch(BOLD)),
        span(format!(" · {}\n", objection.rule), RED),
        span(objection.reason.trim(), PLAIN),
    ];
    let bar = [span("┃ ", RED)];
    hang(wrap(&text, width.saturating_sub(2)), &bar, &bar)
}

fn result(call: &Call, width: usize) -> Vec<Row> {
    let (room, output) = (width.saturating_sub(MARGIN), call.output.trim_end());
    let mut rows = match &call.summary {
        Some(summary) if !call.is_whole || !call.diff.is_empty() => {
            wrap(&[span(summary, DIM)], room)
        }
        _ if output.is_empty() => Vec::new(),
        _ if call.is_whole => wrap(&[span(output, PLAIN)], room),
        _ => start_of(output, room),
    };
    rows = hang(rows, &[span("  └ ", DIM)], &[blank(MARGIN)]);
    let most = if call.is_whole {
        usize::MAX
    } else {
        MOST_DIFF_LINES
    };
    let (shown, rest) = call.diff.split_at(most.min(call.diff.len()));
    rows.extend(indent(diff::rows(shown, room), MARGIN));
    rows.extend(more(rest.len()).map(|more| fit(&[blank(MARGIN), more], width)));
    rows
}

fn start_of(output: &str, width: usize) -> Vec<Row> {
    let lines = Vec::from_iter(output.trim_start_matches('\n').lines());
    if let [line] = lines[..] {
        let start = &line[..line.floor_char_boundary(4 * MOST_OUTPUT_LINES * width)];
        return keep_first(wrap(&[span(start, DIM)], width), MOST_OUTPUT_LINES, width);
    }
    let is_short = lines.len() <= MOST_OUTPUT_LINES + 1;
    let (shown, rest) = lines.split_at(if is_short {
        lines.len()
    } else {
        MOST_OUTPUT_LINES
    });
    let shown = shown.iter().map(|line| Span::styled(*line, DIM));
    shown
        .chain(more(rest.len()))
        .map(|line| fit(&[line], width))
        .collect()
}

fn more(count: usize) -> Option<Span<'static>> {
    (count > 0).then(|| span(format!("… {count} more lines (Ctrl+O)"), DIM))
}
