//! Tools and commands that mods offer.

use modhost_protocol::{CommandRun, Refusal, Status, ToolCall, ToolResult};
use serde_json::{Value, json};

use crate::support::{Puppet, Stage, assert_has};

fn divider(name: &str) -> Puppet {
    Puppet::observer("m").script(json!({"tool": name}))
}

async fn divide(stage: &Stage, input: Value) -> Result<ToolResult, Refusal> {
    let tool = stage.runtime.tools().remove(0);
    let call = ToolCall::new(tool.name(), input, "/");
    stage
        .runtime
        .dispatch(call, &|call| tool.run(call))
        .await
        .result
}

#[tokio::test]
async fn a_tool_has_the_schema_of_its_input_type_and_input_is_checked_against_it() {
    let stage = Stage::new([divider("divide").grant("tools = ['divide']")]).await;
    let schema = stage.runtime.tools()[0].schema().clone();
    assert_eq!(schema["required"], json!(["dividend", "divisor"]));
    assert_eq!(
        schema["properties"]["dividend"]["description"],
        "What to divide."
    );

    assert_eq!(
        divide(&stage, json!({"dividend": 6, "divisor": 3})).await,
        Ok(ToolResult::ok("2"))
    );
    let unfit = divide(&stage, json!({"dividend": "six"})).await.unwrap();
    assert_eq!(unfit.status, Status::Failed);
    for part in ["does not fit the tool's schema", "/dividend", "divisor"] {
        assert_has(&unfit.text, part);
    }
}

#[tokio::test]
async fn a_handlers_error_is_the_tools_error() {
    let stage = Stage::new([divider("divide").grant("tools = ['divide']")]).await;
    let failed = ToolResult::new(Status::Failed, "nothing divides by zero");
    assert_eq!(
        divide(&stage, json!({"dividend": 6, "divisor": 0})).await,
        Ok(failed)
    );
    assert_eq!(stage.seen.notices(), [""; 0]);
}

#[tokio::test]
async fn guards_apply_to_a_mods_tool() {
    let stage = Stage::new([
        divider("divide").grant("tools = ['divide']"),
        Puppet::guard("g"),
    ])
    .await;
    let refusal = divide(
        &stage,
        json!({"dividend": 6, "divisor": 3, "g": [{"deny": "No."}]}),
    )
    .await;
    assert_eq!(refusal.unwrap_err().objection.by, "g");
}

#[tokio::test]
async fn a_tool_or_command_that_is_not_granted_stops_the_mod_from_loading() {
    let stage = Stage::new([
        divider("divide"),
        Puppet::observer("n").script(json!({"command": "shout"})),
    ])
    .await;
    assert!(stage.runtime.tools().is_empty() && stage.runtime.commands().is_empty());
    let notices = stage.seen.notices().join("\n");
    assert_has(&notices, r#"tools = ["divide"]"#);
    assert_has(&notices, r#"commands = ["shout"]"#);
}

#[tokio::test]
async fn a_mod_in_shadow_mode_offers_nothing() {
    let stage = Stage::new([divider("divide").grant("tools = ['divide']").shadow()]).await;
    assert!(stage.runtime.mods()[0].spec().is_ok() && stage.runtime.tools().is_empty());
}

#[tokio::test]
async fn a_command_gets_its_arguments_and_answers_in_plain_text() {
    let puppet = Puppet::observer("m")
        .grant("commands = ['shout']")
        .script(json!({"command": "shout"}));
    let stage = Stage::new([puppet]).await;
    let command = stage.runtime.commands().remove(0);
    let event = CommandRun {
        name: "shout".to_owned(),
        arguments: "hi\u{1b} there".to_owned(),
    };
    let reply = stage
        .runtime
        .dispatch(event, &|event| command.run(event))
        .await
        .result;
    assert_eq!(reply.unwrap().text, "HI THERE");
}
