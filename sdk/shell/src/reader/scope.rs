//! What is sure about a shell's variables and folder at one point of a line.

use std::collections::BTreeMap;
use std::rc::Rc;

use crate::syntax::is_name;
use crate::{Command, Folder, Options, Word};

/// A scope is copied at each branch, so it stays small. What does not fit is simply not known.
const MAX_KEPT: usize = 64;

#[derive(Clone, Default, PartialEq)]
pub struct Scope {
    /// Every variable is an array, and `@` holds the positional parameters.
    variables: Rc<BTreeMap<Rc<str>, Rc<[Word]>>>,
    pub folder: Folder,
    /// Where `cd -` goes.
    previous: Option<Folder>,
    /// Where `popd` goes, last first.
    pushed: Vec<Folder>,
    /// Whether `IFS` was set, so that it is not known where an unquoted value splits.
    pub splits_oddly: bool,
}

impl Scope {
    /// The scope of a new shell.
    pub fn at(folder: Folder) -> Self {
        Self {
            folder,
            ..Self::default()
        }
    }

    pub fn get(&self, name: &str) -> Option<Rc<[Word]>> {
        match name.parse::<usize>() {
            Ok(position @ 1..) => {
                let all = self.variables.get("@")?;
                // Places are not known from a word that may split on.
                let placed = !all
                    .iter()
                    .take(position)
                    .any(|word| word.may_split() || word.is_pattern());
                placed.then(|| all.get(position - 1).cloned().into_iter().collect())
            }
            _ => self.variables.get(name).cloned(),
        }
    }

    /// Aliases are kept among the variables, under names that no variable can have.
    pub fn alias(&self, name: &str) -> Option<Word> {
        self.variables
            .get(&*format!("alias {name}"))?
            .first()
            .cloned()
    }

    pub fn set(&mut self, name: &str, value: Option<Rc<[Word]>>) {
        self.splits_oddly |= name == "IFS";
        let variables = Rc::make_mut(&mut self.variables);
        variables.remove(name);
        if let Some(value) = value.filter(|_| variables.len() < MAX_KEPT) {
            variables.insert(name.into(), value);
        }
    }

    pub fn forget(&mut self, name: &str) {
        if name == "IFS" || self.variables.contains_key(name) {
            self.set(name, None);
        }
    }

    pub fn forget_variables(&mut self) {
        self.variables = Rc::default();
    }

    /// Keeps only what `other` is sure of too.
    pub fn meet(&mut self, other: &Scope) {
        if !Rc::ptr_eq(&self.variables, &other.variables) {
            Rc::make_mut(&mut self.variables)
                .retain(|name, value| other.variables.get(name) == Some(value));
        }
        if self.folder != other.folder {
            self.folder = Folder::Unknown;
        }
        self.previous
            .take_if(|previous| Some(&*previous) != other.previous.as_ref());
        if self.pushed != other.pushed {
            self.pushed.clear();
        }
        self.splits_oddly |= other.splits_oddly;
    }

    /// Follows a builtin that changes the shell itself.
    pub fn apply(&mut self, command: &Command) {
        let operands = || {
            command
                .args
                .iter()
                .filter(|arg| *arg == "-" || !arg.text().starts_with('-'))
        };
        match command.program.as_str() {
            "cd" | "chdir" | "sl" | "set-location" => self.go(match operands().next() {
                Some(back) if back == "-" => self.previous.clone().unwrap_or(Folder::Unknown),
                Some(target) => self.folder.join(target),
                None => Folder::Home("".into()),
            }),
            "pushd" | "push-location" => {
                if self.pushed.len() == MAX_KEPT {
                    self.pushed.remove(0);
                }
                self.pushed.push(self.folder.clone());
                let target = operands()
                    .next()
                    .filter(|target| !target.text().starts_with(['+', '-']));
                self.go(target.map_or(Folder::Unknown, |target| self.folder.join(target)));
            }
            "popd" | "pop-location" => {
                let back = self.pushed.pop().filter(|_| command.args.is_empty());
                self.go(back.unwrap_or(Folder::Unknown));
            }
            program if declares(program) => {
                // Options such as `-n`, `-i` and `-u` change what a value means.
                let plain = command
                    .args
                    .iter()
                    .all(|arg| !arg.text().starts_with('-') || arg == "-r" || arg == "-x");
                for operand in operands() {
                    match operand.text().split_once('=') {
                        Some((name, value)) if plain && is_name(name) => {
                            self.set(name, Some([value.into()].into()))
                        }
                        None if program == "export" && operand.is_literal() => {}
                        _ => self.forget_named_by(operand),
                    }
                }
            }
            "alias" => {
                for (name, text) in operands().filter_map(|word| word.text().split_once('=')) {
                    self.set(&format!("alias {name}"), Some([text.into()].into()));
                }
            }
            "read" | "unset" | "mapfile" | "readarray" | "getopts" | "let" => {
                operands().for_each(|name| self.forget_named_by(name));
                if let Some((name, text)) = reads_all(command).filter(|_| !self.splits_oddly) {
                    self.set(name, Some([text].into()));
                }
            }
            "printf"
                if command
                    .args
                    .first()
                    .is_some_and(|arg| arg.text().starts_with("-v")) =>
            {
                self.forget_variables()
            }
            "shift" => {
                let count = command
                    .args
                    .first()
                    .map_or(Some(1), |count| count.text().parse().ok());
                let rest = self
                    .get("@")
                    .zip(count)
                    .and_then(|(all, count)| all.get(count..).map(Rc::from));
                self.set("@", rest);
            }
            "set"
                if operands().any(|arg| arg != "pipefail")
                    || command.args.iter().any(|arg| arg == "--") =>
            {
                self.forget("@")
            }
            "source" | "." | "set-variable" | "new-variable" => self.forget_variables(),
            _ => {}
        }
    }

    fn forget_named_by(&mut self, word: &Word) {
        match word.text().split(['=', '+', '-', '[']).next() {
            Some(name) if is_name(name) => self.forget(name),
            _ if word.is_literal() => {}
            _ => self.forget_variables(),
        }
    }

    fn go(&mut self, folder: Folder) {
        self.previous = Some(std::mem::replace(&mut self.folder, folder));
    }
}

/// The variable that `read -r -d '' NAME` fills, and the whole input that it gets.
fn reads_all(command: &Command) -> Option<(&str, Word)> {
    let args = (command.program == "read")
        .then(|| Options::gnu("r d= a= n= N= u= t= p=").read(&command.args))?;
    let ([name], text) = (args.operands.as_slice(), command.stdin.as_ref()?.text()) else {
        return None;
    };
    let is_whole = args.value("d")? == ""
        && !args.has_any(&["a", "n", "N", "u"])
        && !text.contains('\0')
        && (args.has("r") || !text.contains('\\'));
    let text = match command.assignments.iter().find(|set| &*set.name == "IFS") {
        None => text.trim_matches([' ', '\t', '\n']),
        Some(set) => Some(text).filter(|_| set.value == "")?,
    };
    let name = command.args.last().filter(|last| *last == name)?.text();
    (is_whole && is_name(name)).then(|| (name, text.into()))
}

/// Whether the builtin takes assignments as arguments.
pub fn declares(program: &str) -> bool {
    matches!(
        program,
        "export" | "declare" | "typeset" | "local" | "readonly"
    )
}
