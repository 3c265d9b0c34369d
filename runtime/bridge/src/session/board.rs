//! The screen of an agent that is not ours. It holds what mods show until the agent comes for it.

use std::{
    collections::{BTreeMap, BTreeSet, VecDeque},
    mem,
    sync::Arc,
};

use async_trait::async_trait;
use modhost_engine::{Band, Notice, Question, Screen, Show, Span};
use modhost_protocol::Plain;
use parking_lot::Mutex;

use super::Person;
use crate::desktop;
use crate::{happening::lines, resident::Query, status};

/// Past this many, the oldest message is dropped.
const MOST_MESSAGES: usize = 50;

#[derive(Default)]
pub(crate) struct Board {
    messages: Arc<Messages>,
    drawn: Mutex<Drawn>,
    /// Who can be asked. There is someone only while an MCP client waits for a tool.
    pub(super) person: Mutex<Option<Arc<dyn Person>>>,
}

#[derive(Default)]
struct Messages(Mutex<VecDeque<String>>);

#[derive(Default)]
struct Drawn {
    statuses: BTreeMap<String, Vec<Span>>,
    bands: BTreeMap<String, Band>,
    changed_bands: BTreeSet<String>,
}

impl Messages {
    fn add(&self, message: String) {
        let mut messages = self.0.lock();
        if !messages.contains(&message) {
            messages.push_back(message);
        }
        if messages.len() > MOST_MESSAGES {
            messages.pop_front();
        }
    }
}

impl Board {
    /// Leaves a message from modhost itself.
    pub fn tell(&self, message: &str) {
        self.messages
            .add(format!("modhost: {}", Plain::new(message)));
    }

    pub fn take_messages(&self) -> Option<String> {
        lines(mem::take(&mut *self.messages.0.lock()))
    }

    /// Makes a message of each band that has changed, for an agent with nowhere to draw one.
    pub fn post_bands(&self) {
        let mut drawn = self.drawn.lock();
        for name in mem::take(&mut drawn.changed_bands) {
            if let Some(band) = drawn.bands.get(&name) {
                self.messages
                    .add(format!("{name}: {}", Show::Band(Some(band.clone()))));
            }
        }
    }

    pub fn draw(&self) -> String {
        let drawn = self.drawn.lock();
        status::draw(drawn.statuses.values(), drawn.bands.values())
    }
}

#[async_trait]
impl Screen for Board {
    fn show(&self, mod_name: &str, item: Show) {
        let (name, message) = (mod_name.to_owned(), format!("{mod_name}: {item}"));
        let mut drawn = self.drawn.lock();
        match item {
            Show::Status(spans) if spans.is_empty() => drop(drawn.statuses.remove(&name)),
            Show::Status(spans) => drop(drawn.statuses.insert(name, spans)),
            Show::Band(None) => drop(drawn.bands.remove(&name)),
            Show::Band(Some(band)) => {
                if drawn.bands.insert(name.clone(), band.clone()) != Some(band) {
                    drawn.changed_bands.insert(name);
                }
            }
            Show::Notification { title, body } if desktop::is_there() => {
                let messages = Arc::clone(&self.messages);
                tokio::spawn(async move {
                    if desktop::notify(&format!("{name}: {title}"), &body)
                        .await
                        .is_err()
                    {
                        messages.add(message);
                    }
                });
            }
            Show::Toast(_) | Show::Notification { .. } => self.messages.add(message),
        }
    }

    fn notice(&self, mod_name: &str, notice: Notice) {
        self.messages.add(format!("{mod_name} {notice}"));
    }

    async fn ask(&self, question: Question) -> Option<usize> {
        let person = self.person.lock().clone()?;
        let query = Query {
            text: format!("{} asks:\n{}", question.by, question.text),
            choices: question.choices,
        };
        person.ask(query).await
    }
}
