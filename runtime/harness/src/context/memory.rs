//! Notes that a model keeps for itself: an index that is always sent, and topic files on demand.

use std::path::{Path, PathBuf};

use async_trait::async_trait;
use modhost_policy::{FileError, read_text, real_path};

use super::{Source, front_matter::Markdown, instructions::Markup};
use crate::Agent;

const INDEX: &str = "MEMORY.md";
const MOST_LINES: usize = 200;
const MOST_BYTES: usize = 25_000;

/// A memory folder, with as much of its index as a model is sent.
#[derive(Clone, Debug)]
pub struct Memory {
    folder: PathBuf,
    index: String,
    /// How many lines of the index were left out, in whole or in part.
    lines_cut: usize,
    /// The index as it is on disk, if none of it is left out.
    whole: Option<String>,
}

impl Memory {
    /// Reads the index of a folder. Neither need exist.
    pub fn read(folder: &Path) -> Result<Self, FileError> {
        let path = Self::index_in(folder);
        // A model or a clone may have put it there, and a link could name any private file.
        if path.is_symlink() && !real_path(&path).starts_with(real_path(folder)) {
            let error = FileError::new(&path, "this symlink leads out of the memory folder");
            return Err(error.with_cure("put the file itself there"));
        }
        let saved = read_text(&path)?;
        let file = Markdown::prose(saved.as_deref().unwrap_or_default(), &path);
        let text = Markup::of(file.body()).text;
        let index = cut(text.trim());
        Ok(Self {
            folder: folder.to_owned(),
            index: index.trim_end().to_owned(),
            lines_cut: text.trim()[index.len()..].lines().count(),
            whole: saved.filter(|_| index == file.text().trim()),
        })
    }

    /// Where a folder's index is, or would be.
    pub fn index_in(folder: &Path) -> PathBuf {
        folder.join(INDEX)
    }

    /// Reads a folder for an agent, and gives what it is to be told. If that is the whole index, it
    /// may edit that at once. If the index cannot be read, the person is told.
    pub fn open_for(agent: &Agent, folder: &Path) -> Option<String> {
        let memory = Self::read(folder)
            .map_err(|error| agent.notice(error.to_string()))
            .ok()?;
        if let Some(whole) = &memory.whole {
            agent.seen.note(&Self::index_in(folder), whole.as_bytes());
        }
        Some(memory.reminder())
    }

    /// What was left out of the index, if anything was.
    pub fn cut(&self) -> Option<String> {
        (self.lines_cut > 0).then(|| {
            format!(
                "only the first {MOST_LINES} lines or {} KB are loaded, so {} more are left out",
                MOST_BYTES / 1000,
                self.lines_cut
            )
        })
    }

    /// What the model is told: how to use the folder, and what the index holds.
    pub fn reminder(&self) -> String {
        let mut text = format!(
            "You have a memory that outlasts this conversation, in the folder {}. Keep there, with \
             Write and Edit, what a later session could not learn from the project: the person's \
             preferences and corrections, and facts that were hard to find. Keep no secrets there. \
             Give each topic a Markdown file, and a line in {INDEX}. Read a topic's file when it \
             bears on your work, and mend a note that proves wrong.\n\n",
            self.folder.display()
        );
        if self.index.is_empty() {
            return text + INDEX + " is empty so far.";
        }
        text.extend([INDEX, " holds:\n\n", &self.index]);
        if let Some(cut) = self.cut() {
            text.extend(["\n\nThis index is too long: ", &cut, ". Shorten it."]);
        }
        text
    }
}

/// The main agent's memory of the project.
pub(super) struct AutoMemory;

#[async_trait]
impl Source for AutoMemory {
    async fn opening(&self, agent: &Agent) -> Vec<String> {
        let harness = agent.harness();
        let folder = (harness.places.memory()).filter(|_| harness.settings.has_auto_memory());
        Vec::from_iter(folder.and_then(|folder| Memory::open_for(agent, &folder)))
    }
}

/// The lines that fit, or the start of the first if that is too long by itself.
fn cut(text: &str) -> &str {
    let lines = text.split_inclusive('\n').take(MOST_LINES);
    let ends = lines.scan(0, |end, line| {
        *end += line.len();
        Some(*end)
    });
    let end = ends.take_while(|&end| end <= MOST_BYTES).last();
    &text[..end.unwrap_or_else(|| text.floor_char_boundary(MOST_BYTES))]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_index_is_cut_at_whichever_limit_comes_first() {
        assert_eq!(cut(&"a\n".repeat(300)), "a\n".repeat(200));
        let line = format!("{}\n", "a".repeat(999));
        assert_eq!(cut(&line.repeat(30)), line.repeat(25));
        assert_eq!(cut(&"€".repeat(9000)), "€".repeat(8333));
        assert_eq!(cut("a\nb"), "a\nb");
    }
}
