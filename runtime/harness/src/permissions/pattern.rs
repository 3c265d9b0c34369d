//! The patterns of rules about commands, in which `*` is any text.

use modhost_shell::{Command, Git, Word};

/// How well a rule fits something of which a part may be known only at run time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Fit {
    No,
    Perhaps,
    Yes,
}

impl From<bool> for Fit {
    fn from(fits: bool) -> Self {
        if fits { Self::Yes } else { Self::No }
    }
}

/// Whether `text` is `pattern` with some text in place of each `*`.
pub(crate) fn wildcard(pattern: &str, text: &str) -> bool {
    let Some((first, rest)) = pattern.split_once('*') else {
        return pattern == text;
    };
    let (middle, last) = rest.rsplit_once('*').unwrap_or(("", rest));
    let between = text
        .strip_prefix(first)
        .and_then(|text| text.strip_suffix(last));
    let after = |text: &'_ str, part| text.find(part).map(|at| at + str::len(part));
    between.is_some_and(|between| {
        let mut parts = middle.split('*');
        parts
            .try_fold(0, |at, part| Some(at + after(&between[at..], part)?))
            .is_some()
    })
}

/// Whether some value of the computed parts of `text` would match. With an unknown part on each
/// side, only the two ends can disagree.
fn could_match(pattern: &str, text: &str) -> bool {
    if text.contains(Word::COMPUTED) && !pattern.contains('*') {
        return wildcard(&text.replace(Word::COMPUTED, "*"), pattern);
    }
    let ends = |text: &'_ str, gap| Some((text.find(gap)?, text.rfind(gap)? + char::len_utf8(gap)));
    let (Some(own), Some(other)) = (ends(pattern, '*'), ends(text, Word::COMPUTED)) else {
        return false;
    };
    let (heads, tails) = (
        (&pattern[..own.0], &text[..other.0]),
        (&pattern[own.1..], &text[other.1..]),
    );
    (heads.0.starts_with(heads.1) || heads.1.starts_with(heads.0))
        && (tails.0.ends_with(tails.1) || tails.1.ends_with(tails.0))
}

/// What is in the brackets of `Bash(…)`.
#[derive(Clone, Debug)]
pub(crate) struct CommandPattern {
    typed: String,
    /// Without quotes, like the words that it is held against.
    pattern: String,
}

impl CommandPattern {
    pub fn new(typed: &str) -> Self {
        let spaced = typed.strip_suffix(":*").map(|prefix| format!("{prefix} *"));
        let pattern = spaced.as_deref().unwrap_or(typed).replace(['"', '\''], "");
        Self {
            typed: typed.to_owned(),
            pattern: pattern.split_whitespace().collect::<Vec<_>>().join(" "),
        }
    }

    /// A pattern that takes any further arguments.
    pub fn prefix(typed: &str) -> Self {
        Self::new(&if typed.ends_with('*') {
            typed.to_owned()
        } else {
            format!("{typed} *")
        })
    }

    /// Whether it spells out a whole line.
    pub fn is_line(&self, line: &str) -> bool {
        self.typed == line.trim() && !self.typed.ends_with('*')
    }

    /// Whether it spells out the whole absolute path of a program.
    pub fn begins_with_path(&self, program: &str) -> bool {
        let rest = self.pattern.strip_prefix(program);
        program.starts_with('/')
            && rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(' '))
    }

    pub fn sets_variables(&self) -> bool {
        self.pattern
            .split(' ')
            .next()
            .is_some_and(|first| first.contains('='))
    }

    /// A last ` *` also stands for no arguments at all.
    fn forms(&self) -> impl Iterator<Item = &str> {
        [self.pattern.as_str()]
            .into_iter()
            .chain(self.pattern.strip_suffix(" *"))
    }

    pub fn matches(&self, text: &str) -> bool {
        self.forms().any(|pattern| wildcard(pattern, text))
    }

    /// Whether it covers a command that nothing wraps or sets variables for.
    pub fn allows(&self, command: &Command) -> bool {
        command.wrappers.is_empty()
            && command.assignments.is_empty()
            && self.matches(&spell(command.written.text(), &command.args))
    }

    /// How well it fits the command or any wrapper on the way to it, however they are spelt.
    pub fn catches(&self, command: &Command) -> Fit {
        if command.unread {
            return Fit::Perhaps;
        }
        let wrappers = command
            .wrappers
            .iter()
            .map(|one| (&one.program, &one.written, &one.args));
        let layers = wrappers.chain([(&command.program, &command.written, &command.args)]);
        let spellings = layers.flat_map(|(program, written, args)| {
            [spell(program, args), spell(written.text(), args)]
        });
        let git =
            Git::of(command).map(|git| spell(&format!("git {}", git.subcommand.text()), &git.args));
        let fit = |text: String| match self.matches(&text) {
            true => Fit::Yes,
            false if self.forms().any(|pattern| could_match(pattern, &text)) => Fit::Perhaps,
            false => Fit::No,
        };
        let variables = self.variables_named(command);
        let with_variables = |text: String| {
            let whole = (!variables.is_empty()).then(|| format!("{variables}{text}"));
            whole.into_iter().chain([text])
        };
        let spellings = spellings.chain(git).flat_map(with_variables);
        spellings.map(fit).max().unwrap_or(Fit::No)
    }

    /// Of the variables that are set for a command, those that this begins with, and in its order.
    fn variables_named(&self, command: &Command) -> String {
        let settings = self
            .pattern
            .split(' ')
            .map_while(|word| word.split_once('='));
        let set = settings.filter_map(|(name, _)| {
            let mut assignments = command.assignments.iter();
            assignments.rfind(|one| wildcard(name, &one.name))
        });
        set.map(|one| format!("{}={} ", one.name, one.value.text()))
            .collect()
    }
}

pub(super) fn spell(program: &str, args: &[Word]) -> String {
    let words = [program].into_iter().chain(args.iter().map(Word::text));
    words.collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

        #[test]
        fn a_wildcard_matches_what_its_regex_does(pattern in "[aé *]{0,6}", text in "[aé ]{0,6}") {
            let regex = regex::Regex::new(&format!("^{}$", pattern.replace('*', ".*"))).unwrap();
            prop_assert_eq!(wildcard(&pattern, &text), regex.is_match(&text));
        }

        #[test]
        fn hiding_a_part_of_a_match_never_rules_it_out(
            pattern in "[ab*]{1,4}", head in "[ab]{0,2}", hidden in "[ab]{0,2}", tail in "[ab]{0,2}",
        ) {
            let (whole, partial) = (format!("{head}{hidden}{tail}"), format!("{head}{}{tail}", Word::COMPUTED));
            prop_assert!(!wildcard(&pattern, &whole) || could_match(&pattern, &partial));
        }
    }
}
