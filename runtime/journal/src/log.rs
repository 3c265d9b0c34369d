//! The engine's log. Recording only adds to a batch in memory; a thread of its own writes it.

use std::{
    mem,
    sync::{Arc, OnceLock},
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

/// How many entries wait in memory while the disk takes none.
const MOST_UNSAVED: usize = 1000;

type Listener = Box<dyn Fn(&JournalError) + Send + Sync>;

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
    on_failure: OnceLock<Listener>,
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
            on_failure: OnceLock::new(),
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

    /// Has `tell` hear at once whenever writing begins to fail. A log has one such listener.
    #[must_use]
    pub fn on_failure(self, tell: impl Fn(&JournalError) + Send + Sync + 'static) -> Self {
        self.shared.on_failure.get_or_init(|| Box::new(tell));
        self
    }

    /// Writes what is left, and gives the session's last failure that no listener heard of.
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
        let (mut unsaved, mut was_failing, mut untold) = (Contents::default(), false, None);
        loop {
            let is_last = self.gather(&mut unsaved);
            if !unsaved.is_empty() {
                let failure = self.save(&mut database, &mut unsaved).err();
                let is_news = !mem::replace(&mut was_failing, failure.is_some());
                match (failure, self.on_failure.get()) {
                    (Some(error), Some(tell)) if is_news => tell(&error),
                    (Some(error), None) => untold = Some(error),
                    _ => {}
                }
            }
            if is_last {
                return untold.map_or(Ok(()), Err);
            }
        }
    }

    /// Waits for more records, and says whether the log is closing.
    fn gather(&self, unsaved: &mut Contents) -> bool {
        let mut state = self.state.lock();
        self.changed.wait_while(&mut state, |state| {
            state.unwritten.is_empty() && !state.closing
        });
        self.changed
            .wait_while_for(&mut state, |state| !state.closing, GATHER);
        let (mut contents, is_last) = (mem::take(&mut state.unwritten), state.closing);
        drop(state);
        contents.entries.iter_mut().for_each(Entry::shorten);
        unsaved.append(contents);
        is_last
    }

    /// What neither the database nor the spool takes, as on a full disk, stays for the next try.
    fn save(
        &self,
        database: &mut Option<Database>,
        unsaved: &mut Contents,
    ) -> Result<(), JournalError> {
        let batch = Batch {
            time: Timestamp::now(),
            place: self.place.clone(),
            contents: mem::take(unsaved),
        };
        let Err(error) = self.write(database, &batch) else {
            return Ok(());
        };
        match spool::put(&self.journal, &batch) {
            Ok(()) if error.is_busy() => Ok(()),
            Ok(()) => Err(error),
            Err(unspooled) => {
                *unsaved = batch.contents;
                unsaved.keep_newest(MOST_UNSAVED);
                Err(if error.is_busy() {
                    unspooled.into()
                } else {
                    error
                })
            }
        }
    }

    fn write(&self, database: &mut Option<Database>, batch: &Batch) -> Result<(), JournalError> {
        let database = match database {
            Some(database) => database,
            None => database.insert(Database::open(&self.journal, PATIENCE)?),
        };
        spool::write_with(database, &spool::waiting(&self.journal), Some(batch))
    }
}
