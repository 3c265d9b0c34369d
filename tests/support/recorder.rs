//! A screen and a log that keep what they get, and a person whom the test plays.

use async_trait::async_trait;
use modhost_engine::{Action, Log, Notice, Question, Record, Screen, Show};
use parking_lot::Mutex;
use tokio::sync::oneshot;

#[derive(Default)]
pub struct Recorder {
    notes: Mutex<Vec<String>>,
    log: Mutex<Vec<String>>,
    shown: Mutex<Vec<(String, Show)>>,
    notices: Mutex<Vec<String>>,
    questions: Mutex<Vec<(Question, oneshot::Sender<Option<usize>>)>>,
}

impl Recorder {
    /// Mods' notes, in order.
    pub fn notes(&self) -> Vec<String> {
        self.notes.lock().clone()
    }

    /// Decisions other than passing, faults and counts, each after the mod's name.
    pub fn log(&self) -> Vec<String> {
        self.log.lock().clone()
    }

    pub fn shown(&self) -> Vec<(String, Show)> {
        self.shown.lock().clone()
    }

    pub fn notices(&self) -> Vec<String> {
        self.notices.lock().clone()
    }

    /// Waits for a question, and gives it with the means to answer.
    pub async fn question(&self) -> (Question, oneshot::Sender<Option<usize>>) {
        super::until("a mod asks", || !self.questions.lock().is_empty()).await;
        self.questions.lock().remove(0)
    }
}

impl Log for Recorder {
    fn record(&self, name: &str, record: Record<'_>) {
        let line = match record {
            Record::Note(note) => return self.notes.lock().push(note.to_owned()),
            Record::Decision(decision) if decision.action == Action::Pass => return,
            Record::Decision(decision) => {
                let shadow = if decision.shadow { "would " } else { "" };
                format!("{shadow}{:?} {}", decision.action, decision.rule)
            }
            Record::Fault(fault) => fault.to_owned(),
            Record::Count { name, detail } => {
                format!("count {name} {}", detail.cloned().unwrap_or_default())
            }
        };
        self.log.lock().push(format!("{name}: {}", line.trim_end()));
    }
}

#[async_trait]
impl Screen for Recorder {
    fn show(&self, name: &str, item: Show) {
        self.shown.lock().push((name.to_owned(), item));
    }

    fn notice(&self, name: &str, notice: Notice) {
        self.notices.lock().push(format!("{name} {notice}"));
    }

    async fn ask(&self, question: Question) -> Option<usize> {
        let (answer, answered) = oneshot::channel();
        self.questions.lock().push((question, answer));
        answered.await.ok().flatten()
    }
}
