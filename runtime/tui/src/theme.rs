//! Styles. They suit a dark theme and a light one, and no state is told by colour alone.

use ratatui::{
    style::{Color as Ansi, Modifier, Style},
    text::Span,
};

use crate::{Color, Level, Text};

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = PLAIN.add_modifier(Modifier::BOLD);
pub const DIM: Style = PLAIN.add_modifier(Modifier::DIM);
/// A blue of middling brightness. A theme's own blue is often lost on black, and its cyan on white.
pub const ACCENT: Style = PLAIN.fg(Ansi::Indexed(32));
pub const RED: Style = PLAIN.fg(Ansi::Red);
/// Likewise, since a theme's own yellow is lost on white.
pub const YELLOW: Style = PLAIN.fg(Ansi::Indexed(136));
pub const GREEN: Style = PLAIN.fg(Ansi::Green);
pub const MAGENTA: Style = PLAIN.fg(Ansi::Magenta);

pub fn span(text: impl Into<String>, style: Style) -> Span<'static> {
    Span::styled(text.into(), style)
}

impl Text {
    pub(crate) fn style(&self) -> Style {
        let style = match self.color {
            Color::Plain => PLAIN,
            Color::Red => RED,
            Color::Yellow => YELLOW,
            Color::Green => GREEN,
            Color::Blue => PLAIN.fg(Ansi::Blue),
            Color::Magenta => MAGENTA,
            Color::Cyan => ACCENT,
            Color::Gray => DIM,
        };
        style.patch(if self.is_bold { BOLD } else { PLAIN })
    }

    pub(crate) fn span(&self) -> Span<'static> {
        span(&self.text, self.style())
    }
}

impl Level {
    pub(crate) fn mark(self) -> Span<'static> {
        match self {
            Self::Plain => span("◆ ", ACCENT),
            Self::Warning => span("▲ ", YELLOW),
            Self::Error => span("■ ", RED),
        }
    }

    /// For a label on a coloured ground.
    pub(crate) fn chip(self) -> Style {
        match self {
            Self::Plain => PLAIN.add_modifier(Modifier::REVERSED),
            Self::Warning => PLAIN.fg(Ansi::Black).bg(Ansi::Yellow),
            Self::Error => BOLD.fg(Ansi::White).bg(Ansi::Red),
        }
    }
}
