//! One program that a line would run, and how to recognise it.

use std::sync::Arc;

use crate::{Dialect, Folder, Word};

/// One program that a line would run.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Command {
    /// The program's name with no folder and no `.exe`, in lower case for PowerShell. It holds
    /// [`Word::COMPUTED`] for `$tool build`, and is empty for a bare `x=1` or `> file`.
    pub program: String,
    /// The word that named the program, folder and all.
    pub written: Word,
    /// The words after the program.
    pub args: Vec<Word>,
    /// The variables set in front of it, or in front of a wrapper, or by `env`.
    pub assignments: Vec<Assignment>,
    /// The files opened for it, those of enclosing blocks and wrappers included.
    pub redirections: Vec<Redirection>,
    /// The programs that start it, outermost first.
    pub wrappers: Vec<Arc<Wrapper>>,
    /// The folder that it runs in, on whichever machine that is.
    pub folder: Folder,
    /// Whether it runs on another machine, through `ssh` or `Invoke-Command`.
    pub remote: bool,
    /// Whether it runs in a container.
    pub container: bool,
    /// Its input, when the line gives it: a heredoc, a here-string, or a pipe from `echo` and its kin.
    pub stdin: Option<Word>,
    /// How it follows the command before it.
    pub follows: Link,
    /// Whether it stands for a part of the line that lies past a limit, and so could be anything.
    /// Only [`read_or_guess`](crate::read_or_guess) gives such a command.
    pub unread: bool,
    /// The words that name a file whose text is known, each with that text.
    pub(crate) files: Vec<(Word, Word)>,
}

/// A variable set for a command.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Assignment {
    /// The variable's name.
    pub name: Arc<str>,
    /// Its value.
    pub value: Word,
}

/// A file that the shell opens for a command. `2>&1` opens none.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Redirection {
    /// What is done to the file.
    pub access: Access,
    /// The file's path.
    pub target: Word,
    /// The folder that a relative path starts from. A wrapper may run its command in another.
    pub folder: Folder,
}

/// What a redirection does to its file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// `<`
    Read,
    /// `>`, `>|`, `&>` and `<>`
    Write,
    /// `>>` and `&>>`
    Append,
}

/// A program that starts another, as `sudo`, `ssh` and `bash -c` do.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Wrapper {
    /// Its name, in the form of [`Command::program`].
    pub program: String,
    /// The word that named it, folder and all.
    pub written: Word,
    /// All of its arguments, the wrapped command included.
    pub args: Vec<Word>,
}

/// How a command follows the one before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Link {
    /// It is the first, or comes after `;` or a new line.
    #[default]
    Then,
    /// `&&`
    And,
    /// `||`
    Or,
    /// `|`
    Pipe,
    /// `&`: the one before may still be running.
    Background,
}

impl Command {
    /// Whether this command, or a wrapper on the way to it, is the program `words[0]` with the
    /// rest of `words` as its subcommand. It knows no program's options, so it errs towards matching:
    ///
    /// - Options are passed over, and so is a word after an option, which may be its value.
    /// - A computed word matches, unless it comes after an option. A computed program matches when
    ///   the subcommand is written out.
    /// - An item that starts with `-` is an option that may stand anywhere. `-f` is found in `-rf`,
    ///   and `--force` in `--force=true`.
    ///
    /// ```
    /// use modhost_shell::{Dialect, read};
    ///
    /// let is = |line, words: &[&str]| read(line, Dialect::Bash).unwrap()[0].is(words);
    /// assert!(is("kubectl -n prod delete pod web", &["kubectl", "delete"]));
    /// assert!(!is("kubectl -n $ns get pod delete", &["kubectl", "delete"]));
    /// assert!(is("sudo rm build -fr", &["rm", "-r", "-f"]));
    /// ```
    pub fn is(&self, words: impl IntoIterator<Item = impl AsRef<str>>) -> bool {
        let words: Vec<_> = words.into_iter().collect();
        let Some((name, wanted)) = words.split_first() else {
            return false;
        };
        let (options, path): (Vec<_>, Vec<_>) = wanted
            .iter()
            .map(AsRef::as_ref)
            .partition(|word| word.starts_with('-'));
        let matches = |program: &str, args: &[Word]| {
            let named = program.eq_ignore_ascii_case(name.as_ref());
            (named || (program.contains(Word::COMPUTED) && !path.is_empty()))
                && has_subcommand(args, &path, named)
                && options.iter().all(|option| has_option(args, option))
        };
        self.unread
            || matches(&self.program, &self.args)
            || self
                .wrappers
                .iter()
                .any(|wrapper| matches(&wrapper.program, &wrapper.args))
    }

    /// Whether it runs on this machine and outside any container.
    pub fn is_local(&self) -> bool {
        !self.remote && !self.container
    }

    /// The text that it would read from the argument `path`, where the line supplies it: `path` names
    /// its input (`-`, `/dev/stdin`), a `<(…)`, or a file that the line has written.
    pub fn text_of(&self, path: &Word) -> Option<&Word> {
        match path.text() {
            "-" | "/dev/stdin" | "/dev/fd/0" => self.stdin.as_ref(),
            _ => self
                .files
                .iter()
                .find(|(known, _)| known == path)
                .map(|(_, text)| text),
        }
    }

    /// Whether the program's name is known only at run time.
    pub fn is_computed(&self) -> bool {
        self.program.contains(Word::COMPUTED)
    }
}

impl Assignment {
    /// Reads an argument of the form `NAME=value`.
    pub(crate) fn from_word(word: &Word) -> Option<Self> {
        let (name, value) = word.text().split_once('=')?;
        crate::syntax::is_name(name).then(|| Self {
            name: name.into(),
            value: value.into(),
        })
    }
}

pub(crate) fn program_name(written: &Word, dialect: Dialect) -> String {
    let name = written
        .text()
        .rsplit(['/', '\\'])
        .next()
        .unwrap_or_default();
    match name.rsplit_once('.') {
        Some((stem, ending)) if ending.eq_ignore_ascii_case("exe") => stem.to_ascii_lowercase(),
        _ if dialect == Dialect::PowerShell => name.to_ascii_lowercase(),
        _ => name.to_owned(),
    }
}

fn has_subcommand(args: &[Word], path: &[&str], computed_matches: bool) -> bool {
    // `reached[n]`: some reading of the words so far has passed the first n items of the path.
    let mut reached = vec![false; path.len() + 1];
    reached[0] = true;
    let mut after_option = false;
    for arg in args {
        if reached[path.len()] {
            break;
        }
        if arg.text().starts_with('-') {
            after_option = !arg.text().contains('=');
            continue;
        }
        for (n, wanted) in path.iter().enumerate().rev() {
            let fits = arg == wanted || (computed_matches && !after_option && arg.could_be(wanted));
            reached[n + 1] |= reached[n] && fits;
            reached[n] &= after_option || arg.is_unknown();
        }
        after_option = false;
    }
    reached[path.len()]
}

fn has_option(args: &[Word], option: &str) -> bool {
    let given = || args.iter().map(Word::text).take_while(|arg| *arg != "--");
    let in_cluster = |letter| {
        given()
            .filter_map(|arg| arg.strip_prefix('-'))
            .any(|letters| {
                letters.contains(letter) && letters.chars().all(|c| c.is_ascii_alphanumeric())
            })
    };
    // More than three letters after one dash are a name, such as `-delete`.
    let letters = &option[1..];
    let is_cluster = (1..=3).contains(&letters.len()) && !letters.starts_with('-');
    given().any(|arg| arg == option || arg.split('=').next() == Some(option))
        || (is_cluster && letters.chars().all(in_cluster))
}
