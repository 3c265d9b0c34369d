//! Which results to send less of. Each keeps its place beside its call.

use serde_json::Value;

use crate::{Block, Message, context::tokens, conversation::Shortening, process::Ends};

const DROPPED: &str = "[This output was dropped to make room. Call again if you need it.]";
const CUT: &str = "\n[This output was cut to fit your context. Ask for less at a time.]";
/// A result of no more tokens than this is not worth shortening.
const SMALL: usize = 100;
/// The tools whose results cannot be had by calling again.
const IRREPLACEABLE: [&str; 3] = ["Agent", "AskUserQuestion", "Skill"];

#[derive(Default)]
pub(super) struct Plan {
    pub results: Vec<Shortening>,
    /// In tokens.
    pub saves: usize,
}

/// A result, and where it is.
struct Found<'a> {
    message: usize,
    id: &'a str,
    content: &'a [Block],
    tokens: usize,
}

impl Plan {
    /// Cuts the middle out of the largest results that the model has yet to see, so that all of them
    /// come to about `most` tokens.
    pub fn cutting_newest(messages: &[Message], most: usize) -> Self {
        let newest: Vec<_> = results(messages, messages.len().saturating_sub(1)).collect();
        let share = tokens::fair_share(newest.iter().map(|result| result.tokens), most).max(SMALL);
        let mut plan = Self::default();
        // The margin keeps what was cut from being cut again for the words that say so.
        for result in newest.iter().filter(|result| result.tokens > share + SMALL) {
            let text = Block::text_of(result.content);
            plan.add(
                result,
                Ends::of(&text, share * tokens::BYTES_PER_TOKEN) + CUT,
            );
        }
        plan
    }

    /// Drops the results that the model has seen, but for the latest `spared` tokens of them.
    pub fn dropping_old(messages: &[Message], spared: usize) -> Self {
        let (mut plan, mut newer) = (Self::default(), 0);
        for index in (1..messages.len().saturating_sub(1)).rev() {
            for result in results(messages, index).rev() {
                newer += result.tokens;
                let is_irreplaceable = messages[index - 1].calls().any(|call| {
                    call.id == result.id && IRREPLACEABLE.contains(&call.name.as_str())
                });
                if newer > spared && result.tokens > SMALL && !is_irreplaceable {
                    plan.add(&result, DROPPED.to_owned());
                }
            }
        }
        plan
    }

    /// The files whose Read it shortens, unless the same call was made again and that result stays.
    pub fn files_lost(&self, messages: &[Message]) -> Vec<String> {
        let mut lost: Vec<&Value> = Vec::new();
        for (index, message) in messages.iter().enumerate() {
            for call in message.calls().filter(|call| call.name == "Read") {
                lost.retain(|input| **input != call.input);
                let mut results = self.results.iter();
                if results.any(|result| result.message == index + 1 && result.id == call.id) {
                    lost.push(&call.input);
                }
            }
        }
        let files = lost
            .into_iter()
            .filter_map(|input| input["file_path"].as_str());
        files.map(str::to_owned).collect()
    }

    fn add(&mut self, result: &Found<'_>, text: String) {
        self.saves += result.tokens.saturating_sub(tokens::estimate(&text));
        self.results.push(Shortening {
            message: result.message,
            id: result.id.to_owned(),
            text,
        });
    }
}

fn results(messages: &[Message], message: usize) -> impl DoubleEndedIterator<Item = Found<'_>> {
    let blocks = messages.get(message).into_iter().flat_map(Message::content);
    blocks.filter_map(move |block| match block {
        Block::ToolResult {
            tool_use_id,
            content,
            ..
        } => Some(Found {
            message,
            id: tool_use_id,
            content,
            tokens: content.iter().map(Block::tokens).sum(),
        }),
        _ => None,
    })
}
