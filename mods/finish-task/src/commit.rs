//! A commit and its changes, as git prints them.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Commit {
    pub id: String,
    /// The author's date, in Unix seconds.
    authored: i64,
    pub subject: String,
}

impl Commit {
    /// Reads a line of `--format='%H %at %s'`.
    pub fn parse(line: &str) -> Option<Self> {
        let mut fields = line.splitn(3, ' ');
        Some(Self {
            id: fields.next()?.to_owned(),
            authored: fields.next()?.parse().ok()?,
            subject: fields.next().unwrap_or_default().to_owned(),
        })
    }

    /// Whether this is `other`, or what a rebase or an amend of its files made of it.
    pub fn is_version_of(&self, other: &Self) -> bool {
        (self.authored, &self.subject) == (other.authored, &other.subject)
    }
}

#[derive(Debug, PartialEq)]
pub struct Change {
    /// From the top of the repository.
    pub path: String,
    /// Whether a line was added. Git counts none in a binary file, which passes.
    pub has_new_line: bool,
}

impl Change {
    /// Reads a record of `--numstat -z`.
    pub fn parse(record: &str) -> Option<Self> {
        let mut fields = record.splitn(3, '\t');
        let mut count = || fields.next()?.parse::<u64>().ok();
        let counts = count().zip(count());
        Some(Self {
            path: fields.next()?.to_owned(),
            has_new_line: counts.is_none_or(|(added, _)| added > 0),
        })
    }
}
