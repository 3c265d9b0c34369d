//! A simple command: sets its variables, opens its files, and follows it into what it starts.

use std::rc::Rc;
use std::sync::Arc;

use super::scope::{self, Scope};
use super::{Reader, printing};
use crate::command::program_name;
use crate::launch::{self, Launch, Runs};
use crate::syntax::{Node, Part, Parts, Redirect, Result, Simple, Target, bare};
use crate::{Access, Assignment, Command, Redirection, Word, Wrapper, limits};

impl Reader {
    pub(super) fn simple(&mut self, simple: &Simple) -> Result<()> {
        let words = match simple.words.first().and_then(|word| bare(word)) {
            Some(program) if scope::declares(program) => simple
                .words
                .iter()
                .map(|word| self.expand_one(word))
                .collect::<Result<_>>()?,
            _ => self.expand_all(&simple.words)?,
        };
        let mut assignments = Vec::new();
        for (name, value) in &simple.assignments {
            let items = self.assigned(value)?;
            assignments.push(Assignment {
                name: name.as_str().into(),
                value: Word::join(&items),
            });
            if words.is_empty() {
                self.scope.set(name, Some(items));
            }
        }
        let outer = self.inherited.assignments.len();
        self.inherited.assignments.extend(assignments);
        self.redirected(&simple.redirects, |reader| reader.run(words))?;
        self.inherited.assignments.truncate(outer);
        Ok(())
    }

    fn assigned(&mut self, value: &Parts) -> Result<Rc<[Word]>> {
        Ok(match value.as_slice() {
            [Part::List(items)] => self.expand_all(items)?.into(),
            _ => [self.expand_one(value)?].into(),
        })
    }

    pub(super) fn redirected(
        &mut self,
        redirects: &[Redirect],
        walk: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let (outer, outer_stdin) = (
            self.inherited.redirections.len(),
            self.inherited.stdin.clone(),
        );
        let mut output_file = None;
        for Redirect { descriptor, target } in redirects {
            let text = match target {
                Target::Descriptor => None,
                Target::Text(text) => Some(self.expand_one(text.get().map_or(&[], Vec::as_slice))?),
                Target::File(access, word) => {
                    let mut targets = self.expand_all(std::slice::from_ref(word))?;
                    let target = if targets.len() == 1 {
                        targets.remove(0)
                    } else {
                        Word::computed()
                    };
                    let folder = self.scope.folder.clone();
                    let text = self.files.read(&target, &folder, &self.inherited);
                    if *descriptor == 1 && *access != Access::Read {
                        output_file = Some(self.inherited.redirections.len());
                    }
                    self.inherited.redirections.push(Redirection {
                        access: *access,
                        target,
                        folder,
                    });
                    text
                }
            };
            if *descriptor == 0 {
                self.inherited.stdin = text;
            }
        }
        if redirects.iter().any(|redirect| redirect.descriptor == 1) {
            let text = super::known(&self.capture(walk)?);
            if let Some(file) = output_file.and_then(|at| self.inherited.redirections.get(at)) {
                self.files.write(
                    &file.target,
                    &file.folder,
                    &self.inherited,
                    file.access,
                    text,
                );
            }
        } else {
            walk(self)?;
        }
        self.inherited.redirections.truncate(outer);
        self.inherited.stdin = outer_stdin;
        Ok(())
    }

    /// A block that runs no program, such as PowerShell's `'text' > file`, still opens its files.
    pub(super) fn redirected_block(&mut self, body: &Node) -> Result<()> {
        let count = self.commands.len();
        self.node(body)?;
        if self.commands.len() == count && !self.inherited.redirections.is_empty() {
            self.run(Vec::new())?;
        }
        Ok(())
    }

    fn run(&mut self, mut words: Vec<Word>) -> Result<()> {
        let Command {
            assignments,
            redirections,
            wrappers,
            ..
        } = &self.inherited;
        self.budget.spend(
            limits::COMMAND
                + limits::of_options(&words)
                + limits::WORD * (assignments.len() + redirections.len() + wrappers.len()),
        )?;
        let written = if words.is_empty() {
            Word::default()
        } else {
            words.remove(0)
        };
        let mut command = Command {
            program: program_name(&written, self.dialect),
            written,
            args: words,
            folder: self.scope.folder.clone(),
            follows: self.link,
            ..self.inherited.clone()
        };
        let known = |path: &Word| {
            Some((
                path.clone(),
                self.files.read(path, &command.folder, &command)?,
            ))
        };
        let files = [&command.written]
            .into_iter()
            .chain(&command.args)
            .filter_map(known)
            .take(8)
            .collect();
        command.files = files;
        // The call is listed too, in case the function was defined in a branch that does not run.
        if command
            .wrappers
            .last()
            .is_none_or(|wrapper| wrapper.program != "command")
        {
            self.call(&command.program, Some(&command.args))?;
        }
        let mut launches = launch::by(&command);
        // Whether a shell expands aliases depends on its settings, so both readings are listed.
        let alias = self.scope.alias(command.written.text());
        launches.extend(
            alias
                .iter()
                .map(|text| Launch::with_arguments(text.text(), &command.args)),
        );
        if launches.is_empty() {
            return self.list(command);
        }
        let wrapper = Arc::new(Wrapper {
            program: command.program.clone(),
            written: command.written.clone(),
            args: command.args.clone(),
        });
        self.budget.spend(
            wrapper
                .args
                .iter()
                .map(|arg| limits::WORD + arg.text().len())
                .sum(),
        )?;
        let count = self.commands.len();
        if alias.is_some() || launch::does_more(&command) {
            self.list(command.clone())?;
        }
        for launch in launches {
            self.descend(|reader| reader.launch(&wrapper, launch))?;
        }
        if self.commands.len() == count {
            self.list(command)
        } else {
            Ok(())
        }
    }

    fn list(&mut self, command: Command) -> Result<()> {
        if self.output.is_some() {
            match printing::output(&command) {
                Some(text) => self.print(&[&text])?,
                None => self.print_unknown()?,
            }
        }
        if command.program == "tee" {
            for path in command
                .args
                .iter()
                .filter(|arg| !arg.text().starts_with('-'))
                .take(8)
            {
                let access = if command.args.iter().any(|arg| arg == "-a") {
                    Access::Append
                } else {
                    Access::Write
                };
                self.files.write(
                    path,
                    &command.folder,
                    &command,
                    access,
                    command.stdin.clone(),
                );
            }
        }
        self.scope.apply(&command);
        self.link = Default::default();
        self.commands.push(command);
        Ok(())
    }

    fn launch(&mut self, wrapper: &Arc<Wrapper>, launch: Launch) -> Result<()> {
        let (inherited, scope, dialect) =
            (self.inherited.clone(), self.scope.clone(), self.dialect);
        self.inherited.wrappers.push(Arc::clone(wrapper));
        self.inherited.assignments.extend(launch.assignments);
        self.inherited.remote |= launch.remote;
        self.inherited.container |= launch.container;
        self.inherited.stdin.take_if(|_| launch.takes_stdin);
        if !launch.same_shell {
            self.scope = Scope::at(launch.folder.unwrap_or_else(|| scope.folder.clone()));
        }
        match launch.runs {
            Runs::Words(words) => {
                self.budget.spend(
                    words
                        .iter()
                        .map(|word| limits::WORD + word.text().len())
                        .sum(),
                )?;
                self.run(words)?;
            }
            Runs::Script {
                text,
                dialect,
                args,
            } => {
                if !launch.same_shell {
                    self.start_shell(args);
                }
                self.dialect = dialect;
                let error = self.error.clone();
                self.script(text.text())?;
                if launch.may_be_foreign {
                    self.error = error;
                }
                if !text.is_literal() {
                    self.scope.forget_variables();
                }
            }
        }
        (self.inherited, self.dialect) = (inherited, dialect);
        if !launch.same_shell {
            self.scope = scope;
        }
        Ok(())
    }

    /// A new shell knows its arguments, and the variables set for it if nothing on the way drops them.
    fn start_shell(&mut self, args: Option<Vec<Word>>) {
        if let Some((name, args)) = args.as_deref().and_then(<[Word]>::split_first) {
            self.scope.set("0", Some([name.clone()].into()));
            self.scope.set("@", Some(args.into()));
        }
        if self.inherited.is_local()
            && self
                .inherited
                .wrappers
                .iter()
                .rev()
                .skip(1)
                .all(|wrapper| wrapper.program == "env")
        {
            for Assignment { name, value } in &self.inherited.assignments {
                self.scope.set(name, Some([value.clone()].into()));
            }
        }
    }
}
