//! Frames as bytes for a terminal.
//!
//! The live rows begin wherever the cursor was, and every move is relative, so the terminal is
//! never asked anything and what it showed before stays. ratatui's own inline viewport has a fixed
//! height, waits for the cursor's position, and clears the screen when it narrows.

use modhost_protocol::Plain;
use ratatui::style::{Color, Modifier, Style};

use crate::{text::Row, view::Frame};

/// Holds the update back until it is whole, hides the cursor, and stops wrapping at the margin: a
/// character that is wider than was thought must not push text into the next row's first column.
const BEGIN: &str = "\x1b[?2026h\x1b[?25l\x1b[?7l";
const END: &str = "\x1b[?7h\x1b[?2026l";
const SHOW_CURSOR: &str = "\x1b[?25h";
const ERASE_ROW: &str = "\x1b[2K";
/// From the second column: tmux copies the screen to its history if it is erased from the corner.
const ERASE_BELOW: &str = "\x1b[2K\x1b[C\x1b[J\r";

#[derive(Default)]
pub struct Painter {
    has_color: bool,
    /// Whether the terminal wraps its rows again when it narrows, as nearly all do.
    reflows: bool,
    /// The live rows as they were sent, each with its width.
    shown: Vec<(String, usize)>,
    cursor: (usize, usize),
    is_stale: bool,
}

impl Painter {
    pub fn new(has_color: bool, reflows: bool) -> Self {
        Self {
            has_color,
            reflows,
            ..Self::default()
        }
    }

    /// Works out where the live rows begin, now that the terminal has this width.
    pub fn resized(&mut self, width: usize) {
        if self.reflows {
            let above = self.shown.iter().take(self.cursor.0);
            let above: usize = above.map(|(_, taken)| taken.div_ceil(width).max(1)).sum();
            self.cursor.0 = above + self.cursor.1 / width;
        }
        self.shown.clear();
        self.is_stale = true;
    }

    /// Starts again from where the cursor is.
    pub fn forget(&mut self) {
        *self = Self::new(self.has_color, self.reflows);
    }

    /// What brings the terminal from the last frame to this one.
    pub fn paint(&mut self, frame: &Frame) -> String {
        let mut out = format!("{BEGIN}\r{}", up(self.cursor.0));
        if std::mem::take(&mut self.is_stale) {
            out += ERASE_BELOW;
        }
        let rows = frame.finished.iter().chain(&frame.live);
        let mut rows = Vec::from_iter(rows.map(|row| self.encode(row)));
        if frame.live.is_empty() {
            rows.push(Default::default());
        }
        for (index, row) in rows.iter().enumerate() {
            out += if index > 0 { "\r\n" } else { "" };
            if self.shown.get(index) != Some(row) {
                out.extend([ERASE_ROW, &row.0]);
            }
        }
        if self.shown.len() > rows.len() {
            out += &format!("\r\n{ERASE_BELOW}{}", up(1));
        }
        self.shown = rows.split_off(frame.finished.len());
        // A hidden cursor waits at the top, where no resize can move it from the start.
        self.cursor = frame.cursor.unwrap_or_default();
        let (row, column) = self.cursor;
        out += &format!("{}\x1b[{}G", up(self.shown.len() - 1 - row), column + 1);
        out.extend(frame.cursor.map(|_| SHOW_CURSOR));
        out + END
    }

    /// A row's bytes and its width, without the spaces at its end.
    fn encode(&self, row: &Row) -> (String, usize) {
        let mut row = row.clone();
        while let Some(last) = row.spans.last_mut()
            && self.attributes(last.style).is_empty()
        {
            last.content = last.content.trim_end().to_owned().into();
            if !last.content.is_empty() {
                break;
            }
            row.spans.pop();
        }
        let mut bytes = String::new();
        for span in &row.spans {
            let text = Plain::line(&span.content);
            match self.attributes(span.style).join(";").as_str() {
                "" => bytes += &text,
                codes => bytes += &format!("\x1b[{codes}m{text}\x1b[m"),
            }
        }
        (bytes, row.width())
    }

    fn attributes(&self, style: Style) -> Vec<String> {
        let modifiers = [
            (Modifier::BOLD, 1),
            (Modifier::DIM, 2),
            (Modifier::ITALIC, 3),
            (Modifier::UNDERLINED, 4),
            (Modifier::REVERSED, 7),
            (Modifier::CROSSED_OUT, 9),
        ];
        let set = modifiers
            .into_iter()
            .filter(|(one, _)| style.add_modifier.contains(*one));
        let mut codes = Vec::from_iter(set.map(|(_, code)| code.to_string()));
        match self.has_color {
            true => codes.extend(
                [code(style.fg, 30), code(style.bg, 40)]
                    .into_iter()
                    .flatten(),
            ),
            false => codes.extend(style.bg.map(|_| "7".to_owned())),
        }
        codes
    }
}

/// `base` is 30 for the text, and 40 for its ground.
fn code(color: Option<Color>, base: u8) -> Option<String> {
    let offset = match color? {
        Color::Black => 0,
        Color::Red => 1,
        Color::Green => 2,
        Color::Yellow => 3,
        Color::Blue => 4,
        Color::Magenta => 5,
        Color::LightBlue => 64,
        Color::White => 67,
        Color::Indexed(index) => return Some(format!("{};5;{index}", base + 8)),
        _ => return None,
    };
    Some((base + offset).to_string())
}

fn up(rows: usize) -> String {
    match rows {
        0 => String::new(),
        _ => format!("\x1b[{rows}A"),
    }
}
