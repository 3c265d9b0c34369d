//! A scripted model behind the Anthropic Messages API.

use serde_json::{Value, json};

use super::{Reply, Server};

/// Answers the Nth request of a conversation with the Nth reply: a string is text that ends the
/// turn, and `{"Tool": input}` is a tool call. After the last one it says `done`.
pub struct Model {
    pub server: Server,
}

impl Model {
    pub async fn start(replies: Vec<Value>) -> Self {
        let server = Server::start(move |request| {
            let body: Value = serde_json::from_str(&request.body).unwrap_or_default();
            let Some(messages) = body["messages"].as_array() else {
                return Reply::text(404, "{}");
            };
            let turn = messages
                .iter()
                .filter(|message| message["role"] == "assistant")
                .count();
            let reply = replies.get(turn).filter(|_| offers_tools(&body));
            let events = stream(reply.unwrap_or(&json!("done")), turn);
            Reply::Full(
                200,
                ("content-type", "text/event-stream".to_owned()),
                events.into(),
            )
        });
        Self {
            server: server.await,
        }
    }

    /// The result of each tool call, as the model was last sent them.
    pub fn tool_results(&self) -> Vec<Value> {
        let bodies = self.server.requests().into_iter();
        let mut bodies =
            bodies.filter_map(|request| serde_json::from_str::<Value>(&request.body).ok());
        let last = bodies
            .rfind(offers_tools)
            .expect("the model got no request");
        let messages = last["messages"].as_array().unwrap().iter();
        let blocks = messages
            .filter_map(|message| message["content"].as_array())
            .flatten();
        blocks
            .filter(|block| block["type"] == "tool_result")
            .cloned()
            .collect()
    }
}

/// A client's requests for titles and the like offer none.
fn offers_tools(body: &Value) -> bool {
    body["tools"]
        .as_array()
        .is_some_and(|tools| !tools.is_empty())
}

fn stream(reply: &Value, turn: usize) -> String {
    let (block, delta, stop_reason) = match reply.as_object().and_then(|call| call.iter().next()) {
        Some((tool, input)) => (
            json!({"type": "tool_use", "id": format!("toolu_{turn}"), "name": tool, "input": {}}),
            json!({"type": "input_json_delta", "partial_json": input.to_string()}),
            "tool_use",
        ),
        None => (
            json!({"type": "text", "text": ""}),
            json!({"type": "text_delta", "text": reply}),
            "end_turn",
        ),
    };
    let usage = json!({"input_tokens": 100, "output_tokens": 10});
    let message = json!({
        "id": format!("msg_{turn}"), "type": "message", "role": "assistant", "model": "scripted",
        "content": [], "stop_reason": null, "usage": usage,
    });
    let events = [
        json!({"type": "message_start", "message": message}),
        json!({"type": "content_block_start", "index": 0, "content_block": block}),
        json!({"type": "content_block_delta", "index": 0, "delta": delta}),
        json!({"type": "content_block_stop", "index": 0}),
        json!({"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": usage}),
        json!({"type": "message_stop"}),
    ];
    events
        .map(|event| {
            format!(
                "event: {}\ndata: {event}\n\n",
                event["type"].as_str().unwrap()
            )
        })
        .concat()
}
