//! The MCP servers of `.mcp.json`.

use serde_json::{Value, json};

use super::has_ended;
use crate::support::{Reply, Scratch, Server, assert_has, until};

/// A server's answer to each method.
fn answers(text: &str) -> [(&'static str, Value); 3] {
    let either = json!({"type": "object", "oneOf": [{"required": ["id"]}, {"required": ["name"]}]});
    let mut tools = vec![json!({"name": "look.up", "inputSchema": {"type": "object"}})];
    tools.extend((text == "awkward").then(|| json!({"name": "look_up", "inputSchema": either})));
    let info = json!({"name": "demo", "version": "1"});
    [
        (
            "initialize",
            json!({"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": info}),
        ),
        ("tools/list", json!({"tools": tools})),
        (
            "tools/call",
            json!({"content": [{"type": "text", "text": text}]}),
        ),
    ]
}

async fn http_server(text: &'static str) -> Server {
    Server::start(move |request| {
        let message: Value = serde_json::from_str(&request.body).unwrap_or_default();
        match answers(text)
            .into_iter()
            .find(|(method, _)| message["method"] == *method)
        {
            Some((_, result)) => {
                let answer = json!({"jsonrpc": "2.0", "id": message["id"], "result": result});
                Reply::Full(
                    200,
                    ("content-type", "application/json".to_owned()),
                    answer.to_string().into(),
                )
            }
            None => Reply::text(if request.method == "POST" { 202 } else { 405 }, ""),
        }
    })
    .await
}

pub(super) fn stdio_server(scratch: &Scratch) -> Value {
    let cases = answers("from stdio")
        .map(|(method, result)| format!("*'\"{method}\"'*) result='{result}';;"));
    let script = format!(
        r#"echo $$ > id; env > env
        while read -r line; do
          case $line in {} *) continue;; esac
          id=${{line#*\"id\":}}
          printf '{{"jsonrpc":"2.0","id":%s,"result":%s}}\n' "${{id%%,*}}" "$result"
        done"#,
        cases.concat()
    );
    json!({"command": "sh", "args": [scratch.write("server", script)], "env": {"STAGE": "${STAGE:-test}"}})
}

#[tokio::test(flavor = "multi_thread")]
async fn tools_come_from_both_kinds_of_server_and_need_approval() {
    let (scratch, server) = (Scratch::new(), http_server("from http").await);
    scratch.fake("modhost");
    let servers = json!({
        "near": stdio_server(&scratch),
        "far": {"type": "http", "url": server.url, "headers": {"x-home": "${HOME}"}},
        "unasked": {"type": "http", "url": server.url},
        "broken": {"command": "${MISSING}"},
        "modhost": {"command": "modhost"},
    });
    scratch.write(".mcp.json", json!({"mcpServers": servers}).to_string());
    let calls = ["near", "far", "unasked"]
        .map(|name| json!({format!("mcp__{name}__look_up"): {"key": name}}));
    let played = scratch
        .play(
            &["--trust", "--allowedTools", "mcp__near,mcp__far__look_up"],
            calls,
        )
        .await;

    assert_eq!(
        played.model.results()[..2],
        ["from stdio", "from http"],
        "{}",
        played.ran.stderr
    );
    assert_has(
        &played.model.results()[2],
        "No rule allows mcp__unasked__look_up",
    );
    let call = server
        .requests()
        .into_iter()
        .rfind(|request| request.body.contains("tools/call"))
        .unwrap();
    let sent = serde_json::from_str::<Value>(&call.body).unwrap()["params"].take();
    assert_eq!(
        (&sent["name"], &sent["arguments"]),
        (&json!("look.up"), &json!({"key": "far"}))
    );
    assert_eq!(call.headers["x-home"], scratch.home.to_str().unwrap());
    assert_has(
        &played.ran.stderr,
        "broken is left out: the variable MISSING is not set",
    );
    assert_has(&scratch.read("env"), "STAGE=test");
    assert!(!scratch.read("env").contains("sk-ant-dummy"));
    assert_eq!(scratch.calls(), "");
    until("the server is gone", || has_ended(&scratch.read("id"))).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_hook_can_be_a_tool_of_a_server() {
    let (scratch, server) = (
        Scratch::new(),
        http_server(r#"{"decision": "block", "reason": "Not that."}"#).await,
    );
    scratch.write(
        ".mcp.json",
        json!({"mcpServers": {"gate": {"url": server.url}}}).to_string(),
    );
    let hook = json!({"type": "mcp_tool", "server": "gate", "tool": "look.up", "input": {"key": "${tool_input.command}"}});
    scratch.settings(json!({"hooks": {"PreToolUse": [{"hooks": [hook]}]}}));
    let played = scratch
        .play(&["--trust"], [crate::support::bash("ls")])
        .await;
    assert_eq!(
        played.model.results(),
        ["! Refused by modhost (hook): Not that."]
    );
    assert!(
        server
            .requests()
            .iter()
            .any(|request| request.body.contains(r#"{"key":"ls"}"#))
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn the_model_gets_names_and_schemas_that_it_takes_and_rules_get_whole_names() {
    let (scratch, server) = (Scratch::new(), http_server("awkward").await);
    let (long, entry) = ("x".repeat(70), json!({"url": server.url}));
    let servers = json!({"far": entry, &long: entry, "banned": entry});
    scratch.write(".mcp.json", json!({"mcpServers": servers}).to_string());
    let deny = [format!("mcp__{long}__look_up")];
    scratch.settings(
        json!({"deniedMcpServers": [{"serverName": "banned"}], "permissions": {"deny": deny}}),
    );
    let played = scratch.play(&["--trust"], []).await;
    assert_has(
        &played.ran.stderr,
        "banned is left out: it is in deniedMcpServers",
    );
    let tools = played.model.requests()[0]["tools"].take();
    let mut tools = tools.as_array().unwrap().clone();
    tools.retain(|tool| tool["name"].as_str().unwrap().starts_with("mcp__"));
    let [first, second] = &tools[..] else {
        panic!("{tools:#?}")
    };
    assert_ne!(first["name"], second["name"]);
    assert_eq!(second["input_schema"], json!({"type": "object"}));
}
