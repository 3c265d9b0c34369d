//! What the mods draw and ask.

use std::collections::BTreeMap;

use async_trait::async_trait;
use modhost_bridge::desktop;
use modhost_engine::{self as engine, Notice, Screen, Show, Span, Tone};
use modhost_tui::{Band, Color, Handle, Level, Text, Update, dialogs::Question};
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

/// One session's screen.
pub struct ModScreen {
    ui: Handle,
    /// Cancelled when the session is over, after which its mods draw nothing.
    pub closed: CancellationToken,
    /// The text of each mod's part of the status line.
    pub statuses: Mutex<BTreeMap<String, String>>,
    /// Why each mod that was stopped was.
    pub stopped: Mutex<BTreeMap<String, String>>,
}

impl ModScreen {
    pub fn new(ui: Handle) -> Self {
        Self {
            ui,
            closed: CancellationToken::new(),
            statuses: Mutex::default(),
            stopped: Mutex::default(),
        }
    }
}

#[async_trait]
impl Screen for ModScreen {
    fn show(&self, mod_name: &str, item: Show) {
        if self.closed.is_cancelled() {
            return;
        }
        let (by, words) = (mod_name.to_owned(), item.to_string());
        self.ui.send(match item {
            Show::Status(spans) => {
                self.statuses.lock().insert(by.clone(), words);
                Update::Status(by, line(&spans))
            }
            Show::Band(drawn) => Update::Band(by, drawn.map(band)),
            Show::Toast(_) => Update::Toast(by, words),
            Show::Notification { title, body } => {
                if desktop::is_there() {
                    let title = format!("{by}: {title}");
                    // If it fails, the toast has said it.
                    tokio::spawn(async move { desktop::notify(&title, &body).await.ok() });
                }
                Update::Toast(by, words)
            }
        });
    }

    fn notice(&self, mod_name: &str, notice: Notice) {
        let level = match &notice {
            Notice::Reloaded => {
                self.stopped.lock().remove(mod_name);
                Level::Plain
            }
            Notice::Stopped(why) => {
                self.stopped
                    .lock()
                    .insert(mod_name.to_owned(), why.to_string());
                self.show(mod_name, Show::Status(Vec::new()));
                self.show(mod_name, Show::Band(None));
                Level::Error
            }
            Notice::Unavailable(_) => Level::Error,
            Notice::Compiling => Level::Plain,
            _ => Level::Warning,
        };
        self.ui.note(level, format_args!("{mod_name} {notice}"));
    }

    async fn ask(&self, question: engine::Question) -> Option<usize> {
        let asked = self.ui.ask(Question {
            by: question.by,
            text: question.text.into(),
            choices: question.choices.into_iter().map(String::from).collect(),
        });
        self.closed.run_until_cancelled(asked).await?
    }
}

fn band(band: engine::Band) -> Band {
    Band {
        level: match band.tone {
            Tone::Plain => Level::Plain,
            Tone::Yellow => Level::Warning,
            Tone::Red => Level::Error,
        },
        lines: band.lines.iter().map(|spans| line(spans)).collect(),
    }
}

pub fn line(spans: &[Span]) -> Vec<Text> {
    let text = |span: &Span| Text {
        text: span.text.to_string(),
        is_bold: span.bold,
        color: match span.color {
            engine::Color::Plain => Color::Plain,
            engine::Color::Red => Color::Red,
            engine::Color::Yellow => Color::Yellow,
            engine::Color::Green => Color::Green,
            engine::Color::Blue => Color::Blue,
            engine::Color::Magenta => Color::Magenta,
            engine::Color::Cyan => Color::Cyan,
            engine::Color::Gray => Color::Gray,
        },
    };
    spans.iter().map(text).collect()
}
