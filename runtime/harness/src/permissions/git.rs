//! The git commands that only read.

use modhost_shell::Word;

use super::programs::Habit;

const READERS: [&str; 11] = [
    "status",
    "diff",
    "log",
    "show",
    "blame",
    "rev-parse",
    "rev-list",
    "ls-files",
    "merge-base",
    "describe",
    "shortlog",
];

/// The starts of the options with which those write, run a program or read outside the repository.
const ACTIONS: [&str; 7] = [
    "--ou",
    "--ext",
    "--textc",
    "--no-in",
    "--cont",
    "--show-sig",
    "--help",
];

/// The starts of the long options that ask for a patch.
const PATCHES: [&str; 11] = [
    "patch",
    "unified",
    "binary",
    "cc",
    "dd",
    "check",
    "diff-merges",
    "remerge",
    "word-diff",
    "color-words",
    "function",
];

/// The starts of those with which `git diff` shows none unasked.
const SUMMARIES: [&str; 5] = ["stat", "numstat", "shortstat", "name-", "quiet"];

pub(super) fn habit(args: &[Word]) -> Option<Habit> {
    let words: Vec<_> = args.iter().map(Word::text).collect();
    let acts = |word: &&str| ACTIONS.iter().any(|action| word.starts_with(action));
    let lists = |word: &&str| {
        matches!(
            *word,
            "-a" | "-r" | "-v" | "-vv" | "--list" | "--show-current"
        )
    };
    let words = words.strip_prefix(&["--no-pager"]).unwrap_or(&words);
    let only_reads = match words {
        ["branch" | "remote" | "tag", rest @ ..] => rest.iter().all(lists),
        ["stash" | "worktree", "list"] => true,
        [subcommand, rest @ ..] => READERS.contains(subcommand) && !rest.iter().any(acts),
        [] => false,
    };
    only_reads.then(|| match shows_patches(words) {
        true => Habit::ShowsHistory,
        false => Habit::Reads,
    })
}

fn shows_patches(words: &[&str]) -> bool {
    let has = |letters: &str, starts: &[&str]| {
        words.iter().any(|word| match word.strip_prefix("--") {
            Some(name) => starts.iter().any(|start| name.starts_with(start)),
            None => word.starts_with('-') && word.contains(|letter| letters.contains(letter)),
        })
    };
    match words {
        ["status", ..] => has("v", &["v"]),
        ["diff", ..] if !has("", &SUMMARIES) => true,
        ["diff" | "log", ..] => has("cmpuLUW", &PATCHES),
        // Given a blob, it prints it whatever the options say.
        ["show", ..] => true,
        _ => false,
    }
}
