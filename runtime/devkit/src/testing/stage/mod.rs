//! All that lies behind the capabilities during a case. It answers from the script, and keeps what it sees.

mod world;

use std::{mem, sync::Arc, time::SystemTime};

use async_trait::async_trait;
use modhost_engine::{
    Action, ErrorKind, HostError, Key, Log, MemoryStore, Notice, Question, Record, Screen,
    Services, Shelf, Show, Store,
};
use parking_lot::{Mutex, MutexGuard};
use tokio::time::Instant;

use super::{
    expect::{Band, Count, Seen},
    format::{quoted, to_json},
    script::Script,
};

const SHELVES: [(&str, Shelf); 3] = [
    ("session", Shelf::Session),
    ("project", Shelf::Project),
    ("user", Shelf::User),
];

pub struct Stage {
    mod_name: String,
    began: (SystemTime, Instant),
    script: Mutex<Script>,
    seen: Mutex<Seen>,
    values: MemoryStore,
}

impl Stage {
    pub fn new(mod_name: &str, now: SystemTime) -> Arc<Self> {
        Arc::new(Self {
            mod_name: mod_name.to_owned(),
            began: (now, Instant::now()),
            script: Mutex::default(),
            seen: Mutex::default(),
            values: MemoryStore::default(),
        })
    }

    pub fn services(self: &Arc<Self>) -> Services {
        Services {
            world: self.clone(),
            screen: self.clone(),
            store: self.clone(),
            log: self.clone(),
        }
    }

    pub fn lay(&self, script: &Script) -> Result<(), HostError> {
        self.script.lock().lay(script);
        let typed = [
            &script.shelves.session,
            &script.shelves.project,
            &script.shelves.user,
        ];
        for ((_, shelf), values) in SHELVES.into_iter().zip(typed) {
            for (name, value) in values {
                self.values
                    .set(self.key(shelf, name), Some(&to_json(value).to_string()))?;
            }
        }
        Ok(())
    }

    pub fn seen(&self) -> MutexGuard<'_, Seen> {
        self.seen.lock()
    }

    /// Ends a step. The status and the band stay for the next.
    pub fn take_seen(&self) -> Result<Seen, HostError> {
        let mut next = self.seen();
        let mut seen = mem::take(&mut *next);
        (next.status, next.band) = (seen.status.clone(), seen.band.clone());
        for (title, shelf) in SHELVES {
            let values = seen.store.entry(title).or_default();
            for name in self.values.keys(&self.mod_name, shelf)? {
                let text = self.values.get(self.key(shelf, &name))?;
                let value = text.and_then(|text| serde_json::from_str(&text).ok());
                values.insert(name, value.unwrap_or_default());
            }
        }
        Ok(seen)
    }

    pub fn person_agrees(&self) -> bool {
        self.script
            .lock()
            .answer
            .as_ref()
            .is_some_and(|answer| answer.agrees)
    }

    pub fn fault(&self, text: &str) {
        self.seen().fault += &format!("{text}\n");
    }

    fn key<'a>(&'a self, shelf: Shelf, name: &'a str) -> Key<'a> {
        Key {
            mod_name: &self.mod_name,
            shelf,
            name,
        }
    }

    /// Fails the case, and gives the error that the mod gets meanwhile.
    fn unscripted(&self, line_to_add: String) -> HostError {
        let lines = &mut self.seen().unscripted;
        if !lines.contains(&line_to_add) {
            lines.push(line_to_add);
        }
        HostError::new(ErrorKind::Failed, "the case does not script this call")
    }

    fn working_store(&self) -> Result<&MemoryStore, HostError> {
        match self.script.lock().shelves.broken {
            Some(true) => Err(HostError::new(ErrorKind::Failed, "the store is broken")),
            _ => Ok(&self.values),
        }
    }
}

#[async_trait]
impl Screen for Stage {
    fn show(&self, _: &str, item: Show) {
        let (mut seen, text) = (self.seen(), item.to_string());
        match item {
            Show::Status(_) => seen.status = text,
            Show::Band(band) => seen.band = Band::new(text, band.map(|band| band.tone)),
            Show::Toast(_) => seen.toasts.push(text),
            Show::Notification { .. } => seen.notifications.push(text),
        }
    }

    /// Each fault is also logged, which is where it is seen.
    fn notice(&self, _: &str, _: Notice) {}

    async fn ask(&self, question: Question) -> Option<usize> {
        self.seen().questions.push(question.text.to_string());
        let answer = self.script.lock().answer.clone();
        let picked = match answer {
            Some(answer) if !answer.agrees => return None,
            Some(answer) => {
                let is_meant = |offered: &str| {
                    answer
                        .choice
                        .as_deref()
                        .is_none_or(|choice| choice == offered)
                };
                question
                    .choices
                    .iter()
                    .position(|offered| is_meant(offered))
            }
            None => None,
        };
        if picked.is_none() {
            let choices: Vec<_> = question
                .choices
                .iter()
                .map(|choice| quoted(choice))
                .collect();
            let (first, others) = choices.split_first()?;
            let others: String = others.iter().map(|other| format!("{other}, or ")).collect();
            self.unscripted(format!("answer = {first}  # or {others}false, to decline"));
        }
        picked
    }
}

impl Log for Stage {
    fn record(&self, _: &str, record: Record<'_>) {
        match record {
            Record::Decision(decision)
                if decision.action == Action::Deny && decision.rule == "fault" =>
            {
                self.fault(decision.reason);
            }
            Record::Decision(_) => {}
            Record::Fault(fault) => self.fault(fault),
            Record::Note(note) => self.seen().notes.push(note.to_owned()),
            Record::Count { name, detail } => {
                self.seen().counts.push(Count {
                    name: name.to_owned(),
                    detail: detail.cloned(),
                });
            }
        }
    }
}

impl Store for Stage {
    fn get(&self, key: Key<'_>) -> Result<Option<String>, HostError> {
        self.working_store()?.get(key)
    }

    fn set(&self, key: Key<'_>, value: Option<&str>) -> Result<(), HostError> {
        self.working_store()?.set(key, value)
    }

    fn compare_and_set(
        &self,
        key: Key<'_>,
        expected: Option<&str>,
        value: Option<&str>,
    ) -> Result<bool, HostError> {
        self.working_store()?.compare_and_set(key, expected, value)
    }

    fn keys(&self, mod_name: &str, shelf: Shelf) -> Result<Vec<String>, HostError> {
        self.working_store()?.keys(mod_name, shelf)
    }
}
