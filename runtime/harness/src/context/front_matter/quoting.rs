//! Adds the quotes that people leave out. Every line stays on its line, so errors point true.

/// The key of a line such as `name: value`, if it is not indented.
pub(super) fn key_of(line: &str) -> Option<&str> {
    let (key, rest) = line.split_once(':')?;
    let is_word = |letter: char| letter.is_alphanumeric() || "-_".contains(letter);
    let is_key = key.starts_with(char::is_alphabetic) && key.chars().all(is_word);
    (is_key && rest.chars().next().is_none_or(char::is_whitespace)).then_some(key)
}

/// Quotes the value that the parser stumbled over on a line (counted from 0), or indents with spaces
/// in place of tabs, if that could help.
pub(super) fn mend(yaml: &str, stumbled: usize) -> Option<String> {
    let mut lines: Vec<_> = yaml.lines().map(str::to_owned).collect();
    let stumbled = stumbled.min(lines.len().checked_sub(1)?);
    if lines[stumbled].starts_with('\t') {
        return Some(yaml.replace("\n\t", "\n  ").replace("  \t", "    "));
    }
    let top = lines[..=stumbled]
        .iter()
        .rposition(|line| key_of(line).is_some())?;
    let is_beneath = |line: &&String| line.is_empty() || line.starts_with([' ', '\t', '-', '#']);
    let end = top + 1 + lines[top + 1..].iter().take_while(is_beneath).count();
    let entry = &mut lines[top..end];
    if value_of(&entry[0]).is_some() {
        quote(entry);
    } else if entry.get(1).is_some_and(|line| is_prose(line)) {
        quote(&mut entry[1..]);
    } else {
        for (line, index) in entry.iter_mut().zip(top..) {
            let is_glob = value_of(line).is_some_and(|value| value.starts_with(['*', '!']));
            if is_glob || index == stumbled {
                quote(std::slice::from_mut(line));
            }
        }
    }
    let mended = lines.join("\n") + "\n";
    (mended != yaml).then_some(mended)
}

/// Quotes a one-line description such as `Fix issue #12`, whose end YAML would take for a comment.
/// One with a colon is quoted too, which spares a parse that would fail.
pub(super) fn quote_descriptions(yaml: &str) -> String {
    let needs_quotes = |value: &&str| {
        let mut rests = value.split(" #").skip(1);
        !value.starts_with(['"', '\'', '|', '>'])
            && (rests.any(|rest| rest.starts_with(char::is_alphanumeric))
                || value.contains(": ") && !value.contains(" #"))
    };
    let (mut kept, mut lines) = (String::new(), yaml.split_inclusive('\n').peekable());
    while let Some(line) = lines.next() {
        let runs_on = lines
            .peek()
            .is_some_and(|next| next.starts_with([' ', '\t']));
        match (key_of(line), value_of(line).filter(needs_quotes)) {
            (Some(key @ ("description" | "when_to_use")), Some(value)) if !runs_on => {
                let text = value.trim_end().replace('\'', "''");
                kept.extend([key, ": '", text.as_str(), "'\n"]);
            }
            _ => kept.push_str(line),
        }
    }
    kept
}

/// Whether a line beneath a key is the start of a text, and not of a list or a table.
fn is_prose(line: &str) -> bool {
    let text = line.trim_start();
    text.starts_with(char::is_alphabetic) && key_of(text).is_none()
}

/// What a line holds after its dash and its key, if it holds anything.
pub(super) fn value_of(line: &str) -> Option<&str> {
    let item = line.trim_start();
    let item = item.strip_prefix("- ").map_or(item, str::trim_start);
    let value = key_of(item).map_or(item, |key| item[key.len() + 1..].trim_start());
    (!value.is_empty() && !value.starts_with('#')).then_some(value)
}

/// Puts quotes around the value that begins on the first of these lines and runs on over the rest.
fn quote(lines: &mut [String]) {
    let is_filler = |line: &String| line.trim().is_empty() || line.starts_with('#');
    let last = lines.iter().rposition(|line| !is_filler(line));
    let [first, rest @ ..] = &mut lines[..last.map_or(0, |last| last + 1)] else {
        return;
    };
    let Some(value) = value_of(first) else { return };
    // That is a key which slipped to the right. As part of a text it would be lost in silence.
    let is_key = |line: &String| {
        key_of(line.trim_start()).is_some_and(|key| key.starts_with(char::is_lowercase))
    };
    if !is_text(value, rest) || rest.first().is_some_and(is_key) {
        return;
    }
    let head = &first[..first.len() - value.len()];
    let value = match value.split_once(" #") {
        Some((glob, _comment)) if !glob.trim_end().contains(' ') && rest.is_empty() => glob,
        _ => value,
    };
    *first = format!("{head}'{}", value.trim_end().replace('\'', "''"));
    for line in rest.iter_mut() {
        *line = line.trim_end().replace('\'', "''");
    }
    rest.last_mut().unwrap_or(first).push('\'');
}

/// False for a block, for what is quoted already, and for a list or a quotation that never ends.
fn is_text(value: &str, rest: &[String]) -> bool {
    let has = |closer| value[1..].contains(closer) || rest.iter().any(|line| line.contains(closer));
    match value.chars().next() {
        Some('|' | '>') => value.trim_end().len() > 3,
        Some('\'') => has('\'') && !is_quoted(&[value, &rest.concat()].concat()),
        Some('"') => has('"'),
        Some('[') => has(']'),
        Some('{') => has('}'),
        _ => true,
    }
}

fn is_quoted(value: &str) -> bool {
    let inside = value[1..].trim_end().strip_suffix('\'');
    inside.is_some_and(|inside| !inside.replace("''", "").contains('\''))
}
