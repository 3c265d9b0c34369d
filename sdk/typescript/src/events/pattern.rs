//! From a JavaScript RegExp to a pattern of the host's that misses none of its matches.

/// Stands for a class, whose meaning differs between the two in line ends and in surrogate pairs.
const ANYTHING: &str = "(?s:.*)";

/// Keeps groups from nesting deeper than the host allows.
const LONGEST_SOURCE: usize = 200;

/// None where the source has what the host lacks or reads otherwise, such as a lookahead.
pub fn widened(source: &str, flags: &str) -> Option<String> {
    // With `m` more characters end a line, and with `u` more letters fold together.
    let are_flags_plain = flags.chars().all(|flag| "dgisy".contains(flag));
    if !are_flags_plain || !source.is_ascii() || source.len() > LONGEST_SOURCE {
        return None;
    }
    let mut pattern = String::new();
    let mut letters = source.chars().peekable();
    while let Some(letter) = letters.next() {
        match letter {
            '\\' => pattern += &escape(letters.next()?)?,
            '.' => pattern += ANYTHING,
            '[' => {
                while let Some(inner) = letters.next().filter(|inner| *inner != ']') {
                    if inner == '\\' {
                        letters.next();
                    }
                }
                pattern += ANYTHING;
            }
            '(' if letters.next_if_eq(&'?').is_some() => {
                letters.next_if_eq(&':')?;
                pattern += "(?:";
            }
            '{' => return None,
            '(' | ')' | '|' | '*' | '+' | '?' | '^' | '$' => pattern.push(letter),
            _ => pattern += &literal(&letter.to_string()),
        }
    }
    Some(match flags.contains('i') {
        true => format!("(?i:{pattern})"),
        false => pattern,
    })
}

fn escape(letter: char) -> Option<String> {
    let pattern = match letter {
        'b' => r"(?-u:\b)",
        'd' => "[0-9]",
        'w' => "[0-9A-Z_a-z]",
        's' => r"[\s\x{feff}]",
        'D' | 'S' | 'W' => ANYTHING,
        'n' => r"\n",
        'r' => r"\r",
        't' => r"\t",
        _ if letter.is_ascii_punctuation() => return Some(literal(&letter.to_string())),
        _ => return None,
    };
    Some(pattern.to_owned())
}

/// The pattern that matches this text.
pub fn literal(text: &str) -> String {
    let escaped = |letter: char| {
        let slash = r"\.+*?()|[]{}^$".contains(letter).then_some('\\');
        slash.into_iter().chain([letter])
    };
    text.chars().flat_map(escaped).collect()
}
