//! What a case says of the outside world.

use std::{collections::BTreeMap, path::PathBuf};

use super::{
    format::{Shelves, Table},
    replies::{Answer, File, HttpReply, ProgramReply},
    shorthand::Several,
};
use crate::nowhere;

#[derive(Default)]
pub struct Script {
    pub programs: Replies<ProgramReply>,
    pub servers: Replies<HttpReply>,
    pub files: BTreeMap<PathBuf, File>,
    pub variables: BTreeMap<String, Option<String>>,
    pub answer: Option<Answer>,
    pub shelves: Shelves,
}

impl Script {
    pub fn of(table: &Table) -> Self {
        let (files, variables) = (table.files.iter(), table.env.iter());
        Self {
            programs: Replies::of(&table.run),
            servers: Replies::of(&table.http),
            files: files
                .map(|(path, file)| (nowhere::absolute(path), file.0.clone()))
                .collect(),
            variables: variables
                .map(|(name, set)| (name.clone(), set.0.value.clone()))
                .collect(),
            answer: table.answer.clone().map(|answer| answer.0),
            shelves: table.store.clone(),
        }
    }

    /// Adds what `over` says, which wins wherever both speak. Stored values go to the store instead.
    pub fn lay(&mut self, over: &Self) {
        self.programs.0.extend_from_slice(&over.programs.0);
        self.servers.0.extend_from_slice(&over.servers.0);
        self.files.extend(over.files.clone());
        self.variables.extend(over.variables.clone());
        self.answer = over.answer.clone().or(self.answer.take());
        self.shelves.broken = over.shelves.broken.or(self.shelves.broken);
    }
}

/// Patterns, each with the replies that it has left. A later one wins.
#[derive(Default)]
pub struct Replies<T>(Vec<(String, Vec<T>)>);

impl<T: Clone> Replies<T> {
    fn of(typed: &BTreeMap<String, Several<T>>) -> Self {
        let entries = typed
            .iter()
            .map(|(pattern, replies)| (pattern.clone(), replies.0.clone()));
        let mut entries: Vec<_> = entries.collect();
        entries
            .sort_by_key(|(pattern, _)| (pattern.replace('*', "").len(), !pattern.contains('*')));
        Self(entries)
    }

    /// The next reply to a call that can be spelt in any of these ways. The last reply repeats.
    pub fn next(&mut self, spellings: &[&str]) -> Option<T> {
        let fits = |pattern: &str| spellings.iter().any(|call| matches(pattern, call));
        let (_, replies) = self.0.iter_mut().rfind(|(pattern, _)| fits(pattern))?;
        match replies.as_slice() {
            [last] => Some(last.clone()),
            _ => Some(replies.remove(0)),
        }
    }
}

/// `*` stands for any text, and nothing else is special: command lines and URLs are full of `?` and `{`.
fn matches(pattern: &str, text: &str) -> bool {
    let Some((first, rest)) = pattern.split_once('*') else {
        return pattern == text;
    };
    let (middle, last) = rest.rsplit_once('*').unwrap_or(("", rest));
    let inner = text
        .strip_prefix(first)
        .and_then(|text| text.strip_suffix(last));
    inner.is_some_and(|inner| {
        let mut parts = middle.split('*');
        parts
            .try_fold(inner, |left, part| Some(left.split_once(part)?.1))
            .is_some()
    })
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    #[test]
    fn the_closest_pattern_answers_and_its_last_reply_repeats() {
        let typed = [
            ("git *", vec![1]),
            ("git log*", vec![2]),
            ("git log", vec![3, 4]),
        ];
        let mut replies = Replies::of(
            &typed
                .map(|(key, list)| (key.to_owned(), Several(list)))
                .into(),
        );
        let calls = [
            "git log",
            "git log -1",
            "git log",
            "git log",
            "git diff",
            "gh",
        ];
        let given = calls.map(|call| replies.next(&[call]));
        assert_eq!(given, [Some(3), Some(2), Some(4), Some(4), Some(1), None]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_pattern_matches_as_its_regex_does(pattern in "[aé?*]{0,5}", text in "[aé?]{0,5}") {
            let regex = format!("^{}$", regex::escape(&pattern).replace(r"\*", ".*"));
            prop_assert_eq!(matches(&pattern, &text), regex::Regex::new(&regex).unwrap().is_match(&text));
        }
    }
}
