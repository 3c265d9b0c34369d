//! The real Claude Code, with `modhost hook claude` and a scripted model.

use serde_json::json;

use crate::support::{Model, Run, Scratch, assert_has};

#[tokio::test(flavor = "multi_thread")]
async fn claude_code_is_refused_a_volume_prune_reads_the_reason_and_goes_on() {
    let scratch = Scratch::new();
    scratch.git(".", &["init"]);
    scratch.fake("docker");
    let hook = json!({"type": "command", "command": concat!(env!("CARGO_BIN_EXE_modhost"), " hook claude")});
    let settings =
        json!({"hooks": {"PreToolUse": [{"hooks": [hook]}]}, "permissions": {"allow": ["Bash"]}});
    scratch.write(
        scratch.home.join(".claude/settings.json"),
        settings.to_string(),
    );
    let commands = ["docker volume prune -f", "echo ok", "docker ps"];
    let model = Model::start(
        commands
            .map(|command| json!({"Bash": {"command": command}}))
            .into(),
    )
    .await;

    scratch
        .claude(&model.server.url)
        .args(["-p", "Free some disk space."])
        .run()
        .exits(0);

    let results = model.tool_results();
    assert_eq!(results[0]["is_error"], true);
    assert_has(
        &results[0]["content"].to_string(),
        "Refused by vps-guard (volume-prune): ",
    );
    assert_eq!(results[1]["content"], "ok");
    assert_eq!(scratch.calls(), "docker ps\n");
}
