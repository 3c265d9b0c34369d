//! Keeping a conversation within the model's window: first by sending less of the tools' output,
//! and then by a summary. The transcript keeps all of it either way.

mod shorten;
mod summary;
mod window;

use std::sync::Arc;

use modhost_classic_hooks::{HookEvent, Trigger};
use modhost_protocol::SessionCompact;
use shorten::Plan;
pub(crate) use window::Gauge;
pub use window::Window;

use crate::{
    Agent, Block, Error, Event, Identity, Message, Role,
    context::{self, tokens},
    process::Ends,
    skills,
    tools::Tool,
};

const SUMMARY: &str = "The earlier part of this conversation was replaced by this summary, to make \
    room. Go on from where it ends. Read a file again before you change it.\n\n";

/// A step in making room. The numbers are estimates of the tokens in use.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Compaction {
    /// Tools' output was dropped or cut.
    Trimmed {
        /// Before.
        before: usize,
        /// After.
        after: usize,
    },
    /// A summary is being written. One of the next two follows, unless the turn is interrupted.
    Summarising,
    /// The summary has taken the place of the earlier conversation.
    Summarised {
        /// Before.
        before: usize,
        /// After.
        after: usize,
    },
    /// There is no summary, for this reason, and the conversation is as it was.
    Failed(String),
}

/// One summary that is wanted.
struct Occasion<'a> {
    trigger: Trigger,
    focus: Option<&'a str>,
    /// The tokens that the conversation should stay under.
    limit: usize,
    offered: &'a [Arc<dyn Tool>],
}

impl Agent {
    /// `/compact`: summarises the whole conversation now.
    pub(crate) async fn compact(&self, focus: Option<&str>) -> Result<Window, Error> {
        if self.harness().settings.is_variable_on("DISABLE_COMPACT") {
            return Err(Error::Unusable("DISABLE_COMPACT is set".to_owned()));
        }
        if self.conversation().messages().is_empty() {
            return Err(Error::Unusable(
                "there is no conversation to compact; with -p, add --continue".to_owned(),
            ));
        }
        let occasion = Occasion {
            trigger: Trigger::Manual,
            focus,
            limit: self.limit(),
            offered: &self.offered_tools(),
        };
        match self.summarise(&occasion, 0).await? {
            Ok(()) => Ok(self.window()),
            Err(why) => Err(Error::Unusable(format!(
                "the conversation is as it was: {why}"
            ))),
        }
    }

    /// Makes room before a request, if the window is nearly full.
    pub(crate) async fn make_room(&self, offered: &[Arc<dyn Tool>]) -> Result<(), Error> {
        let (used, limit) = (self.used(offered), self.limit());
        let not_before = self.gauge.lock().not_before;
        if used > limit.max(not_before) && self.compacts_unasked() {
            self.shrink(limit, offered).await?;
            // If that did little, doing it again before each request would do no more.
            let used = self.used(offered);
            self.gauge.lock().not_before = used + limit / 8;
        }
        Ok(())
    }

    /// Makes room when the server has said that the prompt is too long, whatever the estimate says.
    /// False if there is nothing new to send.
    pub(crate) async fn recover(&self, offered: &[Arc<dyn Tool>]) -> Result<bool, Error> {
        let limit = self.limit().min(self.used(offered) / 4 * 3);
        if !self.compacts_unasked() {
            return Ok(false);
        }
        if self.shrink(limit, offered).await? {
            return Ok(true);
        }
        // There is no summary, and without room the turn would end.
        let drops = Plan::dropping_old(self.conversation().messages(), limit / 8);
        self.trim(drops, offered)
    }

    /// Whether it changed anything. The last message is the user's.
    async fn shrink(&self, limit: usize, offered: &[Arc<dyn Tool>]) -> Result<bool, Error> {
        let cuts = Plan::cutting_newest(self.conversation().messages(), limit / 4);
        let was_cut = self.trim(cuts, offered)?;
        let drops = Plan::dropping_old(self.conversation().messages(), limit / 8);
        if self.used(offered).saturating_sub(drops.saves) <= limit / 4 * 3 {
            return Ok(self.trim(drops, offered)? || was_cut);
        }
        let length = self.conversation().messages().len();
        let kept = tail(self.conversation().messages(), limit / 3);
        if length < 3 || was_cut && length - kept == 1 {
            return Ok(was_cut);
        }
        let occasion = Occasion {
            trigger: Trigger::Auto,
            focus: None,
            limit,
            offered,
        };
        Ok(self.summarise(&occasion, kept).await?.is_ok() || was_cut)
    }

    fn trim(&self, plan: Plan, offered: &[Arc<dyn Tool>]) -> Result<bool, Error> {
        if plan.results.is_empty() {
            return Ok(false);
        }
        let before = self.used(offered);
        let lost = plan.files_lost(self.conversation().messages());
        self.conversation().shorten(plan.results)?;
        for file in lost {
            // Write would lose what the model no longer has, so it is unread from its first line.
            self.seen.note_lines(&self.path(&file), 1, Some(1));
        }
        let after = self.used(offered);
        self.show(Event::Compaction(Compaction::Trimmed { before, after }));
        Ok(true)
    }

    /// Summarises all but the last `kept` messages, or says why not. Nothing changes until the
    /// summary has come, and then all of it changes with one line of the transcript.
    async fn summarise(
        &self,
        occasion: &Occasion<'_>,
        kept: usize,
    ) -> Result<Result<(), String>, Error> {
        let (trigger, before) = (occasion.trigger, self.used(occasion.offered));
        self.show(Event::Compaction(Compaction::Summarising));
        let (summary, from_mods) = match self.obtain_summary(occasion, kept).await {
            Ok(obtained) => obtained,
            Err(why) => {
                self.show(Event::Compaction(Compaction::Failed(why.clone())));
                return Ok(Err(why));
            }
        };
        self.seen.forget();
        let mut notes = self.consult_sources(true).await;
        notes.push(format!("{SUMMARY}{summary}"));
        notes.extend(skills::returning(
            &self.conversation(),
            kept,
            occasion.limit / 3,
        ));
        notes.extend(from_mods);
        let mut content: Vec<_> = notes.iter().map(|note| Block::reminder(note)).collect();
        if trigger == Trigger::Auto {
            content.extend(task(
                self.conversation().messages(),
                kept,
                occasion.limit / 10,
            ));
        }
        self.conversation().restart(content, kept)?;
        *self.gauge.lock() = Gauge::default();
        let after = self.used(occasion.offered);
        self.show(Event::Compaction(Compaction::Summarised { before, after }));

        if self.profile().identity == Identity::Main {
            let notes = self.announce_to_hooks("compact").await;
            self.record(
                Role::User,
                notes.iter().map(|note| Block::reminder(note)).collect(),
            )?;
        }
        let compact_summary = summary;
        let hooks = self
            .fire(HookEvent::PostCompact {
                trigger,
                compact_summary,
            })
            .await;
        hooks
            .block
            .into_iter()
            .for_each(|complaint| self.notice(complaint));
        Ok(Ok(()))
    }

    /// The summary, and what mods want the model to know after it.
    async fn obtain_summary(
        &self,
        occasion: &Occasion<'_>,
        kept: usize,
    ) -> Result<(String, Vec<String>), String> {
        let (trigger, focus) = (occasion.trigger, occasion.focus.map(str::to_owned));
        let custom_instructions = focus.clone();
        let hooks = self
            .fire(HookEvent::PreCompact {
                trigger,
                custom_instructions,
            })
            .await;
        if let Some(reason) = hooks.block {
            return Err(format!("a PreCompact hook objects: {reason}"));
        }
        let manual = trigger == Trigger::Manual;
        let mods = self
            .harness()
            .runtime
            .raise(SessionCompact { manual, focus })
            .await;
        let summary = summary::write(self, occasion, kept).await?;
        Ok((summary, context::from_mods(mods.context).collect()))
    }
}

/// How many messages stay as they are: the last reply with what answers it, or else a prompt that
/// the model has yet to see. So no call is parted from its result.
fn tail(messages: &[Message], most_tokens: usize) -> usize {
    match messages {
        [.., reply, answer] if reply.tokens() + answer.tokens() <= most_tokens => 2,
        [.., last] if !last.content().iter().any(Block::is_result) => 1,
        _ => 0,
    }
}

/// The last prompt in its own words, unless it is among the messages that stay.
fn task(messages: &[Message], kept: usize, most_tokens: usize) -> Option<Block> {
    let newest_first = messages.iter().rev().enumerate();
    let told = newest_first.filter(|(_, message)| message.role() == Role::User);
    let mut blocks = told.flat_map(|(age, message)| {
        message
            .content()
            .iter()
            .rev()
            .map(move |block| (age, block))
    });
    let (age, text) = blocks.find_map(|(age, block)| Some((age, block.spoken()?)))?;
    (age >= kept).then(|| Block::text(Ends::of(text, most_tokens * tokens::BYTES_PER_TOKEN)))
}
