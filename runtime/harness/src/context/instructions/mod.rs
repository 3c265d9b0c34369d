//! CLAUDE.md files and rules. The [`Hierarchy`] finds them, the [`Gate`] says which may be sent, and a
//! [`Batch`] follows their imports and words them for the model.
//!
//! The conversation is the only record of what the model has. So a session that is resumed, forked
//! or compacted is sent what it lacks, and nothing twice.

mod batch;
mod document;
mod gate;
mod hierarchy;
mod markup;
mod survey;

use std::{
    collections::{HashMap, HashSet},
    mem,
    path::{Path, PathBuf},
    sync::Arc,
};

use async_trait::async_trait;
use batch::HEADING;
pub(super) use batch::{Batch, Entry};
use document::{Candidate, Contents};
pub(super) use document::{Document, Kind};
use futures::future::join_all;
pub(super) use gate::{Gate, Omission};
pub(super) use hierarchy::Hierarchy;
pub(super) use markup::Markup;
use modhost_classic_hooks::HookEvent;
use modhost_policy::{CLAUDE_MANAGED, FileError};
use modhost_protocol::ToolCall;
use parking_lot::Mutex;
pub(super) use survey::Survey;
pub use survey::outside_files;

use super::{Level, Source, touched};
use crate::{Agent, Block, Called, Identity, Role};

/// How many files' `InstructionsLoaded` hooks run at once.
const HOOKS_AT_ONCE: usize = 8;

const FIRST: &str = "Follow the instructions in the next reminders. Where two differ, the later is \
    nearer to your work and wins, except over the administrator's.";
const CHANGED: &str = "The instructions in the next reminders are new, or take the place of those \
    that you had from the same files.";

/// Sends instructions at the start, and more when the agent comes to the files that they are for.
#[derive(Default)]
pub(super) struct Instructions {
    hierarchy: Mutex<Option<Hierarchy>>,
    /// The files that were read or written since the last request.
    touched: Mutex<Vec<PathBuf>>,
    warned: Mutex<HashSet<String>>,
}

#[async_trait]
impl Source for Instructions {
    async fn opening(&self, agent: &Agent) -> Vec<String> {
        let is_again = self.hierarchy.lock().is_some();
        let (hierarchy, entries) = self.read(agent).await;
        let notes = send(
            entries,
            if is_again { "compact" } else { "session_start" },
            agent,
        )
        .await;
        *self.hierarchy.lock() = Some(hierarchy);
        led_by(FIRST, notes)
    }

    async fn before_request(&self, agent: &Agent) -> Vec<String> {
        let is_resumed = self.hierarchy.lock().is_none();
        if is_resumed {
            // That conversation may have ended between its last calls and their instructions.
            self.touched.lock().extend(last_files(agent));
            return self.catch_up(agent).await;
        }
        let files = self.touched.lock().clone();
        if files.is_empty() {
            return Vec::new();
        }
        let notes = send(self.for_files(&files, agent), "nested_traversal", agent).await;
        // Not before now: an interrupt during the hooks must not lose them.
        self.touched.lock().retain(|file| !files.contains(file));
        notes
    }

    async fn after_call(&self, agent: &Agent, called: &Called) -> Vec<String> {
        self.touched.lock().extend(touched(called, agent.harness()));
        Vec::new()
    }
}

impl Instructions {
    /// Reads what is at the top on another thread, so that git can run meanwhile.
    async fn read(&self, agent: &Agent) -> (Hierarchy, Vec<Entry>) {
        let is_main = agent.profile().identity == Identity::Main;
        let (harness, cwd) = (Arc::clone(agent.harness()), agent.cwd());
        let reading = tokio::task::spawn_blocking(move || {
            let gate = Gate::of(&harness);
            let start = &harness.places.start;
            let own = gate.checkout_of(&cwd).filter(|_| !is_main);
            let own = own.filter(|own| Some(*own) != gate.checkout_of(start));
            let mut hierarchy = hierarchy_at(own.unwrap_or(start), &gate);
            let mut batch = at_start(&hierarchy, &gate);
            batch.warnings.append(&mut hierarchy.problems);
            (hierarchy, batch.entries, batch.warnings)
        });
        let (hierarchy, entries, warnings) = reading.await.expect("reading files does not panic");
        if is_main {
            self.warn(warnings, agent);
        }
        (hierarchy, entries)
    }

    /// For a conversation that began elsewhere: what is new or has changed on disk since.
    async fn catch_up(&self, agent: &Agent) -> Vec<String> {
        let (hierarchy, mut entries) = self.read(agent).await;
        with_notes(agent, |had| {
            let is_had = |text: &str| {
                let earlier = file_named_in(text).and_then(|file| had.get(file));
                earlier.copied() == Block::reminder(text).as_reminder()
            };
            entries.retain(|entry| entry.outcome.as_ref().is_ok_and(|note| !is_had(&note.text)));
        });
        let notes = send(entries, "session_start", agent).await;
        *self.hierarchy.lock() = Some(hierarchy);
        led_by(CHANGED, notes)
    }

    fn for_files(&self, files: &[PathBuf], agent: &Agent) -> Vec<Entry> {
        let mut hierarchy = self.hierarchy.lock();
        let Some(hierarchy) = hierarchy.as_mut() else {
            return Vec::new();
        };
        let known = with_notes(agent, |notes| {
            notes.keys().map(|&file| file.to_owned()).collect()
        });
        let gate = Gate::of(agent.harness());
        let mut batch = Batch::new(&gate, known);
        for file in files {
            add_for_file(&mut batch, hierarchy, file, &gate);
        }
        batch.warnings.append(&mut hierarchy.problems);
        self.warn(mem::take(&mut batch.warnings), agent);
        batch.entries
    }

    fn warn(&self, warnings: Vec<FileError>, agent: &Agent) {
        for warning in warnings.iter().map(FileError::to_string) {
            if self.warned.lock().insert(warning.clone()) {
                agent.notice(warning);
            }
        }
    }
}

pub(super) fn hierarchy_at(start: &Path, gate: &Gate) -> Hierarchy {
    Hierarchy::read(gate, CLAUDE_MANAGED.as_ref(), start)
}

/// What a conversation begins with.
pub(super) fn at_start<'a>(hierarchy: &Hierarchy, gate: &'a Gate<'a>) -> Batch<'a> {
    let mut batch = Batch::new(gate, HashSet::new());
    for document in hierarchy.top.iter().filter(|found| found.globs().is_none()) {
        batch.add(document, None);
    }
    batch
}

/// Adds what reading or writing a file brings in. It is not sent itself: the model has just seen it.
pub(super) fn add_for_file(batch: &mut Batch, hierarchy: &mut Hierarchy, file: &Path, gate: &Gate) {
    let mut add = |document: &Document| {
        if document.applies_to(file) {
            batch.add(document, Some(file));
        }
    };
    let waiting = hierarchy.top.iter().filter(|found| found.globs().is_some());
    waiting.for_each(&mut add);
    for folder in Vec::from_iter(file.ancestors().skip(1)).into_iter().rev() {
        hierarchy.beneath(folder, gate).iter().for_each(&mut add);
    }
    batch.entries.retain(|entry| entry.file.real != file);
}

/// Gives `look` the latest instructions from each file that the conversation holds.
fn with_notes<T>(agent: &Agent, look: impl FnOnce(HashMap<&str, &str>) -> T) -> T {
    let conversation = agent.conversation();
    let said = (conversation.messages().iter()).filter(|message| message.role() == Role::User);
    let notes = said
        .flat_map(|message| message.content())
        .filter_map(Block::as_reminder);
    look(
        notes
            .filter_map(|note| Some((file_named_in(note)?, note)))
            .collect(),
    )
}

/// The files that the model's last reply read or wrote with the file tools.
fn last_files(agent: &Agent) -> Vec<PathBuf> {
    let conversation = agent.conversation();
    let last = (conversation.messages().iter()).rfind(|message| message.role() == Role::Assistant);
    let cwd = agent.cwd();
    let calls = last.into_iter().flat_map(|reply| reply.calls());
    let calls = calls.filter(|call| matches!(&*call.name, "Read" | "Write" | "Edit"));
    let files = calls.flat_map(|call| {
        ToolCall::new(&call.name, call.input.clone(), cwd.to_string_lossy()).files
    });
    files
        .map(PathBuf::from)
        .filter(|file| file.is_file())
        .collect()
}

fn file_named_in(note: &str) -> Option<&str> {
    note.strip_prefix(HEADING)?.lines().next()
}

fn led_by(first: &str, mut notes: Vec<String>) -> Vec<String> {
    if !notes.is_empty() {
        notes.insert(0, first.to_owned());
    }
    notes
}

/// Tells hooks of the files that are sent, and gives their notes. A file that the model is shown
/// whole counts as read.
async fn send(entries: Vec<Entry>, occasion: &str, agent: &Agent) -> Vec<String> {
    let sent: Vec<_> = entries
        .iter()
        .filter(|entry| entry.outcome.is_ok())
        .collect();
    for entries in sent.chunks(HOOKS_AT_ONCE) {
        let events: Vec<_> = entries
            .iter()
            .map(|entry| loaded(entry, occasion))
            .collect();
        join_all(events.into_iter().map(|event| agent.fire(event))).await;
    }
    let notes = entries.into_iter().filter_map(|entry| {
        let note = entry.outcome.ok()?;
        if let Some(whole) = note.whole {
            agent.seen.note_resolved(entry.file.real, whole.as_bytes());
        }
        Some(note.text)
    });
    notes.collect()
}

fn loaded(entry: &Entry, occasion: &str) -> HookEvent {
    let text = |path: &PathBuf| path.to_string_lossy().into_owned();
    HookEvent::InstructionsLoaded {
        file_path: text(&entry.file.path),
        memory_type: match entry.file.level {
            Level::Managed => "Managed",
            Level::User => "User",
            Level::Local => "Local",
            _ => "Project",
        }
        .to_owned(),
        load_reason: match (entry.file.kind, entry.globs.is_empty()) {
            (Kind::Import, _) => "include",
            (_, false) => "path_glob_match",
            (_, true) => occasion,
        }
        .to_owned(),
        globs: entry.globs.clone(),
        trigger_file_path: entry.trigger.as_ref().map(text),
        parent_file_path: entry.importer.as_ref().map(text),
    }
}
