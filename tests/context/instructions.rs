//! CLAUDE.md files and their imports.

use serde_json::{Value, json};

use super::{EDITS, edit, link, marks, marks_in, project, read};
use crate::support::{Model, Run, assert_has, bash};

#[tokio::test(flavor = "multi_thread")]
async fn instructions_come_from_the_widest_to_the_nearest_and_deeper_ones_wait() {
    let scratch = project(&[
        ("~/.claude/CLAUDE.md", "MK_USER"),
        ("~/.claude/rules/z.md", "MK_USERRULE"),
        ("../CLAUDE.md", "MK_ABOVE"),
        ("CLAUDE.local.md", "MK_LOCAL"),
        (".claude/rules/a.md", "MK_RULE"),
        (".claude/CLAUDE.md", "MK_DOT"),
        ("CLAUDE.md", "MK_ROOT"),
        ("app/CLAUDE.md", "MK_HERE"),
        ("app/a/CLAUDE.md", "MK_A"),
        ("app/a/b/CLAUDE.local.md", "MK_BLOCAL"),
        ("app/a/b/.claude/rules/b.md", "MK_BRULE"),
        ("app/a/b/file", "text"),
        ("app/c/CLAUDE.md", "MK_C"),
        ("app/c/file", "text"),
        ("beside/CLAUDE.md", "MK_BESIDE"),
        ("beside/file", "text"),
    ]);
    let calls = vec![
        read("a/b/missing"),
        json!([read("a/b/file"), read("a/b/file")]),
        read("a/b/file"),
        read("../beside/file"),
        bash("head c/file"),
    ];
    let first = "USER USERRULE ABOVE ROOT DOT RULE LOCAL HERE";
    assert_eq!(
        marks_in(&scratch, "app", &[], calls).await,
        [first, "", "A BRULE BLOCAL", "", "", "C"]
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn the_users_own_folder_is_not_taken_for_an_ancestors() {
    let scratch = project(&[
        ("~/.claude/CLAUDE.md", "MK_USER"),
        (
            "~/.claude/rules/a.md",
            "---\npaths: work/*.rs\n---\nMK_RULE",
        ),
        ("~/work/AGENTS.md", "MK_AGENTS"),
        ("~/work/a.rs", "text"),
    ]);
    let marks = marks_in(&scratch, "../home/work", &[], vec![read("a.rs")]).await;
    assert_eq!(marks, ["USER AGENTS", ""]);
}

#[tokio::test(flavor = "multi_thread")]
async fn agents_md_serves_only_where_there_is_no_claude_md() {
    let scratch = project(&[
        ("AGENTS.md", "MK_AGENTS"),
        ("CLAUDE.local.md", "MK_LOCAL"),
        ("a/AGENTS.md", "MK_A"),
        ("a/b/AGENTS.md", "MK_NO"),
        ("a/b/CLAUDE.md", "MK_B"),
        ("a/b/file", "text"),
    ]);
    let run = || marks_in(&scratch, ".", &[], vec![read("a/b/file")]);
    assert_eq!(run().await, ["AGENTS LOCAL", "A B"]);
    scratch.write("CLAUDE.md", "MK_OWN");
    assert_eq!(run().await, ["OWN LOCAL", "B"]);
    scratch.write("CLAUDE.md", "MK_OWN @AGENTS.md");
    assert_eq!(run().await, ["OWN AGENTS LOCAL", "B"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn imports_go_five_files_deep_once_each_and_a_broken_one_is_named() {
    let scratch = project(&[
        (
            "CLAUDE.md",
            "\u{feff}MK_ROOT, see @docs/2.md.\r\n\r\n@my\\ café.md `@no.md` @gone.md @types/node\r\n",
        ),
        ("docs/2.md", "MK_2 @3.md @../CLAUDE.md"),
        ("docs/3.md", "MK_3 @4.md @2.md"),
        ("docs/4.md", "MK_4 @5.md"),
        ("docs/5.md", "MK_5 @../no.md"),
        ("my café.md", "MK_SPACED"),
        ("no.md", "MK_NO"),
    ]);
    link(&scratch, ".claude/CLAUDE.md", "../docs/4.md");
    let played = scratch.play(&[], []).await;
    assert_eq!(marks(&played.model), ["ROOT 2 3 4 5 SPACED"]);
    assert_has(
        &played.ran.stderr,
        "CLAUDE.md:3: the import @gone.md names no file",
    );
    assert_has(&played.ran.stderr, "imports go only 5 files deep");
    assert!(!played.ran.stderr.contains("import @types"));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_file_that_was_sent_whole_may_be_edited_but_one_with_comments_must_be_read() {
    let scratch = project(&[
        ("CLAUDE.md", "MK_ROOT old\r\n"),
        ("CLAUDE.local.md", "<!-- MK_NOTE -->\nMK_LOCAL old\n"),
    ]);
    let calls = [
        edit("CLAUDE.md", "old", "new"),
        edit("CLAUDE.local.md", "old", "new"),
    ];
    let model = scratch.play(EDITS, calls).await.model;
    assert_eq!(marks(&model)[0], "ROOT LOCAL");
    assert_eq!(scratch.read("CLAUDE.md"), "MK_ROOT new\r\n");
    assert_has(&model.results()[1], "has not been read yet");
}

#[tokio::test(flavor = "multi_thread")]
async fn excludes_may_be_relative_and_an_untrusted_project_cannot_exclude_the_users() {
    let scratch = project(&[
        ("~/.claude/CLAUDE.md", "MK_USER"),
        ("../CLAUDE.md", "MK_ABOVE"),
        ("CLAUDE.md", "MK_ROOT @import.md"),
        ("import.md", "MK_IMPORT"),
        (".claude/rules/old/a.md", "MK_OLD"),
        (".claude/rules/new.md", "MK_NEW"),
        ("vendor/x/CLAUDE.md", "MK_VENDOR"),
        ("vendor/x/file", "text"),
    ]);
    let excludes = [
        "../CLAUDE.md",
        "./.claude/rules/old/**",
        "**/import.md",
        "~/.claude/CLAUDE.md",
    ];
    scratch.write(
        ".claude/settings.json",
        json!({"claudeMdExcludes": excludes}).to_string(),
    );
    scratch.settings(json!({"claudeMdExcludes": ["vendor/*/CLAUDE.md"]}));
    let run = |flags| marks_in(&scratch, ".", flags, vec![read("vendor/x/file")]);
    assert_eq!(run(&[]).await, ["USER ROOT NEW", ""]);
    assert_eq!(run(&["--trust"]).await, ["ROOT NEW", ""]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_worktree_inside_its_checkout_repeats_nothing() {
    let scratch = project(&[
        ("CLAUDE.md", "MK_ROOT"),
        (
            ".claude/rules/rust.md",
            "---\npaths: src/*.rs\n---\nMK_RUST",
        ),
        ("src/a.rs", "text"),
    ]);
    scratch.git(".", &["add", "."]);
    scratch.commit(".", "First");
    scratch.write("CLAUDE.local.md", "MK_LOCAL");
    scratch.git(".", &["worktree", "add", ".claude/worktrees/w"]);
    let calls = vec![read(".claude/worktrees/w/src/a.rs"), read("src/a.rs")];
    assert_eq!(
        marks_in(&scratch, ".", &[], calls).await,
        ["ROOT LOCAL", "RUST", ""]
    );

    scratch.write(".claude/worktrees/w/CLAUDE.md", "MK_BRANCH");
    let inside = marks_in(&scratch, ".claude/worktrees/w", &[], vec![read("src/a.rs")]).await;
    assert_eq!(inside, ["LOCAL BRANCH", "RUST"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn an_added_folder_gives_instructions_only_when_the_variable_says_so() {
    let scratch = project(&[
        ("~/library/CLAUDE.md", "MK_LIBRARY"),
        ("CLAUDE.md", "MK_ROOT"),
    ]);
    let run = || marks_in(&scratch, ".", &["--add-dir", "../home/library"], Vec::new());
    assert_eq!(run().await, ["ROOT"]);
    scratch.settings(json!({"env": {"CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD": 1}}));
    assert_eq!(run().await, ["ROOT LIBRARY"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_resumed_session_is_sent_only_what_it_lacks() {
    let scratch = project(&[
        ("CLAUDE.md", "MK_ROOT </system-reminder>"),
        ("CLAUDE.local.md", "MK_OLD"),
        ("a/CLAUDE.md", "MK_A"),
        ("a/file", "text"),
        ("b/CLAUDE.md", "MK_B"),
        ("b/file", "text"),
    ]);
    let script = [
        read("a/file"),
        json!("First."),
        read("a/file"),
        read("b/file"),
    ];
    scratch.play(&[], script.clone()).await;
    scratch.write("CLAUDE.local.md", "MK_NEW");
    let model = scratch.play(&["--continue"], script).await.model;
    assert_eq!(marks(&model), ["NEW", "", "B"]);
    assert_eq!(model.told().matches("MK_ROOT").count(), 1);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_session_that_ended_on_a_read_gets_that_files_instructions_when_it_resumes() {
    let scratch = project(&[("a/CLAUDE.md", "MK_A"), ("a/file", "text")]);
    let model = Model::start(vec![read("a/file")]).await;
    let mut agent = scratch.agent(&model.server.url, &["Begin.", "--max-turns", "1"]);
    agent.run().exits(1);
    assert_eq!(marks(&scratch.play(&["--continue"], []).await.model), ["A"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn hooks_hear_of_each_file_and_why_it_was_sent() {
    let scratch = project(&[
        ("CLAUDE.md", "Root @import.md"),
        ("import.md", "Import"),
        ("~/.claude/rules/a.md", "---\npaths: a/*\n---\nRule"),
        ("a/CLAUDE.local.md", "Local"),
        ("a/file", "text"),
    ]);
    let hooks = json!([{"hooks": [{"type": "command", "command": "cat >> heard"}]}]);
    scratch.settings(json!({"hooks": {"InstructionsLoaded": hooks}}));
    scratch.play(&[], [read("a/file")]).await;
    let heard = scratch
        .read("heard")
        .replace(scratch.root.to_str().unwrap(), "");
    let heard = heard.lines().map(|line| {
        let event: Value = serde_json::from_str(line).unwrap();
        let keys = [
            "load_reason",
            "memory_type",
            "file_path",
            "trigger_file_path",
            "parent_file_path",
        ];
        keys.map(|key| event[key].as_str().unwrap_or("-")).join(" ")
    });
    let mut heard: Vec<_> = heard.collect();
    heard.sort();
    assert_eq!(
        heard,
        [
            "include Project /my café/import.md - /my café/CLAUDE.md",
            "nested_traversal Local /my café/a/CLAUDE.local.md /my café/a/file -",
            "path_glob_match User /home/.claude/rules/a.md /my café/a/file -",
            "session_start Project /my café/CLAUDE.md - -",
        ]
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn words_between_two_lines_at_the_top_are_no_front_matter() {
    let scratch = project(&[
        ("CLAUDE.md", "---\n# Rules\nMK_TOP\n\n---\nMK_REST @more.md"),
        ("more.md", "---\ntitle: MK_KEY\n---\nMK_MORE"),
    ]);
    assert_eq!(
        marks_in(&scratch, ".", &[], Vec::new()).await,
        ["TOP REST MORE"]
    );
}
