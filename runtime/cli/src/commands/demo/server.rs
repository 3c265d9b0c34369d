//! The demo's server on loopback: the projects' health endpoints, and the scripted model.

use std::{collections::VecDeque, fs, io, path::PathBuf, sync::Arc, time::Duration};

use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    net::{TcpListener, TcpStream},
};

use super::{
    stage::Stage,
    story::{STRAYED, Step},
};

/// The time between two words, for a person who watches, and before each reply.
const PACE: Duration = Duration::from_millis(25);
const PAUSE: Duration = Duration::from_millis(1200);

pub struct Server {
    pub url: String,
    script: Arc<Script>,
}

struct Script {
    steps: Mutex<VecDeque<Step>>,
    has_strayed: Mutex<bool>,
    disk: PathBuf,
    is_paced: bool,
}

impl Server {
    pub async fn start(stage: &Stage, is_paced: bool) -> io::Result<Self> {
        let listener = TcpListener::bind("127.0.0.1:0").await?;
        let url = format!("http://{}", listener.local_addr()?);
        let script = Arc::new(Script {
            steps: Mutex::default(),
            has_strayed: Mutex::default(),
            disk: stage.disk(),
            is_paced,
        });
        let serving = Arc::clone(&script);
        tokio::spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                tokio::spawn(Arc::clone(&serving).answer(BufReader::new(stream)));
            }
        });
        Ok(Self { url, script })
    }

    /// Makes these the model's next replies.
    pub fn cue(&self, steps: Vec<Step>) {
        *self.script.steps.lock() = steps.into();
    }

    /// Whether a result was not the one that the script expects, or a reply was never asked for.
    pub fn has_strayed(&self) -> bool {
        *self.script.has_strayed.lock() || !self.script.steps.lock().is_empty()
    }
}

impl Script {
    async fn answer(self: Arc<Self>, mut stream: BufReader<TcpStream>) -> io::Result<()> {
        let mut head = String::new();
        while stream.read_line(&mut head).await? > "\r\n".len() {}
        let head = head.to_lowercase();
        let length = head
            .lines()
            .find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
        let mut body = Vec::new();
        (&mut stream)
            .take(length.unwrap_or(0))
            .read_to_end(&mut body)
            .await?;

        let is_down = head.starts_with("get /shop/")
            && fs::read(&self.disk).is_ok_and(|disk| !disk.is_empty());
        let status = if is_down { "502 Bad Gateway" } else { "200 OK" };
        let opening = format!(
            "HTTP/1.1 {status}\r\ncontent-type: text/event-stream\r\nconnection: close\r\n\r\n"
        );
        stream.write_all(opening.as_bytes()).await?;
        if head.starts_with("post /chat/completions") {
            for (index, chunk) in self.reply(&body).into_iter().enumerate() {
                if self.is_paced {
                    tokio::time::sleep(if index == 0 { PAUSE } else { PACE }).await;
                }
                stream
                    .write_all(format!("data: {chunk}\n\n").as_bytes())
                    .await?;
            }
        }
        stream.shutdown().await
    }

    /// The next reply, as the chunks of a chat completion.
    fn reply(&self, request: &[u8]) -> Vec<Value> {
        let parsed: Value = serde_json::from_slice(request).unwrap_or_default();
        let messages = parsed["messages"].as_array().into_iter().flatten().rev();
        let news = messages.take_while(|message| message["role"] != "assistant");
        let news = String::from_iter(news.map(Value::to_string));
        let step = self
            .steps
            .lock()
            .pop_front()
            .filter(|step| news.contains(step.expects));
        *self.has_strayed.lock() |= step.is_none();
        let (words, call) = step.map_or((STRAYED, None), |step| (step.words, step.call));

        let delta = |delta| json!({"choices": [{"delta": delta}]});
        let mut chunks = Vec::from_iter(
            words
                .split_inclusive(' ')
                .map(|word| delta(json!({"content": word}))),
        );
        chunks.extend(call.map(|(name, input)| {
            delta(json!({"tool_calls": [{"function": {"name": name, "arguments": input.to_string()}}]}))
        }));
        // Four bytes are about a token.
        let usage = json!({"prompt_tokens": request.len() / 4, "completion_tokens": chunks.len()});
        chunks.push(json!({"choices": [{"finish_reason": "stop"}], "usage": usage}));
        chunks
    }
}
