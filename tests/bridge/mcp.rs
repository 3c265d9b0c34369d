//! `modhost mcp`, with the test as its client.

use std::{
    io::{BufRead, BufReader, Write},
    process::{Child, ChildStdout, Stdio},
};

use serde_json::{Value, json};

use super::{script, text};
use crate::support::{Puppet, Scratch, assert_has};

struct Client {
    server: Child,
    output: BufReader<ChildStdout>,
    questions: Vec<String>,
}

impl Client {
    fn start(scratch: &Scratch, capabilities: Value) -> Self {
        let mut server = scratch
            .modhost(&["mcp"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let output = BufReader::new(server.stdout.take().unwrap());
        let mut client = Self {
            server,
            output,
            questions: Vec::new(),
        };
        let info = json!({"name": "test", "version": "1"});
        client.request("initialize", json!({"protocolVersion": "2025-06-18", "capabilities": capabilities, "clientInfo": info}), "");
        client.send(json!({"method": "notifications/initialized"}));
        client
    }

    fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        writeln!(self.server.stdin.as_ref().unwrap(), "{message}").unwrap();
    }

    /// The result, with `action` as the person's answer to any question on the way.
    fn request(&mut self, method: &str, params: Value, action: &str) -> Value {
        self.send(json!({"id": "mine", "method": method, "params": params}));
        loop {
            let mut message: Value = (&mut self.output)
                .lines()
                .next()
                .unwrap()
                .unwrap()
                .parse()
                .unwrap();
            if message["method"] != "elicitation/create" {
                return message["result"].take();
            }
            self.questions
                .push(text(&message["params"]["message"]).to_owned());
            let choices = &message["params"]["requestedSchema"]["properties"]["choice"]["enum"];
            let result = match action {
                "accept unseen" => json!({"action": "accept", "content": {}}),
                _ => json!({"action": action, "content": {"choice": choices[0]}}),
            };
            self.send(json!({"id": message["id"], "result": result}));
        }
    }

    fn divide(&mut self, input: &Value, action: &str) -> (bool, String) {
        let result = self.request(
            "tools/call",
            json!({"name": "divide", "arguments": input}),
            action,
        );
        (
            result["isError"] == true,
            text(&result["content"][0]["text"]).to_owned(),
        )
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        self.server.wait().unwrap();
    }
}

fn offering() -> Scratch {
    let scratch = Scratch::new();
    let puppet = Puppet::guard("m")
        .grant("tools = ['divide']")
        .grant("ui = ['ask']");
    scratch.install(
        &puppet,
        &script(json!({"tool": "divide", "event": "session.start"})),
    );
    scratch
}

fn six_by_two(steps: Value) -> Value {
    json!({"dividend": 6, "divisor": 2, "m": steps})
}

#[test]
fn a_mods_tool_is_listed_and_run_and_its_errors_and_refusals_are_results() {
    let scratch = offering();
    let mut client = Client::start(&scratch, json!({}));
    let listed = &client.request("tools/list", json!({}), "")["tools"][0];
    assert_eq!(
        (&listed["name"], &listed["inputSchema"]["required"]),
        (&json!("divide"), &json!(["dividend", "divisor"]))
    );
    assert_eq!(
        client.divide(&six_by_two(json!([])), ""),
        (false, "3".to_owned())
    );
    assert_eq!(
        client.divide(&json!({"dividend": 1, "divisor": 0}), ""),
        (true, "nothing divides by zero".to_owned())
    );
    assert_eq!(
        client.divide(&six_by_two(json!([{"deny": "No."}])), ""),
        (true, "Refused by m (scripted): No.".to_owned())
    );
}

#[test]
fn a_guards_question_runs_the_tool_only_after_a_person_accepts() {
    let scratch = offering();
    let asking = six_by_two(json!([{"ask": "Sure?"}]));
    let mut client = Client::start(&scratch, json!({"elicitation": {}}));
    let is_error = ["accept", "accept unseen", "decline", "cancel"]
        .map(|action| client.divide(&asking, action).0);
    assert_eq!(is_error, [false, true, true, true]);
    assert_has(&client.questions[0], "m (scripted): Sure?\n\ndivide {");

    let mut cannot_ask = Client::start(&scratch, json!({}));
    assert_has(
        &cannot_ask.divide(&asking, "accept").1,
        "needs a person's approval",
    );
    assert!(cannot_ask.questions.is_empty());
}

#[test]
fn a_call_that_a_hook_announced_is_judged_once_among_the_sessions_own_mods() {
    let scratch = offering();
    let (hooks, mut client) = (
        scratch.hooks("claude"),
        Client::start(&scratch, json!({"elicitation": {}})),
    );
    client.request("tools/list", json!({}), "");
    hooks.before_shell(super::play(json!(["tally"])));

    let input = six_by_two(json!(["tally", {"confirm": "Go on?"}]));
    let call =
        json!({"tool_name": "mcp__modhost__divide", "tool_input": input, "tool_use_id": "2"});
    assert_eq!(hooks.send("PreToolUse", call.clone()), Value::Null);
    assert_eq!(client.divide(&input, "accept"), (false, "3".to_owned()));
    assert_eq!(client.questions, ["m asks:\nGo on?"]);
    hooks.send("PostToolUse", call);
    drop(client);
    assert_eq!(
        hooks.end(),
        [
            r#"session.start {"cause":"startup"}"#,
            "ok: 1",
            "ok: 2",
            "ok: true"
        ]
    );
}

#[test]
fn a_tool_that_no_mod_offers_is_judged_whatever_its_server_is_called() {
    let scratch = offering();
    let hooks = scratch.hooks("claude");
    let call = json!({"tool_name": "mcp__modhost__other", "tool_input": six_by_two(json!([{"deny": "No."}]))});
    assert!(hooks.refusal(&hooks.send("PreToolUse", call)).is_some());
}
