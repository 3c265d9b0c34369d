//! From the arguments of a call to the narrowest grant that allows it.

use std::collections::BTreeMap;

use modhost_policy::glob_builder;

use super::{
    Grant, Place,
    heap::Form,
    value::{Part, Text, Value, Values},
};
use crate::plugin::config_key;

/// How many command lines one call may be granted before its choices become slots.
const MOST_LINES: usize = 16;

/// Text in a manifest, where it is to be no placeholder.
fn literal(text: &str) -> String {
    text.replace("${", "$${")
}

fn placeholder(name: &str) -> String {
    format!("${{options.{}}}", config_key(name))
}

/// A name that is known whole.
pub fn name(text: &Text) -> Option<String> {
    let part = |part: &Part| match part {
        Part::Fixed(text) => Some(literal(text)),
        Part::Setting(name) => Some(placeholder(name)),
        _ => None,
    };
    text.0.iter().map(part).collect()
}

/// The origin of a URL, if all of that is known but a subdomain.
pub fn origin(text: &Text) -> Option<String> {
    let mut origin = String::new();
    for part in &*text.0 {
        match part {
            Part::Fixed(text) => origin += &literal(text),
            Part::Setting(name) if origin.is_empty() => return Some(placeholder(name)),
            Part::Setting(name) => origin += &placeholder(name),
            _ if origin.ends_with("://") => origin.push('*'),
            _ => return None,
        }
        let host = origin.find("://").map(|scheme| scheme + "://".len());
        if let Some(end) = host.and_then(|host| Some(host + origin[host..].find(['/', '?', '#'])?))
        {
            origin.truncate(end);
            break;
        }
    }
    Some(origin)
}

/// The glob for a path. One whose start is not known is taken to be in the project.
pub fn glob(text: &Text) -> Option<String> {
    let mut glob = String::new();
    for (index, part) in text.0.iter().enumerate() {
        match (part, index) {
            (Part::Fixed(text), _) => {
                let escape = |c: char| {
                    "*?[]{},\\"
                        .contains(c)
                        .then_some('\\')
                        .into_iter()
                        .chain([c])
                };
                glob.extend(text.chars().flat_map(escape));
            }
            (Part::Setting(name), _) => glob += &placeholder(name),
            (Part::Home, 0) => glob.push('~'),
            (Part::Project, 0) => glob.push('.'),
            (Part::Foreign, 0) => return None,
            (_, 0) if text.0.len() == 1 => glob += "**",
            (_, 0) if matches!(&text.0[1], Part::Fixed(next) if next.starts_with('/')) => {
                glob += "**"
            }
            (_, 0) => glob += "**/*",
            _ if index == 1 && matches!(text.0[0], Part::Home | Part::Project) => glob += "/**",
            // A name that is not known may be a whole path.
            _ if glob.ends_with('/') && index + 1 == text.0.len() => glob += "**",
            _ if glob.ends_with('*') => {}
            _ => glob.push('*'),
        }
    }
    let within = glob
        .strip_prefix("./")
        .filter(|rest| !rest.is_empty() && !rest.starts_with('~'));
    Some(within.unwrap_or(&glob).to_owned())
}

/// The glob for a file that is written. To write anywhere in the project or the home folder is full
/// access, which is not to be proposed on a guess.
pub fn written(text: &Text) -> Option<String> {
    let has_name = |glob: &String| glob.chars().any(|c| !"*/.~".contains(c));
    glob(text).filter(|glob| !is_anywhere(text) && has_name(glob))
}

/// Takes out each glob that another under its key covers.
pub fn drop_covered(grants: &mut BTreeMap<(&'static str, Grant), Place>) {
    let is_outside = |glob: &str| glob.starts_with(['/', '~', '$']) || glob.starts_with("..");
    for (key, wide) in Vec::from_iter(grants.keys().cloned()) {
        let (Grant::Text(pattern), "read" | "write") = (&wide, key) else {
            continue;
        };
        let builder = glob_builder(pattern).ok();
        let glob = builder.and_then(|mut builder| builder.literal_separator(true).build().ok());
        let Some(glob) =
            glob.filter(|_| pattern.contains('*') && grants.contains_key(&(key, wide.clone())))
        else {
            continue;
        };
        let matcher = glob.compile_matcher();
        // Only a `**` matches both of the things that a `**` can stand for.
        let covers = |other: &str| {
            is_outside(other) == is_outside(pattern)
                && ["**", "*/*"]
                    .iter()
                    .all(|deep| matcher.is_match(other.replace("**", deep)))
        };
        grants.retain(|(its_key, grant), _| !matches!(grant, Grant::Text(other) if *its_key == key && other != pattern && covers(other)));
    }
}

/// Whether the start of a path is not known.
pub fn is_anywhere(text: &Text) -> bool {
    text.0.first() == Some(&Part::Gap)
}

/// The templates for one form of a command line.
pub fn templates(form: &Form) -> Vec<Vec<String>> {
    let Some((program, arguments)) = form.items.split_first() else {
        return Vec::new();
    };
    let mut lines: Vec<_> = program
        .iter()
        .filter_map(|program| Some(vec![name(&program.to_text())?]))
        .collect();
    for argument in arguments {
        let words = words(argument, MOST_LINES / lines.len().max(1));
        let longer = |line: &Vec<String>| {
            Vec::from_iter(
                words
                    .iter()
                    .map(|word| [&line[..], std::slice::from_ref(word)].concat()),
            )
        };
        lines = lines.iter().flat_map(longer).take(4 * MOST_LINES).collect();
    }
    lines
}

/// The words that stand for all that an argument may be. A slot takes no flag.
fn words(values: &Values, most: usize) -> Vec<String> {
    let mut words: Vec<_> = values
        .iter()
        .map(Value::to_text)
        .map(|text| word(&text))
        .collect();
    words.sort();
    words.dedup();
    if words.is_empty() || words.len() > most.max(1) || words.iter().any(|word| word == "{}") {
        words.retain(|word| word.starts_with('-'));
        words.push("{}".to_owned());
    }
    words
}

/// One argument, with a slot from its first part that is not known to its last.
fn word(text: &Text) -> String {
    let known = |part: &Part| match part {
        Part::Fixed(text) => Some(literal(&text.replace("{}", "{{}}"))),
        Part::Setting(name) => Some(placeholder(name)),
        _ => None,
    };
    let before: Vec<_> = text.0.iter().map_while(known).collect();
    if before.len() == text.0.len() {
        return before.concat();
    }
    let mut after: Vec<_> = text.0.iter().rev().map_while(known).collect();
    after.reverse();
    format!("{}{{}}{}", before.concat(), after.concat())
}
