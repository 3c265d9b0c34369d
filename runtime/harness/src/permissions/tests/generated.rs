//! Rules against lines and paths that are made at random.

use ignore::gitignore::GitignoreBuilder;
use proptest::{collection::vec, prelude::*, sample::select, test_runner::RngSeed};
use serde_json::json;

use super::Judge;

/// Each runs `LINE`, and besides it only what `Bash(build *)` allows.
const SYNTAX: [&str; 8] = [
    "build && LINE",
    "LINE; build -x",
    "build | { LINE; }",
    "( LINE ) 2>&1",
    "build \"$( LINE )\"",
    "if build; then LINE; fi",
    "for x in a b; do LINE; done",
    "build <( LINE )",
];
const WRAPPERS: [&str; 6] = [
    "",
    "timeout 5 ",
    "sudo ",
    "env A=1 /opt/",
    "ssh host ",
    "xargs -n1 ",
];
const MODES: [&str; 4] = ["default", "acceptEdits", "auto", "bypassPermissions"];

fn within(forms: &[&str], command: &str) -> serde_json::Value {
    let line = forms
        .iter()
        .fold(command.to_owned(), |line, form| form.replace("LINE", &line));
    json!({ "command": line })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_denied_program_is_denied_wherever_it_stands_and_whatever_is_allowed(
        forms in vec(select(&SYNTAX[..]), 0..4), wrapper in select(&WRAPPERS[..]), mode in select(&MODES[..]),
    ) {
        let judge = Judge::new(json!({"deny": ["Bash(ship it *)"], "allow": ["Bash"], "defaultMode": mode}));
        prop_assert_eq!(judge.call("Bash", within(&forms, &format!("{wrapper}ship 'it' now"))), "deny");
        prop_assert_eq!(judge.call("Bash", within(&forms, &format!("{wrapper}ship that now"))), "allow");
    }

    #[test]
    fn a_line_is_allowed_only_if_each_of_its_programs_is(forms in vec(select(&SYNTAX[..]), 0..4)) {
        let judge = Judge::new(json!({"allow": ["Bash(build *)"]}));
        prop_assert_eq!(judge.call("Bash", within(&forms, "build 'ship; it'")), "allow");
        prop_assert_eq!(judge.call("Bash", within(&forms, "ship build")), "ask");
    }

    #[test]
    fn a_path_rule_allows_what_gitignore_matches_and_denies_that_in_any_case(
        pattern in r"((a|b|\*|\*\*)/){0,2}(a|b|\*\.x|a\*)", path in r"([ab]/){0,3}(a|b|a\.x)",
    ) {
        let gitignore = GitignoreBuilder::new("").add_line(None, &pattern)?.build()?;
        let matches = gitignore.matched_path_or_any_parents(&path, false).is_ignore();
        let rules = [format!("Edit({pattern})")];
        prop_assert_eq!(Judge::new(json!({"allow": rules})).file("Edit", &path) == "allow", matches);
        let judge = Judge::new(json!({"deny": rules}));
        for path in [path.to_uppercase(), path] {
            prop_assert_eq!(judge.file("Edit", &path) == "deny", matches, "{}", path);
        }
    }
}
