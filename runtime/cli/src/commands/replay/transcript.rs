//! The tool calls in a transcript, Claude Code's or our own, read a line at a time.

use std::{
    collections::VecDeque,
    io::{BufRead, Read},
};

use memchr::memmem::Finder;
use modhost_protocol::ToolCall;
use serde::Deserialize;
use serde_json::Value;

/// A longer line is a tool's result or an image, since no call to a mod can be so large.
const LINE_LIMIT: u64 = 32 << 20;

/// A call that a model once made.
pub struct PastCall {
    pub line: u64,
    pub time: Option<String>,
    pub call: ToolCall,
}

#[derive(Deserialize)]
struct Line {
    #[serde(rename = "type", default)]
    kind: String,
    timestamp: Option<String>,
    #[serde(default)]
    cwd: String,
    #[serde(rename = "agentId")]
    agent_id: Option<String>,
    /// Claude Code nests the content here; ours has it at the top.
    message: Option<Value>,
    content: Option<Value>,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Block {
    ToolUse {
        id: String,
        name: String,
        input: Value,
    },
    #[serde(other)]
    Other,
}

pub struct Transcript<R> {
    reader: R,
    marker: Finder<'static>,
    buffer: Vec<u8>,
    found: VecDeque<PastCall>,
    line: u64,
    /// The lines that may have held a call and could not be read.
    pub damaged: Vec<u64>,
}

impl<R: BufRead> Transcript<R> {
    pub fn new(reader: R) -> Self {
        Self {
            reader,
            marker: Finder::new(r#""tool_use""#),
            buffer: Vec::new(),
            found: VecDeque::new(),
            line: 0,
            damaged: Vec::new(),
        }
    }

    pub fn next_call(&mut self) -> Result<Option<PastCall>, String> {
        while self.found.is_empty() {
            self.buffer.clear();
            let read = (&mut self.reader)
                .take(LINE_LIMIT)
                .read_until(b'\n', &mut self.buffer);
            if read.map_err(|error| error.to_string())? == 0 {
                return Ok(None);
            }
            if !self.buffer.ends_with(b"\n") {
                self.reader
                    .skip_until(b'\n')
                    .map_err(|error| error.to_string())?;
            }
            self.line += 1;
            let text = self
                .buffer
                .strip_prefix("\u{feff}".as_bytes())
                .unwrap_or(&self.buffer)
                .trim_ascii();
            if self.line == 1 && !text.is_empty() && !text.starts_with(br#"{""#) {
                return Err(
                    "it is no transcript: those have one JSON object on each line".to_owned(),
                );
            }
            // Most of a transcript is results, which are not worth parsing.
            if self.marker.find(text).is_some() {
                match calls_in(text, self.line) {
                    Ok(calls) => self.found.extend(calls),
                    Err(_) => self.damaged.push(self.line),
                }
            }
        }
        Ok(self.found.pop_front())
    }
}

fn calls_in(text: &[u8], number: u64) -> serde_json::Result<Vec<PastCall>> {
    let line: Line = serde_json::from_slice(text)?;
    let content = match line.kind.as_str() {
        "assistant" => line
            .message
            .and_then(|mut message| Some(message.get_mut("content")?.take())),
        "message" => line.content,
        _ => None,
    };
    let blocks: Vec<Block> = content
        .filter(Value::is_array)
        .map_or(Ok(Vec::new()), serde_json::from_value)?;
    let calls = blocks.into_iter().filter_map(|block| {
        let Block::ToolUse { id, name, input } = block else {
            return None;
        };
        let call = ToolCall {
            id,
            subagent: line.agent_id.clone(),
            ..ToolCall::new(name, input, &line.cwd)
        };
        Some(PastCall {
            line: number,
            time: line.timestamp.clone(),
            call: modhost_bridge::common_form(call),
        })
    });
    Ok(calls.collect())
}
