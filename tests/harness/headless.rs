//! What goes in and what comes out of `modhost -p`.

use serde_json::json;

use crate::support::{Model, Run, Scratch, assert_has, bash};

#[tokio::test(flavor = "multi_thread")]
async fn only_the_answer_is_printed_and_it_cannot_move_the_cursor() {
    let played = Scratch::new()
        .play(&[], [bash("make"), json!("All \x1b[2Jdone.")])
        .await;
    assert_eq!(played.ran.stdout, "All [2Jdone.\n");
    assert_has(&played.ran.stderr, "No rule allows `make`");
}

#[tokio::test(flavor = "multi_thread")]
async fn standard_input_is_the_prompt_or_follows_it() {
    let (scratch, model) = (Scratch::new(), Model::start(Vec::new()).await);
    for (arguments, prompt) in [(&[][..], "a log"), (&["Explain:"], "Explain:\n\na log")] {
        scratch
            .agent(&model.server.url, arguments)
            .feed("\u{feff}a log\r\n")
            .exits(0);
        assert_has(&model.told(), &json!(prompt).to_string());
    }
    assert_has(
        &scratch.agent(&model.server.url, &[]).run().exits(2).stderr,
        "there is no prompt",
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn json_has_each_message_and_then_the_result() {
    let played = Scratch::new()
        .play(
            &["--output-format", "stream-json"],
            [bash("make"), json!("No.")],
        )
        .await;
    let lines = played.ran.json_lines();
    let kinds: Vec<_> = lines
        .iter()
        .map(|line| line["type"].as_str().unwrap())
        .collect();
    assert_eq!(
        kinds,
        ["system", "assistant", "user", "assistant", "result"]
    );
    assert_eq!(lines[2]["message"]["content"][0]["is_error"], true);
    let result = &lines[4];
    assert_eq!(result["session_id"], lines[0]["session_id"]);
    assert_eq!(
        (&result["result"], &result["num_turns"]),
        (&json!("No."), &json!(2))
    );
    assert_eq!(result["usage"]["input_tokens"], 200);
    assert_eq!(
        result["permission_denials"][0]["tool_input"],
        json!({"command": "make"})
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn max_turns_ends_the_run_as_a_failure() {
    let (scratch, model) = (Scratch::new(), Model::start(vec![bash("ls"); 5]).await);
    let flags = ["Begin.", "--max-turns", "2", "--output-format", "json"];
    let ran = scratch.agent(&model.server.url, &flags).run().exits(1);
    assert_eq!(ran.json()["subtype"], "error_max_turns");
    assert_eq!(model.requests().len(), 2);
}

#[test]
fn with_no_model_it_says_how_to_set_one() {
    let ran = Scratch::new().modhost(&["-p", "Begin."]).run().exits(1);
    assert_has(&ran.stderr, "set ANTHROPIC_API_KEY");
    assert_has(&ran.stderr, "--model openai/NAME");
}

#[test]
fn a_slip_in_a_subcommand_is_not_sent_to_a_model() {
    let ran = Scratch::new().modhost(&["trsut"]).run().exits(2);
    assert_has(&ran.stderr, "`trsut` is no command");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_slow_program_earlier_in_the_pipeline_is_waited_for() {
    let (scratch, model) = (Scratch::new(), Model::start(Vec::new()).await);
    let line = r#"(until grep -qs waiting said; do sleep 0.05; done; echo the diff) | "$0" -p Review. 2>said"#;
    let mut shell = scratch.program("timeout");
    shell.args(["60", "bash", "-c", line, env!("CARGO_BIN_EXE_modhost")]);
    shell
        .env("ANTHROPIC_BASE_URL", &model.server.url)
        .run()
        .exits(0);
    assert_has(&model.told(), "the diff");
}
