//! Programs that take options and then a command to run.

use super::Launch;
use crate::{Args, Assignment, Command, Dialect, Folder, Options, Word};

struct Prefix {
    names: &'static [&'static str],
    /// Those that take a value, those that matter here, and those whose name starts another's.
    /// `--chdir` and `--root` are known by these names.
    options: &'static str,
    /// How many operands of its own come before the command.
    operands: usize,
    /// The options with which it runs nothing, besides `--help` and `--version`.
    inert: &'static [&'static str],
}

const fn prefix(names: &'static [&'static str], options: &'static str) -> Prefix {
    Prefix {
        names,
        options,
        operands: 0,
        inert: &[],
    }
}

impl Prefix {
    const fn after(self, operands: usize) -> Self {
        Self { operands, ..self }
    }

    const fn unless(self, inert: &'static [&'static str]) -> Self {
        Self { inert, ..self }
    }
}

const PREFIXES: &[Prefix] = &[
    prefix(
        &["sudo"],
        "C|close-from= D|chdir= g|group= h|host= p|prompt= R|chroot= r|role= t|type= T|command-timeout= \
         U|other-user= u|user= a|auth-type= c|login-class= i|login s|shell e|edit l|list v|validate \
         K|remove-timestamp V|version",
    )
    .unless(&["edit", "list", "validate", "remove-timestamp"]),
    prefix(&["doas"], "a= C= u= L s|shell").unless(&["C", "L"]),
    prefix(&["pkexec"], "u|user= version"),
    prefix(&["gosu", "su-exec"], "").after(1),
    prefix(&["env"], "u|unset= C|chdir= S|split-string= a|argv0= version"),
    prefix(&["command"], "v V").unless(&["v", "V"]),
    prefix(&["exec"], "a="),
    prefix(&["builtin", "nohup", "setsid", "busybox", "unbuffer", "chronic", "winpty"], "version"),
    prefix(&["nice"], "n|adjustment= version"),
    prefix(&["ionice"], "c|class= n|classdata= p|pid P|pgid u|uid h|help V|version").unless(&["pid", "pgid", "uid"]),
    prefix(&["chrt"], "T|sched-runtime= P|sched-period= D|sched-deadline= p|pid m|max").after(1).unless(&["pid", "max"]),
    prefix(&["taskset"], "p|pid").after(1).unless(&["pid"]),
    prefix(&["time"], "f|format= o|output= V|version"),
    prefix(&["timeout", "gtimeout"], "k|kill-after= s|signal= version").after(1),
    prefix(&["stdbuf"], "i|input= o|output= e|error= version"),
    prefix(&["flock"], "w|wait|timeout= E|conflict-exit-code= h|help V|version").after(1),
    prefix(&["watch"], "n|interval= q|equexit= d|differences=? x|exec h|help v|version"),
    prefix(&["chroot"], "groups= userspec= version").after(1),
    prefix(
        &["nsenter"],
        "t|target= S|setuid= G|setgid= W|wdns= m=? u=? i=? n=? p=? C=? U=? T=? r=? w=? wd h|help V|version",
    ),
    prefix(
        &["unshare"],
        "R|root= w|wd|chdir= S|setuid= G|setgid= map-user= map-group= map-users= map-groups= propagation= \
         setgroups= monotonic= boottime= h|help V|version",
    ),
    prefix(
        &["systemd-run"],
        "H|host= M|machine= u|unit= p|property= E|setenv= description= slice= service-type= uid= gid= nice= \
         working-directory= path-property= socket-property= timer-property= on-active= on-boot= on-startup= \
         on-unit-active= on-unit-inactive= on-calendar= h|help version",
    ),
    prefix(&["strace"], "a= b= e= E= I= o|output= O= p|attach= P= s= S= u|user= U= X= h|help V|version"),
    prefix(&["sshpass"], "f= d= p= P= e=? h|help V|version"),
    prefix(&["caffeinate"], "t= w="),
];

pub fn launch(command: &Command) -> Option<Launch> {
    let program = command.program.as_str();
    let prefix = PREFIXES
        .iter()
        .find(|prefix| prefix.names.contains(&program))?;
    let args = Options::gnu(prefix.options)
        .until_operand()
        .read(&command.args);
    if args.has_any(&["help", "version"]) || args.has_any(prefix.inert) {
        return None;
    }
    let mut words = args.operands.get(prefix.operands..)?;
    if program == "env" && words.first().is_some_and(|word| word == "-") {
        words = &words[1..];
    }
    let assignments: Vec<_> = match program {
        "env" | "sudo" | "time" => words.iter().map_while(Assignment::from_word).collect(),
        _ => Vec::new(),
    };
    let launch = what_runs(command, &args, &words[assignments.len()..])?;
    let folder = match args.value("chdir") {
        Some(target) => Some(command.folder.join(target)),
        None => {
            let moves = matches!(program, "chroot" | "nsenter" | "systemd-run" | "pkexec")
                || args.has_any(&["login", "root", "chroot"]);
            moves.then_some(Folder::Unknown)
        }
    };
    let same_shell = matches!(program, "command" | "builtin" | "time");
    Some(Launch {
        assignments,
        folder,
        same_shell,
        remote: args.has("host"),
        container: args.has("machine"),
        ..launch
    })
}

fn what_runs(command: &Command, args: &Args, words: &[Word]) -> Option<Launch> {
    match (command.program.as_str(), words) {
        ("flock", [option, script, ..]) if option == "-c" || option == "--command" => {
            Some(Launch::script(script, Dialect::Bash))
        }
        ("watch", _) if !args.has("exec") => Launch::joined(words),
        // `env -S` splits its text much as a shell does.
        ("env", _) if args.has("split-string") => {
            let text = format!("env {}", args.value("split-string")?.text());
            Some(Launch::with_arguments(&text, words))
        }
        ("chroot" | "nsenter" | "unshare", []) => Launch::stdin(command, Dialect::Bash),
        (_, []) if args.has_any(&["shell", "login"]) => Launch::stdin(command, Dialect::Bash),
        _ => Launch::words(words),
    }
}
