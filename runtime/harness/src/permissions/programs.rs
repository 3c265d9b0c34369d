//! The everyday programs whose effects are known: those that only read, and those that only
//! change the files that they are given.

use modhost_shell::{Command, Git, Options, Word};

/// They open no file.
const SILENT: [&str; 15] = [
    "echo", "pwd", "true", "false", ":", "which", "whoami", "id", "uname", "basename", "dirname",
    "seq", "sleep", "tr", "exit",
];

/// What `acceptEdits` lets through, within the working folders.
const EDITORS: [&str; 6] = ["mkdir", "touch", "rm", "rmdir", "mv", "cp"];

/// A program that reads the files that it is given.
struct Reader {
    names: &'static [&'static str],
    /// Its options that take a value, and those in `more`.
    options: &'static str,
    /// The options with which it writes, runs a program or reads files that are not its operands.
    more: &'static [&'static str],
}

const fn reader(
    names: &'static [&'static str],
    options: &'static str,
    more: &'static [&'static str],
) -> Reader {
    Reader {
        names,
        options,
        more,
    }
}

const READERS: [Reader; 10] = [
    reader(
        &[
            "cat", "tac", "nl", "ls", "stat", "cmp", "comm", "paste", "od", "realpath", "readlink",
            "cd",
        ],
        "",
        &[],
    ),
    reader(&["head", "tail"], "n|lines= c|bytes=", &[]),
    reader(
        &["cut"],
        "d|delimiter= f|fields= c|characters= b|bytes=",
        &[],
    ),
    reader(
        &["wc", "du"],
        "files0-from= X|exclude-from=",
        &["files0-from", "exclude-from"],
    ),
    reader(
        &["diff"],
        "r|recursive from-file= to-file= X|exclude-from=",
        &["recursive", "from-file", "to-file", "exclude-from"],
    ),
    reader(
        &["sort"],
        "k|key= t|field-separator= o|output= T|temporary-directory= compress-program= files0-from= random-source=",
        &[
            "output",
            "temporary-directory",
            "compress-program",
            "files0-from",
            "random-source",
        ],
    ),
    reader(&["uniq"], "", &[]),
    reader(
        &["grep", "egrep", "fgrep"],
        "e|regexp= f|file= m|max-count= A|after-context= B|before-context= C|context= include= exclude= \
         exclude-dir= exclude-from= d|directories= r|recursive R|dereference-recursive",
        &[
            "file",
            "exclude-from",
            "directories",
            "dereference-recursive",
        ],
    ),
    reader(
        &["rg"],
        "e|regexp= f|file= m|max-count= A|after-context= B|before-context= C|context= g|glob= t|type= \
         T|type-not= r|replace= files pre= hostname-bin= ignore-file= z|search-zip L|follow",
        &[
            "file",
            "pre",
            "hostname-bin",
            "ignore-file",
            "search-zip",
            "follow",
        ],
    ),
    reader(
        &["sed"],
        "e|expression= f|file= i|in-place=? l|line-length=",
        &["file"],
    ),
];

/// They show a file too, but can do more, and so are never run unasked.
const VIEWERS: [&str; 11] = [
    "less", "more", "bat", "strings", "xxd", "hexdump", "base64", "awk", "jq", "source", ".",
];

/// The actions with which `find` does more than list.
const FIND_ACTIONS: [&str; 9] = [
    "-delete", "-exec", "-ok", "-fprint", "-fls", "-files0", "-L", "-H", "-follow",
];

const GIT_READERS: [&str; 11] = [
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
const GIT_ACTIONS: [&str; 7] = [
    "--ou",
    "--ext",
    "--textc",
    "--no-in",
    "--cont",
    "--show-sig",
    "--help",
];

/// What a program does, where that is known.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Habit {
    Reads,
    /// It also shows what is in files that it is not given by name.
    Searches,
    Edits,
}

pub(super) fn habit(command: &Command) -> Option<Habit> {
    let (program, args) = (command.written.text(), command.args.as_slice());
    if SILENT.contains(&program) {
        return Some(Habit::Reads);
    }
    // What is computed, or matches a file's name, could turn out to be an option.
    let may_be_option = |arg: &Word| {
        !arg.is_literal() || arg.is_pattern() && arg.text().starts_with(['*', '?', '[', '{', '-'])
    };
    let is_sure = !args.iter().any(may_be_option);
    match program {
        "find" => (is_sure && !finds_and_acts(command)).then_some(Habit::Reads),
        // With other words, `date` sets the clock or reads a file, and `test` evaluates a subscript.
        "date" => args
            .iter()
            .all(|arg| arg.text().starts_with('+') && !arg.may_split() || arg == "-u")
            .then_some(Habit::Reads),
        "test" | "[" => (is_sure && !args.iter().any(|arg| arg == "-v")).then_some(Habit::Reads),
        "git" => (is_sure && git_only_reads(args)).then_some(Habit::Reads),
        "printf" => args
            .first()
            .is_some_and(|first| {
                first.is_literal() && !first.text().starts_with('-') && !first.text().contains("%n")
            })
            .then_some(Habit::Reads),
        _ if EDITORS.contains(&program) => (is_sure || program == "rm").then_some(Habit::Edits),
        _ => {
            let reader = READERS
                .iter()
                .find(|reader| reader.names.contains(&program))?;
            let given = Options::gnu(reader.options).read(args);
            if !reader.more.is_empty()
                && (given.has_any(reader.more) || !is_sure && program != "wc")
            {
                return None;
            }
            match program {
                "sed" => {
                    let first = given.operands.first().filter(|_| !given.has("expression"));
                    let is_plain = given.values("expression").chain(first).all(is_plain_sed);
                    // A backup's suffix can name a file anywhere.
                    let stays = given
                        .values("in-place")
                        .all(|suffix| !suffix.text().contains(['/', '*']));
                    (is_plain && stays).then_some(if given.has("in-place") {
                        Habit::Edits
                    } else {
                        Habit::Reads
                    })
                }
                "uniq" if given.operands.len() > 1 || !is_sure => None,
                "rg" | "diff" => Some(Habit::Searches),
                _ if given.has("recursive") => Some(Habit::Searches),
                _ => Some(Habit::Reads),
            }
        }
    }
}

pub(super) fn finds_and_acts(command: &Command) -> bool {
    let acts = |arg: &Word| {
        FIND_ACTIONS
            .iter()
            .any(|action| arg.text().starts_with(action))
    };
    command.program == "find" && command.args.iter().any(acts)
}

fn git_only_reads(args: &[Word]) -> bool {
    let words: Vec<_> = args.iter().map(Word::text).collect();
    let acts = |word: &&str| GIT_ACTIONS.iter().any(|action| word.starts_with(action));
    let lists = |word: &&str| {
        matches!(
            *word,
            "-a" | "-r" | "-v" | "-vv" | "--list" | "--show-current"
        )
    };
    match words.strip_prefix(&["--no-pager"]).unwrap_or(&words) {
        ["branch" | "remote" | "tag", rest @ ..] => rest.iter().all(lists),
        ["stash" | "worktree", "list"] => true,
        [subcommand, rest @ ..] => GIT_READERS.contains(subcommand) && !rest.iter().any(acts),
        [] => false,
    }
}

/// Whether a script is one `p` or `d` on numbered lines, or one `s` that neither writes nor runs.
fn is_plain_sed(script: &Word) -> bool {
    let command = script
        .text()
        .trim_start_matches(|c: char| c.is_ascii_digit() || c == ',' || c == '$');
    let mut letters = command.chars();
    match (letters.next(), letters.next()) {
        (Some('p' | 'd'), None) => true,
        (Some('s'), Some(divider @ ('/' | '|' | '#' | ',' | '@'))) => {
            let parts: Vec<_> = letters.as_str().split(divider).collect();
            let is_flag = |c: char| c.is_ascii_digit() || "gpiI".contains(c);
            !command.contains('\n')
                && matches!(parts[..], [_, _, flags] if flags.chars().all(is_flag))
        }
        _ => false,
    }
}

/// The words that name what a command reads.
pub(super) fn files_read(command: &Command) -> Vec<Word> {
    let (program, args) = (command.program.as_str(), command.args.as_slice());
    let operands = || Options::gnu("").read(args).operands;
    match program {
        "cd" => match operands().pop() {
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
        "git" => {
            let shown = Git::of(command)
                .filter(|git| matches!(git.subcommand.text(), "diff" | "show" | "blame" | "log"));
            let words = shown.map_or(Vec::new(), |git| Options::gnu("").read(&git.args).operands);
            // `HEAD:path` is a file too.
            let path = |word: Word| {
                word.text()
                    .split_once(':')
                    .map(|(_, path)| path.into())
                    .unwrap_or(word)
            };
            words.into_iter().map(path).collect()
        }
        "cp" | "mv" => {
            let mut given = Options::gnu("t|target-directory= S|suffix=").read(args);
            if !given.has("target-directory") {
                given.operands.pop();
            }
            given.operands
        }
        _ if VIEWERS.contains(&program) => {
            operands().split_off(usize::from(matches!(program, "awk" | "jq")).min(operands().len()))
        }
        _ => {
            let Some(reader) = READERS
                .iter()
                .find(|reader| reader.names.contains(&program))
            else {
                return Vec::new();
            };
            let given = Options::gnu(reader.options).read(args);
            let has_script = matches!(program, "grep" | "egrep" | "fgrep" | "rg" | "sed")
                && !given.has_any(&["regexp", "expression", "file", "files"]);
            let files = given.operands.iter().skip(usize::from(has_script));
            files.chain(given.values("file")).cloned().collect()
        }
    }
}

pub(super) fn folders_made(command: &Command) -> Vec<Word> {
    match command.program.as_str() {
        "mkdir" => Options::gnu("m|mode=").read(&command.args).operands,
        _ => Vec::new(),
    }
}
