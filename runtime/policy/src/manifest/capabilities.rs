//! `[capabilities]`: what a manifest asks for, and how options turn that into grants.

use std::cell::Cell;
use std::collections::BTreeSet;

use serde_json::Value as Json;

use super::options::Schema;
use super::placeholder::{Choice, MOST_GRANTS, Text};
use crate::grants::{self, Flaw, Glob, Piece, Site, Template, Word};
use crate::typed::{Node, Value};
use crate::{FileError, Grants, Interface, UiKind};

#[derive(Debug)]
pub(super) struct Capabilities {
    http: Vec<Text>,
    process: Vec<Vec<Run>>,
    folders: Vec<Text>,
    tools: Vec<Text>,
    commands: Vec<Text>,
    read: Vec<Text>,
    write: Vec<Text>,
    env: Vec<Text>,
    ui: Vec<UiKind>,
    rewrite: bool,
    replace: bool,
    context: bool,
}

/// Words of a template that stand or fall together: one plain word, or an optional group.
#[derive(Debug)]
struct Run {
    words: Vec<Text>,
    optional: bool,
}

/// Makes a grant from a text's pieces.
type Make<T> = fn(&[Piece]) -> Result<T, Flaw>;

impl Capabilities {
    pub const KEYS: [&str; 12] = [
        "http", "process", "folders", "ui", "tools", "commands", "read", "write", "env", "rewrite",
        "replace", "context",
    ];

    pub fn read(table: &Node, schema: &Schema) -> Result<Self, FileError> {
        table.only(&Self::KEYS)?;
        let flag = |key| Ok::<_, FileError>(table.optional(key, Node::boolean)? == Some(true));
        let kinds = UiKind::ALL.map(|kind| (kind.name(), kind));
        Ok(Self {
            http: table.each("http", |node| read_site(node, schema))?,
            process: table.each("process", |node| read_template(node, schema))?,
            folders: table.each("folders", |node| read_text(node, schema, Glob::new))?,
            tools: table.each("tools", |node| read_text(node, schema, grants::name))?,
            commands: table.each("commands", |node| read_text(node, schema, grants::name))?,
            read: table.each("read", |node| read_text(node, schema, Glob::new))?,
            write: table.each("write", |node| read_text(node, schema, Glob::new))?,
            env: table.each("env", |node| read_text(node, schema, grants::variable))?,
            ui: table.each("ui", |node| node.choice(&kinds))?,
            rewrite: flag("rewrite")?,
            replace: flag("replace")?,
            context: flag("context")?,
        })
    }

    pub fn interfaces(&self) -> BTreeSet<Interface> {
        let asked = [
            (Interface::Http, self.http.len()),
            (Interface::Process, self.process.len()),
            (Interface::Ui, self.ui.len()),
            (Interface::Tool, self.tools.len()),
            (Interface::Command, self.commands.len()),
            (Interface::Fs, self.read.len() + self.write.len()),
            (Interface::Env, self.env.len()),
        ];
        let declared = asked.into_iter().filter(|(_, count)| *count > 0);
        declared.map(|(interface, _)| interface).collect()
    }

    pub fn options(&self) -> BTreeSet<String> {
        let paths = [&self.folders, &self.read, &self.write];
        let names = [&self.http, &self.tools, &self.commands, &self.env];
        let words = self.process.iter().flatten().flat_map(|run| &run.words);
        let texts = paths.into_iter().chain(names).flatten().chain(words);
        let placeholders = texts.flat_map(Text::placeholders);
        placeholders.map(|path| path.join(".")).collect()
    }

    /// `options` are the checked values of the config's `table`.
    pub fn resolve(&self, options: &Json, table: &Node) -> Result<Grants, FileError> {
        let values = Values {
            options,
            table,
            made: Cell::new(0),
        };
        let mut process = BTreeSet::new();
        for runs in &self.process {
            let texts: Vec<&Text> = runs.iter().flat_map(|run| &run.words).collect();
            for choice in values.choices(&texts)? {
                process.extend(values.template(runs, &choice)?);
            }
        }
        Ok(Grants {
            http: values.each(&self.http, Site::new)?,
            process,
            folders: values.each(&self.folders, Glob::new)?,
            tools: values.each(&self.tools, grants::name)?,
            commands: values.each(&self.commands, grants::name)?,
            read: values.each(&self.read, Glob::new)?,
            write: values.each(&self.write, Glob::new)?,
            env: values.each(&self.env, grants::variable)?,
            ui: self.ui.iter().copied().collect(),
            rewrite: self.rewrite,
            replace: self.replace,
            context: self.context,
            ..Grants::default()
        })
    }
}

fn read_text<T>(node: &Node, schema: &Schema, make: Make<T>) -> Result<Text, FileError> {
    let text = Text::read(node, schema)?;
    make(&text.sample()).map_err(|flaw| flaw.at(node))?;
    Ok(text)
}

/// No sample value suits every part of a URL, so one with placeholders is checked when it is filled.
fn read_site(node: &Node, schema: &Schema) -> Result<Text, FileError> {
    read_text(node, schema, |pieces| match pieces {
        [] | [Piece::Typed(_)] => Site::new(pieces).map(drop),
        _ => Ok(()),
    })
}

fn read_template(node: &Node, schema: &Schema) -> Result<Vec<Run>, FileError> {
    let Value::List(items) = &node.value else {
        return Err(node.mismatch(
            "a list of words for each program",
            "[[\"git\", \"status\"]]",
        ));
    };
    let mut runs: Vec<Run> = Vec::new();
    for item in items {
        let (nodes, optional) = match &item.value {
            Value::List(group) => (group.as_slice(), true),
            _ => (std::slice::from_ref(item), false),
        };
        let words = nodes.iter().map(|node| read_text(node, schema, Word::new));
        let words: Vec<Text> = words.collect::<Result<_, _>>()?;
        if optional && words.iter().flat_map(Text::placeholders).next().is_none() {
            return Err(item
                .error("this group names no option, so it is never left out")
                .with_cure("remove its brackets, or write one template with it and one without"));
        }
        if runs.iter().all(|run| run.optional) {
            Word::program(&words[0].sample()).map_err(|flaw| flaw.at(item))?;
        }
        runs.push(Run { words, optional });
    }
    if runs.iter().all(|run| run.optional) {
        return Err(node
            .error("this template names no program")
            .with_cure("write it like [\"git\", \"status\"]"));
    }
    Ok(runs)
}

struct Values<'a> {
    options: &'a Json,
    table: &'a Node,
    made: Cell<usize>,
}

impl Values<'_> {
    fn choices<'t>(&self, texts: &[&'t Text]) -> Result<Vec<Choice<'t>>, FileError> {
        let choices = Choice::all(texts, self.options);
        self.made.update(|made| made + choices.len());
        if self.made.get() > MOST_GRANTS {
            let error = texts[0]
                .node
                .error(format!("this makes more than {MOST_GRANTS} grants"));
            return Err(error.with_cure("use fewer entries"));
        }
        Ok(choices)
    }

    fn each<T: Ord>(&self, texts: &[Text], make: Make<T>) -> Result<BTreeSet<T>, FileError> {
        let mut grants = BTreeSet::new();
        for text in texts {
            for choice in self.choices(&[text])? {
                grants.extend(self.one(text, &choice, make)?);
            }
        }
        Ok(grants)
    }

    fn one<T>(&self, text: &Text, choice: &Choice, make: Make<T>) -> Result<Option<T>, FileError> {
        let made = text.fill(self.options, choice).map(|pieces| make(&pieces));
        made.transpose()
            .map_err(|flaw| flaw.at(text.blame(self.table, choice)))
    }

    fn template(&self, runs: &[Run], choice: &Choice) -> Result<Option<Template>, FileError> {
        let is_set = |run: &&Run| {
            let mut words = run.words.iter();
            words.all(|text| text.fill(self.options, choice).is_some())
        };
        if !runs.iter().all(|run| run.optional || is_set(&run)) {
            return Ok(None);
        }
        let mut words = Vec::new();
        for text in runs.iter().filter(is_set).flat_map(|run| &run.words) {
            let is_first = words.is_empty();
            let make = if is_first { Word::program } else { Word::new };
            words.extend(self.one(text, choice, make)?);
        }
        Ok(Some(Template(words)))
    }
}
