//! What a command prints, where its words alone say so.

use crate::syntax::escapes;
use crate::{Command, Word};

/// `printf` repeats its format for each argument. It is not followed past this length.
const MAX_PRINTED: usize = crate::limits::MAX_LENGTH;

pub fn output(command: &Command) -> Option<String> {
    let args = command.args.as_slice();

    match (command.program.as_str(), args) {
        ("echo" | "write-output" | "write", _) => Some(echo(args)),
        ("printf", [dashes, format, values @ ..]) if dashes == "--" => printf(format, values),
        ("printf", [format, values @ ..]) => printf(format, values),
        ("cat", [path]) => command.text_of(path).map(|text| text.text().to_owned()),
        ("cat", []) | ("tee" | "out-string", _) => {
            command.stdin.as_ref().map(|text| text.text().to_owned())
        }
        // The folder is not known, but the program's name is.
        ("which", [name]) => Some(format!("{}/{}\n", Word::COMPUTED, name.text())),
        ("command", [option, name]) if option == "-v" => {
            Some(format!("{}/{}\n", Word::COMPUTED, name.text()))
        }
        ("" | "cd" | "set" | "export" | "true" | ":", _) => Some(String::new()),
        _ => None,
    }
}

fn echo(args: &[Word]) -> String {
    let is_option = |arg: &&Word| {
        arg.text().strip_prefix('-').is_some_and(|letters| {
            !letters.is_empty() && letters.chars().all(|c| "neE".contains(c))
        })
    };
    let (options, words) = args.split_at(args.iter().take_while(is_option).count());
    let has = |letter| options.iter().any(|option| option.text().contains(letter));
    let text = Word::join(words);
    let text = if has('e') {
        escapes::decode(text.text())
    } else {
        text.text().to_owned()
    };
    if has('n') { text } else { text + "\n" }
}

fn printf(format: &Word, values: &[Word]) -> Option<String> {
    let format = escapes::decode(format.text());
    let mut values = values.iter().map(Word::text);
    let mut printed = String::new();
    loop {
        let left = values.len();
        let mut rest = format.as_str();
        while let Some((text, directive)) = rest.split_once('%') {
            printed.push_str(text);
            let (letter, after) = directive.split_at_checked(1)?;
            match letter {
                "%" => printed.push('%'),
                "s" | "d" => printed.push_str(values.next().unwrap_or_default()),
                "b" => printed.push_str(&escapes::decode(values.next().unwrap_or_default())),
                _ => return Some(format!("{printed}{}\n", Word::COMPUTED)),
            }
            rest = after;
        }
        printed.push_str(rest);
        if values.len() == 0 || values.len() == left {
            return Some(printed);
        }
        if printed.len().max(format.len().saturating_mul(values.len())) > MAX_PRINTED {
            return None;
        }
    }
}
