//! One loop with one conversation. A session has a main agent, and any tool may run another.

mod approval;
mod call;
mod finish;
mod inbox;
mod loan;
mod passage;
mod profile;
mod work;

use std::{
    mem,
    path::{Path, PathBuf},
    sync::Arc,
};

pub use inbox::{Inbox, Promise};
pub(crate) use loan::Loan;
use modhost_policy::tidy_path;
use parking_lot::{Mutex, MutexGuard};
pub use profile::{Identity, Profile};
pub use work::{Ending, Turn};

use crate::{
    Block, Conversation, Error, Event, Harness, Model, ModelError, Permissions, Role,
    compaction::Gauge,
    tools::{Offered, Seen, Tool},
};

/// A model at work. Mods, hooks and permissions bind every agent alike.
pub struct Agent {
    harness: Arc<Harness>,
    profile: Profile,
    model: Mutex<String>,
    conversation: Mutex<Conversation>,
    cwd: Mutex<PathBuf>,
    inbox: Inbox,
    permissions: Arc<Permissions>,
    loan: Mutex<Loan>,
    pub(crate) gauge: Mutex<Gauge>,
    pub(crate) seen: Seen,
}

impl Agent {
    /// An agent that goes on from a conversation, which may be empty.
    pub fn new(
        harness: &Arc<Harness>,
        profile: Profile,
        conversation: Conversation,
        cwd: PathBuf,
    ) -> Self {
        Self {
            harness: Arc::clone(harness),
            model: Mutex::new(profile.model.clone()),
            profile,
            conversation: Mutex::new(conversation),
            cwd: Mutex::new(cwd),
            inbox: Inbox::default(),
            permissions: Arc::new(harness.permissions.clone()),
            loan: Mutex::default(),
            gauge: Mutex::default(),
            seen: Seen::default(),
        }
    }

    /// What it shares with the other agents of its session.
    pub fn harness(&self) -> &Arc<Harness> {
        &self.harness
    }

    /// What it is told and can do.
    pub fn profile(&self) -> &Profile {
        &self.profile
    }

    /// Its conversation. Do not hold it over an `await`.
    pub fn conversation(&self) -> MutexGuard<'_, Conversation> {
        self.conversation.lock()
    }

    /// What waits for its next request.
    pub fn inbox(&self) -> &Inbox {
        &self.inbox
    }

    /// Its model, by the name that it was given.
    pub fn model_name(&self) -> String {
        self.model.lock().clone()
    }

    /// The model that its next request goes to: its own, unless a skill has chosen one for this turn.
    pub fn model(&self) -> Result<Model, ModelError> {
        self.harness.models.get(&self.working_model())
    }

    /// The model for small jobs.
    pub fn fast_model(&self) -> Result<Model, ModelError> {
        let models = &self.harness.models;
        models.get(models.fast(&self.model_name()))
    }

    /// Changes its model, from the next request on.
    pub fn set_model(&self, name: &str) -> Result<(), ModelError> {
        self.harness.models.get(name)?;
        name.clone_into(&mut self.model.lock());
        Ok(())
    }

    /// Its working folder, which follows `cd`.
    pub fn cwd(&self) -> PathBuf {
        self.cwd.lock().clone()
    }

    /// The file that a tool's input names: the same that mods and rules were shown.
    pub fn path(&self, named: &str) -> PathBuf {
        tidy_path(&self.cwd.lock().join(named))
    }

    /// Gives the folder that it leaves.
    pub(crate) fn move_to(&self, folder: &Path) -> PathBuf {
        mem::replace(&mut self.cwd.lock(), folder.to_owned())
    }

    /// Its tools as they are now, with those that a deny rule withdraws.
    pub fn tools(&self) -> Vec<Arc<dyn Tool>> {
        let mut tools = self.profile.tools.clone();
        if self.profile.has_mods_tools {
            let offered = self.harness.runtime.tools().into_iter();
            tools.extend(offered.map(|tool| Arc::new(Offered::new(tool)) as _));
        }
        tools
    }

    /// Those of its tools that the model is told of.
    pub fn offered_tools(&self) -> Vec<Arc<dyn Tool>> {
        self.offered(&self.tools())
    }

    fn offered(&self, tools: &[Arc<dyn Tool>]) -> Vec<Arc<dyn Tool>> {
        let permissions = self.permissions();
        let is_offered = |tool: &&Arc<dyn Tool>| !permissions.withdraws(tool.name());
        tools.iter().filter(is_offered).cloned().collect()
    }

    /// Adds to the user's side of the conversation, after all that its sources and its inbox have.
    pub async fn tell(&self, blocks: Vec<Block>) -> Result<(), Error> {
        self.note(|| self.inbox.take(), blocks).await
    }

    /// The same, with these notes in place of the inbox's, which may hold a call to wake.
    pub(crate) async fn note(
        &self,
        own: impl FnOnce() -> Vec<String>,
        blocks: Vec<Block>,
    ) -> Result<(), Error> {
        let is_new = self.conversation().messages().is_empty();
        let notes = [self.consult_sources(is_new).await, own()].concat();
        let mut all = self.conversation().missing_results();
        all.extend(notes.iter().map(|note| Block::reminder(note)).chain(blocks));
        self.record(Role::User, all)
    }

    pub(crate) async fn consult_sources(&self, is_new: bool) -> Vec<String> {
        let mut notes = Vec::new();
        if is_new {
            notes = crate::context::openings(&self.profile.sources, self).await;
        }
        for source in &self.profile.sources {
            notes.extend(source.before_request(self).await);
        }
        notes
    }

    /// Tells the person something.
    pub fn notice(&self, text: String) {
        self.show(Event::Notice(text));
    }

    pub(crate) fn show(&self, event: Event) {
        self.harness
            .frontend
            .show(self.profile.identity.id(), event);
    }

    pub(crate) fn record(&self, role: Role, blocks: Vec<Block>) -> Result<(), Error> {
        let cwd = self.cwd();
        Ok(self
            .conversation()
            .add(role, blocks, &cwd.to_string_lossy())?)
    }
}
