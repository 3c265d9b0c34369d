//! Whether the files that a `find` picks include protected ones.

use std::path::{Path, PathBuf};

use modhost_shell::{Folder, Word};

use super::targets::{Reach, Targets, matches_name};
use super::{Hit, Sweep};
use crate::package::{MANIFEST_FILE, WASM_FILE};

/// The words that pick no files, so that a `find` with only these takes all that it meets.
const NEUTRAL: &str = "-depth -mindepth -xdev -mount -print -print0 -delete -type -follow";

/// A search from inside a protected folder counts whatever it looks for. One from above counts if it
/// picks a protected file by name or takes everything, and the `sweep` would change that file.
/// Tests of age, size and
/// the like are taken to be about something else.
pub(super) fn reaches(
    args: &[Word],
    folder: &Folder,
    sweep: &Sweep,
    targets: &Targets,
) -> Option<Hit> {
    let is_test = |arg: &Word| arg.text().starts_with(['-', '(', '!']);
    let flags = args
        .iter()
        .take_while(|arg| matches!(arg.text(), "-H" | "-L" | "-P"));
    let args = &args[flags.count()..];
    let (starts, tests) = args.split_at(args.iter().position(is_test).unwrap_or(args.len()));
    let is_action = |arg: &Word| matches!(arg.text(), "-exec" | "-execdir" | "-ok" | "-okdir");
    let tests = &tests[..tests.iter().position(is_action).unwrap_or(tests.len())];
    let takes_all = tests.iter().enumerate().all(|(index, test)| {
        let is_odd_type = test == "-type" && tests.get(index + 1).is_some_and(|kind| kind != "f");
        !is_test(test) || NEUTRAL.split(' ').any(|word| test == word) && !is_odd_type
    });
    let is_wanted = |index: &usize| {
        let is_negated = *index > 0 && matches!(tests[index - 1].text(), "!" | "-not");
        let is_pruned = tests.get(index + 2).is_some_and(|next| next == "-prune");
        matches!(tests[*index].text(), "-name" | "-iname" | "-path") && !is_negated && !is_pruned
    };
    let wanted = (0..tests.len())
        .filter(is_wanted)
        .filter_map(|index| tests.get(index + 1));
    let names: Vec<&str> = wanted
        .filter_map(|name| name.text().rsplit('/').next())
        .collect();

    let has_choice = tests
        .iter()
        .any(|test| matches!(test.text(), "-o" | "-or" | "!" | "-not"));
    let is_files_only = tests
        .windows(2)
        .any(|pair| pair[0] == "-type" && pair[1] == "f");
    let takes_folders = sweep.takes_folders && (has_choice || !is_files_only);
    let is_picked = |path: &Path| {
        let name = path.file_name().unwrap_or_default();
        let picks = |pattern: &&str| *pattern != "*" && matches_name(pattern, name);
        names.iter().any(picks) && (path.is_file() || takes_folders && path.exists())
    };

    let here = [Word::from(".")];
    let starts = if starts.is_empty() { &here } else { starts };
    starts.iter().find_map(|start| {
        let real = targets.real(start, folder);
        let spares_all = |start| targets.beneath(start).all(|(place, _)| sweep.spares(place));
        if takes_all && sweep.harms_any_file && !real.as_deref().is_some_and(spares_all) {
            return targets.word(start, folder, Reach::Tree);
        }
        // A search of `dir/*` is no more aimed at what is there than one of `dir`.
        let start = match !takes_all && start.text().ends_with("/*") {
            true => &Word::from(start.text()),
            false => start,
        };
        let by_name = || {
            let start = real.as_deref()?;
            let is_hit = |(place, _): &&Hit| {
                let inside = [MANIFEST_FILE, WASM_FILE].map(|name| place.join(name));
                let above = place.ancestors().take_while(|path| *path != start);
                let mut paths = above.chain(inside.iter().map(PathBuf::as_path));
                paths.any(is_picked) && place.exists() && !sweep.spares(place)
            };
            targets.beneath(start).find(is_hit).cloned()
        };
        targets.word(start, folder, Reach::File).or_else(by_name)
    })
}
