//! modhost's agent with its four mods, beside Claude Code with four small ones that do like jobs.

pub mod bash;
pub mod refused;
pub mod whole_run;

use std::{process::Command, time::Duration};

use serde_json::{Value, json};
use tokio::task::block_in_place;

use crate::{
    measure::Runs,
    support::{Model, Reply, Run, Scratch, Server, assert_has},
};

const PEER: &str = "Claude Code";

const PEER_MODS: [(&str, &str); 4] = [
    ("guard", include_str!("peers/guard.ts")),
    ("radar", include_str!("peers/radar.ts")),
    ("query", include_str!("peers/query.ts")),
    ("finish", include_str!("peers/finish.ts")),
];

#[derive(Clone, Copy)]
enum Side {
    Ours,
    Theirs,
}

/// A project in which one side is ready to play a script.
struct Bench {
    side: Side,
    scratch: Scratch,
    model: Model,
    _health: Server,
}

impl Bench {
    async fn new(side: Side, script: Vec<Value>) -> Self {
        let (scratch, health) = (
            Scratch::new(),
            Server::start(|_| Reply::text(200, "{}")).await,
        );
        scratch.git(".", &["init"]);
        scratch.fake("docker");
        scratch.settings(json!({"permissions": {"allow": ["Bash"], "defaultMode": "default"}}));
        scratch.with_four_mods(&health.url);
        for (name, source) in PEER_MODS {
            let write =
                |file, text: String| scratch.write(scratch.root.join(name).join(file), text);
            write(
                ".claude-plugin/plugin.json",
                json!({"name": name, "version": "1.0.0"}).to_string(),
            );
            write(
                "hooks/hooks.json",
                json!({"modules": ["./register.ts"]}).to_string(),
            );
            write(
                "hooks/register.ts",
                source.replace("HEALTH_URL", &health.url),
            );
        }
        Self {
            side,
            scratch,
            model: Model::start(script).await,
            _health: health,
        }
    }

    fn command(&self) -> Command {
        let (scratch, url) = (&self.scratch, &self.model.server.url);
        if let Side::Ours = self.side {
            return scratch.agent(url, &["Begin."]);
        }
        let mut claude = scratch.claude(url);
        for (name, _) in PEER_MODS {
            claude.arg("--plugin-dir").arg(scratch.root.join(name));
        }
        claude.args(["-p", "Begin."]);
        claude
    }

    /// Fails unless the mods were there, which their tool shows.
    fn check_mods(&self) {
        assert_has(
            &self.model.requests().pop().unwrap()["tools"].to_string(),
            "prod_query",
        );
    }
}

/// The median time from the reply that makes a call until the next request, over a run of such
/// calls. Each call's result must have `expected` in it.
async fn time_of_call(side: Side, call: Value, expected: &str) -> Duration {
    let bench = Bench::new(side, vec![call; 30]).await;
    // Otherwise the scripted model could be stuck behind this thread.
    block_in_place(|| bench.command().run().exits(0));
    bench.check_mods();
    for result in bench.model.tool_results() {
        assert_has(&result.to_string(), expected);
    }
    let mut requests = bench.model.server.requests();
    requests.retain(|request| request.body.contains("\"tools\":[{"));
    let mut runs = Runs::new();
    for pair in requests.windows(2) {
        runs.add(pair[1].received - pair[0].answered);
    }
    runs.median()
}
