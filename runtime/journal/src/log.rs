//! The engine's log. Recording only adds to a batch in memory; a thread of its own writes it.

use std::{
    mem,
    sync::Arc,
    thread::{self, JoinHandle},
    time::Duration,
};

use jiff::Timestamp;
use modhost_engine::{Action, Log, Record};
use parking_lot::{Condvar, Mutex};

use crate::{
    Entry, Journal, JournalError, Place,
    batch::{Batch, Contents},
    database::Database,
    spool,
};

/// How long records gather before they are written.
const GATHER: Duration = Duration::from_millis(25);

/// How long to wait for another writer before spooling. A process's exit may wait this long.
const PATIENCE: Duration = Duration::from_millis(50);

/// One session's log. Dropping it writes what is left; [`Self::close`] also says how that went.
pub struct JournalLog {
    shared: Arc<Shared>,
    keeps_costs: bool,
}

struct Shared {
    journal: Journal,
    place: Place,
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    unwritten: Contents,
    writer: Option<JoinHandle<Result<(), JournalError>>>,
    closing: bool,
}

impl JournalLog {
    pub(crate) fn new(journal: Journal, place: Place) -> Self {
        let shared = Shared {
            journal,
            place,
            state: Mutex::default(),
            changed: Condvar::new(),
        };
        Self {
            shared: Arc::new(shared),
            keeps_costs: true,
        }
    }

    /// For a dry run, whose costs are no agent's. A call that passes then leaves the file alone.
    #[must_use]
    pub fn without_costs(mut self) -> Self {
        self.keeps_costs = false;
        self
    }

    /// Writes what is left, and gives the last failure of the session, if there was one.
    pub fn close(&self) -> Result<(), JournalError> {
        let writer = {
            let mut state = self.shared.state.lock();
            state.closing = true;
            state.writer.take()
        };
        self.shared.changed.notify_one();
        let panicked = |_| Err(std::io::Error::other("its writer panicked").into());
        writer.map_or(Ok(()), |writer| writer.join().unwrap_or_else(panicked))
    }
}

impl Drop for JournalLog {
    fn drop(&mut self) {
        // Whoever wants to hear of a failure calls `close`.
        self.close().ok();
    }
}

impl Log for JournalLog {
    fn record(&self, mod_name: &str, record: Record<'_>) {
        let entry = Entry::of(record, mod_name, &self.shared.place);
        let mut state = self.shared.state.lock();
        let was_empty = state.unwritten.is_empty();
        state.unwritten.entries.extend(entry);
        if let Record::Decision(decision) = record
            && self.keeps_costs
            && !matches!(decision.action, Action::Rewrite | Action::Context)
        {
            state.unwritten.add_cost(mod_name, decision.cost);
        }
        if state.writer.is_none() && !state.unwritten.is_empty() {
            let shared = Arc::clone(&self.shared);
            let writer = thread::Builder::new().name("journal".to_owned());
            // With no thread to be had, the next record tries again.
            state.writer = writer.spawn(move || shared.keep_writing()).ok();
        } else if was_empty {
            self.shared.changed.notify_one();
        }
    }
}

impl Shared {
    fn keep_writing(&self) -> Result<(), JournalError> {
        // Opening now overlaps with the caller's own work. A failure shows at the first write.
        let mut database = Database::open(&self.journal, PATIENCE).ok();
        let mut outcome = Ok(());
        while let Some(batch) = self.next_batch() {
            if let Err(error) = self.write(&mut database, &batch) {
                let spooled = spool::put(&self.journal, &batch);
                if spooled.is_err() || !error.is_busy() {
                    outcome = Err(error);
                }
            }
        }
        outcome
    }

    fn next_batch(&self) -> Option<Batch> {
        let mut state = self.state.lock();
        self.changed.wait_while(&mut state, |state| {
            state.unwritten.is_empty() && !state.closing
        });
        self.changed
            .wait_while_for(&mut state, |state| !state.closing, GATHER);
        let mut contents = mem::take(&mut state.unwritten);
        drop(state);
        contents.entries.iter_mut().for_each(Entry::shorten);
        (!contents.is_empty()).then(|| Batch {
            time: Timestamp::now(),
            place: self.place.clone(),
            contents,
        })
    }

    fn write(&self, database: &mut Option<Database>, batch: &Batch) -> Result<(), JournalError> {
        let database = match database {
            Some(database) => database,
            None => database.insert(Database::open(&self.journal, PATIENCE)?),
        };
        spool::write_with(database, &spool::waiting(&self.journal), Some(batch))
    }
}
