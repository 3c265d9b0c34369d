//! PowerShell, cmd and WSL. Their options are not getopt's: any case, and PowerShell's may be cut short.

use super::Launch;
use crate::{Command, Dialect, Folder, Options, Word};

/// Whether `word` is `-Name`, cut to no fewer than `shortest` letters.
fn is_parameter(word: &Word, name: &str, shortest: usize) -> bool {
    let given = word
        .text()
        .strip_prefix('-')
        .unwrap_or_default()
        .trim_start_matches('-');
    given.len() >= shortest
        && name
            .get(..given.len())
            .is_some_and(|start| start.eq_ignore_ascii_case(given))
}

fn is_any_parameter(word: &Word, names: &[(&str, usize)]) -> bool {
    names
        .iter()
        .any(|(name, shortest)| is_parameter(word, name, *shortest))
}

pub fn powershell(command: &Command) -> Option<Launch> {
    const WITH_VALUE: &[(&str, usize)] = &[
        ("ExecutionPolicy", 2),
        ("ep", 2),
        ("WindowStyle", 1),
        ("OutputFormat", 1),
        ("InputFormat", 3),
        ("ConfigurationName", 6),
        ("SettingsFile", 8),
        ("Version", 1),
    ];
    let mut folder = None;
    let mut words = command.args.as_slice();
    let script = loop {
        words = match words {
            [option, rest @ ..] if is_parameter(option, "Command", 1) => break rest,
            [option, file, ..] if is_parameter(option, "File", 1) && file != "-" => return None,
            [option, ..] if is_any_parameter(option, &[("EncodedCommand", 1), ("ec", 2)]) => {
                return None;
            }
            [option, target, rest @ ..]
                if is_any_parameter(option, &[("WorkingDirectory", 2), ("wd", 2)]) =>
            {
                folder = Some(command.folder.join(target));
                rest
            }
            [option, _, rest @ ..] if is_any_parameter(option, WITH_VALUE) => rest,
            [option, rest @ ..] if option.text().starts_with('-') => rest,
            // Windows PowerShell takes other words for a command, and pwsh for a file.
            [_, ..] if command.program == "pwsh" => return None,
            rest => break rest,
        };
    };
    let launch = match script.iter().all(|word| word == "-") {
        true => Launch::stdin(command, Dialect::PowerShell)?,
        false => Launch::script(&Word::join(script), Dialect::PowerShell),
    };
    Some(launch.in_folder(folder))
}

pub fn invoke_expression(command: &Command) -> Option<Launch> {
    let launch = match command
        .args
        .iter()
        .find(|arg| !is_parameter(arg, "Command", 1))
    {
        Some(text) => Launch::script(text, Dialect::PowerShell),
        None => Launch::stdin(command, Dialect::PowerShell)?,
    };
    Some(launch.in_same_shell())
}

pub fn start_process(command: &Command) -> Option<Launch> {
    const WITH_VALUE: &[(&str, usize)] = &[
        ("Verb", 4),
        ("WindowStyle", 2),
        ("Credential", 2),
        ("Environment", 2),
        ("ErrorAction", 6),
        ("RedirectStandardInput", 17),
        ("RedirectStandardOutput", 17),
        ("RedirectStandardError", 17),
    ];
    let (mut program, mut folder, mut arguments) = (None, None, Vec::new());
    let mut in_list = false;
    let mut words = command.args.iter();
    while let Some(word) = words.next() {
        // The list's own items may start with a dash, so only a capital or a known name ends it.
        let is_switch = word
            .text()
            .strip_prefix('-')
            .is_some_and(|name| name.len() > 3 && name.starts_with(char::is_uppercase));
        if is_parameter(word, "FilePath", if in_list { 4 } else { 1 }) {
            program = words.next();
        } else if is_any_parameter(word, &[("ArgumentList", 3), ("Args", 4)]) {
            in_list = true;
        } else if is_parameter(word, "WorkingDirectory", 2) {
            folder = words.next().map(|target| command.folder.join(target));
        } else if is_any_parameter(word, WITH_VALUE) {
            words.next();
        } else if is_switch
            || is_any_parameter(word, &[("Wait", 4), ("NoNewWindow", 4), ("PassThru", 4)])
        {
            continue;
        } else if program.is_none() && !in_list {
            (program, in_list) = (Some(word), true);
        } else {
            arguments.push(if word.text().contains(' ') {
                word.text().to_owned()
            } else {
                word.text().replace(',', " ")
            });
        }
    }
    let text = format!("\"{}\" {}", program?.text(), arguments.join(" "));
    Some(windows_line(&text).in_folder(folder))
}

pub fn cmd(args: &[Word]) -> Option<Launch> {
    // Git Bash needs `//c`.
    let runs = |arg: &Word| {
        arg.text().starts_with('/')
            && matches!(arg.text().trim_start_matches('/'), "c" | "C" | "k" | "K")
    };
    let words = &args[args.iter().position(runs)? + 1..];
    let quoted = |word: &Word| match word.text() {
        text if text.contains(' ') && words.len() > 1 => format!("\"{text}\""),
        text => text.to_owned(),
    };
    Some(windows_line(
        &words.iter().map(quoted).collect::<Vec<_>>().join(" "),
    ))
}

/// A Windows command line has Bash's `"`, `&&`, `||`, `|` and `>`. Bash's other signs are plain text in it.
fn windows_line(line: &str) -> Launch {
    let mut text = String::new();
    let mut in_quotes = false;
    for c in line.replace("cd /d ", "cd ").chars() {
        in_quotes ^= c == '"';
        if matches!(c, '\\' | '$' | '`')
            || (!in_quotes && matches!(c, '\'' | '#' | ';' | '(' | ')'))
        {
            text.push('\\');
        }
        text.push(c);
    }
    Launch::script(&text.as_str().into(), Dialect::Bash)
}

pub fn wsl(command: &Command) -> Option<Launch> {
    const OPTIONS: Options =
        Options::go("d|distribution= distribution-id= u|user= cd= shell-type= e|exec l|list t|terminate s|set-default").until_operand();
    let args = OPTIONS.read(&command.args);
    if args.has_any(&["help", "list", "terminate", "set-default"]) {
        return None;
    }
    let in_home = args.operands.first().is_some_and(|word| word == "~");
    let words = &args.operands[usize::from(in_home)..];
    // Windows quotes a word with spaces again, so it stays one word for the shell inside.
    let launch = match words {
        [] => Launch::stdin(command, Dialect::Bash),
        [_] if !args.has("exec") => Launch::joined(words),
        _ => Launch::words(words),
    }?;
    Some(launch.in_folder((in_home || args.has("cd")).then_some(Folder::Unknown)))
}

/// PuTTY's ssh, whose options are whole words after one dash.
pub fn plink(command: &Command) -> Option<Launch> {
    const WITH_VALUE: &[&str] = &[
        "-P",
        "-l",
        "-pw",
        "-pwfile",
        "-i",
        "-hostkey",
        "-L",
        "-R",
        "-D",
        "-m",
        "-proxycmd",
    ];
    let (mut words, mut has_host) = (command.args.as_slice(), false);
    while let [word, rest @ ..] = words {
        words = match word.text() {
            option if WITH_VALUE.contains(&option) => rest.get(1..)?,
            option if option.starts_with('-') => rest,
            _ if std::mem::replace(&mut has_host, true) => break,
            _ => rest,
        };
    }
    let launch = Launch::joined(words).or_else(|| Launch::stdin(command, Dialect::Bash))?;
    Some(launch.after_login())
}

/// From the Posh-SSH module.
pub fn invoke_ssh_command(args: &[Word]) -> Option<Launch> {
    let at = args
        .iter()
        .position(|arg| is_parameter(arg, "Command", 1))?;
    Some(Launch::script(args.get(at + 1)?, Dialect::Bash).after_login())
}
