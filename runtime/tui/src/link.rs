//! The two ends: the agent's and the terminal's.

use std::sync::mpsc;

use crossterm::event::Event;
use tokio::sync::{
    mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel},
    oneshot,
};

use crate::{
    Action, Entry, Level, Update,
    dialogs::{Dialog, Form, Reply},
};

pub(crate) enum Message {
    Update(Update),
    Ask(Form, oneshot::Sender<Reply>),
    /// A dialog is no longer waited for.
    Withdrawn,
    Input(Vec<Event>),
}

/// The agent's end. A clone is the same end.
#[derive(Clone)]
pub struct Handle(pub(crate) mpsc::Sender<Message>);

/// What the person wants. It ends when the terminal has been given back.
pub type Actions = UnboundedReceiver<Action>;

/// The person's end.
pub struct Terminal {
    pub(crate) messages: mpsc::Receiver<Message>,
    pub(crate) actions: UnboundedSender<Action>,
    pub(crate) handle: Handle,
}

/// Makes the two ends. Nothing is drawn until [`Terminal::run`].
pub fn link() -> (Handle, Actions, Terminal) {
    let ((sender, messages), (actions, wanted)) = (mpsc::channel(), unbounded_channel());
    let terminal = Terminal {
        messages,
        actions,
        handle: Handle(sender.clone()),
    };
    (Handle(sender), wanted, terminal)
}

impl Handle {
    /// Shows something. It never waits.
    pub fn send(&self, update: Update) {
        self.post(Message::Update(update));
    }

    /// Adds to the scrollback.
    pub fn add(&self, entry: Entry) {
        self.send(Update::Entry(entry));
    }

    /// Says something in modhost's own name.
    pub fn note(&self, level: Level, text: impl ToString) {
        self.add(Entry::Note(level, text.to_string()));
    }

    /// Asks the person, after any dialog that came before. Dropping the future withdraws the
    /// dialog. If the terminal has gone, they declined.
    pub async fn ask<D: Dialog>(&self, dialog: D) -> D::Answer {
        struct Withdraw<'a>(&'a Handle);
        impl Drop for Withdraw<'_> {
            fn drop(&mut self) {
                self.0.post(Message::Withdrawn);
            }
        }
        // It is dropped after the receiver, so the terminal finds that closed.
        let _withdraw = Withdraw(self);
        let (sender, reply) = oneshot::channel();
        self.post(Message::Ask(dialog.form(), sender));
        dialog.answer(reply.await.ok())
    }

    pub(crate) fn post(&self, message: Message) {
        // Once the terminal has been given back there is no one to tell.
        self.0.send(message).ok();
    }
}
