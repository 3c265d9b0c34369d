//! Programs that run a command for each of many items.

use super::Launch;
use crate::{Command, Folder, Options, Word};

/// Up to this many known items are followed one by one. More are taken as one computed item.
const MAX_ITEMS: usize = 16;
/// The longest item, and the longest word, that is filled in with known text.
const MAX_FILLED: usize = 512;

pub fn find(command: &Command) -> Vec<Launch> {
    let mut launches = Vec::new();
    let mut rest = command.args.as_slice();
    while let Some(at) = rest
        .iter()
        .position(|word| matches!(word.text(), "-exec" | "-execdir" | "-ok" | "-okdir"))
    {
        let (action, words) = (&rest[at], &rest[at + 1..]);
        let ends = |at: &usize| {
            words[*at] == ";"
                || (words[*at] == "+" && words[..*at].last().is_some_and(|word| word == "{}"))
        };
        let (words, after) = words.split_at((0..words.len()).find(ends).unwrap_or(words.len()));
        let folder = action.text().ends_with("dir").then_some(Folder::Unknown);
        launches.extend(
            Launch::words(&fill(words, "{}", &Word::computed()))
                .map(|launch| launch.in_folder(folder)),
        );
        rest = after;
    }
    launches
}

pub fn xargs(command: &Command) -> Vec<Launch> {
    const OPTIONS: Options = Options::gnu(
        "0|null a|arg-file= d|delimiter= E= e|eof=? I= J= i|replace=? L= l|max-lines=? n|max-args= P|max-procs= \
         s|max-chars= process-slot-var= R= S= version",
    )
    .until_operand();
    let args = OPTIONS.read(&command.args);
    if args.operands.is_empty() || args.has_any(&["help", "version"]) {
        return Vec::new();
    }
    let input = plain_input(command).filter(|_| !args.has_any(&["null", "arg-file", "delimiter"]));
    let marker = ["I", "J", "replace"]
        .iter()
        .find(|name| args.has(name))
        .map(|name| args.value(name).map_or("{}", Word::text));
    let commands = match marker {
        Some(marker) => items(input.map(|text| text.lines().map(str::trim)))
            .iter()
            .map(|item| fill(&args.operands, marker, item))
            .collect(),
        None => {
            let items = items(input.map(str::split_whitespace));
            let size = args
                .value("max-args")
                .and_then(|size| size.text().parse().ok())
                .unwrap_or(MAX_ITEMS);
            items
                .chunks(size.max(1))
                .map(|items| [&args.operands, items].concat())
                .collect::<Vec<_>>()
        }
    };
    commands
        .iter()
        .filter_map(|words| Launch::words(words))
        .map(|launch| Launch {
            takes_stdin: true,
            ..launch
        })
        .collect()
}

pub fn parallel(command: &Command) -> Vec<Launch> {
    const OPTIONS: Options = Options::go(
        "j|P|jobs= n|max-args= N= L= I= a|arg-file= d|delimiter= C|colsep= S|sshlogin= delay= timeout= retries= \
         joblog= results= halt= tagstring= workdir= env= q|quote nonall dry-run version",
    )
    .until_operand();
    let args = OPTIONS.read(&command.args);
    if args.has_any(&["help", "version", "dry-run"]) {
        return Vec::new();
    }
    let end = args
        .operands
        .iter()
        .position(|word| word.text().starts_with(":::"));
    let (template, sources) = args.operands.split_at(end.unwrap_or(args.operands.len()));
    let marker = args.value("I").map_or("{}", Word::text);
    let launches = match (template, sources) {
        // With no command of its own, each item is one.
        ([], []) => Vec::from_iter(Launch::stdin(command, crate::Dialect::Bash)),
        ([], [_, scripts @ ..]) => scripts.chunks(1).filter_map(Launch::joined).collect(),
        _ => {
            let mut words = fill(template, marker, &Word::computed());
            if words == template && !args.has("nonall") {
                words.push(Word::computed());
            }
            Vec::from_iter(if args.has("quote") {
                Launch::words(&words)
            } else {
                Launch::joined(&words)
            })
        }
    };
    let remote = args.has("sshlogin");
    let folder = (remote || args.has("workdir")).then_some(Folder::Unknown);
    launches
        .into_iter()
        .map(|launch| Launch {
            remote,
            takes_stdin: true,
            folder: folder.clone(),
            ..launch
        })
        .collect()
}

/// The command's input, if it is known, short, and has none of xargs's own quoting.
fn plain_input(command: &Command) -> Option<&str> {
    let text = command.stdin.as_ref()?.literal()?;
    let length = command
        .args
        .iter()
        .map(|arg| arg.text().len() + 1)
        .sum::<usize>();
    (text.len().max(length) <= MAX_FILLED && !text.contains(['\'', '"', '\\'])).then_some(text)
}

fn items<'a>(known: Option<impl Iterator<Item = &'a str>>) -> Vec<Word> {
    let items: Vec<_> = known
        .into_iter()
        .flatten()
        .filter(|item| !item.is_empty())
        .map(Word::from)
        .collect();
    if (1..=MAX_ITEMS).contains(&items.len()) {
        return items;
    }
    let mut any = Word::computed();
    any.splits = true;
    vec![any]
}

fn fill(words: &[Word], marker: &str, item: &Word) -> Vec<Word> {
    let filled = |word: &Word| match word.text() {
        text if !marker.is_empty() && text.contains(marker) => {
            Word::from(&*text.replace(marker, item.text()))
        }
        _ => word.clone(),
    };
    words.iter().map(filled).collect()
}
