//! A long conversation, a long transcript and a full journal.

use std::{
    fs::{self, File},
    io::{BufWriter, Write},
    path::PathBuf,
};

use serde_json::json;

use super::{Cost, Job, scale};
use crate::support::{Run, Scratch};

/// The size of one tool's result in a long transcript.
const RESULT_BYTES: usize = 20_000;

pub async fn run() {
    scale("a 2,000-turn conversation", 2000, long_conversation).await;
    scale("a 1 GB transcript", 1_000_000_000, long_transcript).await;
    scale("a million log rows", 1_000_000, full_journal).await;
}

async fn long_conversation(turns: usize) -> Vec<(&'static str, Cost)> {
    let scratch = Scratch::new();
    let mut job = Job::headless(&scratch, Vec::new(), "done").await;
    job.time();
    add_turns(&scratch, turns, 100);
    job.command.arg("--continue");
    vec![("resumed for one more", job.cost())]
}

async fn long_transcript(bytes: usize) -> Vec<(&'static str, Cost)> {
    let scratch = Scratch::new();
    Job::headless(&scratch, Vec::new(), "done").await.time();
    let transcript = add_turns(&scratch, bytes / RESULT_BYTES, RESULT_BYTES);
    let mut replay = scratch.modhost(&["replay"]);
    replay.arg(transcript);
    vec![("replay", Job::new(replay, "Not allowed: 0").cost())]
}

/// Adds calls and their results to the project's one transcript.
fn add_turns(scratch: &Scratch, turns: usize, result_bytes: usize) -> PathBuf {
    let mut found = ignore::Walk::new(&scratch.modhost_home).flatten();
    let is_transcript = |file: &ignore::DirEntry| file.path().extension() == Some("jsonl".as_ref());
    let path = found.find(is_transcript).unwrap().into_path();
    let mut file = BufWriter::new(File::options().append(true).open(&path).unwrap());
    let text = "some text\n".repeat(result_bytes / 10);
    for turn in 0..turns {
        let (id, command) = (
            format!("call_{turn}"),
            format!("grep -rn name{turn} src | head"),
        );
        let call =
            json!({"type": "tool_use", "id": id, "name": "Bash", "input": {"command": command}});
        let result = json!({"type": "tool_result", "tool_use_id": id, "content": [{"type": "text", "text": text}]});
        for (role, block) in [("assistant", call), ("user", result)] {
            let line = json!({
                "type": "message", "timestamp": "2026-01-01T00:00:00Z", "cwd": scratch.project,
                "role": role, "content": [block],
            });
            writeln!(file, "{line}").unwrap();
        }
    }
    file.flush().unwrap();
    path
}

async fn full_journal(rows: usize) -> Vec<(&'static str, Cost)> {
    let scratch = Scratch::new();
    let mut check = scratch.modhost(&["check", "docker volume prune -f"]);
    check.run().exits(1);
    let file = scratch
        .scope()
        .home()
        .data_dir()
        .join("journal/journal.sqlite");
    assert!(fs::exists(&file).unwrap());
    let copies = format!(
        "WITH RECURSIVE copies(number) AS (SELECT 1 UNION ALL SELECT number + 1 FROM copies WHERE number < {rows})
         INSERT INTO entries (time, project, agent, session, mod, kind, shadow, event, rule, reason, input, cost)
         SELECT time - {rows} + number, project, 'claude', session, mod, kind, shadow, event,
             'rule-' || (number % 20), reason, input, cost FROM entries, copies"
    );
    let journal = rusqlite::Connection::open(file).unwrap();
    journal.execute_batch(&copies).unwrap();
    drop(journal);
    let cost = |arguments: &[&str], prints| Job::new(scratch.modhost(arguments), prints).cost();
    vec![
        ("check", Job::new(check, "volume-prune").cost()),
        ("log", cost(&["log"], "rule-7")),
        (
            "log --search",
            cost(
                &["log", "--search", "prune", "--rule", "volume-prune"],
                "prune",
            ),
        ),
        ("stats", cost(&["stats"], "rule-7")),
    ]
}
