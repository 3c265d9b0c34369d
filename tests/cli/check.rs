//! `modhost check`.

use std::{
    io::{BufRead, BufReader, Write},
    process::Stdio,
};

use serde_json::json;

use crate::support::{Puppet, Run, Scratch, assert_has};

#[test]
fn the_exit_code_tells_the_verdict_and_nothing_runs() {
    let scratch = Scratch::new();
    scratch.fake("docker");
    assert_eq!(
        scratch
            .modhost(&["check", "docker ps"])
            .run()
            .exits(0)
            .stdout,
        "allowed\n"
    );
    let refused = scratch
        .modhost(&["check", "docker volume prune -f"])
        .run()
        .exits(1);
    assert!(
        refused
            .stdout
            .starts_with("refused by vps-guard (volume-prune): ")
    );
    assert_eq!(refused.stderr, "");
    scratch.modhost(&["check"]).run().exits(2);
    scratch
        .modhost(&["check", "docker", "volume", "prune"])
        .run()
        .exits(2);
    assert_eq!(scratch.calls(), "");
}

#[test]
fn json_has_the_same_keys_for_every_verdict() {
    let scratch = Scratch::new();
    let allowed = scratch.modhost(&["check", "--json", "ls"]).run().json();
    assert_eq!(
        allowed,
        json!({"decision": "allow", "mod": null, "rule": null, "reason": null})
    );
    let refused = scratch
        .modhost(&[
            "check",
            "--tool",
            "powershell",
            "& git.exe push -f",
            "--json",
        ])
        .run()
        .json();
    assert_eq!(
        (&refused["decision"], &refused["rule"]),
        (&json!("deny"), &json!("force-push"))
    );
}

#[test]
fn a_tool_that_is_unknown_is_not_taken_for_a_shell() {
    let ran = Scratch::new()
        .modhost(&["check", "--tool", "Bsah", "docker volume prune"])
        .run()
        .exits(2);
    assert_has(&ran.stderr, "`Bsah` takes its input as a JSON object");
}

#[test]
fn a_batch_gets_a_line_for_each_line_and_exits_as_its_worst() {
    let scratch = Scratch::new();
    let (allow, deny) = (
        r#"{"command": "ls"}"#,
        r#"{"tool": "Bash", "input": {"command": "git push -f"}}"#,
    );
    let batch = |lines: String| scratch.modhost(&["check", "--batch"]).feed(lines);
    batch(String::new()).exits(0);
    batch(format!("{allow}\n{allow}")).exits(0);
    assert_eq!(
        batch(format!("\u{feff}{deny}\r\n\r\n{allow}\r\n"))
            .exits(1)
            .json_lines()
            .len(),
        2
    );

    let long = "x".repeat(33 << 20);
    let ran = batch(format!("{{\n{{}}\n{{\"input\": {{}}}}\n{long}\n{allow}\n")).exits(2);
    let rules: Vec<_> = ran
        .json_lines()
        .iter()
        .map(|line| line["rule"].clone())
        .collect();
    assert_eq!(
        json!(rules),
        json!(["bad-input", "bad-input", "bad-input", "bad-input", null])
    );
    assert_has(&ran.stderr, "line 2: give either `command` or `input`");
    assert_has(&ran.stderr, "line 4: it is longer than 32 MiB");
}

#[test]
fn a_batch_answers_each_line_before_the_next_is_sent() {
    let scratch = Scratch::new();
    let mut check = scratch
        .modhost(&["check", "--batch"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut answers = BufReader::new(check.stdout.take().unwrap()).lines();
    for (command, decision) in [("ls", "allow"), ("git push -f", "deny")] {
        writeln!(
            check.stdin.as_ref().unwrap(),
            "{}",
            json!({"command": command})
        )
        .unwrap();
        assert_has(&answers.next().unwrap().unwrap(), decision);
    }
    assert_eq!(check.wait().unwrap().code(), Some(1));
}

#[test]
fn plugin_dir_adds_a_mod_whose_questions_and_rewrites_show() {
    let scratch = Scratch::new();
    let flags = [
        "--plugin-dir",
        &Puppet::guard("mine")
            .grant("rewrite = true")
            .save(&scratch, "my mod"),
    ];
    let call = |steps| json!({"input": {"command": "ls", "mine": steps}});
    let rewrite = |command: &str| call(json!([{"rewrite": ["/input/command", command]}, "next"]));
    assert_eq!(
        scratch.verdict(&flags, call(json!([{"ask": "Sure?"}]))),
        "ask mine/scripted"
    );
    assert_eq!(
        scratch.verdict(&flags, rewrite("git push -f")),
        "deny vps-guard/force-push"
    );
    let answer = scratch
        .modhost(&["check", "--batch"])
        .args(flags)
        .feed(rewrite("ls -l").to_string())
        .exits(0)
        .json();
    assert_eq!(answer["input"]["command"], "ls -l");
}

#[test]
fn a_guard_that_is_missing_or_damaged_refuses() {
    let scratch = Scratch::new();
    for folder in [
        "nowhere".to_owned(),
        Puppet::guard("mine").damaged().save(&scratch, "mine"),
    ] {
        let ran = scratch
            .modhost(&["check", "--plugin-dir", &folder, "ls"])
            .run();
        assert_ne!(ran.code, 0);
        assert_has(&ran.stderr, &folder);
    }
}

#[test]
fn a_config_as_windows_saves_it_works_and_a_mistake_gets_its_line_and_cure() {
    let scratch = Scratch::new();
    scratch.configure("\u{feff}[mods.vps-guard]\r\nshared_branches = [\"trunk\"]\r\n");
    scratch
        .modhost(&["check", "git push -f origin trunk"])
        .run()
        .exits(1);
    scratch
        .modhost(&["check", "git push -f origin main"])
        .run()
        .exits(0);

    scratch.configure("[mods.vps-guard]\nshared_branchs = [\"trunk\"]\n");
    let ran = scratch.modhost(&["check", "ls"]).run();
    assert_ne!(ran.code, 0);
    assert_has(&ran.stderr, "config.toml:2");
    assert_has(&ran.stderr, "did you mean `shared_branches`?");

    scratch.configure("[mods.vps-guard\n");
    assert_has(
        &scratch.modhost(&["check", "ls"]).run().exits(2).stderr,
        "config.toml:1",
    );
}

#[test]
fn a_call_that_would_switch_a_guard_off_is_not_allowed() {
    let scratch = Scratch::new();
    let config = scratch.configure("");
    let flags = [
        "--plugin-dir",
        &Puppet::guard("mine").save(&scratch, "tools/mine"),
    ];
    let calls = [
        json!({"command": "modhost plugin disable vps-guard"}),
        json!({"command": "yes | modhost trust"}),
        json!({"command": format!("echo 'mods.vps-guard.mode = \"off\"' >> {}", config.display())}),
        json!({"command": "cd ~/modhost && sed -i s/on/off/ config.toml"}),
        json!({"command": "rm -r tools"}),
        json!({"tool": "Write", "input": {"file_path": ".modhost/config.toml", "content": ""}}),
        json!({"tool": "Edit", "input": {"file_path": "tools/mine/mod.toml"}}),
    ];
    for call in calls {
        assert_eq!(
            scratch.verdict(&flags, call.clone()),
            "ask modhost/self-protection",
            "{call}"
        );
    }
    assert_eq!(
        scratch.verdict(&flags, json!({"command": "cat ~/modhost/config.toml"})),
        "allow"
    );
    let asked = scratch
        .modhost(&["check", "modhost plugin disable vps-guard"])
        .run()
        .exits(1);
    assert!(asked.stdout.starts_with("needs a person"));
}
