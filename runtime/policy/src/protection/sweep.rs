//! What a command does to the files that a search hands it.

use std::path::Path;

use modhost_shell::{Command, Word};

use super::targets::Reach;
use crate::disk;

/// How many files, and how much of each, to look through before taking a text to be there.
const MOST_FILES: usize = 64;
const MOST_BYTES: usize = 1 << 20;

pub(super) struct Sweep {
    /// Whether it would lose or rewrite whatever it is handed. Changing modes across a whole
    /// project, or running a script over it, is not aimed at a guard.
    pub harms_any_file: bool,
    /// Whether it does anything to a folder that has files in it.
    pub takes_folders: bool,
    /// For a plain search and replace, text that a file must hold to be changed.
    needs: Option<String>,
}

impl Sweep {
    pub fn by(command: &Command, reach: Reach) -> Self {
        let args = command.args.iter();
        let mut flags = args.filter_map(|arg| arg.text().strip_prefix('-'));
        let program = command.program.as_str();
        let sets_modes = matches!(program, "chmod" | "chown" | "chgrp" | "chattr" | "setfacl");
        let replaces = matches!(program, "sed" | "gsed" | "perl");
        Self {
            harms_any_file: match program {
                "chmod" | "chown" | "chgrp" | "touch" => false,
                "perl" | "ruby" => flags.any(|letters| letters.contains('i')),
                _ => true,
            },
            takes_folders: reach == Reach::Tree || sets_modes,
            needs: replaces.then(|| replaced_text(command)).flatten(),
        }
    }

    /// Whether it leaves a file, or all the files in a folder, with the bytes that they have now.
    pub fn spares(&self, place: &Path) -> bool {
        let Some(text) = &self.needs else {
            return false;
        };
        let mut waiting = vec![place.to_owned()];
        for _ in 0..MOST_FILES {
            let Some(path) = waiting.pop() else {
                return true;
            };
            let lacks = |bytes: Vec<u8>| !String::from_utf8_lossy(&bytes).contains(text);
            if let Ok(entries) = path.read_dir() {
                waiting.extend(entries.flatten().take(MOST_FILES).map(|entry| entry.path()));
            } else if path.exists() && !disk::read(&path, MOST_BYTES).is_ok_and(lacks) {
                return false;
            }
        }
        false
    }
}

/// Part of `old`, if all that a `sed` or `perl` does is one `s/old/new/` of plain text.
fn replaced_text(command: &Command) -> Option<String> {
    let args = command
        .args
        .iter()
        .filter(|arg| !super::is_fed(arg) && !arg.text().is_empty());
    let args: Vec<&str> = args.map(Word::literal).collect::<Option<_>>()?;
    let (flags, scripts): (Vec<_>, Vec<_>) = args.into_iter().partition(|arg| arg.starts_with('-'));
    let letters = flags
        .iter()
        .map(|flag| flag.split_once("i.").map_or(*flag, |(before, _)| before));
    let letters: String = letters.collect();
    // `sed -n`, and `perl` without `-p`, would empty each file.
    let prints = letters.contains('p') == (command.program == "perl");
    if !prints || !letters.chars().all(|letter| "-eEipr".contains(letter)) {
        return None;
    }
    let [script] = scripts[..] else {
        return None;
    };
    let delimiter = script
        .strip_prefix('s')?
        .chars()
        .next()
        .filter(|c| "/|#,:".contains(*c))?;
    let ["s", old, new, "" | "g"] = script.split(delimiter).collect::<Vec<_>>()[..] else {
        return None;
    };
    let old = old.replace("\\.", ".");
    let is_plain = |c: char| c.is_alphanumeric() || " _-.".contains(c);
    let longest = old.split('.').max_by_key(|part| part.len())?;
    (old.chars().chain(new.chars()).all(is_plain)).then(|| longest.to_owned())
}
