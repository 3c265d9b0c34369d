//! What a large `.claude` folder adds to the agent's start.

use std::time::Duration;

use tokio::task::block_in_place;

use crate::{
    measure::{process, row},
    support::{Model, Scratch, assert_has},
};

const GOAL: Duration = Duration::from_millis(15);

pub async fn run() {
    let (bare, crowded) = (time_with(0).await, time_with(200).await);
    row("a headless run with no rules or skills", bare);
    let more = crowded.saturating_sub(bare);
    let verdict = if more < GOAL { "met" } else { "MISSED" };
    let work = "with 200 rules, half for some paths, and 200 skills";
    println!("  {work:58}{crowded:>10.1?}  {more:.1?} more, goal {GOAL:?}: {verdict}");
}

/// A whole run with no tool call, in a repository that has this many rules and skills.
async fn time_with(count: usize) -> Duration {
    let (scratch, model) = (Scratch::new(), Model::start(Vec::new()).await);
    let advice = "- Keep each handler short, and name what it returns in `types.ts`.\n".repeat(12);
    for number in 0..count {
        let header = match number % 2 {
            0 => String::new(),
            _ => format!(
                "---\npaths:\n  - \"src/part{number}/**/*.{{ts,tsx}}\"\n  - *.p{number}\n---\n"
            ),
        };
        scratch.write(
            format!(".claude/rules/{number}.md"),
            format!("{header}# Rule {number}\n\n{advice}"),
        );
        let header = format!(
            "---\nname: job-{number}\ndescription: Does job {number}. Use when: asked\n---\n"
        );
        scratch.write(
            format!(".claude/skills/job-{number}/SKILL.md"),
            header + &advice,
        );
    }
    scratch.git(".", &["init"]);
    scratch.git(".", &["add", "."]);
    scratch.commit(".", "First");
    // Until an index is a second newer than the files, git reads each of them for every status.
    tokio::time::sleep(Duration::from_secs(1)).await;
    scratch.git(".", &["status"]);
    let time = block_in_place(|| process(&mut scratch.agent(&model.server.url, &["Begin."]), 0));
    if count > 0 {
        assert_has(&model.told(), "# Rule 198");
        assert_has(&model.told(), "- job-199");
    }
    time
}
