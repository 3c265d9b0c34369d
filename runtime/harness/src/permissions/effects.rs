//! What a call would do, as far as its input tells: the programs, the files and the host.

use std::path::{Component, Path, PathBuf};

use modhost_policy::{Scope, changed_by, glob_builder};
use modhost_protocol::ToolCall;
use modhost_shell::{Command, Dialect, Folder, Word};

use super::{
    operands,
    target::{Target, sketch},
};

/// Past this many files, a pattern counts as unknown.
const MOST_MATCHES: usize = 1000;

const NOT_FILES: [&str; 4] = ["/dev/null", "/dev/stdin", "/dev/stdout", "/dev/stderr"];

pub(crate) struct Effects<'a> {
    pub(super) call: &'a ToolCall,
    pub(super) commands: Vec<Command>,
    /// Whether the line was read exactly, and not guessed at.
    pub(super) is_exact: bool,
    pub(super) touches: Vec<Touch>,
    pub(super) host: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Access {
    Read,
    Write,
}

pub(super) struct Touch {
    pub access: Access,
    /// The file or, if that is known only at run time, a [`sketch`] of its path.
    pub target: Result<Target, PathBuf>,
    /// The command whose argument names it. None for a redirection or a file tool.
    pub by: Option<usize>,
}

impl Touch {
    /// The path as it was named, as far as that is known.
    pub fn named(&self) -> &Path {
        match &self.target {
            Ok(target) => &target.asked,
            Err(sketch) => sketch,
        }
    }
}

impl<'a> Effects<'a> {
    pub fn of(call: &'a ToolCall, scope: &Scope) -> Self {
        let mut effects = Self {
            call,
            commands: Vec::new(),
            is_exact: true,
            touches: Vec::new(),
            host: None,
        };
        match call.tool.as_str() {
            "Bash" => effects.read_line(scope),
            "Read" | "Glob" | "Grep" => effects.name_files(Access::Read),
            "Edit" | "Write" => effects.name_files(Access::Write),
            "WebFetch" => effects.host = host_of(call),
            _ => {}
        }
        effects
    }

    /// Each path that is known before the call runs, as it was named and where that leads.
    pub fn paths(&self) -> impl Iterator<Item = [&Path; 2]> {
        let targets = self.touches.iter().flat_map(|touch| &touch.target);
        targets.map(|target| [target.asked.as_path(), &target.real])
    }

    /// The same, for deny rules: what a file tool may not read, it may not write either.
    pub(super) fn with_implied_reads(mut self) -> Self {
        if matches!(self.call.tool.as_str(), "Edit" | "Write") {
            self.name_files(Access::Read);
        }
        self
    }

    fn name_files(&mut self, access: Access) {
        let cwd = self.call.files.is_empty().then_some(&self.call.cwd);
        self.touches
            .extend(self.call.files.iter().chain(cwd).map(|file| Touch {
                access,
                target: Ok(Target::new(file.as_ref(), false)),
                by: None,
            }));
    }

    fn read_line(&mut self, scope: &Scope) {
        let exact = modhost_shell::read(self.call.command().unwrap_or_default(), Dialect::Bash);
        self.is_exact = exact.is_ok();
        self.commands = exact.unwrap_or_else(|_| self.call.commands().collect());
        let mut finder = Finder {
            scope,
            cwd: self.call.cwd.as_ref(),
            passed: vec![self.call.cwd.clone().into()],
        };
        for (index, command) in self.commands.iter().enumerate() {
            finder.pass(&command.folder);
            let mut touch = |access, word: &Word, folder: &Folder, is_tree, by| {
                let paths = match beneath_pwd(word, command, finder.cwd) {
                    Some(path) => finder.paths(&path, word.is_pattern(), &command.folder),
                    None => finder.paths(word.text(), word.is_pattern(), folder),
                };
                let targets = paths.into_iter().map(|path| {
                    let target = path.map(|path| Target::new(&path, is_tree));
                    target.ok_or_else(|| sketch(word))
                });
                self.touches
                    .extend(targets.map(|target| Touch { access, target, by }));
            };
            // A wrapper's redirections are opened here, wherever its command runs.
            for redirection in &command.redirections {
                let is_read = redirection.access == modhost_shell::Access::Read;
                let access = if is_read { Access::Read } else { Access::Write };
                touch(
                    access,
                    &redirection.target,
                    &redirection.folder,
                    false,
                    None,
                );
            }
            if !command.is_local() {
                continue;
            }
            let copies = matches!(command.program.as_str(), "cp" | "mv");
            for word in operands::files_read(command) {
                touch(Access::Read, &word, &command.folder, copies, Some(index));
            }
            for word in operands::folders_made(command) {
                touch(Access::Write, &word, &command.folder, false, Some(index));
            }
            for changed in changed_by(command) {
                touch(
                    Access::Write,
                    &changed.word,
                    &changed.folder,
                    changed.is_tree,
                    Some(index),
                );
            }
        }
    }
}

/// `$PWD/a` as `./a`. A wrapper may change the folder after the shell has filled that in.
fn beneath_pwd(word: &Word, command: &Command, cwd: &Path) -> Option<String> {
    let rest = word.text().strip_prefix(Word::COMPUTED)?;
    let folder = cwd.join(command.folder.path()?);
    let splits = word.may_split() && folder.to_string_lossy().contains(char::is_whitespace);
    let is_pwd = word.variable() == Some("PWD") && command.wrappers.is_empty() && !splits;
    (is_pwd && (rest.is_empty() || rest.starts_with('/'))).then(|| format!(".{rest}"))
}

fn host_of(call: &ToolCall) -> Option<String> {
    let url = url::Url::parse(call.input["url"].as_str()?).ok()?;
    Some(url.host_str()?.trim_end_matches('.').to_owned())
}

/// Finds the files that a line's words stand for.
struct Finder<'a> {
    scope: &'a Scope,
    cwd: &'a Path,
    /// The folders that the line has been in. After a `cd` that fails, it is still in one of them.
    passed: Vec<PathBuf>,
}

impl Finder<'_> {
    fn locate(&self, folder: &Folder) -> Option<PathBuf> {
        match folder {
            Folder::Home(within) => Some(self.scope.user_folder()?.join(&**within)),
            _ => Some(self.cwd.join(folder.path()?)),
        }
    }

    fn pass(&mut self, folder: &Folder) {
        let folder = self.locate(folder);
        let is_new = |folder: &PathBuf| !self.passed.contains(folder) && folder.is_dir();
        self.passed.extend(folder.filter(is_new));
    }

    /// Each path that a word may stand for, and a none if it may stand for others too.
    fn paths(&self, text: &str, is_pattern: bool, folder: &Folder) -> Vec<Option<PathBuf>> {
        if NOT_FILES.contains(&text) {
            return Vec::new();
        }
        let is_others_home = text.starts_with('~') && text != "~" && !text.starts_with("~/");
        if text.contains(Word::COMPUTED) || is_others_home {
            return vec![None];
        }
        let (mut paths, folder) = (Vec::new(), self.locate(folder));
        let mut starts = Vec::from_iter(&folder);
        if folder.as_ref().is_none_or(|folder| !folder.is_dir()) {
            starts.extend(&self.passed);
        }
        for start in starts {
            match is_pattern {
                true => paths.extend(self.expand(text, start)),
                false => paths.push(Some(self.scope.absolute(text, start))),
            }
        }
        if folder.is_none() && !text.starts_with(['/', '~']) {
            paths.push(None);
        }
        paths
    }

    /// What a pattern matches now. The pattern itself stands for what it may match later.
    fn expand(&self, pattern: &str, start: &Path) -> Vec<Option<PathBuf>> {
        let (base, rest) = match pattern.strip_prefix("~/") {
            Some(rest) => (self.scope.absolute("~", start), rest),
            None => (start.to_owned(), pattern),
        };
        let mut reached = vec![base.clone()];
        for part in Path::new(rest).components() {
            match part {
                Component::Normal(name)
                    if name.to_string_lossy().contains(['*', '?', '[', '{']) =>
                {
                    reached = matches_in(&reached, &name.to_string_lossy());
                }
                _ => reached.iter_mut().for_each(|path| path.push(part)),
            }
        }
        // Braces make names that need not exist, and in older shells `.*` matches `..`.
        let has_dot_pattern = rest
            .split('/')
            .any(|part| part.starts_with(".*") || part.starts_with(".?") || part.starts_with(".["));
        let is_open = rest.contains('{')
            || rest.contains("[:")
            || has_dot_pattern
            || glob_builder(rest).is_err()
            || reached.len() >= MOST_MATCHES;
        let known = reached.into_iter().chain([base.join(rest)]).map(Some);
        known.chain(is_open.then_some(None)).collect()
    }
}

fn matches_in(folders: &[PathBuf], pattern: &str) -> Vec<PathBuf> {
    let Ok(Ok(glob)) = glob_builder(pattern).map(|builder| builder.build()) else {
        return Vec::new();
    };
    let glob = glob.compile_matcher();
    let entries = folders
        .iter()
        .filter_map(|folder| folder.read_dir().ok())
        .flatten()
        .flatten();
    let matching = entries.filter(|entry| {
        let name = entry.file_name();
        let is_hidden =
            name.as_encoded_bytes().starts_with(b".") && !pattern.starts_with(['.', '{']);
        !is_hidden && glob.is_match(name)
    });
    matching
        .map(|entry| entry.path())
        .take(MOST_MATCHES)
        .collect()
}
