//! A scripted model behind the Anthropic Messages API.

use serde_json::{Value, json};

use super::{Reply, Server};

/// Answers the Nth request of a conversation with the Nth reply: a string is text that ends the
/// turn, `{"Tool": input}` is a tool call, and a list is several. After the last one it says `done`.
pub struct Model {
    pub server: Server,
}

impl Model {
    pub async fn start(replies: Vec<Value>) -> Self {
        Self::with_asides(replies, Vec::new()).await
    }

    /// `asides` are the replies in every other conversation: titles, verdicts and the like.
    pub async fn with_asides(replies: Vec<Value>, asides: Vec<Value>) -> Self {
        let server = Server::start(move |request| {
            let body: Value = serde_json::from_str(&request.body).unwrap_or_default();
            let Some(messages) = body["messages"].as_array() else {
                return Reply::text(404, "{}");
            };
            let turn = messages
                .iter()
                .filter(|message| message["role"] == "assistant")
                .count();
            let script = if is_main(&body) { &replies } else { &asides };
            Reply::events(Self::stream(
                script.get(turn).unwrap_or(&json!("done")),
                turn,
            ))
        });
        Self {
            server: server.await,
        }
    }

    /// The bodies of the main conversation's requests.
    pub fn requests(&self) -> Vec<Value> {
        self.bodies().filter(is_main).collect()
    }

    /// The bodies of the other requests.
    pub fn asides(&self) -> Vec<Value> {
        self.bodies().filter(|body| !is_main(body)).collect()
    }

    fn bodies(&self) -> impl Iterator<Item = Value> {
        let requests = self.server.requests().into_iter();
        requests.filter_map(|request| serde_json::from_str(&request.body).ok())
    }

    /// The result of each tool call, as the model was last sent them.
    pub fn tool_results(&self) -> Vec<Value> {
        let last = self.requests().pop().expect("the model got no request");
        let messages = last["messages"].as_array().unwrap().iter();
        let blocks = messages
            .filter_map(|message| message["content"].as_array())
            .flatten();
        blocks
            .filter(|block| block["type"] == "tool_result")
            .cloned()
            .collect()
    }

    /// The events that spell out a reply.
    pub fn stream(reply: &Value, turn: usize) -> String {
        let usage = json!({"input_tokens": 100, "output_tokens": 10});
        let message = json!({
            "id": format!("msg_{turn}"), "type": "message", "role": "assistant", "model": "scripted",
            "content": [], "stop_reason": null, "usage": usage,
        });
        let mut events = vec![json!({"type": "message_start", "message": message})];
        let parts = reply
            .as_array()
            .map_or(std::slice::from_ref(reply), Vec::as_slice);
        for (index, part) in parts.iter().enumerate() {
            let (block, delta) = match part.as_object().and_then(|call| call.iter().next()) {
                Some((tool, input)) => (
                    json!({"type": "tool_use", "id": format!("toolu_{turn}_{index}"), "name": tool, "input": {}}),
                    json!({"type": "input_json_delta", "partial_json": input.to_string()}),
                ),
                None => (
                    json!({"type": "text", "text": ""}),
                    json!({"type": "text_delta", "text": part}),
                ),
            };
            events.extend([
                json!({"type": "content_block_start", "index": index, "content_block": block}),
                json!({"type": "content_block_delta", "index": index, "delta": delta}),
                json!({"type": "content_block_stop", "index": index}),
            ]);
        }
        let stop_reason = if reply.is_string() {
            "end_turn"
        } else {
            "tool_use"
        };
        events.extend([
            json!({"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": usage}),
            json!({"type": "message_stop"}),
        ]);
        let frame = |event: &Value| {
            format!(
                "event: {}\ndata: {event}\n\n",
                event["type"].as_str().unwrap()
            )
        };
        events.iter().map(frame).collect()
    }
}

impl Reply {
    pub fn events(stream: impl Into<Vec<u8>>) -> Self {
        Self::Full(
            200,
            ("content-type", "text/event-stream".to_owned()),
            stream.into(),
        )
    }
}

/// Only the main conversation is offered tools that change things.
fn is_main(body: &Value) -> bool {
    let mut tools = body["tools"].as_array().into_iter().flatten();
    tools.any(|tool| tool["name"] == "Bash" || tool["name"] == "Write")
}
