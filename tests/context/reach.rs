//! What instructions may not send the model.

use serde_json::json;

use super::{link, marks, marks_in, project, read};
use crate::support::{Run, assert_has};

#[tokio::test(flavor = "multi_thread")]
async fn a_file_outside_the_project_is_sent_only_once_that_very_file_is_trusted() {
    let scratch = project(&[
        ("CLAUDE.md", "MK_ROOT @~/a.md @inside.md"),
        ("lib/file", "text"),
        ("~/a.md", "MK_A @b.md"),
        ("~/b.md", "MK_B"),
        ("~/c.md", "MK_C"),
        ("~/rules/d.md", "MK_D"),
        ("~/e.md", "MK_E"),
        ("~/key", "MK_KEY"),
    ]);
    link(&scratch, "inside.md", scratch.home.join("c.md"));
    link(&scratch, ".claude/rules", scratch.home.join("rules"));
    link(&scratch, "lib/CLAUDE.md", scratch.home.join("e.md"));
    let run = || scratch.play(&[], [read("lib/file")]);
    let played = run().await;
    assert_eq!(marks(&played.model), ["ROOT", ""]);
    assert_has(
        &played.ran.stderr,
        "a.md is outside the project, so it waits for `modhost trust`",
    );

    let shown = scratch.modhost(&["trust"]).feed("y\n").exits(0).stdout;
    for file in ["a.md", "b.md", "c.md", "rules/d.md", "e.md"] {
        assert_has(&shown, scratch.home.join(file).to_str().unwrap());
    }
    assert_eq!(marks(&run().await.model), ["ROOT A B C D", "E"]);

    scratch.write("CLAUDE.md", "MK_ROOT @~/key");
    assert_eq!(marks(&run().await.model), ["ROOT D", "E"]);
    assert_has(
        &scratch.modhost(&["trust"]).feed("n\n").exits(1).stdout,
        "home/key",
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn the_users_imports_need_no_trust_until_they_pass_through_the_project() {
    let scratch = project(&[
        ("~/.claude/CLAUDE.md", "@~/own.md @../../my\\ café/notes.md"),
        ("~/own.md", "MK_OWN"),
        ("notes.md", "MK_NOTES @~/key"),
        ("~/key", "MK_KEY"),
    ]);
    assert_eq!(
        marks_in(&scratch, ".", &[], Vec::new()).await,
        ["OWN NOTES"]
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_read_rule_holds_for_imports_and_symlinks_even_with_trust() {
    let scratch = project(&[
        ("CLAUDE.md", "MK_ROOT @.env @alias.md"),
        (".env", "MK_SECRET"),
    ]);
    link(&scratch, "alias.md", ".env");
    link(&scratch, ".claude/rules/a.md", "../../.env");
    scratch.settings(json!({"permissions": {"deny": ["Read(.env)", "Read(CLAUDE.md)"]}}));
    let played = scratch.play(&["--trust"], []).await;
    assert_eq!(marks(&played.model), ["ROOT"]);
    assert_has(&played.ran.stderr, "a `Read` deny or ask rule covers it");
}

#[tokio::test(flavor = "multi_thread")]
async fn what_is_no_ordinary_text_file_is_named_and_passed_over() {
    let huge = "MK_HUGE ".repeat(200_000);
    let scratch = project(&[
        ("CLAUDE.md", "MK_ROOT @huge.md @latin.md @/dev/null"),
        ("huge.md", &huge),
    ]);
    scratch.write("latin.md", b"MK_LATIN caf\xe9");
    scratch
        .program("mkfifo")
        .arg("CLAUDE.local.md")
        .run()
        .exits(0);
    link(&scratch, ".claude/rules/gone.md", "nowhere");
    let played = scratch.play(&["--trust"], []).await;
    assert_eq!(marks(&played.model), ["ROOT"]);
    for said in [
        "huge.md: cannot read this file: it is larger than the limit",
        "latin.md: this file is not UTF-8",
        "/dev/null: cannot read this file: it is not a regular file",
        "CLAUDE.local.md: cannot read this file: it is not a regular file",
        "gone.md: this symlink leads nowhere",
    ] {
        assert_has(&played.ran.stderr, said);
    }
}
