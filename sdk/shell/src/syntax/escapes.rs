//! The backslash escapes of `$'…'`, `echo -e` and `printf`.

pub fn decode(mut text: &str) -> String {
    let mut decoded = String::new();
    while let Some((before, after)) = text.split_once('\\') {
        decoded.push_str(before);
        let (meaning, length) = escape(after).unwrap_or(('\\', 0));
        decoded.push(meaning);
        text = &after[length..];
    }
    decoded + text
}

/// The character that `text` stands for after a backslash, and how many bytes say so.
fn escape(text: &str) -> Option<(char, usize)> {
    let number = |start: usize, radix: u32, most: usize| {
        let length = text[start..]
            .chars()
            .take(most)
            .take_while(|c| c.is_digit(radix))
            .count();
        let code = u32::from_str_radix(&text[start..start + length], radix).ok()?;
        Some((char::from_u32(code)?, start + length))
    };
    let meaning = match text.chars().next()? {
        '0'..='7' => return number(0, 8, 3),
        'x' => return number(1, 16, 2),
        'u' => return number(1, 16, 4),
        'U' => return number(1, 16, 8),
        same @ ('\\' | '\'' | '"' | '?') => same,
        letter => control(letter)?,
    };
    Some((meaning, 1))
}

/// The control character that a letter names, after Bash's backslash or PowerShell's backtick.
pub fn control(letter: char) -> Option<char> {
    Some(match letter {
        'a' => '\x07',
        'b' => '\x08',
        'e' => '\x1b',
        'f' => '\x0c',
        'n' => '\n',
        'r' => '\r',
        't' => '\t',
        'v' => '\x0b',
        _ => return None,
    })
}
