//! commit-colon: a subject whose task key has a colon after it.

use modhost_sdk::shell::{Command, Git, Options, Word};
use modhost_sdk::{Error, Result};
use regex_lite::Regex;

use super::Refusal;

const OPTIONS: Options = Options::gnu(
    "m|message= F|file= c|reedit-message= C|reuse-message= t|template= fixup= squash= author= date= trailer= \
     cleanup= pathspec-from-file= S|gpg-sign=? u|untracked-files=? dry-run short porcelain long h|help",
);

/// Only this much of a subject is searched and shown.
const MAX_SUBJECT: usize = 200;

/// What looks like a task key and names a standard, as in `UTF-8`.
const STANDARDS: &[&str] = &[
    "AES", "CRC", "CVE", "CWE", "ECMA", "HTTP", "IEC", "IEEE", "ISO", "PEP", "PSR", "RFC", "RSA",
    "SHA", "SHA3", "TLS", "UCS", "UTF",
];

/// The subject that this command would commit, where the line gives it and it has a colon anywhere.
pub fn subject_with_colon(command: &Command, git: &Git) -> Option<String> {
    let args = (git.subcommand == "commit").then(|| OPTIONS.read(&git.args))?;
    if args.has_any(&[
        "help",
        "dry-run",
        "short",
        "porcelain",
        "long",
        "fixup",
        "squash",
    ]) {
        return None;
    }
    let from_file = args.value("file").and_then(|file| command.text_of(file));
    let mut lines = args
        .values("message")
        .chain(from_file)
        .flat_map(|text| text.text().lines());
    let subject = lines.find(|line| !line.trim().is_empty())?.trim();
    subject
        .contains(':')
        .then(|| subject.chars().take(MAX_SUBJECT).collect())
}

/// The pattern of a task key.
pub struct TaskKey(Regex);

impl TaskKey {
    pub fn new(pattern: &str) -> Result<Self> {
        let invalid = |error| {
            Error::new(format!(
                "the option task_key is not a regular expression ({error}); a person must correct it"
            ))
        };
        Regex::new(pattern).map(Self).map_err(invalid)
    }

    /// The refusal for `subject`, in a repository that does not use the colon.
    pub fn judge(&self, subject: &str) -> Option<Refusal> {
        // `APP-$n: …` has a key too. The stand-in is as long as the mark, so that places stay the same.
        let end = self.end_of_keys(&subject.replace(Word::COMPUTED, "111"))?;
        let (keys, rest) = subject.split_at_checked(end)?;
        let corrected = format!(
            "{keys} {}",
            rest.trim_start().strip_prefix(':')?.trim_start()
        );
        let corrected = Word::from(corrected.trim_end());
        let reason = format!(
            "Commit subjects here have no colon after the task key. Commit again with the subject: {corrected}"
        );
        Some(Refusal::new("commit-colon", reason))
    }

    /// Whether most of the subjects that start with a key have the colon.
    pub fn colon_is_the_habit(&self, subjects: &str) -> bool {
        let keyed = subjects
            .lines()
            .filter_map(|subject| subject.get(self.end_of_keys(subject)?..));
        let (with, without): (Vec<_>, Vec<_>) =
            keyed.partition(|rest| rest.trim_start().starts_with(':'));
        with.len() > without.len()
    }

    /// A team whose pattern spells out such a name uses it for tasks.
    fn is_standard(&self, key: &str) -> bool {
        key.split_once('-')
            .is_some_and(|(name, _)| STANDARDS.contains(&name) && !self.0.as_str().contains(name))
    }

    /// Where the key at the start ends, or the last of a list such as `APP-1, APP-2`.
    fn end_of_keys(&self, subject: &str) -> Option<usize> {
        let mut end = None;
        let mut rest = subject;
        while let Some(key) = self
            .0
            .find(rest)
            .filter(|key| key.start() == 0 && !key.is_empty() && !self.is_standard(key.as_str()))
        {
            end = Some(subject.len() - rest.len() + key.end());
            rest = rest[key.end()..].trim_start_matches([' ', ',', '/', '&', '+']);
        }
        end
    }
}
