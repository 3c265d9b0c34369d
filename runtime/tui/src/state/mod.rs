//! All that the terminal knows, and how updates and keys change it. It does no I/O and reads no clock.

mod asking;
mod board;
mod completion;
mod draft;
mod history;
mod keys;

use std::{
    collections::VecDeque,
    path::PathBuf,
    time::{Duration, Instant},
};

pub use asking::Asking;
pub use board::Board;
pub use completion::Completion;
pub use draft::Draft;
use history::History;

use crate::{
    Action, Activity, Call, Entry, Facts, Level, Update,
    link::Message,
    markdown::{Piece, Stream},
};

/// How often the spinner turns.
pub const TICK: Duration = Duration::from_millis(100);

pub enum Finished {
    Entry(Entry),
    Words(Piece),
}

/// What only the real terminal can do.
#[derive(Debug, PartialEq)]
pub enum Effect {
    Quit,
    Suspend,
    ClearScreen,
    EditDraft,
    EditFile(PathBuf),
}

#[derive(Default, PartialEq)]
pub enum Phase {
    #[default]
    Starting,
    Idle,
    Busy(&'static str, Instant),
}

#[derive(Default)]
pub struct State {
    /// What has yet to go to the scrollback.
    pub finished: Vec<Finished>,
    /// Whether the scrollback ends in the answer that is still coming.
    pub is_in_answer: bool,
    pub answer: Stream,
    pub phase: Phase,
    pub running: Vec<(Activity, Instant)>,
    /// What was sent while the agent worked, and waits for its turn.
    pub queue: VecDeque<String>,
    pub draft: Draft,
    pub completion: Completion,
    /// The first is on the screen.
    pub dialogs: VecDeque<Asking>,
    pub board: Board,
    pub facts: Option<Facts>,
    /// Until when another Ctrl+C ends the session.
    pub leaving: Option<Instant>,
    pub actions: Vec<Action>,
    pub effects: Vec<Effect>,
    history: History,
    last_call: Option<Call>,
}

impl State {
    pub fn take(&mut self, message: Message, now: Instant) {
        match message {
            Message::Update(update) => self.update(update, now),
            Message::Ask(form, reply) => self.dialogs.push_back(Asking::new(form, reply)),
            Message::Withdrawn => self.dialogs.retain(Asking::is_awaited),
            Message::Input(events) => events.into_iter().for_each(|event| self.input(event, now)),
        }
    }

    fn update(&mut self, update: Update, now: Instant) {
        match update {
            Update::Entry(entry) => self.add(entry),
            Update::Words(words) => self.answer.push(&words),
            Update::WordsEnd => self.end_answer(),
            Update::WordsVoid => drop(self.answer.finish()),
            Update::Busy(word) => match &mut self.phase {
                Phase::Busy(shown, _) => *shown = word,
                phase => *phase = Phase::Busy(word, now),
            },
            Update::Idle => {
                self.end_answer();
                self.phase = Phase::Idle;
                self.send_next(now);
            }
            Update::Running(activity) => {
                let mut running = self.running.iter_mut();
                match running.find(|(known, _)| known.id == activity.id) {
                    Some((known, _)) => *known = activity,
                    None => self.running.push((activity, now)),
                }
            }
            Update::Ended(id) => self.running.retain(|(activity, _)| activity.id != id),
            Update::Return(text) => self.take_back(text),
            Update::Facts(facts) => self.facts = Some(facts),
            Update::Status(by, line) => self.board.set_status(by, line),
            Update::Band(by, band) => self.board.set_band(by, band),
            Update::Toast(by, text) => self.board.toast(by, text, now),
            Update::Reset => (self.board, self.running) = Default::default(),
            Update::Commands(commands) => self.completion.set_commands(commands, &self.draft),
            Update::Files(files) => self.completion.set_files(files, &self.draft),
            Update::History(earlier) => self.history.begin_with(earlier),
            Update::Quit => self.effects.push(Effect::Quit),
        }
    }

    /// Lets go of what is over by now. Call it before drawing.
    pub fn advance(&mut self, now: Instant) {
        self.settle();
        self.board.expire(now);
        self.leaving.take_if(|until| *until <= now);
    }

    /// When the screen next changes by itself. With nothing going on, it never does.
    pub fn next_change(&self, now: Instant) -> Option<Instant> {
        let moving = match self.dialogs.front() {
            Some(dialog) => dialog.ready_at().filter(|ready| *ready > now),
            None => self.is_working().then_some(now + TICK),
        };
        let changes = [moving, self.board.next_expiry(), self.leaving];
        changes.into_iter().flatten().min()
    }

    /// In a turn, or in the background.
    fn is_working(&self) -> bool {
        matches!(self.phase, Phase::Busy(..)) || !self.running.is_empty()
    }

    /// Keeps what would otherwise be lost at the end.
    pub fn close(&mut self) {
        self.end_answer();
        self.discard_draft();
    }

    fn add(&mut self, entry: Entry) {
        if let Entry::Call(call) = &entry {
            self.last_call = Some(call.clone());
        }
        self.settle();
        self.finished.push(Finished::Entry(entry));
    }

    fn settle(&mut self) {
        while let Some(piece) = self.answer.settle() {
            self.finished.push(Finished::Words(piece));
        }
    }

    fn end_answer(&mut self) {
        self.finished.push(Finished::Words(self.answer.finish()));
    }

    pub fn submit(&mut self, now: Instant) {
        let text = self.draft.text().trim().to_owned();
        if !text.is_empty() {
            self.discard_draft();
            self.queue.push_back(text);
            self.send_next(now);
        }
    }

    fn send_next(&mut self, now: Instant) {
        if self.phase == Phase::Idle
            && let Some(text) = self.queue.pop_front()
        {
            self.add(Entry::Prompt(text.clone()));
            self.actions.push(Action::Submit(text));
            self.phase = Phase::Busy("Working", now);
        }
    }

    /// Empties the draft into the history.
    fn discard_draft(&mut self) {
        let text = self.draft.text().trim().to_owned();
        self.draft = Draft::default();
        if self.history.add(&text) {
            self.actions.push(Action::Remember(text));
        }
    }

    fn take_back(&mut self, text: String) {
        let mut texts = Vec::from_iter([text].into_iter().chain(self.queue.drain(..)));
        texts.retain(|text| !text.is_empty());
        if texts.is_empty() {
            return;
        }
        texts.extend(Some(self.draft.text()).filter(|draft| !draft.is_empty()));
        // Joined to a command, the lines of a prompt would be run.
        if texts.iter().any(|text| text.starts_with(['!', '/'])) && texts.len() > 1 {
            let last = texts.pop().unwrap_or_default();
            let note = format!("Not sent, and kept in the history:\n{}", texts.join("\n"));
            self.add(Entry::Note(Level::Plain, note));
            texts = vec![last];
        }
        self.draft = Draft::with(&texts.join("\n"));
    }
}
