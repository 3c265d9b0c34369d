//! What a headless run prints. The JSON has the shapes that Claude Code's has.

use std::{
    io::{self, Write},
    process::ExitCode,
    sync::{Mutex, OnceLock, PoisonError},
    time::Instant,
};

use clap::ValueEnum;
use modhost_harness::{Called, Compaction, Ending, Error, Event, Frontend, Session, Turn};
use serde_json::{Value, json};

use crate::{
    Result,
    terminal::{self, plain, say},
};

/// What a shell gives for a program that Ctrl+C ended.
const INTERRUPTED: u8 = 130;

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
pub enum Format {
    /// The answer
    #[default]
    Text,
    /// One object, with the answer and what it cost
    Json,
    /// An object on a line for each message, then that one
    StreamJson,
}

pub struct Report {
    format: Format,
    start: Instant,
    session_id: OnceLock<String>,
    denials: Mutex<Vec<Value>>,
}

impl Report {
    pub fn new(format: Format) -> Self {
        Self {
            format,
            start: Instant::now(),
            session_id: OnceLock::new(),
            denials: Mutex::default(),
        }
    }

    pub fn begin(&self, session: &Session) {
        let (agent, harness) = (session.agent(), session.agent().harness());
        self.session_id
            .get_or_init(|| harness.session_id().to_owned());
        self.stream(|| {
            let tools: Vec<_> = agent.offered_tools().iter().map(|tool| tool.spec().name.clone()).collect();
            let mods: Vec<_> = harness.runtime.mods().iter().map(|one| one.name().to_owned()).collect();
            json!({
                "type": "system", "subtype": "init", "cwd": agent.cwd().to_string_lossy(), "tools": tools,
                "mods": mods, "model": harness.models.resolve(&agent.model_name()),
                "permissionMode": harness.permissions.mode(),
            })
        });
    }

    pub fn finish(&self, ending: std::result::Result<Ending, Error>, turn: &Turn) -> Result {
        let failed = |code, why: String| ("error_during_execution", code, Some(why));
        let (subtype, code, remark) = match ending {
            Ok(Ending::Done) => ("success", 0, None),
            Ok(Ending::Halted(why)) => ("success", 0, Some(why)),
            Ok(Ending::OutOfRequests) => (
                "error_max_turns",
                1,
                Some("the agent reached --max-turns".to_owned()),
            ),
            Ok(Ending::Refused(why)) => failed(1, why),
            Ok(Ending::Interrupted) => failed(INTERRUPTED, "the agent was interrupted".to_owned()),
            Err(error) => failed(1, error.to_string()),
        };
        let text = match &remark {
            Some(why) if code != 0 => {
                terminal::report(&io::Error::other(why.as_str()));
                why
            }
            _ => {
                remark.iter().for_each(terminal::warn);
                &turn.answer
            }
        };
        if self.format != Format::Text {
            let denials = self.denials.lock().unwrap_or_else(PoisonError::into_inner);
            self.print(json!({
                "type": "result", "subtype": subtype, "is_error": code != 0, "result": text,
                "duration_ms": self.start.elapsed().as_millis(), "num_turns": turn.requests,
                "usage": turn.usage, "permission_denials": *denials,
            }))?;
        } else if code == 0 {
            say!("{}", plain(text))?;
        }
        Ok(ExitCode::from(code))
    }

    fn called(&self, called: &Called, subagent: Option<&str>) {
        if let Some(refusal) = &called.refusal {
            let call = &called.call;
            if self.format == Format::Text {
                terminal::warn(format_args!("{}: {refusal}", call.tool));
            }
            self.denials
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .push(json!({
                    "tool_name": call.tool, "tool_use_id": call.id, "tool_input": call.input,
                    "refusal": refusal.objection,
                }));
        }
        self.stream(|| {
            let message = json!({ "role": "user", "content": called.blocks() });
            json!({ "type": "user", "message": message, "agent_id": subagent })
        });
    }

    fn stream(&self, line: impl FnOnce() -> Value) {
        if self.format == Format::StreamJson {
            // If the reader has gone, the last line's failure says so.
            self.print(line()).ok();
        }
    }

    fn print(&self, mut line: Value) -> io::Result<()> {
        line["session_id"] = json!(self.session_id.get());
        writeln!(io::stdout(), "{line}")
    }
}

impl Frontend for Report {
    fn show(&self, subagent: Option<&str>, event: Event) {
        match event {
            Event::Notice(text) => terminal::warn(text),
            Event::Retrying { why, wait } => terminal::warn(format_args!("{why}; trying again in {wait:.1?}")),
            Event::Replied { model, content, usage } => self.stream(|| {
                let message = json!({ "role": "assistant", "model": model, "content": content, "usage": usage });
                json!({ "type": "assistant", "message": message, "agent_id": subagent })
            }),
            Event::Called(called) => self.called(&called, subagent),
            Event::Compaction(Compaction::Failed(why)) => terminal::warn(format_args!("no summary was made: {why}")),
            Event::Compaction(Compaction::Summarised { before, .. }) => self.stream(|| {
                json!({ "type": "system", "subtype": "compact_boundary", "compact_metadata": { "pre_tokens": before }, "agent_id": subagent })
            }),
            Event::Compaction(_) | Event::SubagentStarted { .. } | Event::SubagentEnded { .. } => {}
            Event::Text(_) | Event::Thinking(_) | Event::Running(_) => {}
        }
    }
}
