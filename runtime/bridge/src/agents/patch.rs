//! Codex's `apply_patch` text as one `Write` or `Edit` for each file that it touches.
//!
//! It errs towards finding files: whatever could be taken for a header is one.

use std::path::Path;

use modhost_protocol::ToolCall;
use serde_json::json;

const HEADERS: [(&str, Kind); 4] = [
    ("*** Add File:", Kind::Add),
    ("*** Delete File:", Kind::Delete),
    ("*** Update File:", Kind::Update),
    ("*** Move to:", Kind::MoveTo),
];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Add,
    Delete,
    Update,
    MoveTo,
}

/// One file's part of a patch, with its hunks joined.
struct Section<'a> {
    kind: Kind,
    path: &'a str,
    old: String,
    new: String,
}

/// The calls of a patch whose paths start from `folder`. They are a part of `whole`.
///
/// A deletion writes nothing to the file, and a move edits the old path and writes the new one.
pub fn calls(patch: &str, folder: &str, whole: &ToolCall) -> Vec<ToolCall> {
    let sections = sections(patch);
    let call = |(index, section): (usize, &Section)| {
        let file_path = Path::new(folder).join(section.path);
        let Section { old, new, .. } = match section.kind {
            Kind::MoveTo => &sections[index.saturating_sub(1)],
            _ => section,
        };
        let (tool, input) = match section.kind {
            Kind::Update => (
                "Edit",
                json!({"file_path": file_path, "old_string": old, "new_string": new}),
            ),
            _ => ("Write", json!({"file_path": file_path, "content": new})),
        };
        ToolCall {
            id: whole.id.clone(),
            subagent: whole.subagent.clone(),
            ..ToolCall::new(tool, input, folder)
        }
    };
    sections.iter().enumerate().map(call).collect()
}

/// The calls of each patch that a shell call applies, or none if the line does not show one of them.
pub fn within(shell: &ToolCall) -> Option<Vec<ToolCall>> {
    let mut found = Vec::new();
    for command in shell.commands() {
        if matches!(command.program.as_str(), "apply_patch" | "applypatch") {
            let patch = command.args.first().or(command.stdin.as_ref())?;
            let folder = command.folder.absolute(&shell.cwd)?;
            let edits = calls(patch.literal()?, &folder, shell);
            found.extend((!edits.is_empty()).then_some(edits)?);
        }
    }
    Some(found)
}

fn sections(patch: &str) -> Vec<Section<'_>> {
    let mut sections: Vec<Section> = Vec::new();
    let mut current = 0;
    for line in patch.lines() {
        let header = HEADERS.iter().find_map(|(opening, kind)| {
            Some(Section {
                kind: *kind,
                path: line.trim().strip_prefix(opening)?.trim(),
                old: String::new(),
                new: String::new(),
            })
        });
        if let Some(section) = sections.get_mut(current) {
            let is_context = section.take(line);
            if !is_context && header.as_ref().is_some_and(|new| new.kind != Kind::MoveTo) {
                current = sections.len();
            }
        }
        sections.extend(header);
    }
    sections
}

impl Section<'_> {
    /// Adds a line of a hunk, and says whether it is one that stays as it is.
    fn take(&mut self, line: &str) -> bool {
        let (mark, text) = line.split_at_checked(1).unwrap_or((" ", line));
        let is_context = mark == " " && self.kind == Kind::Update;
        if is_context || mark == "-" {
            self.old.extend([text, "\n"]);
        }
        if is_context || mark == "+" {
            self.new.extend([text, "\n"]);
        }
        is_context
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};
    use serde_json::Value;

    use super::*;

    fn seen(calls: &[ToolCall]) -> Value {
        calls
            .iter()
            .map(|call| json!([call.tool, call.input]))
            .collect()
    }

    fn files(line: &str) -> Option<Vec<String>> {
        let calls = within(&ToolCall::bash(line, "/app"))?;
        Some(calls.into_iter().flat_map(|call| call.files).collect())
    }

    #[test]
    fn each_file_of_a_patch_is_a_call() {
        let patch = "*** Begin Patch\n*** Add File: a b.txt\n+one\n+*** Add File: text\n\
            *** Update File: old.rs\n*** Move to: /new.rs\n@@ fn f\n same\n-x\n+y\n\
            *** Delete File: gone\n*** End Patch\n";
        let expected = json!([
            ["Write", {"file_path": "/app/a b.txt", "content": "one\n*** Add File: text\n"}],
            ["Edit", {"file_path": "/app/old.rs", "old_string": "same\nx\n", "new_string": "same\ny\n"}],
            ["Write", {"file_path": "/new.rs", "content": "same\ny\n"}],
            ["Write", {"file_path": "/app/gone", "content": ""}],
        ]);
        for patch in [patch.to_owned(), patch.replace('\n', "\r\n")] {
            assert_eq!(seen(&calls(&patch, "/app", &ToolCall::default())), expected);
        }
    }

    #[test]
    fn context_that_looks_like_a_header_hides_no_line_from_its_file() {
        let patch = "*** Update File: a\n *** Add File: b\n+secret\n";
        let calls = calls(patch, "/", &ToolCall::default());
        assert_eq!(calls[0].input["new_string"], "*** Add File: b\nsecret\n");
        assert_eq!(calls[1].files, ["/b"]);
    }

    #[test]
    fn a_patch_in_a_shell_line_starts_from_the_folder_that_it_runs_in() {
        let line = "ls; cd sub && apply_patch <<'EOF'\n*** Add File: ../.env\n+a\nEOF\n\
            apply_patch '*** Delete File: b'";
        assert_eq!(files(line).unwrap()[0], "/app/.env");
        assert_eq!(files(line).unwrap().len(), 2);
        assert_eq!(files("grep apply_patch README.md"), Some(Vec::new()));
    }

    #[test]
    fn a_patch_that_the_line_does_not_show_cannot_be_read() {
        assert_eq!(files("apply_patch < some.patch"), None);
        assert_eq!(files("apply_patch \"*** Delete File: $name\""), None);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn no_text_around_a_header_hides_its_file(
            before in "([-+ @*é]|\n|\\*\\*\\* (Update File|Move to): x\n){0,30}",
            indent in "[ \t]{0,2}",
            header in 0..HEADERS.len(),
            after in "\\PC{0,20}",
        ) {
            let patch = format!("{before}\n{indent}{} .env \n{after}", HEADERS[header].0);
            let calls = calls(&patch, "/app", &ToolCall::default());
            prop_assert!(calls.iter().any(|call| call.files == ["/app/.env"]));
        }
    }
}
