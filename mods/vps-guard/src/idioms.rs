//! Computed words whose meaning is plain from how they are written.

use modhost_sdk::shell::{Command, Docker, Folder, Git, Word};

const CURRENT_BRANCH: &[&str] = &[
    "git branch --show-current",
    "git rev-parse --abbrev-ref HEAD",
    "git symbolic-ref HEAD",
    "git symbolic-ref --short HEAD",
    "git symbolic-ref --short -q HEAD",
];
const WORK_TREE: &str = "git rev-parse --show-toplevel";

/// The text of a refspec, with `HEAD` for `$(git branch --show-current)` and its kin.
pub fn refspec(word: &Word) -> &str {
    let is_current = word
        .printed_by()
        .is_some_and(|command| CURRENT_BRANCH.contains(&command));
    match word.text().strip_suffix(Word::COMPUTED) {
        Some("" | "HEAD:") if is_current => "HEAD",
        _ => word.text(),
    }
}

/// The option in `${FORCE:+--force}` or `${FLAGS:--v}`, unless it would excuse its command.
pub fn possible_option(word: &Word) -> Option<Word> {
    let written = word.variable().filter(|_| word.prefix().is_empty())?;
    let (_, option) = written.split_once(['+', '-', '='])?;
    let excuses =
        matches!(option, "-n" | "-h" | "--dry-run" | "--help") || option.starts_with("--no-");
    (option.starts_with('-') && !option.contains(' ') && !excuses).then(|| option.into())
}

/// Whether a computed program may be compose: it is, unless its variable's name says otherwise.
pub fn may_be_compose(program: &Word) -> bool {
    program.variable().is_none_or(|name| {
        let written = format!(
            "{name} {} {program}",
            program.printed_by().unwrap_or_default()
        )
        .to_lowercase();
        Docker::PROGRAMS
            .iter()
            .chain(&["compose"])
            .any(|hint| written.contains(hint))
            || written
                .split(|c: char| !c.is_alphanumeric())
                .any(|part| part.starts_with("dc"))
    })
}

/// A folder in the work tree that `git` acts on. It is the last of `commands`.
pub fn work_tree(git: &Git, commands: &[Command]) -> Folder {
    match &git.git_dir {
        Some(folder) => folder.join(&"..".into()),
        None if git.folder == Folder::Unknown => top_level(commands).unwrap_or(Folder::Unknown),
        None => git.folder.clone(),
    }
}

/// Where `git rev-parse --show-toplevel` ran, if the last move was to the folder that it printed.
fn top_level(commands: &[Command]) -> Option<Folder> {
    // A long line would otherwise be searched once for each of its commands.
    const NEARBY: usize = 64;
    let nearby = || commands.iter().rev().take(NEARBY);
    let target =
        nearby()
            .enumerate()
            .find_map(|(back, command)| match command.program.as_str() {
                "cd" | "pushd" | "popd" | "set-location" | "push-location" | "pop-location" => {
                    Some(command.args.last())
                }
                _ if back == 0 && command.args.first()? == "-C" => Some(command.args.get(1)),
                _ => None,
            })??;
    if target.printed_by() != Some(WORK_TREE) || *target != *Word::computed().text() {
        return None;
    }
    let asked = nearby().find(|command| command.is(WORK_TREE.split(' ')))?;
    Some(asked.folder.clone())
}
