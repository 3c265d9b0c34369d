//! Whether the files that a `find` picks include protected ones.

use modhost_shell::{Folder, Word};

use super::Hit;
use super::targets::{Reach, Targets, matches_name};
use crate::package::{MANIFEST_FILE, WASM_FILE};

/// The words that pick no files, so that a `find` with only these takes all that it meets.
const NEUTRAL: &str = "-depth -mindepth -xdev -mount -print -print0 -delete -type -follow";

/// A search from inside a protected folder counts whatever it looks for. One from above counts if it
/// picks a protected file by name or, where `sweeps` count, takes everything. Tests of age, size and
/// the like are taken to be about something else.
pub(super) fn reaches(
    args: &[Word],
    folder: &Folder,
    sweeps: bool,
    targets: &Targets,
) -> Option<Hit> {
    let is_test = |arg: &Word| arg.text().starts_with(['-', '(', '!']);
    let flags = args
        .iter()
        .take_while(|arg| matches!(arg.text(), "-H" | "-L" | "-P"));
    let args = &args[flags.count()..];
    let (starts, tests) = args.split_at(args.iter().position(is_test).unwrap_or(args.len()));
    let is_action = |arg: &Word| arg.text().starts_with("-exec") || arg.text().starts_with("-ok");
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

    let here = [Word::from(".")];
    let starts = if starts.is_empty() { &here } else { starts };
    starts.iter().find_map(|start| {
        let reach = if takes_all && sweeps {
            Reach::Tree
        } else {
            Reach::File
        };
        let by_name = || {
            let start = targets.real(start, folder)?;
            targets.beneath(&start).find_map(|(place, kind)| {
                let inside = [MANIFEST_FILE, WASM_FILE].map(|name| place.join(name));
                let mut paths = place.ancestors().take_while(|path| *path != start);
                let is_picked = |path: &std::path::Path| {
                    let name = path.file_name().unwrap_or_default();
                    let picks = |pattern: &&str| *pattern != "*" && matches_name(pattern, name);
                    names.iter().any(picks) && path.exists()
                };
                let is_picked = paths.any(is_picked) || inside.iter().any(|path| is_picked(path));
                (is_picked && place.exists()).then(|| (place.clone(), *kind))
            })
        };
        targets.word(start, folder, reach).or_else(by_name)
    })
}
