//! The conversation as plain text, with a script in the person's place.

use std::{
    io::{self, Write},
    time::Instant,
};

use crate::{
    Terminal, Update,
    dialogs::Role,
    link::Message,
    state::{Asking, State},
    text::{Row, marked},
    theme::{PLAIN, span},
    view::{self, Size, dialog::Aside},
};

const WIDTH: usize = 80;

impl Terminal {
    /// Prints what a person would see, sends each draft that is returned, and **says yes to every
    /// dialog**. It is for a demonstration in which nothing is real.
    pub fn rehearse(self, out: &mut impl Write) -> io::Result<()> {
        let mut state = State::default();
        for message in &self.messages {
            let (now, mut rows) = (Instant::now(), Vec::new());
            match message {
                Message::Update(Update::Quit) => break,
                Message::Ask(form, reply) => rows = agree(Asking::new(form, reply)),
                message => {
                    rows.extend(drawn(&message, &state));
                    state.take(message, now);
                    state.submit(now);
                }
            }
            let gap = (!rows.is_empty()).then(Row::default);
            for row in view::finished(&mut state, WIDTH)
                .iter()
                .chain(&gap)
                .chain(&rows)
            {
                writeln!(out, "{}", row.to_string().trim_end())?;
            }
            for action in state.actions.drain(..) {
                // If the agent has gone, `Quit` is on its way.
                self.actions.send(action).ok();
            }
        }
        Ok(())
    }
}

/// What a mod draws, if it is news.
fn drawn(message: &Message, state: &State) -> Vec<Row> {
    let (Message::Update(update), board) = (message, &state.board) else {
        return Vec::new();
    };
    match update {
        Update::Status(by, line) if board.statuses.get(by) != Some(line) => {
            vec![view::status(by, line, WIDTH)]
        }
        Update::Band(by, band) if board.bands.get(by) != band.as_ref() => match band {
            Some(band) => view::band(by, band, WIDTH),
            None => aside(&format!("The band of {by} is gone.")),
        },
        Update::Toast(by, text) => view::toast(by, text, WIDTH),
        _ => Vec::new(),
    }
}

fn agree(mut asking: Asking) -> Vec<Row> {
    let mut roles = asking.form.choices.iter().map(|choice| &choice.role);
    asking.selected = roles
        .position(|role| *role == Role::Picks)
        .unwrap_or_default();
    let size = Size {
        width: WIDTH,
        height: u16::MAX.into(),
    };
    let (mut rows, _) = view::dialog::rows(&mut asking, size, &Aside::default());
    rows.pop();
    rows.extend(aside("With no terminal, the script answers for you."));
    asking.answer();
    rows
}

fn aside(text: &str) -> Vec<Row> {
    marked(
        span("  ", PLAIN),
        &[span(format!("({text})"), PLAIN)],
        WIDTH,
    )
}
