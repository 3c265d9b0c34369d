//! `/help`.

use modhost_tui::{Color, Entry, Part, Text};

use super::{Open, all};

const KEYS: [(&str, &str); 13] = [
    ("Enter", "Send. While the agent works, it waits its turn"),
    ("Ctrl+J", "A new line; so do Alt+Enter, and \\ before Enter"),
    ("Esc", "Interrupt the turn and its processes"),
    ("Shift+Tab", "Change the permission mode"),
    ("!", "Run a shell command, through the same guards"),
    ("@", "Name a file"),
    ("↑ ↓", "Earlier prompts"),
    ("Ctrl+R", "Search them"),
    ("Ctrl+O", "Show all of the last call"),
    ("Ctrl+G", "Write the draft in your editor"),
    ("Ctrl+L", "Clear the screen"),
    ("Ctrl+Z", "Suspend"),
    ("Ctrl+C", "Interrupt, or clear the draft; twice to leave"),
];

pub fn show(open: &Open) {
    let row = |name: &str, about: &str| vec![Text::new(name, Color::Cyan), about.into()];
    let commands = all(open).into_iter();
    let commands = commands.map(|one| row(&format!("/{}", one.name), &one.description));
    let keys = KEYS.map(|(key, about)| row(key, about));
    let body = vec![
        Part::Table(commands.collect()),
        Part::Gap,
        Part::Table(keys.into()),
    ];
    open.ui
        .add(Entry::Report("Commands and keys".to_owned(), body));
}
