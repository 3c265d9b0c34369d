//! The shell lines that go into an agent's settings.

use std::path::Path;

/// One word that stays text in any shell. Gemini CLI fills in `$NAME` before the shell sees the
/// line, so the quotes close and open again after a `$`.
pub(super) fn quote(word: &str) -> String {
    let is_safe = |letter: char| letter.is_ascii_alphanumeric() || "/._-".contains(letter);
    if !word.is_empty() && word.chars().all(is_safe) {
        return word.to_owned();
    }
    format!("'{}'", word.replace('\'', r"'\''").replace('$', "$''"))
}

/// The program and the words after `subcommand`, if the line runs that subcommand of modhost,
/// wherever modhost is or was.
pub(super) fn read(line: &str, subcommand: &str) -> Option<(String, Vec<String>)> {
    let mut words = shlex::split(line)?.into_iter();
    let program = words.next()?;
    let is_modhost = Path::new(&program)
        .file_name()?
        .to_str()?
        .contains("modhost");
    (is_modhost && words.next()? == subcommand).then(|| (program, words.collect()))
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn any_path_is_read_back_from_its_line(folder in "[ a'\"$`\\\\#é\n;{]{0,12}") {
            let program = format!("/{folder}/modhost");
            let line = format!("{} hook {}", quote(&program), quote(&folder));
            prop_assert_eq!(read(&line, "hook"), Some((program, vec![folder])));
        }
    }
}
