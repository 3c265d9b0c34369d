//! Whether the programs of a command line may run unasked.

use std::path::Path;

use modhost_shell::{Assignment, Command, Folder, Wrapper};

use super::{
    pattern::{CommandPattern, spell},
    programs::{self, Habit},
};

/// Variables that change nothing but how a program speaks.
const HARMLESS_VARIABLES: [&str; 16] = [
    "CI",
    "COLUMNS",
    "FORCE_COLOR",
    "GOARCH",
    "GOOS",
    "LANG",
    "LANGUAGE",
    "LC_ALL",
    "LC_CTYPE",
    "NODE_ENV",
    "NO_COLOR",
    "PYTHONUNBUFFERED",
    "RUST_BACKTRACE",
    "RUST_LOG",
    "TERM",
    "TZ",
];

/// A rule for one of these does not vouch for the command that it starts.
const STARTS_ANYTHING: [&str; 7] = ["find", "git", "watch", "setsid", "ionice", "flock", "xargs"];

/// Why a command may run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Grounds {
    Rule,
    Habit,
}

/// What is allowed now.
pub(super) struct Allowance<'a> {
    pub patterns: Vec<&'a CommandPattern>,
    pub edits: bool,
    /// Whether a search may show any file in the working folders.
    pub searches: bool,
    pub cwd: &'a Path,
}

impl Allowance<'_> {
    pub fn grounds(&self, command: &Command) -> Option<Grounds> {
        let set = command
            .assignments
            .iter()
            .filter(|set| !is_harmless_variable(set, command));
        let set: String = set
            .map(|set| format!("{}={} ", set.name, set.value.text()))
            .collect();
        let is_allowed = |written: &modhost_shell::Word, args| {
            let text = format!("{set}{}", spell(written.text(), args));
            let is_one_name =
                written.is_literal() && !written.is_pattern() && !written.text().contains(' ');
            // A rule must name the variables: `Bash(* --version)` does not take `LD_PRELOAD=…`.
            is_one_name
                && self.patterns.iter().any(|pattern| {
                    pattern.matches(&text) && (set.is_empty() || pattern.sets_variables())
                })
        };
        for wrapper in command
            .wrappers
            .iter()
            .filter(|wrapper| !is_harmless_wrapper(wrapper))
        {
            if !is_allowed(&wrapper.written, &wrapper.args) {
                return None;
            }
            if !STARTS_ANYTHING.contains(&wrapper.program.as_str()) {
                return Some(Grounds::Rule);
            }
        }
        if is_allowed(&command.written, &command.args) && !programs::finds_and_acts(command) {
            return Some(Grounds::Rule);
        }
        let is_habit = match programs::habit(command) {
            None => command.written.text().is_empty() && command.args.is_empty(),
            Some(Habit::Reads) => command.program != "git" || self.is_own_repository(command),
            Some(Habit::Searches) => self.searches,
            Some(Habit::Edits) => self.edits,
        };
        (is_habit && set.is_empty() && command.folder != Folder::Unknown).then_some(Grounds::Habit)
    }

    /// A bare repository can be committed to a project, and its config can name programs to run.
    fn is_own_repository(&self, command: &Command) -> bool {
        let stays = command
            .folder
            .path()
            .is_some_and(|folder| self.cwd.join(folder) == self.cwd);
        stays
            && !self
                .cwd
                .ancestors()
                .any(|folder| folder.join("HEAD").exists())
    }
}

/// A short lower-case name on its own is the line's own variable, which no program is given.
fn is_harmless_variable(set: &Assignment, command: &Command) -> bool {
    HARMLESS_VARIABLES.contains(&&*set.name)
        || command.program.is_empty() && is_own_variable(&set.name)
}

fn is_own_variable(name: &str) -> bool {
    name.chars()
        .all(|letter| letter.is_ascii_lowercase() || letter.is_ascii_digit())
}

fn is_harmless_wrapper(wrapper: &Wrapper) -> bool {
    let has_options = wrapper
        .args
        .first()
        .is_some_and(|first| first.text().starts_with('-'));
    let is_known = wrapper.args.first().is_some_and(|first| first.is_literal());
    is_known
        && match wrapper.written.text() {
            "timeout" | "nice" | "nohup" | "stdbuf" | "command" | "builtin" => true,
            "time" | "xargs" => !has_options,
            _ => false,
        }
}

/// Whether a line has syntax that can set `PATH`, or run text as code, with no program to show for it.
pub(super) fn has_hidden_effects(line: &str) -> bool {
    let is_name = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
    let has_operator = |rest: &str| !rest.trim_start_matches(is_name).starts_with('}');
    let words: Vec<_> = line
        .split(|letter| !is_name(letter))
        .filter(|word| !word.is_empty())
        .collect();
    let loops_over_variable = |three: &[&str]| matches!(three, ["for" | "select", name, "in" | "do"] if !is_own_variable(name));
    ["((", "$[", "[[", "]=", "]+=", "}>", "}<", "coproc"]
        .iter()
        .any(|mark| line.contains(mark))
        || line.split("${").skip(1).any(has_operator)
        || words.windows(3).any(loops_over_variable)
}
