//! Notes that a model keeps for itself: an index that is always sent, and topic files on demand.

use std::path::{Path, PathBuf};

use modhost_policy::FileError;

use super::front_matter::Markdown;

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
}

impl Memory {
    /// Reads the index of a folder. Neither need exist.
    pub fn read(folder: &Path) -> Result<Self, FileError> {
        let file = Markdown::read(&folder.join(INDEX))?;
        let whole = file.as_ref().map_or("", Markdown::text).trim();
        let index = cut(whole);
        Ok(Self {
            folder: folder.to_owned(),
            index: index.trim_end().to_owned(),
            lines_cut: whole[index.len()..].lines().count(),
        })
    }

    /// Where the index is, or would be.
    pub fn index_file(&self) -> PathBuf {
        self.folder.join(INDEX)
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
