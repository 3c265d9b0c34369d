//! What has been said, in memory and on disk.

mod image;
mod message;
mod transcript;

pub use image::Image;
use jiff::Timestamp;
pub use message::{Block, Message, Role, ToolUse};
use modhost_protocol::{Status, ToolResult};
use serde::{Deserialize, Serialize};
use transcript::Line;
pub use transcript::{Transcript, TranscriptError};

const UNKNOWN_RESULT: &str = "The result of this call is unknown: the session was stopped before \
    it came. It may have run in whole, in part or not at all. Check before you repeat it.";

/// The messages of one agent. The speakers take turns, and each addition reaches the transcript,
/// if there is one, before it reaches the model.
#[derive(Default)]
pub struct Conversation {
    messages: Vec<Message>,
    transcript: Option<Transcript>,
    /// The kind of subagent that the session runs as, and whether the transcript says so yet.
    agent: Option<(String, bool)>,
}

/// The words that are sent in place of a call's result.
#[derive(Serialize, Deserialize)]
pub(crate) struct Shortening {
    /// The result's place among the messages. Some servers use an id more than once.
    pub message: usize,
    pub id: String,
    pub text: String,
}

impl Conversation {
    /// Goes on from what a transcript holds, which may be nothing, and adds to it.
    pub fn kept_in(mut transcript: Transcript) -> Result<Self, TranscriptError> {
        let mut conversation = Self::default();
        transcript.read(|line| conversation.apply(line))?;
        conversation.transcript = Some(transcript);
        Ok(conversation)
    }

    /// One that is kept nowhere.
    pub(crate) fn of(messages: &[Message]) -> Self {
        Self {
            messages: messages.to_vec(),
            ..Self::default()
        }
    }

    /// All that the model is sent.
    pub fn messages(&self) -> &[Message] {
        &self.messages
    }

    /// Adds to the speaker's turn, or begins it. `cwd` is where the agent is.
    pub fn add(
        &mut self,
        role: Role,
        blocks: Vec<Block>,
        cwd: &str,
    ) -> Result<(), TranscriptError> {
        if blocks.is_empty() {
            return Ok(());
        }
        if let Some((name, false)) = self.agent.clone() {
            self.write(Line::Agent { name })?;
        }
        self.write(Line::Message {
            timestamp: Timestamp::now(),
            cwd: cwd.to_owned(),
            role,
            content: blocks,
        })
    }

    pub(crate) fn shorten(&mut self, results: Vec<Shortening>) -> Result<(), TranscriptError> {
        let timestamp = Timestamp::now();
        self.write(Line::Shortened { timestamp, results })
    }

    /// Puts a note in place of the pictures in tools' results, and says whether there were any.
    pub(crate) fn drop_pictures(&mut self, why: &str) -> Result<bool, TranscriptError> {
        let mut results = Vec::new();
        for (message, said) in self.messages.iter().enumerate() {
            for block in said.content() {
                if let Block::ToolResult {
                    tool_use_id,
                    content,
                    ..
                } = block
                    && content
                        .iter()
                        .any(|part| matches!(part, Block::Image { .. }))
                {
                    let text = format!(
                        "{}\n[The server refused pictures: {why}]",
                        Block::text_of(content)
                    );
                    results.push(Shortening {
                        message,
                        id: tool_use_id.clone(),
                        text,
                    });
                }
            }
        }
        Ok(!results.is_empty() && self.shorten(results).map(|()| true)?)
    }

    /// Puts a message of the user's in place of all but the last `kept`.
    pub(crate) fn restart(
        &mut self,
        content: Vec<Block>,
        kept: usize,
    ) -> Result<(), TranscriptError> {
        let timestamp = Timestamp::now();
        self.write(Line::Summary {
            timestamp,
            content,
            kept,
        })
    }

    /// The kind of subagent that the session runs as.
    pub(crate) fn agent(&self) -> Option<&str> {
        self.agent.as_ref().map(|(name, _)| name.as_str())
    }

    /// It is written with the next addition, so that a session in which nothing is said leaves no file.
    pub(crate) fn set_agent(&mut self, name: &str) {
        if self.agent() != Some(name) {
            self.agent = Some((name.to_owned(), false));
        }
    }

    /// What modhost has told the model beside the person's words and tools' results, oldest first.
    pub(crate) fn reminders(&self) -> impl DoubleEndedIterator<Item = &str> {
        let told = self
            .messages
            .iter()
            .filter(|message| message.role() == Role::User);
        told.flat_map(Message::content)
            .filter_map(Block::as_reminder)
    }

    /// A result for each call that a crash or an interruption left without one.
    pub fn missing_results(&self) -> Vec<Block> {
        let (asked, answers) = match self.messages.as_slice() {
            [.., asked] if asked.role() == Role::Assistant => (asked, [].as_slice()),
            [.., asked, answered] => (asked, answered.content()),
            _ => return Vec::new(),
        };
        let is_answered = |call: &ToolUse| {
            answers.iter().any(
                |block| matches!(block, Block::ToolResult { tool_use_id, .. } if *tool_use_id == call.id),
            )
        };
        let open = asked.calls().filter(|call| !is_answered(call));
        let unknown = ToolResult::new(Status::Interrupted, UNKNOWN_RESULT);
        open.map(|call| Block::result(&call.id, &unknown, &[]))
            .collect()
    }

    fn write(&mut self, line: Line) -> Result<(), TranscriptError> {
        if let Some(transcript) = &mut self.transcript {
            transcript.append(&line)?;
        }
        self.apply(line);
        Ok(())
    }

    fn apply(&mut self, line: Line) {
        match line {
            Line::Message { role, content, .. } => self.append(role, content),
            Line::Shortened { results, .. } => {
                for Shortening { message, id, text } in results {
                    if let Some(message) = self.messages.get_mut(message) {
                        message.replace_result(&id, text);
                    }
                }
            }
            Line::Summary { content, kept, .. } => {
                let tail = self
                    .messages
                    .split_off(self.messages.len().saturating_sub(kept));
                self.messages = vec![Message::new(Role::User, content)];
                for message in tail {
                    self.append(message.role(), message.content().to_vec());
                }
            }
            Line::Agent { name } => self.agent = Some((name, true)),
            Line::ModhostTranscript { .. } => {}
        }
    }

    fn append(&mut self, role: Role, blocks: Vec<Block>) {
        match self.messages.last_mut() {
            Some(last) if last.role() == role => last.extend(blocks),
            _ => self.messages.push(Message::new(role, blocks)),
        }
    }
}
