//! The `paths` of a rule or a skill.

use std::{path::Path, sync::OnceLock};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

/// How many patterns the braces of one glob may stand for.
const MOST_EXPANSIONS: usize = 1000;

/// Globs as in `.gitignore`, with `{a,b}` for alternatives: one without a slash matches at any depth,
/// one that matches a folder matches all in it, and `!` takes back what an earlier one matched.
/// Case does not count.
///
/// Nothing is compiled until a file might match, since a project may have hundreds.
#[derive(Clone, Debug, Default)]
pub struct Globs {
    typed: Vec<String>,
    compiled: OnceLock<Gitignore>,
}

impl Globs {
    /// Takes globs as they were typed.
    pub fn new(typed: impl IntoIterator<Item = String>) -> Self {
        Self {
            typed: typed.into_iter().collect(),
            compiled: OnceLock::new(),
        }
    }

    /// The globs as they were typed.
    pub fn typed(&self) -> &[String] {
        &self.typed
    }

    /// Whether they single out some files. With none, or only `**`, their owner always applies.
    pub fn are_selective(&self) -> bool {
        self.typed.iter().any(|glob| glob != "**")
    }

    /// Whether they match a file, given the folder that they are relative to. Both paths are
    /// absolute and tidy. Nothing outside that folder matches.
    pub fn matches(&self, base: &Path, file: &Path) -> bool {
        let Ok(relative) = file.strip_prefix(base) else {
            return false;
        };
        let text = relative.to_string_lossy().to_ascii_lowercase();
        let is_possible =
            self.compiled.get().is_some() || self.typed.iter().any(|glob| may_match(glob, &text));
        is_possible && {
            let compiled = self.compiled.get_or_init(|| compile(&self.typed));
            let found = compiled.matched_path_or_any_parents(relative, false);
            found.is_ignore()
        }
    }

    /// What is wrong with each glob that cannot be understood, and so matches nothing.
    pub fn flaws(&self) -> Vec<String> {
        parse(&self.typed).1
    }
}

/// False if a path lacks some of the plain text before a glob's first brace or bracket.
fn may_match(glob: &str, lowercase_path: &str) -> bool {
    let plain = glob.split(['{', '[', '\\']).next().unwrap_or_default();
    let mut pieces = plain.trim_start_matches("./").split(['*', '?', '/']);
    !glob.is_ascii() || pieces.all(|piece| lowercase_path.contains(&piece.to_ascii_lowercase()))
}

fn compile(typed: &[String]) -> Gitignore {
    let (builder, _flaws) = parse(typed);
    // Only a pattern too large for the regex engine fails here.
    builder.build().unwrap_or_else(|_| Gitignore::empty())
}

fn parse(typed: &[String]) -> (GitignoreBuilder, Vec<String>) {
    let (mut builder, mut flaws) = (GitignoreBuilder::new("."), Vec::new());
    flaws.extend(
        builder
            .case_insensitive(true)
            .err()
            .map(|error| error.to_string()),
    );
    for glob in typed {
        let Some(patterns) = expand(glob) else {
            flaws.push(format!(
                "the braces of `{glob}` stand for more than {MOST_EXPANSIONS} patterns"
            ));
            continue;
        };
        for pattern in patterns {
            let anchored = pattern.strip_prefix("./").map(|rest| format!("/{rest}"));
            let pattern = anchored.unwrap_or(pattern);
            // Web frameworks name folders `[id]`, so brackets stand for themselves too.
            let literal = (pattern.contains('[') && !pattern.contains('\\'))
                .then(|| pattern.replace('[', "\\[").replace(']', "\\]"));
            for line in literal.into_iter().chain([pattern]) {
                if let Err(error) = builder.add_line(None, &line) {
                    flaws.push(error.to_string());
                }
            }
        }
    }
    (builder, flaws)
}

/// Every pattern that a glob's braces stand for, unless there are too many.
fn expand(glob: &str) -> Option<Vec<String>> {
    let (mut done, mut waiting) = (Vec::new(), vec![glob.to_owned()]);
    // A pair of braces with one alternative adds no pattern, but does take a step.
    for _ in 0..2 * MOST_EXPANSIONS {
        let Some(pattern) = waiting.pop() else {
            return Some(done);
        };
        let innermost = pattern.split_once('}').and_then(|(before, after)| {
            let (before, choices) = before.rsplit_once('{')?;
            Some((before, choices, after))
        });
        match innermost {
            Some((before, choices, after)) => {
                let choices = choices.rsplit(',').take(MOST_EXPANSIONS + 1);
                waiting.extend(choices.map(|choice| [before, choice.trim(), after].concat()));
            }
            None => done.push(pattern),
        }
        if done.len() + waiting.len() > MOST_EXPANSIONS {
            break;
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    fn matches(globs: &str, file: &str) -> bool {
        let globs = Globs::new(globs.split(' ').map(str::to_owned));
        globs.matches("/app".as_ref(), &Path::new("/app").join(file))
    }

    #[test]
    fn globs_match_as_in_gitignore_and_never_outside() {
        for (globs, yes, no) in [
            ("*.ts", "a/b.TS", "/other/b.ts"),
            ("src/*.{ts,tsx}", "src/a.tsx", "src/b/a.tsx"),
            ("{*.c,lib/{a,b}.h}", "deep/x.c", "deep/lib/a.h"),
            ("./src/**/*.rs", "src/a.rs", "x/src/a.rs"),
            ("app/[id]/*.tsx", "app/[id]/a.tsx", "app/x/a.tsx"),
            ("docs", "docs/a/b.md", "docs.md"),
            ("*.rs !*_test.rs", "a.rs", "a_test.rs"),
            ("../** a", "a", "/b"),
        ] {
            assert!(matches(globs, yes) && !matches(globs, no), "{globs}");
        }
    }

    #[test]
    fn braces_that_multiply_without_end_are_a_flaw() {
        assert_eq!(Globs::new(["{a,b}".repeat(40)]).flaws().len(), 1);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

        #[test]
        fn the_shortcut_misses_no_match(
            glob in r"(a|B|\*|\*\*|\?|/|\{a,b\}|\[ab\]){1,4}", file in "[abB]{1,2}(/[abB]{1,2}){0,2}",
        ) {
            let found = compile(std::slice::from_ref(&glob)).matched_path_or_any_parents(&file, false).is_ignore();
            prop_assert_eq!(matches(&glob, &file), found);
        }
    }
}
