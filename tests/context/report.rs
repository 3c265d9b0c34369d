//! `modhost context`

use serde_json::{Value, json};

use super::{memory, project, read};
use crate::support::{Run, Scratch, assert_has};

fn crowded() -> Scratch {
    let long = "A line.\n".repeat(201);
    let scratch = project(&[
        ("~/.claude/CLAUDE.md", &long),
        ("~/outside.md", "Outside"),
        ("CLAUDE.md", "@guide.md @~/outside.md\n\n@gone.md"),
        ("guide.md", "Guide"),
        ("AGENTS.md", "Agents"),
        (
            ".claude/rules/api.md",
            "---\npaths: [api/**, apii/**]\n---\nApi",
        ),
        (".claude/rules/cursor.mdc", "Cursor"),
        (".claude/rules/old.md", "Old"),
        ("api/CLAUDE.md", "Nested"),
        ("api/a.rs", "text"),
    ]);
    scratch.settings(json!({"claudeMdExcludes": ["**/old.md"]}));
    scratch.write(memory::folder(&scratch).join("MEMORY.md"), long);
    scratch
}

/// `status level name` for each row that has one of the project's or the user's files.
fn outline(rows: &Value) -> Vec<String> {
    let outline = |row: &Value| {
        let [status, level, path] = ["status", "level", "path"].map(|key| row[key].as_str());
        Some(format!(
            "{} {} {}",
            status?,
            level?,
            path?.rsplit('/').next()?
        ))
    };
    rows.as_array()
        .unwrap()
        .iter()
        .filter_map(outline)
        .collect()
}

#[test]
fn each_source_is_listed_with_what_becomes_of_it() {
    let report = crowded()
        .modhost(&["context", "--json", "api/a.rs"])
        .run()
        .exits(0)
        .json();
    assert_eq!(
        outline(&report["sources"]),
        [
            "sent user CLAUDE.md",
            "sent project CLAUDE.md",
            "sent project guide.md",
            "withheld project outside.md",
            "shadowed project AGENTS.md",
            "excluded project cursor.mdc",
            "excluded project old.md",
            "waiting project api.md",
            "waiting project CLAUDE.md",
            "cut user MEMORY.md",
        ]
    );
    assert_eq!(
        outline(&report["reading"]["adds"]),
        ["sent project api.md", "sent project CLAUDE.md"]
    );
}

#[test]
fn a_person_is_told_why_and_what_to_mend() {
    let scratch = crowded();
    scratch.write(
        ".claude/rules/\x1b[2J\u{202e}.md",
        "---\npaths: \"\\e]0;x\\a\"\n---\nText",
    );
    let shown = scratch
        .modhost(&["context", "README.md"])
        .run()
        .exits(0)
        .stdout;
    for part in [
        "████████████",
        "guide.md  imported by CLAUDE.md",
        "api/CLAUDE.md  for files in api",
        "old.md  claudeMdExcludes has `**/old.md`",
        "Reading README.md would add\n  nothing",
        "CLAUDE.md:3: the import @gone.md names no file",
        "~/.claude/CLAUDE.md: it has 201 lines",
        ".claude/rules/api.md:2: `apii/**` matches no file in the project",
        "rules/[2J.md",
    ] {
        assert_has(&shown, part);
    }
    assert!(!shown.contains("`api/**`") && !shown.contains(['\x1b', '\x07', '\u{202e}']));
}

#[tokio::test(flavor = "multi_thread")]
async fn the_report_has_the_files_and_the_sizes_that_the_model_is_sent() {
    let scratch = crowded();
    let report = scratch
        .modhost(&["context", "--json", "api/a.rs"])
        .run()
        .exits(0)
        .json();
    let request = scratch
        .play(&[], [read("api/a.rs")])
        .await
        .model
        .requests()
        .pop()
        .unwrap();
    let messages = request["messages"].as_array().unwrap().iter();
    let blocks = messages.flat_map(|message| message["content"].as_array().unwrap());
    let sent = blocks.filter_map(|block| {
        let note = block["text"]
            .as_str()?
            .strip_prefix("<system-reminder>\n")?;
        let note = note.strip_suffix("\n</system-reminder>")?;
        let path = note.strip_prefix("Instructions from ")?.lines().next()?;
        Some(json!([path, note.len().div_ceil(4)]))
    });
    let rows = [&report["sources"], &report["reading"]["adds"]];
    let rows = rows.into_iter().flat_map(|rows| rows.as_array().unwrap());
    let listed = rows.filter(|row| row["status"] == "sent" && row["path"].is_string());
    let listed: Vec<_> = listed
        .map(|row| json!([row["path"], row["tokens"]]))
        .collect();
    assert_eq!((listed.len(), listed), (5, sent.collect::<Vec<_>>()));
}

#[tokio::test(flavor = "multi_thread")]
async fn skills_and_subagents_are_listed_with_those_that_the_model_is_not_told_of() {
    let described = |more: &str| format!("---\ndescription: Helps\n{more}\n---\nBody");
    let long = format!("---\ndescription: {}\n---\nBody", "word ".repeat(400));
    let scratch = project(&[
        ("~/.claude/skills/tidy/SKILL.md", &described("")),
        (".claude/skills/tidy/SKILL.md", &described("")),
        (".claude/skills/long/SKILL.md", &long),
        (".claude/skills/bad/SKILL.md", &described("paths: [a")),
        (".claude/skills/sql/SKILL.md", &described("paths: db/**")),
        (
            ".claude/commands/ship.md",
            &described("disable-model-invocation: true"),
        ),
        (".claude/agents/critic.md", &described("name: critic")),
        (".claude/agents/_team.md", &described("name: _team")),
        (".claude/agents/rogue.md", &described("name: rogue")),
        ("db/.claude/skills/migrate/SKILL.md", &described("")),
        ("db/a.sql", "text"),
    ]);
    scratch.settings(json!({"permissions": {"deny": ["Agent(rogue)"]}}));
    let report = scratch
        .modhost(&["context", "--json", "db/a.sql"])
        .run()
        .exits(0)
        .json();
    let named = |rows: &Value| {
        let rows = rows
            .as_array()
            .unwrap()
            .iter()
            .filter(|row| row["level"] != "built-in");
        let name = |row: &Value| {
            Some(format!(
                "{} {}",
                row["name"].as_str()?,
                row["status"].as_str()?
            ))
        };
        let mut names: Vec<_> = rows.filter_map(name).collect();
        names.sort();
        names.join(", ")
    };
    assert_eq!(
        named(&report["sources"]),
        "_team sent, bad broken, critic sent, long cut, rogue withheld, ship waiting, sql waiting, tidy sent, tidy shadowed"
    );
    assert_eq!(named(&report["reading"]["adds"]), "migrate sent, sql sent");

    let requests = scratch.play(&[], [read("db/a.sql")]).await.model.requests();
    let listed = |request: &Value| {
        let all = [
            "bad", "critic", "long", "migrate", "rogue", "ship", "sql", "tidy",
        ]
        .into_iter();
        Vec::from_iter(all.filter(|name| request.to_string().contains(&format!("- {name}: "))))
            .join(" ")
    };
    assert_eq!(listed(&requests[0]), "critic long tidy");
    assert_eq!(listed(&requests[1]), "critic long migrate sql tidy");
}

#[test]
fn a_warning_that_many_files_share_is_summed_up() {
    let scratch = project(&[]);
    for number in 0..10 {
        scratch.write(format!(".claude/rules/{number}.md"), "@gone.md");
    }
    let shown = scratch.modhost(&["context"]).run().exits(0).stdout;
    assert_eq!(shown.matches("names no file").count(), 4);
    assert_has(&shown, "and 7 more: the import @gone.md");
}
