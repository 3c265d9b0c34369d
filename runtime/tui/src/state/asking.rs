//! A dialog that waits for its answer, and the keys that may give one.
//!
//! A guarded dialog takes no key until it has been on the screen, with the keyboard still, for a
//! moment. Typing goes on into the draft, and starts that moment again.

use std::{
    collections::BTreeSet,
    mem,
    time::{Duration, Instant},
};

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use tokio::sync::oneshot;

use super::{Draft, Effect};
use crate::{
    dialogs::{Form, Manner, Reply, Role},
    text::Row,
};

const STILLNESS: Duration = Duration::from_millis(500);

pub struct Asking {
    pub form: Form,
    reply: oneshot::Sender<Reply>,
    pub selected: usize,
    pub ticked: BTreeSet<usize>,
    /// The words for a choice that takes some, once it is picked.
    pub words: Option<Draft>,
    pub page: Page,
    /// Whether ↑ or ↓ has been pressed since the person last typed.
    pub has_moved: bool,
    /// The keys that were taken for a choice, and may yet prove to be the start of a prompt.
    typed: String,
    /// None until it has been on the screen.
    still_since: Option<Instant>,
}

/// The body as it was last laid out, and the part of it that is shown.
#[derive(Default)]
pub struct Page {
    pub width: usize,
    pub rows: Vec<Row>,
    pub top: usize,
    pub height: usize,
    pub was_read: bool,
}

/// What came of a key.
pub enum Keyed {
    Taken,
    /// It was meant for the prompt.
    Stray,
    Declined,
    Answered,
}

/// Whether a key that strays from a dialog still works on the draft under it.
pub fn is_editing(code: KeyCode) -> bool {
    matches!(
        code,
        KeyCode::Char(_) | KeyCode::Backspace | KeyCode::Delete | KeyCode::Left | KeyCode::Right
    )
}

impl Asking {
    pub fn new(form: Form, reply: oneshot::Sender<Reply>) -> Self {
        Self {
            selected: form.start,
            form,
            reply,
            ticked: BTreeSet::new(),
            words: None,
            page: Page::default(),
            has_moved: false,
            typed: String::new(),
            still_since: None,
        }
    }

    pub fn is_awaited(&self) -> bool {
        !self.reply.is_closed()
    }

    /// Says that the terminal has been sent it.
    pub fn was_painted(&mut self, now: Instant) {
        self.still_since.get_or_insert(now);
    }

    /// Says that the person has been elsewhere.
    pub fn was_hidden(&mut self) {
        self.still_since = None;
    }

    pub fn ready_at(&self) -> Option<Instant> {
        Some(self.still_since? + STILLNESS)
    }

    pub fn is_ready(&self, now: Instant) -> bool {
        self.form.manner == Manner::Menu || self.ready_at().is_some_and(|ready| ready <= now)
    }

    /// Says that the person is busy with the prompt, and may not have seen this.
    pub fn disturb(&mut self, draft: &mut Draft, now: Instant) {
        self.still_since = self.still_since.map(|_| now);
        self.selected = self.form.start;
        self.has_moved = false;
        self.ticked.clear();
        if !self.typed.is_empty() {
            draft.paste(&mem::take(&mut self.typed));
        }
    }

    /// With a draft under way, a digit is more likely a part of that than a choice. So are Enter
    /// and a space, until the person has moved among the choices.
    pub fn key(&mut self, key: KeyEvent, has_draft: bool, now: Instant) -> Keyed {
        let has_control = key.modifiers == KeyModifiers::CONTROL;
        let is_cancel = key.code == KeyCode::Esc || has_control && key.code == KeyCode::Char('c');
        if !self.is_ready(now) {
            return Keyed::Stray;
        }
        if let Some(words) = &mut self.words {
            match key.code {
                _ if is_cancel => self.words = None,
                KeyCode::Enter if words.text().trim().is_empty() => {}
                KeyCode::Enter => return Keyed::Answered,
                _ => words.edit(key),
            }
            return Keyed::Taken;
        }
        let last = self.form.choices.len().saturating_sub(1);
        let Page { top, height, .. } = self.page;
        self.has_moved |= matches!(key.code, KeyCode::Up | KeyCode::Down);
        match key.code {
            _ if is_cancel => return Keyed::Declined,
            KeyCode::Enter | KeyCode::Char(' ') if has_draft && !self.has_moved => {
                return Keyed::Stray;
            }
            KeyCode::Enter => {
                self.typed.clear();
                return self.confirm();
            }
            KeyCode::Up => self.selected = self.selected.saturating_sub(1),
            KeyCode::Down => self.selected = last.min(self.selected + 1),
            KeyCode::PageUp => self.page.top = top.saturating_sub(height),
            KeyCode::PageDown => self.page.top = top.saturating_add(height),
            KeyCode::Home => self.page.top = 0,
            KeyCode::End => self.page.top = self.page.rows.len(),
            KeyCode::Char('1'..='9') if has_draft => return Keyed::Stray,
            KeyCode::Char(digit @ '1'..='9') if digit as usize - '1' as usize <= last => {
                self.selected = digit as usize - '1' as usize;
            }
            KeyCode::Char(' ') if self.form.manner == Manner::Several => {
                let is_ticked =
                    !self.ticked.remove(&self.selected) && self.role() == Some(&Role::Picks);
                self.ticked.extend(is_ticked.then_some(self.selected));
            }
            code if is_editing(code) => return Keyed::Stray,
            _ => {}
        }
        match key.code {
            KeyCode::Char(character) if !self.has_moved => self.typed.push(character),
            _ => self.typed.clear(),
        }
        Keyed::Taken
    }

    fn role(&self) -> Option<&Role> {
        Some(&self.form.choices.get(self.selected)?.role)
    }

    /// Whether Enter shows more, in place of approving what has not been shown.
    pub fn must_read_on(&self) -> bool {
        let is_guarded = self.form.manner != Manner::Menu;
        is_guarded && !self.page.was_read && self.role() == Some(&Role::Picks)
    }

    fn confirm(&mut self) -> Keyed {
        match self.role() {
            None => return Keyed::Declined,
            Some(Role::Writes) => self.words = Some(Draft::default()),
            Some(_) if self.must_read_on() => self.page.top += self.page.height,
            Some(_) => return Keyed::Answered,
        }
        Keyed::Taken
    }

    /// Sends the selected choice, and gives what that asks of the terminal.
    pub fn answer(mut self) -> Option<Effect> {
        let effect = match self.role() {
            Some(Role::Edits(file)) => Some(Effect::EditFile(file.clone())),
            _ => None,
        };
        if self.ticked.is_empty() {
            self.ticked.insert(self.selected);
        }
        let reply = Reply {
            picked: self.ticked.into_iter().collect(),
            words: self.words.map(|words| words.text().trim().to_owned()),
        };
        // It may have been withdrawn just now.
        self.reply.send(reply).ok();
        effect
    }
}
