//! Taking the terminal, and giving it back however the program ends.

use std::{io, panic, thread};

use crossterm::{
    cursor::Show,
    event::{
        DisableBracketedPaste, EnableBracketedPaste, KeyboardEnhancementFlags,
        PopKeyboardEnhancementFlags, PushKeyboardEnhancementFlags,
    },
    execute, terminal,
};

use crate::{Handle, Level};

/// Whether the terminal is taken, so that nothing else may print.
pub fn is_open() -> bool {
    terminal::is_raw_mode_enabled().unwrap_or(false)
}

pub fn take() -> io::Result<()> {
    terminal::enable_raw_mode()?;
    // Where it is understood, this tells Shift+Enter from Enter.
    let keys = PushKeyboardEnhancementFlags(KeyboardEnhancementFlags::DISAMBIGUATE_ESCAPE_CODES);
    execute!(io::stdout(), EnableBracketedPaste, keys)
}

pub fn give_back() -> io::Result<()> {
    if !is_open() {
        return Ok(());
    }
    let modes = execute!(
        io::stdout(),
        PopKeyboardEnhancementFlags,
        DisableBracketedPaste,
        Show
    );
    terminal::disable_raw_mode().and(modes)
}

/// A panic on this thread gives the terminal back before it is printed. One elsewhere becomes a
/// note, since the session may well go on.
pub fn watch_for_panics(handle: Handle) {
    let (own, print) = (thread::current().id(), panic::take_hook());
    panic::set_hook(Box::new(move |panic| {
        if thread::current().id() != own && is_open() {
            return handle.note(Level::Error, format!("modhost {panic}"));
        }
        // The panic is the news, whether or not this works.
        give_back().ok();
        print(panic);
    }));
}
