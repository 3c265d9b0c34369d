//! What mods draw, each under its own name.

use std::cmp::Reverse;

use crate::{
    Band, Text,
    state::Board,
    text::{Row, blank, fit, hang, keep_first, marked, wrap},
    theme::{BOLD, DIM, MAGENTA, PLAIN, span},
};

/// Toasts that no band repeats, then bands with the most urgent last. Each band has an equal share of the room.
pub fn rows(board: &Board, width: usize, room: usize) -> Vec<Row> {
    let mut bands = Vec::from_iter(&board.bands);
    bands.sort_by_key(|(name, drawn)| (drawn.level, Reverse(*name)));
    let share = (room / bands.len().max(1)).max(1);
    let shown = |(name, drawn): (&String, _)| keep_first(band(name, drawn, width), share, width);
    let bands = Vec::from_iter(bands.into_iter().flat_map(shown));
    let says = |band: &Band, text: &str| {
        let mut lines = band.lines.iter();
        lines.any(|line| String::from_iter(line.iter().map(|part| &*part.text)) == text)
    };
    let toasts = board.toasts.iter();
    let toasts = toasts.filter(|one| {
        board
            .bands
            .get(&one.by)
            .is_none_or(|band| !says(band, &one.text))
    });
    let toasts = toasts.flat_map(|one| keep_first(toast(&one.by, &one.text, width), 3, width));
    toasts.chain(bands).collect()
}

pub fn band(name: &str, band: &Band, width: usize) -> Vec<Row> {
    let label = format!(" {}{name} ", band.level.mark().content);
    let mut chip = fit(&[span(label, band.level.chip())], width / 2);
    chip.spans.push(blank(1));
    let under = [span(" ", band.level.chip()), blank(chip.width() - 1)];
    let room = width.saturating_sub(chip.width());
    let wrapped = |line: &Vec<Text>| wrap(&Vec::from_iter(line.iter().map(Text::span)), room);
    hang(
        band.lines.iter().flat_map(wrapped).collect(),
        &chip.spans,
        &under,
    )
}

pub fn toast(by: &str, text: &str, width: usize) -> Vec<Row> {
    let line = [span(format!("{by}: "), BOLD), span(text, PLAIN)];
    marked(span("» ", MAGENTA), &line, width)
}

pub fn status(name: &str, line: &[Text], width: usize) -> Row {
    let name = [span(format!("  {name} "), DIM)].into_iter();
    fit(
        &Vec::from_iter(name.chain(line.iter().map(Text::span))),
        width,
    )
}
