//! The text that is being typed.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use modhost_protocol::Plain;
use ratatui_textarea::{CursorMove, DataCursor, TextArea, WrapMode};

use crate::theme::PLAIN;

/// A paste with more lines, or more bytes, is shown as a label.
const LONG_PASTE: (usize, usize) = (20, 2000);

pub struct Draft {
    pub area: TextArea<'static>,
    /// Each long paste, after its label.
    pastes: Vec<(String, String)>,
}

impl Default for Draft {
    fn default() -> Self {
        let mut area = TextArea::default();
        area.set_wrap_mode(WrapMode::WordOrGlyph);
        area.set_cursor_line_style(PLAIN);
        area.set_cursor_style(PLAIN);
        let pastes = Vec::new();
        Self { area, pastes }
    }
}

impl Draft {
    pub fn with(text: &str) -> Self {
        let mut draft = Self::default();
        match text.len() > 8 * LONG_PASTE.1 {
            true => draft.paste(text),
            false => drop(draft.area.insert_str(&*Plain::new(text))),
        }
        draft
    }

    pub fn is_empty(&self) -> bool {
        self.area.is_empty()
    }

    pub fn is_shell_command(&self) -> bool {
        let mut lines = self.area.lines().iter().map(|line| line.trim_start());
        lines
            .find(|line| !line.is_empty())
            .is_some_and(|line| line.starts_with('!'))
    }

    /// The whole text, with each paste in place of its label.
    pub fn text(&self) -> String {
        let shown = self.area.lines().join("\n");
        let pastes = self.pastes.iter().rev();
        pastes.fold(shown, |text, (label, paste)| text.replace(label, paste))
    }

    /// What would run as a command is never put out of sight.
    pub fn paste(&mut self, text: &str) {
        let text = String::from(Plain::new(text));
        let lines = text.lines().count();
        let is_command = self.is_shell_command() || text.trim_start().starts_with(['!', '/']);
        if is_command || (lines <= LONG_PASTE.0 && text.len() <= LONG_PASTE.1) {
            self.area.insert_str(text);
            return;
        }
        let size = match lines {
            1 => format!("{} characters", text.chars().count()),
            _ => format!("{lines} lines"),
        };
        let label = format!("[Paste {}: {size}]", self.pastes.len() + 1);
        self.area.insert_str(&label);
        self.pastes.push((label, text));
    }

    /// The line of the cursor, as far as the cursor.
    pub fn before_cursor(&self) -> &str {
        let DataCursor(row, column) = self.area.cursor();
        let line = &self.area.lines()[row];
        &line[..line
            .char_indices()
            .nth(column)
            .map_or(line.len(), |(at, _)| at)]
    }

    /// Puts a text in place of some characters before the cursor.
    pub fn replace_before(&mut self, count: usize, text: &str) {
        (0..count).for_each(|_| self.area.move_cursor(CursorMove::Back));
        self.area.delete_str(count);
        self.area.insert_str(&*Plain::new(text));
    }

    /// Moves a row up or down, and says whether there was one.
    pub fn climb(&mut self, is_up: bool) -> bool {
        let row = self.area.screen_cursor().row;
        self.area.move_cursor(if is_up {
            CursorMove::Up
        } else {
            CursorMove::Down
        });
        self.area.screen_cursor().row != row
    }

    /// The keys of a shell's line editor.
    pub fn edit(&mut self, key: KeyEvent) {
        let has_control = key.modifiers == KeyModifiers::CONTROL;
        let mut labels = self.pastes.iter().map(|(label, _)| label);
        let label = labels.find(|label| self.before_cursor().ends_with(*label));
        match (key.code, label) {
            (KeyCode::Backspace, Some(label)) => self.replace_before(label.len(), ""),
            (KeyCode::Char('j'), _) if has_control => self.area.insert_newline(),
            (KeyCode::Char('u'), _) if has_control => drop(self.area.delete_line_by_head()),
            // Most terminals send Ctrl+_ as Ctrl+7.
            (KeyCode::Char('7' | '_' | '-'), _) if has_control => drop(self.area.undo()),
            (KeyCode::Left, _) if key.modifiers == KeyModifiers::ALT => {
                self.area.move_cursor(CursorMove::WordBack);
            }
            (KeyCode::Right, _) if key.modifiers == KeyModifiers::ALT => {
                self.area.move_cursor(CursorMove::WordForward);
            }
            // These would scroll the area, which is always laid out whole.
            (KeyCode::PageUp | KeyCode::PageDown | KeyCode::Tab, _) => {}
            (KeyCode::Char('v'), _) if !key.modifiers.is_empty() => {}
            (KeyCode::Char(character), _) if !Plain::keeps(character) => {}
            _ => drop(self.area.input(key)),
        }
    }
}
