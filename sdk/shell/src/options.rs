//! Tells a program's options from its operands, as getopt does.

use crate::{Word, limits};

/// The options of one program.
///
/// The list has one entry for each option, between spaces: its names joined by `|`, then `=` if it
/// takes a value, or `=?` if it takes one only when attached. [`Args`] knows an option by its last
/// name. An option that is not listed is taken for a flag, and `--help` is always known.
///
/// ```
/// use modhost_shell::{Options, Word};
///
/// const PUSH: Options = Options::gnu("f|force u|set-upstream o|push-option=");
/// let args = PUSH.read(&["-uo", "-f", "origin"].map(Word::from));
/// assert!(args.has("set-upstream") && !args.has("force"));
/// assert_eq!(args.value("push-option").unwrap(), "-f");
/// assert_eq!(args.operands, ["origin"]);
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Options {
    list: &'static str,
    gnu: bool,
    stops_at_operand: bool,
    others_take_values: bool,
}

/// A command's arguments, sorted by [`Options::read`].
#[derive(Clone, Debug, Default)]
pub struct Args {
    given: Vec<Given>,
    /// The words that are neither options nor their values.
    pub operands: Vec<Word>,
}

#[derive(Clone, Debug)]
struct Given {
    name: &'static str,
    value: Option<Word>,
    on: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Takes {
    Nothing,
    Value,
    AttachedValue,
}

/// One entry of the list.
#[derive(Clone, Copy)]
struct Entry {
    names: &'static str,
    takes: Takes,
}

impl Options {
    /// For GNU programs and git: a long option may be cut short while that is unambiguous, and
    /// `--no-x` turns `--x` off.
    pub const fn gnu(list: &'static str) -> Self {
        Self {
            list,
            gnu: true,
            stops_at_operand: false,
            others_take_values: false,
        }
    }

    /// For programs such as docker and kubectl: names are exact, and `--x=false` turns `--x` off.
    pub const fn go(list: &'static str) -> Self {
        Self {
            gnu: false,
            ..Self::gnu(list)
        }
    }

    /// The first operand ends the options, as a subcommand or a wrapped command does.
    pub const fn until_operand(self) -> Self {
        Self {
            stops_at_operand: true,
            ..self
        }
    }

    /// A long option that is not listed takes a value. For programs with few flags and many settings.
    pub const fn others_take_values(self) -> Self {
        Self {
            others_take_values: true,
            ..self
        }
    }

    /// Sorts `words`, which do not include the program's name.
    pub fn read(&self, words: &[Word]) -> Args {
        let mut args = Args::default();
        let mut words = words.iter();
        while let Some(word) = words.next() {
            match word.text().strip_prefix('-') {
                Some("-") => break,
                None | Some("") => {
                    args.operands.push(word.clone());
                    if self.stops_at_operand {
                        break;
                    }
                }
                Some(option) => match option.strip_prefix('-') {
                    Some(long) => args.given.extend(self.long(long, &mut words)),
                    None => self.cluster(option, &mut words, &mut args.given),
                },
            }
        }
        args.operands.extend(words.cloned());
        args
    }

    fn long(&self, option: &str, rest: &mut std::slice::Iter<Word>) -> Option<Given> {
        let (name, attached) = match option.split_once('=') {
            Some((name, value)) => (name, Some(value)),
            None => (option, None),
        };
        if let Some(entry) = self.find_long(name) {
            return Some(entry.given(attached, rest));
        }
        if self.others_take_values && attached.is_none() {
            rest.next();
        }
        let entry = self.find_long(name.strip_prefix("no-").filter(|_| self.gnu)?)?;
        Some(Given {
            name: entry.name(),
            value: None,
            on: false,
        })
    }

    fn cluster(&self, letters: &str, rest: &mut std::slice::Iter<Word>, given: &mut Vec<Given>) {
        for (at, letter) in letters.char_indices().take(limits::MAX_CLUSTER) {
            let (name, tail) = letters[at..].split_at(letter.len_utf8());
            let Some(entry) = self.find(name) else {
                continue;
            };
            let after_equals = tail.strip_prefix('=').filter(|_| !self.gnu);
            if entry.takes == Takes::Nothing && after_equals.is_none() {
                given.push(entry.given(None, rest));
            } else {
                let attached = after_equals.or((!tail.is_empty()).then_some(tail));
                return given.push(entry.given(attached, rest));
            }
        }
    }

    fn entries(&self) -> impl Iterator<Item = Entry> {
        self.list
            .split_ascii_whitespace()
            .chain(["help"])
            .map(|entry| {
                let (names, takes) = match entry.as_bytes() {
                    [.., b'='] => (&entry[..entry.len() - 1], Takes::Value),
                    [.., b'=', b'?'] => (&entry[..entry.len() - 2], Takes::AttachedValue),
                    _ => (entry, Takes::Nothing),
                };
                Entry { names, takes }
            })
    }

    fn find(&self, name: &str) -> Option<Entry> {
        self.entries()
            .find(|entry| entry.names().any(|known| known == name.as_bytes()))
    }

    fn find_long(&self, name: &str) -> Option<Entry> {
        let exact = self.find(name).filter(|_| name.len() > 1);
        if exact.is_some() || !self.gnu {
            return exact;
        }
        let starts = |known: &[u8]| known.len() > 1 && known.starts_with(name.as_bytes());
        let mut candidates = self.entries().filter(|entry| entry.names().any(starts));
        let first = candidates.next()?;
        candidates
            .all(|other| other.name() == first.name())
            .then_some(first)
    }
}

impl Entry {
    fn names(self) -> impl Iterator<Item = &'static [u8]> {
        self.names.as_bytes().split(|byte| *byte == b'|')
    }

    fn name(self) -> &'static str {
        self.names.rsplit('|').next().unwrap_or_default()
    }

    fn given(self, attached: Option<&str>, rest: &mut std::slice::Iter<Word>) -> Given {
        let off = matches!(
            attached,
            Some("0" | "f" | "F" | "false" | "False" | "FALSE")
        );
        let value = match attached {
            None if self.takes == Takes::Value => rest.next().cloned(),
            _ => attached.map(Word::from),
        };
        Given {
            name: self.name(),
            value,
            on: !(off && self.takes == Takes::Nothing),
        }
    }
}

impl Args {
    /// Whether the option is on. Where it is given more than once, the last one counts.
    pub fn has(&self, name: &str) -> bool {
        self.given
            .iter()
            .rfind(|given| given.name == name)
            .is_some_and(|given| given.on)
    }

    /// Whether any of the options is on.
    pub fn has_any(&self, names: &[&str]) -> bool {
        names.iter().any(|name| self.has(name))
    }

    /// The option's last value.
    pub fn value(&self, name: &str) -> Option<&Word> {
        self.given
            .iter()
            .rfind(|given| given.name == name)?
            .value
            .as_ref()
    }

    /// Each of the option's values, in order.
    pub fn values(&self, name: &str) -> impl Iterator<Item = &Word> {
        self.given
            .iter()
            .filter(move |given| given.name == name)
            .filter_map(|given| given.value.as_ref())
    }

    /// The first operand and the words after it. Computed words in front of it are taken for more
    /// options, as in `docker $FLAGS ps`, and `options` reads what follows them.
    pub fn subcommand(&self, options: &Options) -> Option<(Word, Vec<Word>)> {
        let known = self.operands.iter().position(|word| !word.is_unknown())?;
        let mut words = match known {
            0 => self.operands.clone(),
            _ => options.read(&self.operands[known..]).operands,
        };
        (!words.is_empty()).then(|| (words.remove(0), words))
    }
}
