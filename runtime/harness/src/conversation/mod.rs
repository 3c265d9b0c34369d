//! What has been said, in memory and on disk.

mod image;
mod message;
mod transcript;

pub use image::Image;
pub use message::{Block, Message, Role, ToolUse};
use modhost_protocol::{Status, ToolResult};
pub use transcript::{Transcript, TranscriptError};

const UNKNOWN_RESULT: &str = "The result of this call is unknown: the session was stopped before \
    it came. It may have run in whole, in part or not at all. Check before you repeat it.";

/// The messages of one agent. The speakers take turns, and each addition reaches the transcript,
/// if there is one, before it reaches the model.
#[derive(Default)]
pub struct Conversation {
    messages: Vec<Message>,
    transcript: Option<Transcript>,
}

impl Conversation {
    /// Goes on from what a transcript holds, which may be nothing, and adds to it.
    pub fn kept_in(mut transcript: Transcript) -> Result<Self, TranscriptError> {
        let mut conversation = Self::default();
        for (role, blocks) in transcript.read()? {
            conversation.append(role, blocks);
        }
        conversation.transcript = Some(transcript);
        Ok(conversation)
    }

    /// Everything so far.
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
        if let Some(transcript) = &mut self.transcript {
            transcript.append(role, &blocks, cwd)?;
        }
        self.append(role, blocks);
        Ok(())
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

    fn append(&mut self, role: Role, blocks: Vec<Block>) {
        match self.messages.last_mut() {
            Some(last) if last.role() == role => last.extend(blocks),
            _ => self.messages.push(Message::new(role, blocks)),
        }
    }
}
