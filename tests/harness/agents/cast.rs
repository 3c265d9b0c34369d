//! A scripted model for several conversations at once, which is as strict as a real server.

use std::{collections::BTreeMap, sync::Arc};

use parking_lot::Mutex;
use serde_json::{Value, json};

use crate::support::{Model, Ran, Reply, Run, Scratch, Server};

/// A conversation whose text has `PLAY:sub` gets the replies of the part `sub`, one after another and
/// then `done`. A fork's part is `fork`, that of a request for a summary `summary`, and any other's `main`.
/// A number in place of a reply is a status.
pub struct Cast {
    pub server: Server,
    heard: Arc<Mutex<BTreeMap<&'static str, Vec<Sent>>>>,
}

/// A request that was answered.
#[derive(Clone)]
pub struct Sent(pub Value);

impl Cast {
    pub async fn new<const N: usize>(parts: [(&'static str, Vec<Value>); N]) -> Self {
        Self::with_window(usize::MAX, parts).await
    }

    /// It refuses a request of more than this many tokens, at four bytes each.
    pub async fn with_window<const N: usize>(
        window: usize,
        parts: [(&'static str, Vec<Value>); N],
    ) -> Self {
        let (parts, heard) = (
            BTreeMap::from(parts),
            Arc::<Mutex<BTreeMap<_, Vec<Sent>>>>::default(),
        );
        let log = Arc::clone(&heard);
        let server = Server::start(move |request| {
            let (sent, tokens) = (
                Sent(serde_json::from_str(&request.body).unwrap()),
                request.body.len() / 4,
            );
            if tokens > window {
                return Reply::text(
                    400,
                    format!("prompt is too long: {tokens} tokens > {window} maximum"),
                );
            }
            if !sent.is_well_formed() {
                return Reply::text(400, "a call is parted from its result");
            }
            let (part, mut log) = (sent.part(), log.lock());
            let earlier = log.entry(part).or_default();
            earlier.push(sent);
            let (turn, usual) = (
                earlier.len() - 1,
                json!(if part == "summary" {
                    "SUMMED UP"
                } else {
                    "done"
                }),
            );
            let reply = parts
                .get(part)
                .and_then(|replies| replies.get(turn))
                .unwrap_or(&usual);
            match reply.as_u64() {
                Some(status) => Reply::text(status as u16, "scripted failure"),
                None => Reply::events(Model::stream(reply, turn).replace(
                    "\"input_tokens\":100",
                    &format!("\"input_tokens\":{tokens}"),
                )),
            }
        });
        Self {
            server: server.await,
            heard,
        }
    }

    /// Runs the agent with this prompt and flags.
    pub fn run(&self, scratch: &Scratch, arguments: &[&str]) -> Ran {
        scratch.agent(&self.server.url, arguments).run()
    }

    pub fn heard(&self, part: &str) -> Vec<Sent> {
        self.heard.lock().get(part).cloned().unwrap_or_default()
    }

    #[track_caller]
    pub fn last(&self, part: &str) -> Sent {
        self.heard(part)
            .pop()
            .expect("this part was sent no request")
    }
}

impl Sent {
    pub fn messages(&self) -> &[Value] {
        self.0["messages"].as_array().unwrap()
    }

    fn blocks(&self) -> impl Iterator<Item = &Value> {
        self.messages().iter().flat_map(blocks_of)
    }

    /// The messages' words, without calls and results.
    pub fn text(&self) -> String {
        let texts: Vec<_> = self
            .blocks()
            .filter_map(|block| block["text"].as_str())
            .collect();
        texts.join("\n")
    }

    /// The words of each result, with `! ` before an error's.
    pub fn results(&self) -> Vec<String> {
        self.blocks()
            .filter(|block| block["type"] == "tool_result")
            .map(Model::words_of)
            .collect()
    }

    pub fn system(&self) -> &str {
        self.0["system"][0]["text"].as_str().unwrap()
    }

    pub fn model(&self) -> &str {
        self.0["model"].as_str().unwrap()
    }

    pub fn tools(&self) -> Vec<&str> {
        let tools = self.0["tools"].as_array().into_iter().flatten();
        tools.map(|tool| tool["name"].as_str().unwrap()).collect()
    }

    /// Anywhere in it.
    pub fn count(&self, part: &str) -> usize {
        self.0.to_string().matches(part).count()
    }

    fn part(&self) -> &'static str {
        let marks = [
            ("Write a summary", "summary"),
            ("You are now a fork", "fork"),
            ("PLAY:sub", "sub"),
        ];
        let text = self.text();
        marks
            .iter()
            .find(|(mark, _)| text.contains(mark))
            .map_or("main", |(_, part)| part)
    }

    /// The speakers take turns, the user first and last, and each call's result is in the next message.
    fn is_well_formed(&self) -> bool {
        let ids = |message: &Value, key: &str| -> Vec<Value> {
            blocks_of(message)
                .filter_map(|block| block.get(key).cloned())
                .collect()
        };
        let mut open = Vec::new();
        let mut turns = self
            .messages()
            .iter()
            .zip(["user", "assistant"].into_iter().cycle());
        self.messages().len() % 2 == 1
            && turns.all(|(message, role)| {
                let asked = std::mem::replace(&mut open, ids(message, "id"));
                message["role"] == role && ids(message, "tool_use_id") == asked
            })
    }
}

fn blocks_of(message: &Value) -> impl Iterator<Item = &Value> {
    message["content"].as_array().unwrap().iter()
}
