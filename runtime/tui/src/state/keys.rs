//! What each key does.

use std::time::{Duration, Instant};

use crossterm::event::{Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers};

use super::{
    Asking, Draft, Effect, Phase, State,
    asking::{Keyed, is_editing},
};
use crate::{Action, Call, Entry};

/// How long a second Ctrl+C ends the session.
const LEAVING: Duration = Duration::from_secs(2);

/// The letter of a key that is pressed with Ctrl.
fn control(key: KeyEvent) -> Option<char> {
    (key.code.as_char()).filter(|_| key.modifiers == KeyModifiers::CONTROL)
}

impl State {
    pub(super) fn input(&mut self, event: Event, now: Instant) {
        let was_of_files = self.completion.is_of_files();
        match event {
            Event::Key(key) if key.kind != KeyEventKind::Release => match control(key) {
                Some('z') => self.effects.push(Effect::Suspend),
                Some('l') => self.effects.push(Effect::ClearScreen),
                _ if !self.dialogs.is_empty() => self.dialog_key(key, now),
                _ => self.prompt_key(key, now),
            },
            Event::Paste(text) => self.paste(&text, now),
            _ => return,
        }
        self.completion.follow(&self.draft);
        if self.completion.is_of_files() && !was_of_files {
            self.actions.push(Action::ListFiles);
        }
    }

    fn paste(&mut self, text: &str, now: Instant) {
        if let Some(dialog) = self.dialogs.front_mut() {
            match &mut dialog.words {
                Some(words) => return words.paste(text),
                None => dialog.disturb(&mut self.draft, now),
            }
        }
        self.draft.paste(text);
    }

    fn dialog_key(&mut self, key: KeyEvent, now: Instant) {
        let Some(dialog) = self.dialogs.front_mut() else {
            return;
        };
        match dialog.key(key, !self.draft.is_empty(), now) {
            Keyed::Taken => {}
            Keyed::Declined => drop(self.dialogs.pop_front()),
            Keyed::Answered => {
                (self.effects).extend(self.dialogs.pop_front().and_then(Asking::answer))
            }
            Keyed::Stray => {
                dialog.disturb(&mut self.draft, now);
                match (key.code, control(key)) {
                    (KeyCode::Esc, _) | (_, Some('c')) => self.interrupt(),
                    (code, _) if is_editing(code) => self.draft.edit(key),
                    _ => {}
                }
            }
        }
    }

    fn prompt_key(&mut self, key: KeyEvent, now: Instant) {
        let was_leaving = self.leaving.take().is_some_and(|until| now < until);
        if self.completion.is_open() && self.completion_key(key, now) {
            return;
        }
        match (key.code, control(key)) {
            (_, Some('c')) => self.cancel(was_leaving, now),
            (_, Some('d')) if self.draft.is_empty() => self.effects.push(Effect::Quit),
            (_, Some('g')) => self.effects.push(Effect::EditDraft),
            (_, Some('o')) => self.show_last_call(),
            (_, Some('r')) => self.completion.search(self.history.entries()),
            (KeyCode::Esc, _) => self.interrupt(),
            (KeyCode::BackTab, _) => self.actions.push(Action::NextMode),
            (KeyCode::Enter, _) if !key.modifiers.is_empty() => self.draft.area.insert_newline(),
            (KeyCode::Enter, _) if self.draft.before_cursor().ends_with('\\') => {
                self.draft.replace_before(1, "\n");
            }
            (KeyCode::Enter, _) => self.submit(now),
            (KeyCode::Up, _) if self.draft.is_empty() && !self.queue.is_empty() => {
                self.draft = Draft::with(&self.queue.pop_back().unwrap_or_default());
            }
            (KeyCode::Up, _) | (_, Some('p')) => self.climb(true),
            (KeyCode::Down, _) | (_, Some('n')) => self.climb(false),
            _ => self.draft.edit(key),
        }
    }

    /// Says whether the key was the list's.
    fn completion_key(&mut self, key: KeyEvent, now: Instant) -> bool {
        match (key.code, control(key)) {
            (KeyCode::Up, _) | (_, Some('p')) => self.completion.select(true),
            (KeyCode::Down, _) | (_, Some('n' | 'r')) => self.completion.select(false),
            (KeyCode::Esc, _) => self.completion.close(&self.draft),
            (_, Some('c')) if self.completion.is_searching() => self.completion.close(&self.draft),
            (KeyCode::Tab | KeyCode::Enter, _) if key.modifiers.is_empty() => {
                if self.completion.is_searching() {
                    self.history.add(&self.draft.text());
                }
                if self.completion.accept(&mut self.draft) && key.code == KeyCode::Enter {
                    self.submit(now);
                }
            }
            _ => return false,
        }
        true
    }

    fn climb(&mut self, is_up: bool) {
        if !self.draft.climb(is_up)
            && let Some(text) = self.history.step(self.draft.text(), is_up)
        {
            self.draft = Draft::with(text);
            self.completion.close(&self.draft);
        }
    }

    fn interrupt(&mut self) {
        if self.is_working() {
            self.actions.push(Action::Interrupt);
            self.take_back(String::new());
        }
    }

    fn cancel(&mut self, was_leaving: bool, now: Instant) {
        let is_busy = matches!(self.phase, Phase::Busy(..));
        if !self.draft.is_empty() && (was_leaving || !is_busy) {
            self.discard_draft();
        } else if was_leaving {
            self.effects.push(Effect::Quit);
        } else {
            self.interrupt();
            self.leaving = Some(now + LEAVING);
        }
    }

    fn show_last_call(&mut self) {
        if let Some(call) = self.last_call.take() {
            let is_whole = true;
            self.add(Entry::Call(Call { is_whole, ..call }));
        }
    }
}
