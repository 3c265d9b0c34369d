//! Rules, with `paths` and without.

use super::{EDITS, link, marks, marks_in, project, read, write};
use crate::support::assert_has;

fn rule(paths: &str, mark: &str) -> String {
    format!("---\npaths: {paths}\n---\nMK_{mark}\n")
}

#[tokio::test(flavor = "multi_thread")]
async fn a_rule_with_paths_comes_once_with_its_imports_when_a_file_is_written_or_read() {
    let typed = format!(
        "\u{feff}{}",
        rule("*.{ts,tsx}, !*.d.ts", "TYPED @../../style.md")
    );
    let scratch = project(&[
        (".claude/rules/typed.md", &typed.replace('\n', "\r\n")),
        (".claude/rules/all.md", &rule("**", "ALL")),
        ("style.md", "MK_STYLE"),
        ("a.d.ts", "text"),
    ]);
    let calls = [
        read("a.d.ts"),
        write("src/a.tsx", "text"),
        read("src/a.tsx"),
    ];
    let model = scratch.play(EDITS, calls).await.model;
    assert_eq!(marks(&model), ["ALL", "", "TYPED STYLE", ""]);
}

#[tokio::test(flavor = "multi_thread")]
async fn globs_start_at_the_rules_own_folder_or_for_the_user_at_the_working_one() {
    let scratch = project(&[
        (".claude/rules/a.md", &rule("app/src/**", "PROJECT")),
        (".claude/rules/b.md", &rule("src/**", "NO")),
        (".claude/rules/c.md", &rule("../home/**, *.txt", "NO")),
        ("~/.claude/rules/a.md", &rule("src/*.go", "USER")),
        ("~/.claude/rules/b.md", &rule("*.md", "NO")),
        ("app/src/.claude/rules/a.md", &rule("/a.go", "NESTED")),
        ("app/src/a.go", "text"),
        ("README.md", "text"),
        ("~/notes.txt", "text"),
    ]);
    let calls = vec![read("../README.md"), read("~/notes.txt"), read("src/a.go")];
    let marks = marks_in(&scratch, "app", &["--allowedTools", "Read"], calls).await;
    assert_eq!(marks, ["", "", "", "USER PROJECT NESTED"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn symlinks_are_followed_even_in_a_circle() {
    let scratch = project(&[("shared/a.md", "MK_SHARED"), ("~/dotfiles/a.md", "MK_USER")]);
    link(&scratch, ".claude/rules/shared", "../../shared");
    link(&scratch, ".claude/rules/twice.md", "../../shared/a.md");
    link(&scratch, "shared/back", "../.claude/rules");
    link(&scratch, scratch.home.join(".claude/rules"), "../dotfiles");
    assert_eq!(
        marks_in(&scratch, ".", &[], Vec::new()).await,
        ["USER SHARED"]
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_rule_that_cannot_be_understood_is_named_and_still_applies() {
    let broken = "---\ndescription: x\npaths: [\"src/**\"\n---\nMK_BROKEN";
    let scratch = project(&[(".claude/rules/a.md", broken)]);
    let played = scratch.play(&[], []).await;
    assert_eq!(marks(&played.model), ["BROKEN"]);
    assert_has(
        &played.ran.stderr,
        "rules/a.md:3: the front matter cannot be read",
    );
}
