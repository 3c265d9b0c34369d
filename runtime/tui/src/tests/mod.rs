//! The terminal without its I/O: updates and keys go in, and an emulator gets the real bytes.

mod dialogs;
mod keys;
mod markdown;
mod panic;
mod screens;

use std::{
    num::NonZeroU16,
    time::{Duration, Instant},
};

use crossterm::event::{Event, KeyCode, KeyEvent, KeyModifiers};
use tokio::sync::oneshot;

use crate::{
    Action, Entry, Facts, Text, Update,
    dialogs::{Dialog, Reply},
    link::Message,
    state::State,
    tty::paint::Painter,
    view::{self, Size},
};

struct Rig {
    state: State,
    painter: Painter,
    emulator: vt100::Parser,
    size: Size,
    now: Instant,
}

impl Rig {
    /// With a session open.
    fn new(width: u16, height: u16) -> Self {
        let mut rig = Self::starting(width, height);
        rig.send(Update::Facts(Facts {
            model: Some("claude-sonnet".to_owned()),
            mode: Text::dim("asks first"),
            context: Some(12),
            tokens: (48_200, 950),
        }));
        rig.send(Update::Idle);
        rig
    }

    fn starting(width: u16, height: u16) -> Self {
        let [rows, columns] = [height, width].map(|length| NonZeroU16::new(length).unwrap());
        Self {
            state: State::default(),
            painter: Painter::new(true, false),
            emulator: vt100::Parser::new(rows, columns, 0),
            size: Size {
                width: width.into(),
                height: height.into(),
            },
            now: Instant::now(),
        }
    }

    fn take(&mut self, message: Message) {
        self.state.take(message, self.now);
        self.paint();
    }

    fn paint(&mut self) {
        let frame = view::frame(&mut self.state, self.size, self.now);
        assert!(frame.live.len() <= self.size.height);
        self.emulator.process(self.painter.paint(&frame).as_bytes());
        if let Some(dialog) = self.state.dialogs.front_mut() {
            dialog.was_painted(self.now);
        }
    }

    fn send(&mut self, update: Update) {
        self.take(Message::Update(update));
    }

    fn add(&mut self, entry: Entry) {
        self.send(Update::Entry(entry));
    }

    fn wait(&mut self, milliseconds: u64) {
        self.now += Duration::from_millis(milliseconds);
        self.paint();
    }

    fn ask(&mut self, dialog: &impl Dialog) -> oneshot::Receiver<Reply> {
        let (sender, reply) = oneshot::channel();
        self.take(Message::Ask(dialog.form(), sender));
        reply
    }

    fn press(&mut self, code: KeyCode) {
        self.take(Message::Input(vec![Event::Key(code.into())]));
    }

    fn control(&mut self, letter: char) {
        let key = KeyEvent::new(KeyCode::Char(letter), KeyModifiers::CONTROL);
        self.take(Message::Input(vec![Event::Key(key)]));
    }

    fn paste(&mut self, text: &str) {
        self.take(Message::Input(vec![Event::Paste(text.to_owned())]));
    }

    /// A line break is Enter.
    fn types(&mut self, text: &str) {
        for character in text.chars() {
            self.press(if character == '\n' {
                KeyCode::Enter
            } else {
                KeyCode::Char(character)
            });
        }
    }

    fn submitted(&self) -> Vec<&str> {
        let texts = self.state.actions.iter().filter_map(|action| match action {
            Action::Submit(text) => Some(text.as_str()),
            _ => None,
        });
        texts.collect()
    }

    fn screen(&self) -> String {
        self.emulator.screen().contents()
    }
}

/// Property tests try the same cases in every run.
fn seeded() -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        rng_seed: proptest::test_runner::RngSeed::Fixed(9),
        failure_persistence: None,
        cases: 96,
        ..Default::default()
    }
}
