//! The permission modes, as the person meets them.

use modhost_harness::{Mode, Permissions};
use modhost_tui::{Color, Text};

/// Those that Shift+Tab goes through. Any other is among them only if the session began in it.
const USUAL: [Mode; 3] = [Mode::Default, Mode::AcceptEdits, Mode::Plan];

pub fn label(mode: Mode) -> Text {
    match mode {
        Mode::Default => Text::dim("asks first (Shift+Tab)"),
        Mode::AcceptEdits => Text::new("accepts edits", Color::Magenta),
        Mode::Plan => Text::new("plans only", Color::Cyan),
        Mode::DontAsk => Text::new("refuses, never asks", Color::Cyan),
        Mode::Auto => Text::bold("a model approves", Color::Yellow),
        Mode::BypassPermissions => Text::bold("permissions bypassed", Color::Red),
    }
}

pub fn cycle(permissions: &Permissions, first: Mode) {
    let mut ring = USUAL.to_vec();
    ring.extend((!USUAL.contains(&first)).then_some(first));
    let at = ring.iter().position(|mode| *mode == permissions.mode());
    ring.rotate_left(at.map_or(0, |at| at + 1));
    for mode in ring {
        if permissions.set_mode(mode).is_ok() {
            return;
        }
    }
}
