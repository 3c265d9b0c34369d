//! Tools that do a job of their own and run a command too: environment managers, terminal
//! multiplexers, and the many ways to another machine.

use super::Launch;
use crate::syntax::escapes;
use crate::{Command, Dialect, Folder, Options, Word};
use Form::{Keys, Line, LineOrWords, Words};

struct Runner {
    names: &'static [&'static str],
    /// The operands before the command. `|` parts the choices, `*` is any word and `#` a number.
    path: &'static str,
    /// Those that take a value. The one called `command` holds a script, and with the one called
    /// `help` nothing runs.
    options: &'static str,
    form: Form,
    /// Whether the command comes only after `--`.
    dashes: bool,
    remote: bool,
}

/// What a runner makes of the words that are left.
#[derive(Clone, Copy)]
enum Form {
    /// A program and its arguments.
    Words,
    /// A script, once joined. With no words, the script is its input.
    Line,
    /// One word is a script, and several are a program and its arguments.
    LineOrWords,
    /// Keys to type into a terminal.
    Keys,
}

const fn runner(
    names: &'static [&'static str],
    path: &'static str,
    options: &'static str,
    form: Form,
) -> Runner {
    Runner {
        names,
        path,
        options,
        form,
        dashes: false,
        remote: false,
    }
}

#[rustfmt::skip]
const RUNNERS: &[Runner] = &[
    runner(&["poetry", "pipenv", "pdm", "hatch", "rye", "pixi", "devbox"], "run", "C|directory= P|project= e|environment=", Words),
    runner(&["uv"], "run", "p|python= w|with= project= directory= package= extra= group= env-file=", Words),
    runner(&["conda", "mamba", "micromamba"], "run", "n|name= p|prefix= cwd=", Words),
    runner(&["bundle", "asdf", "rbenv", "pyenv", "pnpm", "yarn"], "exec", "C|dir= F|filter=", Words),
    runner(&["npm"], "exec|x", "package= w|workspace= c|call|command=", Words),
    runner(&["npx", "bunx"], "", "p|package= c|call|command=", Words),
    runner(&["direnv"], "exec *", "", Words),
    runner(&["mise"], "exec|x", "C|cd= c|command=", Words).after_dashes(),
    runner(&["nix-shell"], "", "run|command=", Words).after_dashes(),
    runner(&["dotenv", "dotenv-cli", "dotenvx"], "", "", Words).after_dashes(),
    runner(&["dotenv", "dotenvx"], "run", "f|file= e=", Words),
    runner(&["dotenv", "dotenv-cli"], "", "e= f= v=", Words),
    runner(&["doppler", "infisical", "op"], "run", "p|project= c|config= account= command=", Words).after_dashes(),
    runner(&["aws-vault", "chamber"], "exec", "", Words).after_dashes(),
    runner(&["retry"], "", "", Words).after_dashes(),
    runner(&["retry"], "#", "", Words),
    runner(&["retry"], "", "t|times= d|delay= s|sleep=", Words),
    runner(&["fish"], "", "c|command= C|init-command= n|no-execute|help", Line).after_dashes(),
    // ast-grep is called `sg` too, and is given a pattern.
    runner(&["sg", "newgrp"], "*", "c|command= p|pattern|help", Line),
    runner(&["tmux"], "new|new-session|neww|new-window|splitw|split-window|respawn-pane|run|run-shell", "L= S= f= s= n= c= t= e= x= y= F= l=", LineOrWords),
    runner(&["tmux"], "send|send-keys", "L= S= f= t= N=", Keys),
    runner(&["screen"], "stuff", "S= p=", Keys),
    runner(&["screen"], "", "S= t= c= e= h= p= T= s= r|x|X|help", Words),
    runner(&["pssh", "parallel-ssh"], "", "h|hosts= H|host= l|user= p|par= o|outdir= e|errdir= t|timeout= O= x= X=", Line).remote(),
    runner(&["pdsh", "clush"], "", "w= x= l= t= u= f= g= R=", Line).remote(),
    runner(&["ansible"], "", "a|args|command= m= i= u= e= l= f= C|check|help", Line).after_dashes().remote(),
    runner(&["gcloud"], "compute ssh", "project= account= zone= command= dry-run|help", Line).after_dashes().remote(),
    runner(&["vagrant"], "ssh", "c|command=", Line).after_dashes().remote(),
    runner(&["fly", "flyctl"], "ssh console", "a|app= C|command=", Line).after_dashes().remote(),
    runner(&["tailscale"], "ssh *", "", Line).remote(),
    runner(&["multipass", "lxc", "incus"], "exec", "", Words).after_dashes().remote(),
    runner(&["multipass", "lxc", "incus"], "exec *", "", Words).remote(),
];

pub fn is_runner(program: &str) -> bool {
    named(program).next().is_some()
}

fn named(program: &str) -> impl Iterator<Item = &'static Runner> {
    RUNNERS
        .iter()
        .filter(move |runner| runner.names.contains(&program))
}

/// What the first row that fits gives. One tmux line may hold several commands, between `;`.
pub fn launches(command: &Command) -> Vec<Launch> {
    command
        .args
        .split(|arg| command.program == "tmux" && arg == ";")
        .filter_map(|args| named(&command.program).find_map(|runner| runner.launch(command, args)))
        .collect()
}

impl Runner {
    const fn after_dashes(self) -> Self {
        Self {
            dashes: true,
            ..self
        }
    }

    const fn remote(self) -> Self {
        Self {
            remote: true,
            ..self
        }
    }

    fn launch(&self, command: &Command, args: &[Word]) -> Option<Launch> {
        let options = Options::go(self.options);
        let mut readings = vec![options.until_operand().read(args)];
        for step in self.path.split_whitespace() {
            let (word, rest) = readings.last()?.operands.split_first()?;
            if !step.split('|').any(|choice| fits(choice, word)) {
                return None;
            }
            readings.push(options.until_operand().read(rest));
        }
        let words = if self.dashes {
            let own = args.split(|arg| arg == "--").next()?;
            readings.push(options.read(own));
            args.get(own.len() + 1..).unwrap_or_default()
        } else {
            &readings.last()?.operands
        };
        if readings.iter().any(|reading| reading.has("help")) {
            return None;
        }
        let script = readings.iter().find_map(|reading| reading.value("command"));
        let launch = match (script, self.form, words) {
            (Some(text), ..) | (_, LineOrWords, [text]) => Launch::script(text, Dialect::Bash),
            (_, Words | LineOrWords, _) => Launch::words(words)?,
            (_, Line, []) => Launch::stdin(command, Dialect::Bash)?,
            (_, Line, _) => Launch::joined(words)?,
            (_, Keys, _) => Launch::script(&typed(words), Dialect::Bash),
        };
        let moves = self.remote
            || matches!(self.form, Keys | LineOrWords)
            || readings.iter().any(|reading| {
                reading.has_any(&["directory", "dir", "cd", "cwd", "filter", "workspace"])
            });
        Some(Launch {
            remote: self.remote,
            may_be_foreign: true,
            ..launch.in_folder(moves.then_some(Folder::Unknown))
        })
    }
}

fn fits(choice: &str, word: &Word) -> bool {
    match choice {
        "*" => true,
        "#" => word.is_unknown() || word.text().parse::<u32>().is_ok(),
        _ => word == choice,
    }
}

fn typed(keys: &[Word]) -> Word {
    let text = keys.iter().map(|key| match key.text() {
        "Enter" | "ENTER" | "C-m" | "C-j" | "C-c" | "C-u" => "\n".into(),
        "Space" => " ".into(),
        text => escapes::decode(text)
            .replace("^M", "\n")
            .replace('\r', "\n"),
    });
    text.collect::<String>().as_str().into()
}
