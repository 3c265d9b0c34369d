//! The real terminal: its keys, its screen, and the loop between them.

mod editor;
pub mod modes;
pub mod paint;

use std::{
    env,
    io::{self, Write},
    mem,
    sync::mpsc,
    thread,
    time::{Duration, Instant},
};

use crossterm::{event, terminal};
pub use modes::is_open;
use paint::Painter;
use rustix::{
    process::{Signal, kill_current_process_group},
    termios::{OptionalActions, tcgetattr, tcsetattr},
};

use crate::{
    Handle, Level, Terminal, Update,
    link::Message,
    state::{Draft, Effect, State},
    view::{self, Frame, Size},
};

/// Updates are painted at most this often. A key is painted at once.
const FRAME: Duration = Duration::from_millis(16);
/// How many messages are taken in before a frame is considered, so that a flood cannot put it off.
const MOST_AT_ONCE: usize = 2048;

impl Terminal {
    /// Takes the terminal until the person leaves or [`Update::Quit`] comes. Call it on the main
    /// thread, which is where Ctrl+Z takes effect at once.
    pub fn run(self) -> io::Result<()> {
        modes::watch_for_panics(self.handle.clone());
        let is_set = |name| env::var_os(name).is_some_and(|value| !value.is_empty());
        let is_xterm = is_set("XTERM_VERSION") && !is_set("TMUX") && !is_set("STY");
        let mut session = Session {
            painter: Painter::new(!is_set("NO_COLOR"), !is_xterm),
            state: State::default(),
            size: size(),
            terminal: self,
        };
        let served = modes::take().and_then(|()| session.serve());
        session.state.close();
        session.send_actions();
        let left = session.leave();
        served.and(left)
    }
}

struct Session {
    terminal: Terminal,
    state: State,
    painter: Painter,
    size: Size,
}

impl Session {
    fn serve(&mut self) -> io::Result<()> {
        let read_on = read_keys(self.terminal.handle.clone());
        let mut painted = self.paint()?;
        let mut due = self.state.next_change(painted);
        loop {
            let messages = &self.terminal.messages;
            let first = match due {
                Some(due) => messages
                    .recv_timeout(due.saturating_duration_since(Instant::now()))
                    .ok(),
                None => messages.recv().ok(),
            };
            let mut has_input = false;
            for message in first
                .into_iter()
                .chain(messages.try_iter().take(MOST_AT_ONCE))
            {
                has_input |= matches!(message, Message::Input(_));
                self.state.take(message, Instant::now());
            }
            self.send_actions();
            for effect in mem::take(&mut self.state.effects) {
                match effect {
                    Effect::Quit => return Ok(()),
                    effect => self.perform(effect)?,
                }
            }
            if has_input || painted.elapsed() >= FRAME {
                painted = self.paint()?;
                due = self.state.next_change(painted);
            } else {
                due = Some(painted + FRAME);
            }
            if has_input && read_on.send(()).is_err() {
                return Ok(());
            }
        }
    }

    fn send_actions(&mut self) {
        for action in self.state.actions.drain(..) {
            // If the agent has gone, `Quit` is on its way.
            self.terminal.actions.send(action).ok();
        }
    }

    fn perform(&mut self, effect: Effect) -> io::Result<()> {
        if effect == Effect::ClearScreen {
            self.painter.forget();
            return write("\x1b[H\x1b[2J");
        }
        self.leave()?;
        let outcome = match effect {
            Effect::EditFile(file) => editor::edit_file(&file),
            Effect::EditDraft => editor::edit_text(&self.state.draft.text())
                .map(|text| self.state.draft = Draft::with(&text)),
            _ => Ok(kill_current_process_group(Signal::TSTP)?),
        };
        if let Err(error) = outcome {
            self.terminal
                .handle
                .note(Level::Error, format!("Nothing was edited: {error}"));
        }
        self.state
            .dialogs
            .iter_mut()
            .for_each(|dialog| dialog.was_hidden());
        modes::take()
    }

    /// Gives the time that the frame shows.
    fn paint(&mut self) -> io::Result<Instant> {
        let now = Instant::now();
        self.measure();
        let frame = view::frame(&mut self.state, self.size, now);
        write(&self.painter.paint(&frame))?;
        if let Some(dialog) = self.state.dialogs.front_mut() {
            dialog.was_painted(Instant::now());
        }
        Ok(now)
    }

    fn measure(&mut self) {
        let size = size();
        if mem::replace(&mut self.size, size) != size {
            self.painter.resized(size.width);
        }
    }

    /// Leaves the scrollback and none of the live rows, and gives the terminal back.
    fn leave(&mut self) -> io::Result<()> {
        self.measure();
        let frame = Frame {
            finished: view::finished(&mut self.state, self.size.width),
            ..Frame::default()
        };
        let written = write(&self.painter.paint(&frame));
        self.painter.forget();
        modes::give_back().and(written)
    }
}

fn size() -> Size {
    let known = terminal::window_size().ok();
    let known = known.filter(|size| size.columns > 0 && size.rows > 0);
    let (width, height) = known.map_or((80, 24), |size| (size.columns.into(), size.rows.into()));
    Size { width, height }
}

fn write(text: &str) -> io::Result<()> {
    let mut stdout = io::stdout().lock();
    stdout.write_all(text.as_bytes())?;
    stdout.flush()
}

/// Reads keys on a thread of its own. After each batch it waits to be told to read on, so that it
/// takes nothing from an editor that those keys opened.
fn read_keys(handle: Handle) -> mpsc::Sender<()> {
    let (read_on, told) = mpsc::channel();
    let batch = || -> io::Result<_> {
        let mut events = vec![event::read()?];
        while has_event()? {
            events.push(event::read()?);
        }
        Ok(events)
    };
    thread::spawn(move || {
        while let Ok(events) = batch() {
            handle.post(Message::Input(events));
            if told.recv().is_err() {
                return;
            }
        }
        handle.send(Update::Quit);
    });
    read_on
}

/// crossterm reads 1 KiB for each time that it is woken, and leaves the rest of a burst until the
/// next key. Setting the terminal's modes to what they are wakes it again.
fn has_event() -> io::Result<bool> {
    let stdin = io::stdin();
    if event::poll(Duration::ZERO)? {
        return Ok(true);
    }
    if rustix::io::ioctl_fionread(&stdin)? > 0 {
        tcsetattr(&stdin, OptionalActions::Now, &tcgetattr(&stdin)?)?;
    }
    event::poll(Duration::ZERO)
}
