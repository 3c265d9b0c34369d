//! Walks a script's tree in the order that a shell would run it, and lists the commands.

mod expand;
mod files;
mod printing;
mod run;
mod scope;

use std::collections::BTreeMap;
use std::rc::Rc;

use crate::limits::{self, Budget};
use crate::syntax::{self, Node, Parts, Result};
use crate::{Command, Dialect, Folder, Link, ReadError, Word};
use files::Files;
use scope::Scope;

/// How many times the body of a `for` is read, once for each value, with those around it counted in.
const MAX_UNROLLED: usize = 32;

/// The commands of `line`, and the first reason why they may not be exact.
pub fn read(line: &str, dialect: Dialect) -> (Vec<Command>, Option<ReadError>) {
    let mut reader = Reader {
        dialect,
        ..Reader::default()
    };
    if let Err(error) = reader.line(line) {
        reader.error = Some(error);
        reader.commands.push(Command {
            program: Word::COMPUTED.into(),
            written: Word::computed(),
            folder: Folder::Unknown,
            unread: true,
            ..Command::default()
        });
    }
    (reader.commands, reader.error)
}

#[derive(Default)]
struct Reader {
    commands: Vec<Command>,
    /// The first syntax error. The walk goes on past it, over a guess.
    error: Option<ReadError>,
    budget: Budget,
    depth: usize,
    dialect: Dialect,
    scope: Scope,
    /// What the next command gets from the blocks and wrappers around it. It has no words.
    inherited: Command,
    /// How the next command follows the last.
    link: Link,
    /// What has been printed, while a pipe or a substitution is waiting for it.
    output: Option<String>,
    files: Files,
    functions: BTreeMap<String, Function>,
    /// The passes that the `for` loops around this point multiply to; zero outside them.
    unrolled: usize,
}

struct Function {
    body: Rc<Node>,
    called: bool,
    running: bool,
}

/// Printed text as a command's input, unless none of it is known.
fn known(output: &str) -> Option<Word> {
    Some(Word::from(output)).filter(|text| !text.is_unknown())
}

impl Reader {
    fn line(&mut self, line: &str) -> Result<()> {
        if line.len() > limits::MAX_LENGTH {
            return Err(ReadError::TooLong);
        }
        let line = line.strip_prefix('\u{feff}').unwrap_or(line);
        match line.contains('\r') {
            true => self.script(&line.replace("\r\n", "\n")),
            false => self.script(line),
        }
    }

    fn script(&mut self, text: &str) -> Result<()> {
        let (tree, error) = syntax::parse(text, self.dialect, &mut self.budget)?;
        self.error = self.error.take().or(error);
        self.budget.spend(self.functions.len() * limits::WORD)?;
        let outer: Vec<_> = self.functions.keys().cloned().collect();
        self.node(&tree)?;
        // A function that the script defines and never calls may yet be called by a later line.
        let is_new = |name: &&String| outer.binary_search(name).is_err();
        for name in self
            .functions
            .keys()
            .filter(is_new)
            .cloned()
            .collect::<Vec<_>>()
        {
            self.read_if_uncalled(&name)?;
        }
        Ok(())
    }

    fn descend<T>(&mut self, walk: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.depth += 1;
        if self.depth > limits::MAX_WALK_DEPTH {
            return Err(ReadError::TooDeep);
        }
        self.budget.spend(8)?;
        let walked = walk(self)?;
        self.depth -= 1;
        Ok(walked)
    }

    fn node(&mut self, node: &Node) -> Result<()> {
        self.descend(|reader| match node {
            Node::Simple(simple) => reader.simple(simple),
            Node::Sequence(nodes) => nodes.iter().try_for_each(|node| reader.node(node)),
            Node::Chain(first, rest) => reader.chain(first, rest),
            Node::Pipeline(stages) => reader.pipeline(stages),
            Node::Subshell(body) => reader.subshell(body),
            Node::Background(body) => reader
                .subshell(body)
                .map(|()| reader.link = Link::Background),
            Node::Maybe(body) => reader.maybe(|reader| reader.node(body)),
            Node::Loop(body) => reader.repeat(|reader| reader.node(body)),
            Node::For { name, values, body } => reader.for_each(name, values, body),
            Node::Function { name, body } => reader.define(name, body),
            Node::Redirected(body, redirects) => {
                reader.redirected(redirects, |reader| reader.redirected_block(body))
            }
            Node::Values(words) => reader
                .expand_all(words)?
                .iter()
                .try_for_each(|word| reader.print(&[word.text(), "\n"])),
            Node::Remote(body) => reader.remotely(body),
        })
    }

    fn chain(&mut self, first: &Node, rest: &[(Link, Node)]) -> Result<()> {
        self.node(first)?;
        // What holds wherever the chain may have stopped.
        let mut sure = self.scope.clone();
        for (link, node) in rest {
            self.link = *link;
            if *link == Link::Or {
                self.scope = sure.clone();
                self.maybe(|reader| reader.node(node))?;
            } else {
                self.node(node)?;
            }
            sure.meet(&self.scope);
        }
        self.scope = sure;
        Ok(())
    }

    fn pipeline(&mut self, stages: &[Node]) -> Result<()> {
        let Some((last, feeding)) = stages.split_last() else {
            return Ok(());
        };
        let stdin = self.inherited.stdin.clone();
        for stage in feeding {
            self.inherited.stdin = known(&self.capture(|reader| reader.subshell(stage))?);
            self.link = Link::Pipe;
        }
        self.subshell(last)?;
        self.inherited.stdin = stdin;
        Ok(())
    }

    /// PowerShell runs a pipeline or a subexpression in the same shell.
    fn subshell(&mut self, body: &Node) -> Result<()> {
        let before = self.scope.clone();
        self.node(body)?;
        if self.dialect == Dialect::Bash {
            self.scope = before;
        }
        Ok(())
    }

    fn remotely(&mut self, body: &Node) -> Result<()> {
        let scope = std::mem::replace(&mut self.scope, Scope::at(Folder::Unknown));
        let remote = std::mem::replace(&mut self.inherited.remote, true);
        self.node(body)?;
        (self.scope, self.inherited.remote) = (scope, remote);
        Ok(())
    }

    /// Walks what may or may not run.
    fn maybe(&mut self, walk: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let before = self.scope.clone();
        self.print_unknown()?;
        walk(self)?;
        self.scope.meet(&before);
        Ok(())
    }

    /// Walks what may run many times. If a pass changes what it began with, it is read again without that.
    fn repeat(&mut self, walk: impl Fn(&mut Self) -> Result<()>) -> Result<()> {
        let (count, link) = (self.commands.len(), self.link);
        loop {
            let before = self.scope.clone();
            self.maybe(&walk)?;
            if self.scope == before {
                return Ok(());
            }
            self.commands.truncate(count);
            self.link = link;
        }
    }

    fn for_each(&mut self, name: &str, values: &[Parts], body: &Node) -> Result<()> {
        let values = self.expand_all(values)?;
        self.scope.forget(name);
        let passes = self.unrolled.max(1) * values.len();
        let listed = values
            .iter()
            .all(|value| value.is_literal() && !value.is_pattern());
        if !listed || !(1..=MAX_UNROLLED).contains(&passes) {
            return self.repeat(|reader| reader.node(body));
        }
        let outer = std::mem::replace(&mut self.unrolled, passes);
        for value in values {
            // `break` or `continue` may cut any pass short.
            self.maybe(|reader| {
                reader.scope.set(name, Some([value].into()));
                reader.node(body)
            })?;
        }
        self.unrolled = outer;
        Ok(())
    }

    fn define(&mut self, name: &str, body: &Rc<Node>) -> Result<()> {
        // The old definition may stay in force, as when each is in a branch of an `if`.
        let body = Rc::clone(body);
        if self
            .functions
            .get(name)
            .is_some_and(|old| !Rc::ptr_eq(&old.body, &body))
        {
            self.read_if_uncalled(name)?;
        }
        self.functions.insert(
            name.into(),
            Function {
                body,
                called: false,
                running: false,
            },
        );
        Ok(())
    }

    fn read_if_uncalled(&mut self, name: &str) -> Result<()> {
        if self
            .functions
            .get(name)
            .is_some_and(|function| !function.called)
        {
            let scope = std::mem::replace(&mut self.scope, Scope::at(Folder::Unknown));
            self.call(name, None)?;
            self.scope = scope;
        }
        Ok(())
    }

    /// Walks the function `name`, if there is one. A call from inside itself finds nothing new.
    fn call(&mut self, name: &str, args: Option<&[Word]>) -> Result<()> {
        let Some(function) = self
            .functions
            .get_mut(name)
            .filter(|function| !function.running)
        else {
            return Ok(());
        };
        (function.called, function.running) = (true, true);
        let body = Rc::clone(&function.body);
        // `local` and `return` make what it sets unsure.
        self.maybe(|reader| {
            let outer = reader.scope.get("@");
            reader.scope.set("@", args.map(Rc::from));
            reader.node(&body)?;
            reader.scope.set("@", outer);
            Ok(())
        })?;
        if let Some(function) = self.functions.get_mut(name) {
            function.running = false;
        }
        Ok(())
    }

    fn capture(&mut self, walk: impl FnOnce(&mut Self) -> Result<()>) -> Result<String> {
        let outer = self.output.replace(String::new());
        walk(self)?;
        Ok(std::mem::replace(&mut self.output, outer).unwrap_or_default())
    }

    fn print(&mut self, texts: &[&str]) -> Result<()> {
        if let Some(output) = &mut self.output {
            self.budget
                .spend(texts.iter().map(|text| text.len()).sum())?;
            output.extend(texts.iter().copied());
        }
        Ok(())
    }

    fn print_unknown(&mut self) -> Result<()> {
        self.print(&[Word::COMPUTED.encode_utf8(&mut [0; 4]), "\n"])
    }
}
