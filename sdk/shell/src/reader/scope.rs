//! What is sure about a shell's variables and folder at one point of a line.

use std::collections::BTreeMap;
use std::rc::Rc;

use crate::syntax::is_name;
use crate::{Command, Folder, Word};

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
            "read" | "unset" | "mapfile" | "readarray" | "getopts" | "let" => {
                operands().for_each(|name| self.forget_named_by(name))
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

/// Whether the builtin takes assignments as arguments.
pub fn declares(program: &str) -> bool {
    matches!(
        program,
        "export" | "declare" | "typeset" | "local" | "readonly"
    )
}
