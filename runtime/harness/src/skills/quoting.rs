//! Putting arguments into a skill's command so that they stay text.

use modhost_shell::Dialect;

use super::template::{Value, Values};

/// After one of these, quotes may not mean what they seem to.
const DOUBTFUL: [&str; 6] = ["<<", "`", "((", "$[", "[[", "$'"];

/// Where the end of a line is, for the shell.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    Bare,
    Single,
    Double,
    Comment,
    /// Within `${…}`.
    Braces,
}

/// The line with its placeholders filled in, unless an argument could be taken for more than text.
pub(super) fn command(template: &str, values: &Values<'_>) -> Result<String, String> {
    let mut is_safe = true;
    let line = values.fill(template, |line, value| is_safe &= put(line, value));
    // Quotes hold for one shell only, so this finds what a second would run, as in `sh -c "echo $0"`.
    let harmless = values.fill(template, |line, value| {
        let is_own = matches!(value, Value::Variable(_)) || value.text().is_empty();
        put(line, if is_own { value } else { Value::Argument("x") });
    });
    match is_safe && shape(&line) == shape(&harmless) {
        true => Ok(line),
        false => Err(format!(
            "These arguments would be more than text in its command `{template}`."
        )),
    }
}

/// The programs of a line, and how many redirections each has.
fn shape(line: &str) -> Option<Vec<(String, usize)>> {
    let commands = modhost_shell::read(line, Dialect::Bash).ok()?.into_iter();
    Some(
        commands
            .map(|command| (command.program, command.redirections.len()))
            .collect(),
    )
}

/// False if the value is an argument that cannot be quoted here.
fn put(line: &mut String, value: Value<'_>) -> bool {
    let (place, text) = (place(line), value.text());
    let follows_sign = line.ends_with(['$', '\\']);
    let is_doubtful = place == Place::Braces || DOUBTFUL.iter().any(|mark| line.contains(mark));
    let quoted = match (place, value) {
        (Place::Comment, _) => String::new(),
        _ if is_plain(text) => text.to_owned(),
        (Place::Bare, Value::All(_, words)) => words
            .iter()
            .map(|word| quote(word))
            .collect::<Vec<_>>()
            .join(" "),
        (Place::Bare | Place::Braces, _) => quote(text),
        (Place::Single, _) => format!("'{}'", quote(text)),
        (Place::Double, _) => format!("\"{}\"", quote(text)),
    };
    line.push_str(&quoted);
    matches!(value, Value::Variable(_)) || !follows_sign && (is_plain(text) || !is_doubtful)
}

fn is_plain(text: &str) -> bool {
    text.chars()
        .all(|letter| letter.is_alphanumeric() || "_./:@%+-".contains(letter))
}

fn quote(text: &str) -> String {
    match is_plain(text) && !text.is_empty() {
        true => text.to_owned(),
        false => format!("'{}'", text.replace('\'', r"'\''")),
    }
}

fn place(line: &str) -> Place {
    // Each `(` begins afresh, and its `)` goes back to the place that it was in.
    let (mut place, mut outer) = (Place::Bare, Vec::new());
    let (mut letters, mut last) = (line.chars(), ' ');
    while let Some(letter) = letters.next() {
        let mut enter = |inner| {
            outer.push(place);
            inner
        };
        place = match (place, letter) {
            (Place::Single, '\'') | (Place::Double, '"') | (Place::Comment, '\n') => Place::Bare,
            (Place::Single | Place::Comment, _) => place,
            (_, '\\') => {
                (_, last) = (letters.next(), '\\');
                continue;
            }
            (_, '{') if last == '$' => enter(Place::Braces),
            (Place::Bare, '(') => enter(Place::Bare),
            (Place::Double, '(') if last == '$' => enter(Place::Bare),
            (Place::Bare, ')') | (Place::Braces, '}') => outer.pop().unwrap_or(Place::Bare),
            (Place::Bare, '\'') => Place::Single,
            (Place::Bare, '"') => Place::Double,
            (Place::Bare, '#') if last.is_whitespace() => Place::Comment,
            _ => place,
        };
        last = letter;
    }
    place
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    fn filled(template: &str, arguments: &str) -> Result<String, String> {
        command(template, &Values::new(arguments, &[], &[]))
    }

    #[test]
    fn bare_arguments_are_words_and_quoted_ones_are_one() {
        assert_eq!(
            filled("show $ARGUMENTS", "a 'b c' #1").unwrap(),
            "show a 'b c' '#1'"
        );
        assert_eq!(filled("show \"$0\"", "42").unwrap(), "show \"42\"");
        assert_eq!(filled("show $ARGUMENTS # $0", "").unwrap(), "show  # $0");
    }

    #[test]
    fn an_argument_that_would_be_code_is_refused() {
        for (template, arguments) in [
            ("sh -c \"show $ARGUMENTS\"", "a; other"),
            ("ssh host show $0", "'a; other'"),
            ("eval show $0", "'a > file'"),
            ("$0 now", "other"),
            ("show $$0", "HOME"),
            ("show $(( $0 ))", "a[$(other)]"),
            ("show ${A:-$0}", "$(other)"),
            ("show <<END\n$0\nEND", "$(other)"),
        ] {
            assert!(filled(template, arguments).is_err(), "{template}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 48, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

        /// No letter here spells a program or a redirection.
        #[test]
        fn bash_reads_back_what_was_typed(typed in "[é $'\"\\\\;&|()`*~#!\n{},]{1,10}") {
            let template = "# it's\nprintf '%s|' \"<$ARGUMENTS>\" '<$ARGUMENTS>' \"$(printf %s \"<$ARGUMENTS>\")\"";
            // What was typed can itself look doubtful to a later placeholder.
            let Ok(line) = filled(template, &typed) else {
                prop_assert!(DOUBTFUL.iter().any(|mark| quote(&typed).contains(mark)));
                return Ok(());
            };
            let mut bash = std::process::Command::new("/bin/bash");
            let printed = bash.env_clear().args(["-c", &line]).output().unwrap().stdout;
            prop_assert_eq!(String::from_utf8(printed).unwrap(), format!("<{typed}>|").repeat(3));
        }
    }
}
