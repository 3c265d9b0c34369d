//! Projects with many mods, rules or files, and the first run of all.

use std::fmt::Write;

use serde_json::json;

use super::{Cost, Job, scale};
use crate::{
    measure::row,
    support::{Scratch, bash, test_mod},
};

pub async fn run() {
    scale("100 mods", 100, many_mods).await;
    scale("500 rules and 500 skills", 500, many_rules).await;
    scale("100,000 files", 100_000, many_files).await;
    let scratch = Scratch::with_cold_cache();
    let mut check = Job::new(scratch.modhost(&["check", "ls"]), "allow");
    row("a cold cache, check", check.time());
}

/// The three ways to have a command judged.
async fn judging(scratch: &Scratch) -> Vec<(&'static str, Cost)> {
    const COMMAND: &str = "docker volume prune -f";
    scratch.fake("docker");
    let check = Job::new(scratch.modhost(&["check", COMMAND]), "volume-prune").cost();
    let hooks = scratch.hooks("claude");
    let event = hooks.shell_event(json!({"command": COMMAND}));
    let hook = Job::fed(scratch, hooks.command(), &event, "volume-prune").cost();
    let headless = Job::headless(scratch, vec![bash(COMMAND)], "volume-prune").await;
    vec![
        ("check", check),
        ("hook", hook),
        ("headless", headless.cost()),
    ]
}

async fn many_mods(count: usize) -> Vec<(&'static str, Cost)> {
    let (scratch, wasm, mut config) = (Scratch::new(), test_mod("empty"), String::new());
    for name in (0..count).map(|number| format!("empty-{number}")) {
        let folder = scratch.modhost_home.join(&name);
        let manifest = format!("name = '{name}'\nversion = '1.0.0'\nrole = 'observer'");
        scratch.write(folder.join("mod.toml"), manifest);
        scratch.write(folder.join("mod.wasm"), &wasm);
        writeln!(config, "[mods.{name}]\npath = '{name}'").unwrap();
    }
    scratch.configure(&config);
    judging(&scratch).await
}

async fn many_rules(count: usize) -> Vec<(&'static str, Cost)> {
    let (scratch, body) = (Scratch::new(), "Do the work with care.\n".repeat(40));
    for number in 0..count {
        let rule = format!("---\npaths: ['area{number}/**/*.{{ts,tsx}}']\n---\n{body}");
        scratch.write(format!(".claude/rules/rule-{number}.md"), rule);
        let skill = format!("---\ndescription: Does job {number} of the release\n---\n{body}");
        scratch.write(format!(".claude/skills/job-{number}/SKILL.md"), skill);
    }
    let file = scratch.write("area7/app.ts", "the file's text");
    let read = json!({"Read": {"file_path": file}});
    let headless = Job::headless(&scratch, vec![read], "the file's text").await;
    let context = Job::new(scratch.modhost(&["context"]), "job-7");
    vec![("headless", headless.cost()), ("context", context.cost())]
}

async fn many_files(count: usize) -> Vec<(&'static str, Cost)> {
    let scratch = Scratch::new();
    for number in 0..count {
        let path = format!("src/{}/{}/file{number}.ts", number / 1000, number / 20 % 50);
        scratch.write(
            path,
            format!("export const value{number} = 1;\n").repeat(20),
        );
    }
    scratch.git(".", &["init"]);
    scratch.git(".", &["add", "."]);
    let mut costs = judging(&scratch).await;
    for (way, call) in [
        ("Glob", json!({"Glob": {"pattern": "**/file777.ts"}})),
        ("Grep", json!({"Grep": {"pattern": "value777 "}})),
    ] {
        let job = Job::headless(&scratch, vec![call], "38/file777.ts").await;
        costs.push((way, job.cost()));
    }
    costs
}
