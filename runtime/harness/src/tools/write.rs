//! `Write` and `Edit`. Neither loses what the model has not seen, or changes a file's line ends.

use std::{borrow::Cow, ops::Range, path::Path, time::Duration};

use regex::Regex;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use similar::TextDiff;

use super::{Builtin, Nature, Output, files};
use crate::Agent;

const BYTE_ORDER_MARK: char = '\u{feff}';

pub(super) struct Write;

#[derive(Deserialize, JsonSchema)]
pub(super) struct WriteInput {
    /// The file's absolute path.
    file_path: String,
    /// All that it is to hold.
    content: String,
}

impl Builtin for Write {
    const NAME: &str = "Write";
    const DESCRIPTION: &str = "Writes a whole file, and makes its folders. A file that exists must \
        have been read first. To change a part of one, use Edit.";
    const NATURE: Nature = Nature::Acts;
    type Input = WriteInput;

    async fn run(&self, input: WriteInput, agent: &Agent) -> Result<Output, String> {
        let path = agent.path(&input.file_path);
        let old = known_bytes(&path, agent)?;
        let old = old.as_deref().map(String::from_utf8_lossy);
        if old.is_some() {
            agent.seen.check_whole(&path)?;
        }
        if matches!(old, Some(Cow::Owned(_))) && input.content.contains(char::REPLACEMENT_CHARACTER)
        {
            return Err(format!(
                "{} is not UTF-8, so this would damage it.",
                path.display()
            ));
        }
        let before = old.as_deref().unwrap_or_default();
        let mut new = in_style_of(before, &input.content);
        if before.starts_with(BYTE_ORDER_MARK) && !new.starts_with(BYTE_ORDER_MARK) {
            new.insert(0, BYTE_ORDER_MARK);
        }
        replace(&path, &new, agent)?;
        agent.seen.note_lines(&path, 1, None);
        let details = json!({
            "type": if old.is_some() { "update" } else { "create" },
            "filePath": path.to_string_lossy(), "content": input.content, "originalFile": old,
            "structuredPatch": old.as_ref().map_or(Vec::new(), |old| patch(old, &new)),
            "userModified": false,
        });
        Ok(Output::ok(format!("Wrote {}.", path.display()), details))
    }
}

pub(super) struct Edit;

#[derive(Deserialize, JsonSchema)]
pub(super) struct EditInput {
    /// The file's absolute path.
    file_path: String,
    /// The text to replace, exactly as in the file, without Read's line numbers.
    old_string: String,
    /// What to put in its place.
    new_string: String,
    /// Whether to replace it wherever it occurs.
    #[serde(default)]
    replace_all: bool,
}

impl Builtin for Edit {
    const NAME: &str = "Edit";
    const DESCRIPTION: &str = "Replaces exact text in a file that you have read. The text must \
        occur just once, unless replace_all is set.";
    const NATURE: Nature = Nature::Acts;
    type Input = EditInput;

    async fn run(&self, input: EditInput, agent: &Agent) -> Result<Output, String> {
        let path = agent.path(&input.file_path);
        let old = match known_bytes(&path, agent)? {
            Some(bytes) => String::from_utf8(bytes).map_err(|_| {
                format!(
                    "{} is not UTF-8, so an edit would damage it.",
                    path.display()
                )
            })?,
            None if input.old_string.is_empty() => String::new(),
            None => return Err(format!("There is no file {}.", path.display())),
        };
        let new = edited(&old, &input)?;
        replace(&path, &new, agent)?;
        let details = json!({
            "filePath": path.to_string_lossy(), "oldString": input.old_string,
            "newString": input.new_string, "replaceAll": input.replace_all,
            "originalFile": old, "structuredPatch": patch(&old, &new), "userModified": false,
        });
        Ok(Output::ok(format!("Edited {}.", path.display()), details))
    }
}

/// Finds the text whatever ends its lines, and leaves every other byte as it is.
fn edited(file: &str, input: &EditInput) -> Result<String, String> {
    if input.old_string == input.new_string {
        return Err("old_string and new_string are the same.".to_owned());
    }
    if input.old_string.is_empty() {
        let wrong = || "old_string is empty, and the file is not.".to_owned();
        return file
            .is_empty()
            .then(|| input.new_string.clone())
            .ok_or_else(wrong);
    }
    let (flat, wanted) = (
        file.replace("\r\n", "\n"),
        input.old_string.replace("\r\n", "\n"),
    );
    let found = occurrences(&flat, &wanted);
    match found.len() {
        0 => return Err("old_string is not in the file. Check its white space.".to_owned()),
        count @ 2.. if !input.replace_all => {
            return Err(format!(
                "old_string occurs {count} times. Give more of the text around it, or set replace_all."
            ));
        }
        _ => {}
    }
    // Where in the flat text each `\r` was dropped.
    let dropped = file.match_indices("\r\n").zip(0..);
    let dropped: Vec<usize> = dropped.map(|((at, _), earlier)| at - earlier).collect();
    let in_file = |at: usize| at + dropped.partition_point(|&place| place < at);
    let (replacement, mut new, mut copied) =
        (in_style_of(file, &input.new_string), String::new(), 0);
    let may_drop_line = replacement.is_empty() && wanted.trim_matches('\n') == wanted;
    for Range { start, end } in found {
        let is_line =
            (start == 0 || flat[..start].ends_with('\n')) && flat[end..].starts_with('\n');
        new.extend([&file[copied..in_file(start)], &replacement]);
        copied = in_file(end + usize::from(may_drop_line && is_line));
    }
    Ok(new + &file[copied..])
}

/// Where a text is exactly or, failing that, with curly quotes for its straight ones.
fn occurrences(file: &str, wanted: &str) -> Vec<Range<usize>> {
    let exact = file
        .match_indices(wanted)
        .map(|(at, _)| at..at + wanted.len());
    let exact: Vec<_> = exact.collect();
    if !exact.is_empty() {
        return exact;
    }
    let pattern = regex::escape(wanted)
        .replace('"', "[\"“”]")
        .replace('\'', "['‘’]");
    Regex::new(&pattern).map_or(exact, |regex| {
        regex.find_iter(file).map(|found| found.range()).collect()
    })
}

/// Gives text the line ends that most of a file has.
fn in_style_of(file: &str, text: &str) -> String {
    if file.matches("\r\n").count() * 2 > file.matches('\n').count() {
        text.replace("\r\n", "\n").replace('\n', "\r\n")
    } else {
        text.to_owned()
    }
}

/// What a file holds, if it exists. It is an error if that is not what the model last saw.
fn known_bytes(path: &Path, agent: &Agent) -> Result<Option<Vec<u8>>, String> {
    let bytes = files::load(path)?;
    if let Some(bytes) = bytes.as_ref().filter(|bytes| !bytes.is_empty()) {
        agent.seen.check(path, bytes)?;
    }
    Ok(bytes)
}

fn replace(path: &Path, text: &str, agent: &Agent) -> Result<(), String> {
    files::save(path, text)?;
    agent.seen.note(path, text.as_bytes());
    Ok(())
}

/// The hunks of a unified diff, as Claude Code's `structuredPatch`.
fn patch(old: &str, new: &str) -> Vec<Value> {
    let diff = TextDiff::configure()
        .timeout(Duration::from_millis(200))
        .diff_lines(old, new);
    let hunks = diff.grouped_ops(3).into_iter().filter_map(|steps| {
        let (first, last) = (steps.first()?, steps.last()?);
        let (old, new) = (first.old_range().start, first.new_range().start);
        let changes = steps.iter().flat_map(|step| diff.iter_changes(step));
        let lines = changes.map(|change| {
            format!(
                "{}{}",
                change.tag(),
                change.value().trim_end_matches(['\r', '\n'])
            )
        });
        Some(json!({
            "oldStart": old + 1, "oldLines": last.old_range().end - old,
            "newStart": new + 1, "newLines": last.new_range().end - new,
            "lines": lines.collect::<Vec<_>>(),
        }))
    });
    hunks.collect()
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    fn edit(file: &str, old: &str, new: &str) -> Result<String, String> {
        let input =
            json!({ "file_path": "", "old_string": old, "new_string": new, "replace_all": true });
        edited(file, &serde_json::from_value(input).unwrap())
    }

    #[test]
    fn lines_that_an_edit_does_not_touch_keep_their_own_ends() {
        let edited = edit("a\r\nb\r\nc\nd\r\n", "a\nb", "x\ny\nz").unwrap();
        assert_eq!(edited, "x\r\ny\r\nz\r\nc\nd\r\n");
    }

    #[test]
    fn removing_all_of_a_line_removes_its_end_too() {
        assert_eq!(edit("a\r\nb a\r\na\r\n", "a", "").unwrap(), "b \r\n");
    }

    #[test]
    fn straight_quotes_match_curly_ones_only_if_nothing_matches_exactly() {
        assert_eq!(
            edit("say “it’s.” now", "\"it's.\"", "x").unwrap(),
            "say x now"
        );
        assert_eq!(edit("‘a’ 'a'", "'a'", "x").unwrap(), "‘a’ x");
    }

    #[test]
    fn a_patch_has_claude_codes_shape() {
        let hunk = json!({
            "oldStart": 1, "oldLines": 2, "newStart": 1, "newLines": 2, "lines": [" one", "-two", "+three"],
        });
        assert_eq!(patch("one\ntwo\n", "one\nthree\n"), [hunk]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

        #[test]
        fn a_crlf_file_is_edited_as_its_lf_twin_is(
            file in "[aé\n]{0,12}\n", old in "[aé\n]{1,3}", new in "[b\n]{0,3}",
        ) {
            let dos = |text: &str| text.replace('\n', "\r\n");
            prop_assert_eq!(edit(&dos(&file), &old, &new), edit(&file, &old, &new).map(|text| dos(&text)));
        }
    }
}
