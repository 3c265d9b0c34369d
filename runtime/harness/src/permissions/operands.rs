//! Which of a command's words name files. The policy crate knows most of those that are changed.

use modhost_shell::{Command, Git, Options, Word};

use super::programs::arguments_of_reader;

/// They show the files that they are given, but can do more, and so are never run unasked.
const VIEWERS: [&str; 9] = [
    "less", "more", "bat", "strings", "xxd", "hexdump", "base64", "source", ".",
];

pub(super) fn files_read(command: &Command) -> Vec<Word> {
    let (program, args) = (command.program.as_str(), command.args.as_slice());
    match program {
        "cd" => match operands(args).pop() {
            Some(target) if target == "-" => vec![Word::computed()],
            target => vec![target.unwrap_or_else(|| "~".into())],
        },
        "find" => {
            let args = args
                .iter()
                .skip_while(|arg| matches!(arg.text(), "-P" | "-L" | "-H" | "--"));
            args.take_while(|arg| !arg.text().starts_with(['-', '(', '!']))
                .cloned()
                .collect()
        }
        "git" => Git::of(command).map(shown_by_git).unwrap_or_default(),
        "cp" | "mv" => {
            let mut given = Options::gnu("t|target-directory= S|suffix=").read(args);
            if !given.has("target-directory") {
                given.operands.pop();
            }
            given.operands
        }
        "awk" | "jq" => operands(args).into_iter().skip(1).collect(),
        _ if VIEWERS.contains(&program) => operands(args),
        _ => arguments_of_reader(command).map_or(Vec::new(), |given| {
            let has_script = matches!(program, "grep" | "egrep" | "fgrep" | "rg" | "sed")
                && !given.has_any(&["regexp", "expression", "file", "files"]);
            let files = given.operands.iter().skip(usize::from(has_script));
            let mut files: Vec<_> = files.cloned().collect();
            if files.is_empty() && (program == "rg" || given.has("recursive")) {
                files.push(".".into());
            }
            files.extend(given.values("file").cloned());
            files
        }),
    }
}

pub(super) fn folders_made(command: &Command) -> Vec<Word> {
    match command.program.as_str() {
        "mkdir" => Options::gnu("m|mode=").read(&command.args).operands,
        _ => Vec::new(),
    }
}

/// `HEAD:path` is a file too.
fn shown_by_git(git: Git) -> Vec<Word> {
    if !matches!(git.subcommand.text(), "diff" | "show" | "blame" | "log") {
        return Vec::new();
    }
    let path = |word: Word| {
        word.text()
            .split_once(':')
            .map(|(_, path)| path.into())
            .unwrap_or(word)
    };
    operands(&git.args).into_iter().map(path).collect()
}

fn operands(args: &[Word]) -> Vec<Word> {
    Options::gnu("").read(args).operands
}
