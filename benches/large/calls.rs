//! One tool call with a long command, or with a long output.

use serde_json::json;

use super::{Cost, Job, scale};
use crate::support::{Scratch, bash};

const LINE: &str = "export const answer = compute(\"forty\", 2); // a line of a file\n";

pub async fn run() {
    scale("a 1 MB command", 1_000_000, long_command).await;
    scale("a 50 MB output", 50_000_000, long_output).await;
}

/// The guard must read to the end to refuse it, so nothing runs.
async fn long_command(bytes: usize) -> Vec<(&'static str, Cost)> {
    let scratch = Scratch::new();
    scratch.fake("docker");
    let file = LINE.repeat(bytes / LINE.len());
    let command = format!("cat > answer.ts <<'END'\n{file}END\ndocker volume prune -f");
    let (hooks, input) = (scratch.hooks("claude"), json!({"command": command}));
    let check = scratch.modhost(&["check", "--batch"]);
    let check = Job::fed(&scratch, check, &input, "volume-prune").cost();
    let event = hooks.shell_event(input);
    let hook = Job::fed(&scratch, hooks.command(), &event, "volume-prune").cost();
    let headless = Job::headless(&scratch, vec![bash(&command)], "volume-prune").await;
    vec![
        ("check", check),
        ("hook", hook),
        ("headless", headless.cost()),
    ]
}

async fn long_output(bytes: usize) -> Vec<(&'static str, Cost)> {
    let scratch = Scratch::new();
    let output = LINE.repeat(bytes / LINE.len());
    scratch.write("output.txt", &output);
    let hooks = scratch.hooks("claude");
    let mut event = hooks.shell_event(json!({"command": "cat output.txt"}));
    event["hook_event_name"] = "PostToolUse".into();
    event["tool_response"] = json!({"stdout": output, "stderr": ""});
    let hook = Job::fed(&scratch, hooks.command(), &event, "").cost();
    let headless = Job::headless(&scratch, vec![bash("cat output.txt")], "a line of a file").await;
    vec![("hook", hook), ("headless", headless.cost())]
}
