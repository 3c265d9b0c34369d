//! Turns words as written into the words that a program receives.

use std::rc::Rc;
use std::sync::Arc;

use super::Reader;
use crate::syntax::{Items, Node, Part, Parts, Result, bare, is_name, is_name_char};
use crate::word::Source;
use crate::{Command, Word, limits};

/// Braces that would give more words than this are left as a pattern.
const MAX_BRACE_WORDS: usize = 64;
/// Only this many bytes are kept of where a computed part comes from.
const MAX_SOURCE: usize = 80;

/// The words that one written word has given so far.
#[derive(Default)]
struct Fields {
    /// Whether it may give several: not so in an assignment or a heredoc.
    splitting: bool,
    done: Vec<Word>,
    current: Option<String>,
    pattern: bool,
    splits: bool,
    source: Option<Source>,
}

impl Fields {
    fn push(&mut self, text: &str) {
        self.current.get_or_insert_default().push_str(text);
    }

    fn push_unquoted(&mut self, text: &str) {
        let closes = |open, close| {
            text.split_once(open)
                .is_some_and(|(_, after): (_, &str)| after.contains(close))
        };
        self.pattern |= self.splitting
            && (text.contains(['*', '?'])
                || closes('[', ']')
                || (closes('{', '}') && (text.contains(',') || text.contains(".."))));
        self.push(text);
    }

    fn push_computed(&mut self, splits: bool) {
        self.splits |= splits && self.splitting;
        self.current.get_or_insert_default().push(Word::COMPUTED);
    }

    /// Notes where the part just added comes from.
    fn came_from(&mut self, variable: Option<&str>, printed_by: Option<Arc<str>>) {
        let variable = variable.map(|name| name[..name.floor_char_boundary(MAX_SOURCE)].into());
        self.source = Some(Source {
            variable,
            printed_by,
        });
    }

    /// Ends a word, where several are allowed.
    fn separate(&mut self) {
        if self.splitting {
            self.finish()
        } else {
            self.push(" ")
        }
    }

    fn finish(&mut self) {
        if let Some(text) = self.current.take() {
            let mut word = Word::from(text.as_str());
            word.pattern = std::mem::take(&mut self.pattern);
            word.splits = std::mem::take(&mut self.splits);
            word.source = self
                .source
                .take()
                .filter(|_| !word.is_literal())
                .map(Arc::new);
            self.done.push(word);
        }
    }
}

impl Reader {
    pub(super) fn expand_all(&mut self, words: &[Parts]) -> Result<Vec<Word>> {
        let mut fields = Fields {
            splitting: true,
            done: Vec::with_capacity(words.len()),
            ..Fields::default()
        };
        for word in words {
            match bare(word).and_then(expand_braces) {
                Some(texts) => {
                    for text in texts {
                        self.parts(&[Part::Bare(text)], &mut fields)?;
                        fields.finish();
                    }
                }
                None => self.parts(word, &mut fields)?,
            }
            fields.finish();
        }
        Ok(fields.done)
    }

    /// Expands a word that is never split.
    pub(super) fn expand_one(&mut self, word: &[Part]) -> Result<Word> {
        let mut fields = Fields::default();
        self.parts(word, &mut fields)?;
        fields.finish();
        Ok(fields.done.pop().unwrap_or_default())
    }

    fn parts(&mut self, parts: &[Part], fields: &mut Fields) -> Result<()> {
        self.descend(|reader| parts.iter().try_for_each(|part| reader.part(part, fields)))
    }

    fn part(&mut self, part: &Part, fields: &mut Fields) -> Result<()> {
        match part {
            Part::Bare(text) => {
                self.budget.spend(limits::WORD + text.len())?;
                fields.push_unquoted(text);
            }
            Part::Quoted(text) => self.value(text, true, fields)?,
            Part::Variable {
                name,
                items,
                quoted,
            } => self.variable(name, *items, *quoted, fields)?,
            Part::Output { script, quoted } => {
                let count = self.commands.len();
                let output = self.substitute(script)?;
                self.value(output.trim_end_matches('\n'), *quoted, fields)?;
                if output.contains(Word::COMPUTED) {
                    fields.came_from(None, self.commands.get(count..).and_then(spelled));
                }
            }
            Part::Process(script) => {
                self.files.substituted = super::known(&self.substitute(script)?);
                fields.push(super::files::PROCESS_FILE);
            }
            Part::Block(script) => {
                self.repeat(|reader| reader.node(script))?;
                fields.push_computed(false);
            }
            Part::List(items) => {
                for (index, item) in items.iter().enumerate() {
                    if index > 0 {
                        fields.separate();
                    }
                    self.parts(item, fields)?;
                }
            }
            Part::Computed { inside, quoted } => {
                self.expand_one(inside)?;
                self.forget_assigned_in(inside);
                fields.push_computed(!quoted);
                let written = inside.iter().filter_map(|part| match part {
                    Part::Bare(text) | Part::Quoted(text) => Some(text.as_str()),
                    _ => None,
                });
                let written: String = written.collect();
                fields.came_from(
                    Some(&*written).filter(|text| text.starts_with(is_name_char)),
                    None,
                );
            }
        }
        Ok(())
    }

    fn variable(
        &mut self,
        name: &str,
        items: Items,
        quoted: bool,
        fields: &mut Fields,
    ) -> Result<()> {
        let home = || (name == "HOME").then(|| Rc::from([Word::from("~")]));
        let Some(values) = self.scope.get(name).or_else(home) else {
            fields.push_computed(!quoted || items == Items::Each);
            fields.came_from(Some(name).filter(|name| is_name(name)), None);
            return self.budget.spend(limits::WORD);
        };
        if let [value] = &*values
            && !value.is_literal()
        {
            let printed_by = value
                .source
                .as_ref()
                .and_then(|source| source.printed_by.clone());
            fields.came_from(Some(name).filter(|name| is_name(name)), printed_by);
        }
        match items {
            Items::First => self.value(values.first().map_or("", Word::text), quoted, fields),
            Items::Joined => self.value(Word::join(&values).text(), quoted, fields),
            Items::Each => values.iter().enumerate().try_for_each(|(index, value)| {
                if index > 0 {
                    fields.separate();
                }
                fields.pattern |= value.pattern;
                fields.splits |= value.splits;
                self.value(value.text(), quoted, fields)
            }),
        }
    }

    fn value(&mut self, text: &str, quoted: bool, fields: &mut Fields) -> Result<()> {
        self.budget.spend(limits::WORD + text.len())?;
        if quoted || !fields.splitting {
            fields.push(text);
        } else if self.scope.splits_oddly {
            fields.push_computed(true);
        } else {
            for (index, piece) in text.split([' ', '\t', '\n']).enumerate() {
                if index > 0 {
                    self.budget.spend(limits::WORD)?;
                    fields.finish();
                }
                if !piece.is_empty() {
                    fields.splits |= piece.contains(Word::COMPUTED);
                    fields.push_unquoted(piece);
                }
            }
        }
        Ok(())
    }

    /// What a substitution prints. Its first command follows the same link as the one it is part of.
    fn substitute(&mut self, script: &Node) -> Result<String> {
        let link = self.link;
        let output = self.capture(|reader| reader.subshell(script))?;
        self.link = link;
        Ok(output)
    }

    /// `$((x += 1))` and `${x:=1}` set a variable.
    fn forget_assigned_in(&mut self, parts: &[Part]) {
        for part in parts {
            if let Part::Bare(text) = part
                && ["=", "++", "--"]
                    .iter()
                    .any(|operator| text.contains(operator))
            {
                text.split(|c| !is_name_char(c))
                    .for_each(|name| self.scope.forget(name));
            }
        }
    }
}

/// The words of a lone command, if it is short.
fn spelled(commands: &[Command]) -> Option<Arc<str>> {
    let [command] = commands else { return None };
    let words = || command.args.iter().map(Word::text);
    let length = command.program.len() + words().map(|word| word.len() + 1).sum::<usize>();
    (length <= MAX_SOURCE).then(|| {
        words()
            .fold(command.program.clone(), |text, word| text + " " + word)
            .into()
    })
}

/// `a{b,c}` gives `ab` and `ac`. None where there is nothing to expand, or too much.
fn expand_braces(word: &str) -> Option<Vec<String>> {
    fn split(word: &str) -> Option<(&str, &str, &str)> {
        let (before, after) = word.split_once('}')?;
        let (before, choices) = before.rsplit_once('{')?;
        choices.contains(',').then_some((before, choices, after))
    }
    split(word).filter(|_| word.len() < 1024)?;
    let (mut pending, mut done) = (vec![word.to_owned()], Vec::new());
    while let Some(word) = pending.pop() {
        match split(&word) {
            Some((before, choices, after)) => pending.extend(
                choices
                    .rsplit(',')
                    .map(|choice| [before, choice, after].concat()),
            ),
            None => done.push(word),
        }
        if pending.len() + done.len() > MAX_BRACE_WORDS {
            return None;
        }
    }
    Some(done)
}
