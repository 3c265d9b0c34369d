//! Making room in the window. The scripted server refuses a call that is parted from its result.

use modhost_harness::{Places, Transcript};
use serde_json::{Value, json};

use super::{Cast, agent, define, own_skill, recorded, recording, skill};
use crate::{
    harness::{answering, hook, mods::with_puppets, read, write},
    support::{Puppet, Scratch, assert_has, bash},
};

const WINDOW: usize = 20_000;

fn with_small_window() -> Scratch {
    let scratch = Scratch::new();
    scratch.settings(json!({"env": {"CLAUDE_CODE_MAX_CONTEXT_TOKENS": WINDOW}}));
    scratch
}

fn filler(tokens: usize) -> String {
    "word".repeat(tokens)
}

/// Replies that are long in their own words, so that dropping results does not help.
fn talk(replies: usize, tokens: usize) -> Vec<Value> {
    let reply = |number| json!([format!("STEP {number}. {}", filler(tokens)), {"TaskList": {}}]);
    (0..replies).map(reply).collect()
}

fn transcript(scratch: &Scratch) -> std::path::PathBuf {
    let places = Places::new(&scratch.scope(), &scratch.project);
    places.transcript(&Transcript::list(&places.records())[0])
}

#[tokio::test(flavor = "multi_thread")]
async fn a_conversation_ten_times_the_window_runs_to_its_end_with_its_instructions_intact() {
    let scratch = with_small_window();
    scratch.write("CLAUDE.md", "THE INSTRUCTIONS");
    scratch.write(".claude/rules/a.md", "THE RULE");
    scratch.write("long.txt", format!("{}\n", filler(250)).repeat(8));
    own_skill(&scratch, "way", "description: THE LISTING", "THE SKILL");
    let step = |number| json!([format!("STEP {number}. {}", filler(2000)), read("long.txt")]);
    let main = [skill("way")]
        .into_iter()
        .chain((0..50).map(step))
        .chain([json!("THE END")]);
    let cast = Cast::with_window(WINDOW, [("main", main.collect())]).await;
    assert_eq!(
        cast.run(&scratch, &["THE TASK", "--permission-mode", "plan"])
            .exits(0)
            .stdout,
        "THE END\n"
    );

    let marks = [
        "THE INSTRUCTIONS",
        "THE RULE",
        "THE LISTING",
        "THE SKILL",
        "THE TASK",
        "Plan mode is on",
    ];
    let (main, summaries) = (cast.heard("main"), cast.heard("summary"));
    assert!(
        main[1..]
            .iter()
            .all(|sent| marks.map(|mark| sent.count(mark)) == [1; 6])
    );
    assert!((5..=25).contains(&summaries.len()), "{}", summaries.len());
    assert_eq!(
        cast.server.requests().len(),
        main.len() + summaries.len(),
        "none was too long"
    );
    let kept = scratch.read(transcript(&scratch));
    assert!(
        kept.len() / 4 > 10 * WINDOW
            && (0..50).all(|number| kept.contains(&format!("STEP {number}.")))
    );

    let before = cast.last("main");
    cast.run(&scratch, &["Again.", "--continue"]).exits(0);
    let resumed = cast.last("main");
    assert_eq!(
        (resumed.messages().len(), resumed.results()),
        (before.messages().len() + 2, before.results())
    );
    assert_eq!(resumed.messages()[0], before.messages()[0]);
}

#[tokio::test(flavor = "multi_thread")]
async fn old_output_goes_first_and_a_subagents_answer_stays() {
    let scratch = with_small_window();
    scratch.write("long.txt", format!("{}\n", filler(250)).repeat(8));
    let main = [agent("Plan")]
        .into_iter()
        .chain(vec![read("long.txt"); 8])
        .collect();
    let cast = Cast::with_window(WINDOW, [("main", main), ("sub", vec![json!(filler(200))])]).await;
    cast.run(&scratch, &["Begin."]).exits(0);
    let results = cast.last("main").results();
    assert!(cast.heard("summary").is_empty() && results.len() == 9);
    assert!(
        results[0] == filler(200) && results[1].contains("was dropped") && results[8].len() > 8000
    );
    assert!(scratch.read(transcript(&scratch)).len() > 8 * 8000);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_single_huge_result_is_cut_whether_or_not_the_window_is_known() {
    for scratch in [with_small_window(), Scratch::new()] {
        scratch.write(
            "huge.txt",
            format!("FIRST\n{}LAST", format!("{}\n", filler(250)).repeat(90)),
        );
        let cast = Cast::with_window(
            WINDOW,
            [("main", vec![json!([read("huge.txt"), bash("echo small")])])],
        )
        .await;
        cast.run(&scratch, &["Begin."]).exits(0);
        let results = cast.last("main").results();
        assert!(
            ["FIRST", "LAST", "was cut"]
                .iter()
                .all(|part| results[0].contains(part))
        );
        assert!(results[1] == "small" && cast.heard("summary").is_empty());
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn the_servers_word_starts_a_compaction_in_a_subagent_too_unless_that_is_off() {
    let scratch = Scratch::new();
    let parts = || {
        [
            ("main", vec![agent("general-purpose")]),
            ("sub", talk(12, 2000)),
        ]
    };
    let cast = Cast::with_window(WINDOW, parts()).await;
    cast.run(&scratch, &["Begin."]).exits(0);
    assert_eq!(
        (
            cast.last("main").results(),
            cast.last("sub").count("SUMMED UP")
        ),
        (vec!["done".to_owned()], 1)
    );

    scratch.settings(json!({"autoCompactEnabled": false}));
    let cast = Cast::with_window(WINDOW, parts()).await;
    cast.run(&scratch, &["Begin."]).exits(0);
    assert_has(&cast.last("main").results()[0], "context is full");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_summary_request_that_is_too_long_goes_in_pieces_and_skips_nothing() {
    let scratch = Scratch::new();
    scratch.write(
        "CLAUDE.md",
        "# Style\nUNRELATED\n# Compact instructions\nTHE NOTES\n",
    );
    Cast::new([("main", talk(12, 2000))])
        .await
        .run(&scratch, &["Begin."])
        .exits(0);
    let cast = Cast::with_window(WINDOW / 2, []).await;
    cast.run(&scratch, &["/compact THE FOCUS", "--continue"])
        .exits(0);
    let pieces = cast.heard("summary");
    assert!(pieces.len() > 2 && pieces[1..].iter().all(|sent| sent.count("SUMMED UP") == 1));
    assert!(pieces.iter().all(|sent| {
        ["THE FOCUS", "THE NOTES", "UNRELATED"].map(|mark| sent.count(mark)) == [1, 1, 0]
    }));
    assert_eq!(
        pieces.iter().map(|sent| sent.count("STEP ")).sum::<usize>(),
        12
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn after_a_compaction_files_are_read_again_and_mods_and_hooks_have_had_their_say() {
    let script = json!({"event": "session.compact", "steps": [{"context": "FROM THE MOD"}]});
    let scratch = with_puppets([(
        "coach",
        Puppet::observer("coach").grant("context = true"),
        script,
    )]);
    let mut start = answering(json!({"additionalContext": "FROM THE HOOK"}));
    start[0]["matcher"] = json!("compact");
    scratch.settings(json!({"hooks": {"PreCompact": recording("hooks"), "PostCompact": recording("hooks"), "SessionStart": start}}));
    let memory = Places::new(&scratch.scope(), &scratch.project)
        .memory()
        .unwrap();
    let save = |age: &str| {
        scratch.write("CLAUDE.md", format!("{age} INSTRUCTIONS"));
        scratch.write(memory.join("MEMORY.md"), format!("{age} MEMORY"));
    };
    save("OLD");
    define(&scratch, ".claude/rules/a.md", "paths: a.txt", "PATH RULE");
    scratch.write("a.txt", "text");
    let cast = Cast::new([("main", vec![read("a.txt"), json!("EARLIER"), read("a.txt")])]).await;
    cast.run(&scratch, &["Begin."]).exits(0);
    save("NEW");
    assert_has(
        &cast
            .run(&scratch, &["/compact THE FOCUS", "--continue"])
            .exits(0)
            .stdout,
        "Compacted.",
    );
    cast.run(&scratch, &["Again.", "--continue"]).exits(0);

    let (main, summary) = (cast.heard("main"), cast.last("summary"));
    assert_eq!(
        (&summary.0["tools"], &summary.messages()[..2]),
        (&main[1].0["tools"], &main[1].messages()[..2])
    );
    assert_has(&summary.text(), "THE FOCUS");
    let new = [
        "NEW INSTRUCTIONS",
        "NEW MEMORY",
        "SUMMED UP",
        "FROM THE MOD",
        "FROM THE HOOK",
    ];
    assert_eq!(new.map(|mark| main[2].count(mark)), [1; 5]);
    assert_eq!(
        ["OLD ", "EARLIER", "PATH RULE"].map(|mark| main[2].count(mark)),
        [0; 3]
    );
    assert_eq!(main[3].count("PATH RULE"), 1);
    let hooks = recorded(&scratch, "hooks");
    let fields = [
        &hooks[0]["trigger"],
        &hooks[0]["custom_instructions"],
        &hooks[1]["compact_summary"],
    ];
    assert_eq!(
        fields,
        [&json!("manual"), &json!("THE FOCUS"), &json!("SUMMED UP")]
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn used_skills_return_newest_first_within_their_budgets() {
    let scratch = Scratch::new();
    let names = ["a", "b", "c", "d", "e", "f"];
    for name in names {
        own_skill(
            &scratch,
            name,
            "description: Long.",
            &format!("HEAD {name} {} TAIL", filler(6000)),
        );
    }
    let cast = Cast::new([("main", names.map(skill).into())]).await;
    cast.run(&scratch, &["Begin."]).exits(0);
    for _ in 0..2 {
        cast.run(&scratch, &["/compact", "--continue"]).exits(0);
        cast.run(&scratch, &["Again.", "--continue"]).exits(0);
        let text = cast.last("main").text();
        let heads: String = text.split("HEAD ").skip(1).map(|rest| &rest[..1]).collect();
        assert_eq!((heads.as_str(), text.contains("TAIL")), ("fedcb", false));
        assert!((24_500..25_000).contains(&text.matches("word").count()));
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_summary_that_fails_or_is_blocked_loses_nothing() {
    let scratch = Scratch::new();
    let failures = vec![json!(400), json!(""), json!(" "), bash("true"), json!(400)];
    let cast = Cast::new([("main", vec![json!("EARLIER")]), ("summary", failures)]).await;
    cast.run(&scratch, &["Begin."]).exits(0);
    let before = scratch.read(transcript(&scratch));
    let compact = || {
        cast.run(&scratch, &["/compact", "--continue"])
            .exits(1)
            .stderr
    };
    for why in ["scripted failure", "no whole summary", "scripted failure"] {
        assert_has(&compact(), why);
    }
    scratch.settings(json!({"hooks": {"PreCompact": hook("echo NOT NOW >&2; exit 2")}}));
    assert_has(&compact(), "NOT NOW");
    assert_eq!(scratch.read(transcript(&scratch)), before);

    let scratch = with_small_window();
    let cast = Cast::new([("main", talk(8, 2000)), ("summary", vec![json!(400); 9])]).await;
    assert_has(
        &cast.run(&scratch, &["Begin."]).exits(0).stderr,
        "no summary was made",
    );
    assert_eq!(cast.last("main").count("STEP "), 8);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_transcript_of_the_first_version_goes_on_and_says_where_the_second_begins() {
    let scratch = Scratch::new();
    let first = concat!(
        r#"{"type":"modhost_transcript","version":1}"#,
        "\n",
        r#"{"type":"message","timestamp":"2026-12-30T10:00:00Z","cwd":"/app","role":"user","content":[{"type":"text","text":"LONG AGO"}]}"#,
        "\n",
        r#"{"type":"message","timestamp":"2026-12-30T10:00:01Z","cwd":"/app","role":"assistant","content":[{"type":"tool_use","id":"a","name":"Bash","input":{"command":"ls"}}]}"#,
        "\n",
    );
    let path = scratch.write(
        Places::new(&scratch.scope(), &scratch.project).transcript("old"),
        first,
    );
    let cast = Cast::new([]).await;
    cast.run(&scratch, &["/compact", "--resume", "old"])
        .exits(0);
    assert_has(&cast.last("summary").text(), "LONG AGO");
    let added = scratch.read(path).strip_prefix(first).unwrap().to_owned();
    assert!(
        added.starts_with("{\"type\":\"modhost_transcript\",\"version\":2}\n{\"type\":\"summary\""),
        "{added}"
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_file_whose_read_was_cut_cannot_be_replaced() {
    let scratch = with_small_window();
    let text = format!("{}\n", filler(250)).repeat(90);
    scratch.write("huge.txt", &text);
    let main = vec![read("huge.txt"), write("huge.txt", "short")];
    let cast = Cast::with_window(WINDOW, [("main", main)]).await;
    cast.run(&scratch, &["Begin.", "--permission-mode", "acceptEdits"])
        .exits(0);
    assert_has(&cast.last("main").results()[1], "from line 1 on");
    assert_eq!(scratch.read("huge.txt"), text);
}
