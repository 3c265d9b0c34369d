//! Text for the model that comes while it is doing something else, or nothing.

use std::mem;

use tokio::sync::watch;

/// What waits for an agent's next request. A clone is the same inbox.
#[derive(Clone, Default)]
pub struct Inbox(watch::Sender<Contents>);

#[derive(Default)]
struct Contents {
    notes: Vec<String>,
    is_urgent: bool,
    promises: usize,
}

/// Work in the background that may yet wake the agent. Dropping it says that it will not.
pub struct Promise(Inbox);

impl Inbox {
    /// Leaves notes that go with the next request, whenever that is.
    pub fn post(&self, notes: impl IntoIterator<Item = String>) {
        self.0.send_modify(|contents| contents.notes.extend(notes));
    }

    /// Announces work that a headless run must wait for.
    pub fn promise(&self) -> Promise {
        self.0.send_modify(|contents| contents.promises += 1);
        Promise(self.clone())
    }

    /// Waits until something wants the agent woken.
    pub async fn urgent(&self) {
        self.wait_for(|contents| contents.is_urgent).await;
    }

    /// Waits until something wants the agent woken, and gives false once nothing can any more.
    pub async fn settle(&self) -> bool {
        self.wait_for(|contents| contents.is_urgent || contents.promises == 0)
            .await;
        self.0.borrow().is_urgent
    }

    async fn wait_for(&self, condition: impl FnMut(&Contents) -> bool) {
        let mut changes = self.0.subscribe();
        changes
            .wait_for(condition)
            .await
            .expect("this inbox is the sender");
    }

    pub(super) fn take(&self) -> Vec<String> {
        let mut notes = Vec::new();
        self.0.send_modify(|contents| {
            (notes, contents.is_urgent) = (mem::take(&mut contents.notes), false);
        });
        notes
    }
}

impl Promise {
    /// Leaves a note that is worth a turn of its own.
    pub fn wake(self, note: String) {
        self.0.0.send_modify(|contents| {
            contents.notes.push(note);
            contents.is_urgent = true;
        });
    }
}

impl Drop for Promise {
    fn drop(&mut self) {
        self.0.0.send_modify(|contents| contents.promises -= 1);
    }
}
