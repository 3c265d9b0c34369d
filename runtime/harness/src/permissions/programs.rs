//! The everyday programs whose effects are known: those that only read, and those that only
//! change the files that they are given.

use modhost_shell::{Args, Command, Options, Word};

use super::git;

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

static READERS: [Reader; 10] = [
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
         exclude-dir= exclude-from= d|directories= r|recursive R|dereference-recursive \
         label= U|binary binary-files= D|devices= group-separator=",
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
         T|type-not= r|replace= files pre= hostname-bin= ignore-file= z|search-zip L|follow \
         E|encoding= j|threads= M|max-columns= d|max-depth= maxdepth= max-filesize= color= colors= \
         sort= sortr= iglob= pre-glob= type-add= type-clear= engine= context-separator= \
         field-context-separator= field-match-separator= path-separator= dfa-size-limit= \
         regex-size-limit= hyperlink-format=",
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

/// The actions with which `find` does more than list.
const FIND_ACTIONS: [&str; 9] = [
    "-delete", "-exec", "-ok", "-fprint", "-fls", "-files0", "-L", "-H", "-follow",
];

/// What a program does, where that is known.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Habit {
    Reads,
    /// It also shows what is in the folders that it is given.
    Searches,
    /// It shows what is or was in any file of the repository.
    ShowsHistory,
    Edits,
}

pub(super) fn habit(command: &Command) -> Option<Habit> {
    let (program, args) = (command.written.text(), command.args.as_slice());
    if SILENT.contains(&program) {
        return Some(Habit::Reads);
    }
    let is_sure = !args.iter().any(may_become_option);
    let reads = match program {
        "find" => is_sure && !finds_and_acts(command),
        "git" => return git::habit(args).filter(|_| is_sure),
        // With other words, `date` sets the clock, and `test` and `printf` reach variables.
        "date" => args
            .iter()
            .all(|arg| arg.text().starts_with('+') && !arg.may_split() || arg == "-u"),
        "test" | "[" => is_sure && !args.iter().any(|arg| arg == "-v"),
        "printf" => args.first().is_some_and(is_plain_format),
        _ if EDITORS.contains(&program) => {
            // After `--`, such a word is a path that no one has judged.
            let hides_path = |arg: &Word| arg.text().starts_with('-') && arg.text().contains('/');
            let is_plain = (is_sure || program == "rm") && !args.iter().any(hides_path);
            return is_plain.then_some(Habit::Edits);
        }
        _ => return habit_of_reader(program, args, is_sure),
    };
    reads.then_some(Habit::Reads)
}

/// What is computed, or matches a file's name, could turn out to be an option.
fn may_become_option(arg: &Word) -> bool {
    !arg.is_literal() || arg.is_pattern() && arg.text().starts_with(['*', '?', '[', '{', '-'])
}

fn reader_named(program: &str) -> Option<&'static Reader> {
    READERS
        .iter()
        .find(|reader| reader.names.contains(&program))
}

/// A reader's arguments, sorted. None for another program.
pub(super) fn arguments_of_reader(command: &Command) -> Option<Args> {
    Some(Options::gnu(reader_named(&command.program)?.options).read(&command.args))
}

fn habit_of_reader(program: &str, args: &[Word], is_sure: bool) -> Option<Habit> {
    let reader = reader_named(program)?;
    let given = Options::gnu(reader.options).read(args);
    // No option makes these write or run anything, so a file's name may be taken for one.
    let is_meek = matches!(program, "wc" | "du" | "grep") && args.iter().all(Word::is_literal);
    if given.has_any(reader.more) || !(reader.more.is_empty() || is_sure || is_meek) {
        return None;
    }
    match program {
        "sed" => habit_of_sed(&given),
        "uniq" if given.operands.len() > 1 || args.iter().any(Word::is_pattern) => None,
        "rg" | "diff" => Some(Habit::Searches),
        _ if given.has("recursive") => Some(Habit::Searches),
        _ => Some(Habit::Reads),
    }
}

fn habit_of_sed(given: &Args) -> Option<Habit> {
    let first = given.operands.first().filter(|_| !given.has("expression"));
    let is_plain = given.values("expression").chain(first).all(is_plain_sed);
    // A backup's suffix can name a file anywhere.
    let stays = given
        .values("in-place")
        .all(|suffix| !suffix.text().contains(['/', '*']));
    let habit = if given.has("in-place") {
        Habit::Edits
    } else {
        Habit::Reads
    };
    (is_plain && stays).then_some(habit)
}

/// Whether `printf` has no option, and no conversion but `%s` and `%d`.
fn is_plain_format(format: &Word) -> bool {
    let mut conversions = format.text().split('%').skip(1);
    format.is_literal()
        && !format.is_pattern()
        && !format.text().starts_with('-')
        && conversions.all(|rest| rest.starts_with(['s', 'd']))
}

pub(super) fn finds_and_acts(command: &Command) -> bool {
    let acts = |arg: &Word| {
        FIND_ACTIONS
            .iter()
            .any(|action| arg.text().starts_with(action))
    };
    command.program == "find" && command.args.iter().any(acts)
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
