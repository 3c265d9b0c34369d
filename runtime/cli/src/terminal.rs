//! Talking to the person from a command that prints lines.

use std::{
    error::Error,
    fmt::Display,
    io::{self, IsTerminal, Write},
};

use clap::builder::styling::{AnsiColor, Style};
use modhost_engine::{Notice, Screen, Show};
use modhost_policy::Ability;
use modhost_protocol::Plain;
use modhost_tui::{Color, Part, Text};

use crate::Result;

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const RED: Style = AnsiColor::Red.on_default().bold();
pub const YELLOW: Style = AnsiColor::Yellow.on_default().bold();
pub const GREEN: Style = AnsiColor::Green.on_default().bold();

/// Prints a line, in colour only on a terminal. Unlike `println!`, it gives a closed pipe as an error.
macro_rules! say {
    ($($format:tt)*) => {
        std::io::Write::write_fmt(&mut anstream::stdout(), format_args!("{}\n", format_args!($($format)*)))
    };
}
pub(crate) use say;

/// Text from anywhere, made safe to print.
pub fn plain(text: impl Display) -> Plain {
    Plain::new(&text.to_string())
}

/// The start of a text from anywhere, on one line.
pub fn excerpt(text: &str) -> String {
    let (start, rest) = text.split_at(text.floor_char_boundary(300));
    format!(
        "{}{}",
        Plain::line(start),
        if rest.is_empty() { "" } else { "…" }
    )
}

/// JSON that is safe to print: serde_json leaves C1 controls and bidi marks as they are.
pub fn json(value: &impl serde::Serialize) -> serde_json::Result<String> {
    let json = serde_json::to_string(value)?;
    let mut escaped = String::with_capacity(json.len());
    for character in json.chars() {
        match Plain::keeps(character) {
            true => escaped.push(character),
            false => escaped += &format!("\\u{:04x}", u32::from(character)),
        }
    }
    Ok(escaped)
}

/// The one reporter of errors. A reader that has gone, as `head` does, is not worth a word.
pub fn report(error: &(dyn Error + 'static)) {
    if error
        .downcast_ref::<io::Error>()
        .is_none_or(|error| error.kind() != io::ErrorKind::BrokenPipe)
    {
        tell(RED, "error:", error);
    }
}

pub fn warn(text: impl Display) {
    tell(YELLOW, "warning:", text);
}

pub fn note(text: impl Display) {
    tell(BOLD, "note:", text);
}

fn tell(style: Style, label: &str, text: impl Display) {
    // With standard error closed there is nowhere left to complain.
    writeln!(
        anstream::stderr(),
        "{style}{label}{style:#} {}",
        plain(text)
    )
    .ok();
}

/// Lists what a mod can do, after a heading such as "It can".
pub fn list_abilities(heading: &str, abilities: &[Ability]) -> io::Result<()> {
    print(crate::agreement::abilities(heading.into(), abilities))
}

/// Prints what the interactive terminal would show in a dialog.
pub fn print(parts: impl IntoIterator<Item = Part>) -> io::Result<()> {
    let styled = |text: &Text| {
        let style = match text.color {
            Color::Red => RED,
            Color::Yellow => YELLOW,
            Color::Green => GREEN,
            Color::Gray => DIM,
            _ if text.is_bold => BOLD,
            _ => Style::new(),
        };
        format!("{style}{}{style:#}", plain(&text.text))
    };
    parts.into_iter().try_for_each(|part| match part {
        Part::Line(texts) => say!("{}", String::from_iter(texts.iter().map(styled))),
        Part::Item(text) => say!("  - {}", styled(&text)),
        Part::Exact(text) => say!("  {}", styled(&text)),
        Part::Gap => say!(""),
        Part::Diff(_) | Part::Table(_) => Err(io::Error::other("only a dialog can show this")),
    })
}

/// Asks a question whose safe answer is no. The end of input is a no, and so keys typed before the
/// question count for nothing.
pub fn confirm(question: &str) -> Result<bool> {
    let stdin = io::stdin();
    if stdin.is_terminal() {
        rustix::termios::tcflush(&stdin, rustix::termios::QueueSelector::IFlush)?;
    }
    let mut stdout = anstream::stdout();
    write!(stdout, "{BOLD}{question}{BOLD:#} [y/N] ")?;
    stdout.flush()?;
    let mut answer = String::new();
    if stdin.read_line(&mut answer)? == 0 || !stdin.is_terminal() {
        writeln!(stdout)?;
    }
    Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
}

/// A screen that puts notices and toasts on standard error, and has no one to ask.
pub struct StandardError;

impl Screen for StandardError {
    fn show(&self, mod_name: &str, item: Show) {
        if matches!(
            item,
            Show::Toast(_) | Show::Notification { .. } | Show::Band(Some(_))
        ) {
            tell(BOLD, &format!("{mod_name}:"), item);
        }
    }

    fn notice(&self, mod_name: &str, notice: Notice) {
        match notice {
            Notice::Compiling => note(format_args!("{mod_name} {notice}")),
            _ => warn(format_args!("{mod_name} {notice}")),
        }
    }
}
