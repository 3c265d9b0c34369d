//! Programs that hand text to a Unix shell.

use super::{Launch, Runs};
use crate::{Command, Dialect, Folder, Options, Word};

pub const SHELLS: &[&str] = &["sh", "bash", "dash", "ash", "zsh", "ksh", "mksh"];

pub fn shell(command: &Command) -> Option<Launch> {
    let (mut has_text, mut reads_stdin) = (false, false);
    let mut words = command.args.as_slice();
    // Unlike getopt, a shell takes `+e`, and `-o` takes the next word from anywhere in a cluster.
    while let [option, rest @ ..] = words
        && option.text().starts_with(['-', '+'])
    {
        words = rest;
        let values = match option.text() {
            "-" | "--" => break,
            "--help" | "--version" => return None,
            "--rcfile" | "--init-file" => 1,
            long if long.starts_with("--") => 0,
            letters if letters.starts_with('-') && letters.contains('n') => return None,
            letters => {
                has_text |= letters.contains('c');
                reads_stdin |= letters.contains('s');
                letters.matches(['o', 'O']).count()
            }
        };
        words = words.get(values..)?;
    }
    let script = |text: &Word, args: Vec<Word>| {
        Launch::new(Runs::Script {
            text: text.clone(),
            dialect: Dialect::Bash,
            args: Some(args),
        })
    };
    let launch = match words {
        [text, args @ ..] if has_text => return Some(script(text, args.to_vec())),
        [file, ..] if !reads_stdin => script(command.text_of(file)?, words.to_vec()),
        args => script(
            command.stdin.as_ref()?,
            [std::slice::from_ref(&command.written), args].concat(),
        ),
    };
    Some(Launch {
        takes_stdin: true,
        ..launch
    })
}

pub fn source(command: &Command) -> Option<Launch> {
    let script = Launch::script(command.text_of(command.args.first()?)?, Dialect::Bash);
    Some(Launch {
        takes_stdin: true,
        ..script.in_same_shell()
    })
}

/// A shell script that the line has written, run by its path.
pub fn own_script(command: &Command) -> Option<Launch> {
    let text = command
        .text_of(&command.written)
        .filter(|_| command.written.text().contains('/'))?;
    let is_shell = match text.text().lines().next()?.strip_prefix("#!") {
        Some(interpreter) => interpreter
            .split(['/', ' '])
            .any(|name| SHELLS.contains(&name)),
        None => !command.program.ends_with(".ps1"),
    };
    let args = Some([std::slice::from_ref(&command.written), &command.args].concat());
    is_shell.then(|| {
        Launch::new(Runs::Script {
            text: text.clone(),
            dialect: Dialect::Bash,
            args,
        })
    })
}

pub fn trap(command: &Command) -> Option<Launch> {
    let args = Options::gnu("l p P").until_operand().read(&command.args);
    match args.operands.as_slice() {
        [text, _, ..] if text != "-" && !args.has_any(&["l", "p", "P"]) => {
            Some(Launch::script(text, Dialect::Bash).in_folder(Some(Folder::Unknown)))
        }
        _ => None,
    }
}

pub fn script(command: &Command) -> Option<Launch> {
    const OPTIONS: Options = Options::gnu(
        "c|command= I|log-in= O|log-out= B|log-io= T|log-timing= t|timing=? m|logging-format= E|echo= o|output-limit=",
    );
    match OPTIONS.read(&command.args).value("command") {
        Some(text) => Some(Launch::script(text, Dialect::Bash)),
        // The BSD form: `script -q /dev/null program…`.
        None => Launch::words(
            OPTIONS
                .until_operand()
                .read(&command.args)
                .operands
                .get(1..)?,
        ),
    }
}

pub fn su(command: &Command) -> Option<Launch> {
    const OPTIONS: Options = Options::gnu(
        "c|session-command|command= u|user= w|whitelist-environment= g|group= G|supp-group= s|shell= l|login h|help V|version",
    );
    let direct = OPTIONS.until_operand().read(&command.args);
    if direct.has("user") {
        return Launch::words(&direct.operands);
    }
    let args = OPTIONS.read(&command.args);
    let launch = match args.value("command") {
        _ if args.has_any(&["help", "version"]) => return None,
        Some(text) => Launch::script(text, Dialect::Bash),
        None => Launch::stdin(command, Dialect::Bash)?,
    };
    let logs_in = args.has("login") || args.operands.iter().any(|word| word == "-");
    Some(launch.in_folder(logs_in.then_some(Folder::Unknown)))
}

pub fn ssh(command: &Command) -> Vec<Launch> {
    const OPTIONS: Options = Options::gnu(
        "B= b= c= D= E= e= F= I= i= J= L= l= m= O= o= P= p= Q= R= S= W= w= G N V f n s",
    )
    .until_operand();
    let options = match command.program.as_str() {
        "autossh" if command.args.first().is_some_and(|arg| arg == "-M") => {
            command.args.get(2..).unwrap_or_default()
        }
        _ => &command.args,
    };
    let before = OPTIONS.read(options);
    let Some((destination, rest)) = before.operands.split_first() else {
        return Vec::new();
    };
    // Options may follow the destination too.
    let after = OPTIONS.read(rest);
    let has = |names| before.has_any(names) || after.has_any(names);
    if has(&["G", "N", "O", "Q", "V", "W", "s"]) {
        return Vec::new();
    }
    let no_input = has(&["n", "f"]);
    let remote = |words: &[Word]| {
        let launch = Launch::joined(words)
            .or_else(|| Launch::stdin(command, Dialect::Bash).filter(|_| !no_input))?;
        Some(Launch {
            takes_stdin: launch.takes_stdin || no_input,
            ..launch.after_login()
        })
    };
    let mut launches = Vec::from_iter(remote(&after.operands));
    // In `ssh $OPTIONS vps …`, the destination is the second word.
    if let [host, words @ ..] = after.operands.as_slice()
        && destination.is_unknown()
        && destination.may_split()
        && !host.text().contains(' ')
        && !matches!(
            host.text(),
            "echo" | "cat" | "grep" | "sudo" | "bash" | "sh"
        )
    {
        launches.extend(remote(words));
    }
    launches
}
