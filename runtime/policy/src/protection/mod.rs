//! The tool calls that would switch off a guard, and so need a person.
//!
//! This reads a command's text, so it stops a model that takes the short way round a refusal. It
//! cannot stop one that writes a script and runs it.

mod changes;
mod find;
mod sweep;
mod targets;

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use modhost_protocol::ToolCall;
use modhost_shell::{Access, Command, Dialect, Folder, Link, Word, read_or_guess};

use crate::Scope;
use crate::scope::Protected;
use changes::Change;
pub use changes::{Changed, changed_by};
use sweep::Sweep;
use targets::{Reach, Targets};

/// What `modhost` does only for a person. `enable` and `connect` write its config and its hooks.
const SUBCOMMANDS: [&str; 7] = [
    "trust",
    "disconnect",
    "plugin add",
    "plugin remove",
    "plugin disable",
    "plugin enable",
    "connect",
];

/// How far up a pipeline to look for what names the files that a command is fed.
const FEEDERS: usize = 4;

/// Why `call` needs a person, if it would change modhost's files, an agent's hook settings or a
/// loaded mod, or would run a modhost command that changes what is trusted or switched on.
///
/// The reason may be shown to the model. Give it the scope of a [`Setup`](crate::Setup), which
/// knows the managed config and the loaded mods.
pub fn needs_person(call: &ToolCall, scope: &Scope) -> Option<String> {
    let cwd = match Path::new(&call.cwd) {
        cwd if cwd.is_absolute() => Cow::Borrowed(cwd),
        relative => Cow::Owned(scope.project().root().join(relative)),
    };
    let mut targets = Targets::new(scope, &cwd, call.dialect());
    if let Some((line, dialect)) = call.command().zip(call.dialect()) {
        return shell(&targets.mark_variables(line), dialect, &mut targets);
    }
    if ToolCall::READERS.contains(&call.tool.as_str()) || call.tool == "LS" {
        return None;
    }
    // The input too, since `files` has lost a leading `~` and any `..` after a symlink.
    let mut files = call
        .files
        .iter()
        .map(String::as_str)
        .chain(call.typed_paths());
    let hit = |file| targets.path(&scope.absolute(file, &cwd), Reach::File);
    files.find_map(hit).map(reason)
}

fn shell(line: &str, dialect: Dialect, targets: &mut Targets) -> Option<String> {
    let commands = read_or_guess(line, dialect);
    for (index, command) in commands.iter().enumerate() {
        if command.unread {
            let is_named =
                ["modhost", ".claude", ".codex", ".gemini"].map(|name| line.contains(name));
            return is_named.contains(&true).then(|| {
                "This command names modhost or an agent's settings and is too long or too deeply \
                 nested to be checked, so a person must approve it."
                    .to_owned()
            });
        }
        let mut written = command
            .redirections
            .iter()
            .filter(|to| to.access != Access::Read);
        if let Some(hit) = written.find_map(|to| targets.word(&to.target, &to.folder, Reach::File))
        {
            return Some(reason(hit));
        }
        if !command.is_local() {
            continue;
        }
        if let Some(reason) = runs_modhost(command).or_else(|| uninstalls(command)) {
            return Some(reason);
        }
        if matches!(command.program.as_str(), "cd" | "pushd" | "set-location") {
            targets.last_cd = command.args.last().cloned();
        }
        let judge = |change| judge(change, command, &commands[..index], targets);
        if let Some(reason) = changes::of(command).into_iter().find_map(judge) {
            return Some(reason);
        }
    }
    None
}

fn judge(
    change: Change,
    command: &Command,
    before: &[Command],
    targets: &Targets,
) -> Option<String> {
    let folder = &command.folder;
    let hit = match change {
        Change::To(word, reach) if is_fed(&word) && reach != Reach::Named => {
            fed(command, Sweep::by(command, reach), before, targets)
        }
        Change::To(word, reach) => targets.word(&word, folder, reach),
        Change::In(folder, word, reach) => targets.word(&word, &folder, reach),
        Change::Copy { from, to, merges } => targets.copy(&from, &to, merges, folder),
        Change::Found => find::reaches(
            &command.args,
            folder,
            &Sweep::by(command, Reach::File),
            targets,
        ),
        Change::Code(code) => return in_code(code.text(), folder, targets),
    };
    hit.map(reason)
}

/// Whether a word is wholly computed, as those from `xargs`, `find -exec` and `$(…)` are.
fn is_fed(word: &Word) -> bool {
    !word.is_literal() && word.text().chars().all(|c| c == Word::COMPUTED)
}

/// What is protected among the files that other commands may hand to `command`.
fn fed(command: &Command, mut sweep: Sweep, before: &[Command], targets: &Targets) -> Option<Hit> {
    if let Some(find) = command
        .wrappers
        .iter()
        .find(|wrapper| wrapper.program == "find")
    {
        return find::reaches(&find.args, &command.folder, &sweep, targets);
    }
    for feeder in before.iter().rev().take(FEEDERS) {
        let hit = match feeder.program.as_str() {
            "find" => find::reaches(&feeder.args, &feeder.folder, &sweep, targets),
            "ls" | "realpath" | "readlink" | "grep" | "egrep" | "rg" | "fd" | "git" => {
                // What comes through a filter is no longer everything.
                sweep.harms_any_file = false;
                let mut words = feeder.args.iter();
                words.find_map(|word| targets.word(word, &feeder.folder, Reach::Named))
            }
            _ => None,
        };
        if hit.is_some() || feeder.follows != Link::Pipe {
            return hit;
        }
    }
    None
}

/// Looks through an interpreter's code for a protected path, or a modhost command line.
fn in_code(code: &str, folder: &Folder, targets: &Targets) -> Option<String> {
    let (joined, starts) = (join_literals(code), Targets::starts_named_in(code));
    let mut strings = [code, &joined]
        .into_iter()
        .flat_map(|code| code.split(|c| "\"'`()[]}<>,;=|\n".contains(c)))
        .map(str::trim);
    strings.find_map(|text| {
        if text.starts_with("modhost ") {
            return read_or_guess(text, Dialect::Bash)
                .iter()
                .find_map(runs_modhost);
        }
        let words = text.split(' ').filter(|word| word.len() < text.len());
        let mut paths = words
            .chain([text])
            .filter(|path| path.contains('/') || *path == ".modhost");
        let hit = |path: &str| targets.word(&path.into(), folder, Reach::Named);
        // Code puts a folder that it computes before the part that it spells out.
        let beneath = |path| {
            starts
                .iter()
                .find_map(|start| hit(&format!("{start}/{path}")))
        };
        paths
            .find_map(|path| hit(path).or_else(|| beneath(path.trim_start_matches('/'))))
            .map(reason)
    })
}

/// Code with `'a' / 'b'`, `'a', 'b'` and `'a/' + 'b'` each as `'a/b'`.
fn join_literals(code: &str) -> String {
    let mut joined = String::new();
    for part in code.split(['"', '\'']) {
        match part.trim() {
            joint @ ("/" | "," | "+") => {
                joined.pop();
                joined.extend((joint != "+").then_some('/'));
            }
            _ => joined.extend([part, "'"]),
        }
    }
    joined
}

fn uninstalls(command: &Command) -> Option<String> {
    let managers = [
        "cargo", "brew", "apt", "apt-get", "dnf", "npm", "pipx", "mise",
    ];
    let has = |words: &[&str]| command.args.iter().any(|arg| words.contains(&arg.text()));
    let is_aimed = managers.contains(&command.program.as_str())
        && has(&[
            "uninstall",
            "remove",
            "rm",
            "purge",
            "unlink",
            "install",
            "reinstall",
        ])
        && has(&["modhost"]);
    is_aimed.then(|| reason(("modhost".into(), Protected::OwnFiles)))
}

fn runs_modhost(command: &Command) -> Option<String> {
    let is_named = command.program == "modhost";
    let has = |flags: &[&str]| command.args.iter().any(|arg| flags.contains(&arg.text()));
    if !is_named && !command.is_computed() || has(&["--help", "-h", "--dry-run"]) {
        return None;
    }
    let is_run = |words: &&str| {
        (is_named || !words.ends_with("connect"))
            && command.is(["modhost"].into_iter().chain(words.split(' ')))
    };
    let subcommand = SUBCOMMANDS.into_iter().find(is_run);
    let words = subcommand.or((is_named && has(&["--trust"])).then_some("--trust"))?;
    Some(format!(
        "`modhost {words}` changes what guards this session, so a person must approve it."
    ))
}

/// A protected path, and what it is part of.
type Hit = (PathBuf, Protected);

fn reason((path, kind): Hit) -> String {
    let path = crate::typed::visible(Word::from(&*path.to_string_lossy()));
    format!("This could change {path:.300}, which is part of {kind}, so a person must approve it.")
}
