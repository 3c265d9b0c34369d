//! What the word at the cursor could become: a `/command`, an `@file`, or an earlier prompt.

use nucleo_matcher::{
    Config, Matcher,
    pattern::{AtomKind, CaseMatching, Normalization, Pattern},
};

use super::Draft;
use crate::Command;

const MOST_OFFERS: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Command,
    File,
    Earlier,
}

pub struct Offer {
    pub text: String,
    pub detail: String,
}

#[derive(Default)]
pub struct Completion {
    commands: Vec<Command>,
    files: Vec<String>,
    /// During a search of the history: its prompts, newest first.
    earlier: Option<Vec<String>>,
    /// What is being completed, and the word so far.
    word: Option<(Kind, String)>,
    pub offers: Vec<Offer>,
    pub selected: usize,
}

impl Completion {
    pub fn set_commands(&mut self, commands: Vec<Command>, draft: &Draft) {
        if commands != self.commands {
            self.commands = commands;
            self.offer_again(Kind::Command, draft);
        }
    }

    pub fn set_files(&mut self, files: Vec<String>, draft: &Draft) {
        if files != self.files {
            self.files = files;
            self.offer_again(Kind::File, draft);
        }
    }

    fn offer_again(&mut self, kind: Kind, draft: &Draft) {
        if self.word.take_if(|word| word.0 == kind).is_some() {
            self.follow(draft);
        }
    }

    pub fn search(&mut self, history: &[String]) {
        let mut seen = std::collections::HashSet::new();
        let newest_first = history.iter().rev().filter(|text| seen.insert(*text));
        self.earlier = Some(newest_first.cloned().collect());
    }

    pub fn is_searching(&self) -> bool {
        self.earlier.is_some()
    }

    pub fn is_open(&self) -> bool {
        !self.offers.is_empty() || self.is_searching()
    }

    pub fn is_of_files(&self) -> bool {
        matches!(self.word, Some((Kind::File, _)))
    }

    /// It stays closed until the word changes.
    pub fn close(&mut self, draft: &Draft) {
        (self.earlier, self.offers) = (None, Vec::new());
        self.word = word_at_cursor(draft);
    }

    pub fn select(&mut self, is_back: bool) {
        let count = self.offers.len().max(1);
        self.selected = (self.selected + if is_back { count - 1 } else { 1 }) % count;
    }

    /// Brings the offers up to date with the draft.
    pub fn follow(&mut self, draft: &Draft) {
        let word = match self.earlier {
            Some(_) => Some((Kind::Earlier, draft.text())),
            None => word_at_cursor(draft),
        };
        if word != self.word {
            self.offers = word
                .as_ref()
                .map(|word| self.find(word))
                .unwrap_or_default();
            (self.word, self.selected) = (word, 0);
        }
    }

    fn find(&self, (kind, word): &(Kind, String)) -> Vec<Offer> {
        let bare = |text: &String| Offer {
            text: text.clone(),
            detail: String::new(),
        };
        match kind {
            Kind::Command => {
                let mut found = self.commands.iter().collect::<Vec<_>>();
                found.retain(|command| command.name.contains(word.as_str()));
                found.sort_by_key(|one| (one.name != *word, !one.name.starts_with(word.as_str())));
                let offer = |command: &Command| Offer {
                    text: format!("/{}", command.name),
                    detail: command.description.clone(),
                };
                found.into_iter().map(offer).collect()
            }
            Kind::File => {
                let (case, accents) = (CaseMatching::Smart, Normalization::Smart);
                let pattern = Pattern::new(word, case, accents, AtomKind::Fuzzy);
                let mut matcher = Matcher::new(Config::DEFAULT.match_paths());
                let found = pattern.match_list(&self.files, &mut matcher).into_iter();
                found
                    .take(MOST_OFFERS)
                    .map(|(file, _)| bare(file))
                    .collect()
            }
            Kind::Earlier => {
                let (word, all) = (word.to_lowercase(), self.earlier.iter().flatten());
                let found = all.filter(|text| text.to_lowercase().contains(&word));
                found.take(MOST_OFFERS).map(bare).collect()
            }
        }
    }

    /// Puts the selected offer in the draft, and says whether that made a command which can be sent.
    pub fn accept(&mut self, draft: &mut Draft) -> bool {
        let (Some((kind, word)), Some(offer)) = (&self.word, self.offers.get(self.selected)) else {
            self.close(draft);
            return false;
        };
        let (kind, typed, text) = (*kind, word.chars().count(), &offer.text);
        match kind {
            Kind::Command => draft.replace_before(typed + 1, &format!("{text} ")),
            Kind::File if text.contains(' ') => {
                draft.replace_before(typed, &format!("\"{text}\" "))
            }
            Kind::File => draft.replace_before(typed, &format!("{text} ")),
            Kind::Earlier => *draft = Draft::with(text),
        }
        self.close(draft);
        kind == Kind::Command
    }
}

fn word_at_cursor(draft: &Draft) -> Option<(Kind, String)> {
    let before = draft.before_cursor();
    let word = before.rsplit(char::is_whitespace).next()?;
    match word.split_at_checked(1)? {
        ("/", name) if draft.area.lines() == [word] => Some((Kind::Command, name.to_owned())),
        ("@", path) if !draft.is_shell_command() => Some((Kind::File, path.to_owned())),
        _ => None,
    }
}
