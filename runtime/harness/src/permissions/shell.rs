//! Whether the programs of a command line may run unasked.

use std::path::Path;

use modhost_shell::{Assignment, Command, Folder, Word, Wrapper};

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
    /// It only reads, but all that is in the folders that it is given.
    Search,
}

/// What is allowed now.
pub(super) struct Allowance<'a> {
    pub patterns: Vec<&'a CommandPattern>,
    pub edits: bool,
    /// Whether git may show what is in any file that it has ever held.
    pub shows_history: bool,
    pub cwd: &'a Path,
}

impl Allowance<'_> {
    pub fn grounds(&self, command: &Command) -> Option<Grounds> {
        let variables = variables_that_matter(command);
        for wrapper in &command.wrappers {
            if is_harmless_wrapper(wrapper) {
                continue;
            }
            if !self.has_rule(&variables, &wrapper.written, &wrapper.args) {
                return None;
            }
            if !STARTS_ANYTHING.contains(&wrapper.program.as_str()) {
                return Some(Grounds::Rule);
            }
        }
        let has_rule = self.has_rule(&variables, &command.written, &command.args);
        if has_rule && !programs::finds_and_acts(command) {
            return Some(Grounds::Rule);
        }
        let habit = programs::habit(command);
        let is_habit = match habit {
            None => command.written.text().is_empty() && command.args.is_empty(),
            Some(Habit::Reads) => command.program != "git" || self.is_own_repository(command),
            Some(Habit::Searches) => true,
            Some(Habit::ShowsHistory) => self.shows_history && self.is_own_repository(command),
            Some(Habit::Edits) => self.edits,
        };
        let is_plain = variables.is_empty() && command.folder != Folder::Unknown;
        (is_habit && is_plain).then_some(match habit {
            Some(Habit::Searches) => Grounds::Search,
            _ => Grounds::Habit,
        })
    }

    /// A rule must name the variables: `Bash(* --version)` does not take `LD_PRELOAD=…`.
    fn has_rule(&self, variables: &str, program: &Word, args: &[Word]) -> bool {
        if !program.is_literal() || program.is_pattern() {
            return false;
        }
        let text = format!("{variables}{}", spell(program.text(), args));
        let mut fitting = self.patterns.iter().filter(|rule| rule.matches(&text));
        // Or else a program named `git diff` would pass for git.
        let has_space = program.text().contains(' ');
        fitting.any(|rule| {
            (variables.is_empty() || rule.sets_variables())
                && (!has_space || rule.begins_with_path(program.text()))
        })
    }

    /// A bare repository can be committed to a project, and its config can name programs to run.
    fn is_own_repository(&self, command: &Command) -> bool {
        let folder = command.folder.path().map(|folder| self.cwd.join(folder));
        let is_bare = |folder: &Path| folder.join("HEAD").exists();
        folder.as_deref() == Some(self.cwd) && !self.cwd.ancestors().any(is_bare)
    }
}

/// Those that could change what the command does, as they would stand in front of it.
fn variables_that_matter(command: &Command) -> String {
    let matters = |set: &&Assignment| {
        let is_own = command.program.is_empty() && is_own_variable(&set.name);
        !is_own && !HARMLESS_VARIABLES.contains(&&*set.name)
    };
    let spelt = |set: &Assignment| format!("{}={} ", set.name, set.value.text());
    let variables = command.assignments.iter().filter(matters);
    variables.map(spelt).collect()
}

/// A short lower-case name is the line's own, and means nothing to the shell or to a program.
fn is_own_variable(name: &str) -> bool {
    name.chars().all(|c| matches!(c, 'a'..='z' | '0'..='9'))
}

fn is_harmless_wrapper(wrapper: &Wrapper) -> bool {
    let Some(first) = wrapper.args.first().and_then(Word::literal) else {
        return false;
    };
    match wrapper.written.text() {
        "timeout" | "nice" | "nohup" | "stdbuf" | "command" | "builtin" => true,
        "time" | "xargs" => !first.starts_with('-'),
        _ => false,
    }
}

/// Whether a line has syntax that can set `PATH`, or run text as code, with no program to show for it.
pub(super) fn has_hidden_effects(line: &str) -> bool {
    const MARKS: [&str; 8] = ["((", "$[", "[[", "]=", "]+=", "}>", "}<", "coproc"];
    let is_name = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
    let has_operator = |rest: &str| !rest.trim_start_matches(is_name).starts_with('}');
    let loops_over_variable = |three: &[&str]| match three {
        ["for" | "select", name, "in" | "do"] => !is_own_variable(name),
        _ => false,
    };
    // The shell joins continued lines before it reads them.
    let line = without_quoted_text(line).replace("\\\n", "");
    let mut words: Vec<_> = line.split(|letter| !is_name(letter)).collect();
    words.retain(|word| !word.is_empty());
    MARKS.iter().any(|mark| line.contains(mark))
        || line.split("${").skip(1).any(has_operator)
        || words.windows(3).any(loops_over_variable)
}

/// A variable of the environment that the line expands, and whose name says that it is a secret.
pub(super) fn secret_variable(line: &str) -> Option<String> {
    const MARKS: [&str; 9] = [
        "AUTH",
        "COOKIE",
        "CREDENTIAL",
        "DSN",
        "KEY",
        "PASS",
        "SECRET",
        "TOKEN",
        "_URL",
    ];
    let line = without_quoted_text(line);
    let mut names = line.split('$').skip(1).filter_map(|rest| {
        let mut pieces = rest
            .trim_start_matches('{')
            .split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
        pieces.next()
    });
    names
        .find(|name| MARKS.iter().any(|mark| name.contains(mark)))
        .map(str::to_owned)
}

/// Empties each pair of quotes that holds only text. From where a quote may mean something else, as
/// in a comment or a heredoc, all is kept.
fn without_quoted_text(line: &str) -> String {
    const DOUBTFUL: [&str; 5] = ["#", "<<", "$'", "`", "\\\n"];
    let (mut kept, mut rest) = (String::new(), line);
    while !DOUBTFUL.iter().any(|mark| rest.starts_with(mark)) {
        let mut letters = rest.chars();
        match letters.next() {
            None => break,
            Some(quote @ ('\'' | '"')) => match letters.as_str().split_once(quote) {
                Some((text, after)) if quote == '\'' || !text.contains(['$', '`', '\\']) => {
                    kept.push_str("''");
                    letters = after.chars();
                }
                _ => break,
            },
            Some('\\') => kept.extend(['\\'].into_iter().chain(letters.next())),
            Some(letter) => kept.push(letter),
        }
        rest = letters.as_str();
    }
    kept + rest
}
