//! `modhost log` and `modhost stats`.

use std::{
    io::{BufRead, BufReader},
    process::Stdio,
    time::Duration,
};

use modhost_engine::{Action, Decision, Log, Record, Session};
use modhost_journal::Journal;
use modhost_protocol::ToolCall;
use serde_json::{Value, json};

use crate::support::{Run, Scratch, assert_has};

/// A journal as a day with Claude Code would leave it.
fn a_days_work() -> Scratch {
    let scratch = Scratch::new();
    let session = Session::new("claude", "1", &scratch.project, scratch.scope());
    let log = Journal::of(session.scope.home()).log(&session);
    let decide = |name, action, rule, command: &str, shadow| {
        let input = &serde_json::to_string(&ToolCall::bash(command, "/")).unwrap();
        let (event, reason, cost) = ("tool.call", "Do it another way.", Duration::from_micros(40));
        log.record(
            name,
            Record::Decision(Decision {
                event,
                input,
                action,
                rule,
                reason,
                shadow,
                cost,
            }),
        );
    };
    for branch in ["main", "master", "develop", "\"a\u{1b}[2J\u{9b}\""] {
        decide(
            "vps-guard",
            Action::Deny,
            "force-push",
            &format!("git push -f origin {branch}"),
            false,
        );
    }
    decide("vps-guard", Action::Pass, "", "ls", false);
    decide(
        "no-destroy",
        Action::Deny,
        "destroy",
        "terraform destroy",
        true,
    );
    for name in [
        "reminder",
        "reminder",
        "reminder",
        "reminder",
        "reminder-followed",
    ] {
        log.record("finish-task", Record::Count { name, detail: None });
    }
    for detail in [
        json!({"last_up_ms": 0, "noticed_ms": 90_000}),
        json!({"noticed_ms": 5}),
    ] {
        log.record(
            "prod-radar",
            Record::Count {
                name: "outage",
                detail: Some(&detail),
            },
        );
    }
    log.close().unwrap();
    scratch
        .modhost(&["check", "docker volume prune"])
        .run()
        .exits(1);
    scratch
}

fn ids(scratch: &Scratch, flags: &[&str]) -> Value {
    let lines = scratch
        .modhost(&["log", "--json"])
        .args(flags)
        .run()
        .exits(0)
        .json_lines();
    lines.iter().map(|line| line["id"].clone()).collect()
}

#[test]
fn the_log_is_filtered_by_each_flag() {
    let scratch = a_days_work();
    let expected: [(&[&str], Value); 11] = [
        (&[], json!([1, 2, 3, 4, 5, 13])),
        (&["--last", "2"], json!([5, 13])),
        (&["--mod", "no-destroy"], json!([5])),
        (&["--shadow"], json!([5])),
        (&["--agent", "check", "--project"], json!([13])),
        (
            &["--rule", "force-push", "--search", "origin ma"],
            json!([1, 2]),
        ),
        (&["--search", "origin \"a"], json!([4])),
        (&["--search", "'; DROP TABLE entries; --%"], json!([])),
        (&["--kind", "count", "--rule", "outage"], json!([11, 12])),
        (&["--since", "1h", "-n", "1"], json!([13])),
        (&["--since", "2999-01-01"], json!([])),
    ];
    for (flags, expected) in expected {
        assert_eq!(ids(&scratch, flags), expected, "{flags:?}");
    }
    assert_has(
        &scratch
            .modhost(&["log", "--since", "lately"])
            .run()
            .exits(2)
            .stderr,
        "such as 30m",
    );
}

#[test]
fn the_log_shows_each_command_and_no_control_character() {
    let scratch = a_days_work();
    let text = scratch.modhost(&["log"]).run().exits(0).stdout;
    for part in [
        "vps-guard deny force-push",
        "git push -f origin main",
        "no-destroy would deny destroy",
        "claude in ",
    ] {
        assert_has(&text, part);
    }
    let json = scratch.modhost(&["log", "--json"]).run();
    assert!(!(text + &json.stdout).contains(['\u{1b}', '\u{9b}']));
    assert_eq!(
        json.json_lines()[3]["input"]["input"]["command"],
        "git push -f origin \"a\u{1b}[2J\u{9b}\""
    );
}

#[test]
fn stats_sum_refusals_marks_counters_and_costs() {
    let scratch = a_days_work();
    for arguments in [&["1"][..], &["2"], &["2", "--undo"]] {
        scratch
            .modhost(&["log", "mark"])
            .args(arguments)
            .run()
            .exits(0);
    }
    for no_refusal in ["6", "99"] {
        scratch.modhost(&["log", "mark", no_refusal]).run().exits(2);
    }
    let stats = scratch.modhost(&["stats"]).run().exits(0).stdout;
    let rows: Vec<_> = stats
        .lines()
        .map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "))
        .collect();
    for row in [
        "vps-guard deny force-push 4 ·········█ 1 (25%)",
        "no-destroy would deny destroy 1 ·········█ 0 (0%)",
        "finish-task reminder-followed 1 ·········█ 25% of reminder",
        "prod-radar outage 2 ·········█ noticed within 1m 30s (median), 1m 30s at most",
        "vps-guard 5 40.0µs 40.0µs 200.0µs",
    ] {
        assert!(
            rows.iter().any(|found| found == row),
            "no {row:?} in:\n{stats}"
        );
    }
    assert!(!stats.contains("volume-prune"));
    let dry_runs = scratch
        .modhost(&["stats", "--json", "--agent", "check"])
        .run()
        .json();
    assert_eq!(dry_runs["tallies"][0]["rule"], "volume-prune");
}

#[test]
fn an_empty_journal_says_so() {
    let scratch = Scratch::new();
    assert_has(
        &scratch.modhost(&["log"]).run().exits(0).stdout,
        "Nothing in the journal",
    );
    assert_has(
        &scratch.modhost(&["stats"]).run().exits(0).stdout,
        "No mod has run",
    );
}

#[test]
fn follow_prints_each_new_decision_once() {
    let scratch = Scratch::new();
    let mut follower = scratch
        .modhost(&["log", "--follow", "--json"])
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(follower.stdout.take().unwrap()).lines();
    let heard = ["docker volume prune", "git push -f"].map(|command| {
        scratch.modhost(&["check", command]).run();
        lines.next().unwrap().unwrap()
    });
    follower.kill().unwrap();
    follower.wait().unwrap();
    assert_has(&heard[0], "volume-prune");
    assert_has(&heard[1], "force-push");
}
