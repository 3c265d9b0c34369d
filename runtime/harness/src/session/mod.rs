//! A session from its start to its end: what a front end holds.

mod commands;
mod main_agent;
mod opening;
mod turn;

use std::sync::{Arc, atomic::AtomicBool};

pub use commands::SlashCommand;
use modhost_classic_hooks::HookEvent;
use modhost_engine::Runtime;
use modhost_policy::Request;
use modhost_protocol::{SessionEnd, SessionStart, StartCause};
pub use opening::Opening;
use tokio::task::JoinHandle;

use crate::{Agent, Conversation, Error, Flags, Frontend, Harness, Transcript, context};

/// How a session is to run.
pub struct Options<'a> {
    /// What the mods were chosen by. It also says whether the project is trusted.
    pub request: &'a Request,
    /// What the command line says.
    pub flags: Flags,
    /// How many requests the model may make for one prompt.
    pub most_requests: Option<u32>,
}

/// The main agent, with the events of mods and hooks around its work.
pub struct Session {
    agent: Arc<Agent>,
    watcher: JoinHandle<()>,
    /// From then on, each input has skills and subagents read again.
    has_had_input: AtomicBool,
}

impl Session {
    /// Begins the session that the runtime names, or goes on with it if it has a transcript.
    /// It needs no model until a prompt is submitted.
    pub async fn start(
        runtime: Arc<Runtime>,
        frontend: Arc<dyn Frontend>,
        options: Options<'_>,
    ) -> Result<Self, Error> {
        let flags = &options.flags;
        let harness = Arc::new(Harness::open(runtime, frontend, options.request, flags)?);
        harness.read_library();
        let conversation = Conversation::kept_in(Transcript::open(&harness.transcript())?)?;
        let agent =
            Arc::new(main_agent::make(&harness, conversation, flags, options.most_requests).await?);
        harness.subagents.work_for(&agent);
        announce(&agent, flags.follows_clear).await;
        let watcher = tokio::spawn(Arc::clone(&agent).watch_files());
        Ok(Self {
            agent,
            watcher,
            has_had_input: AtomicBool::new(false),
        })
    }

    /// The main agent.
    pub fn agent(&self) -> &Agent {
        &self.agent
    }

    /// The ids of the subagents at work. When one in the background ends, the main agent's inbox is urgent.
    pub fn subagents(&self) -> Vec<String> {
        self.agent.harness().subagents.running()
    }

    /// Stops the subagent with this id, or all. Interrupting a turn stops all too.
    pub fn stop_subagents(&self, id: Option<&str>) {
        self.agent.harness().subagents.stop(id);
    }

    /// Tells hooks and mods that the session is over, and stops what it started. `reason` is one of
    /// Claude Code's words: `clear`, `resume`, `prompt_input_exit` or `other`.
    pub async fn end(&self, reason: &str) {
        self.watcher.abort();
        let (harness, reason) = (self.agent.harness(), reason.to_owned());
        harness.subagents.close().await;
        let mods = harness.runtime.raise(SessionEnd {
            reason: reason.clone(),
        });
        tokio::join!(mods, self.agent.fire(HookEvent::SessionEnd { reason }));
        tokio::join!(harness.hooks.close(), harness.mcp.close());
        harness.remove_old_transcripts();
    }
}

async fn announce(agent: &Agent, follows_clear: bool) {
    let harness = agent.harness();
    let (cause, source) = match agent.conversation().messages() {
        [] if follows_clear => (StartCause::Clear, "clear"),
        [] => (StartCause::Startup, "startup"),
        _ => (StartCause::Resume, "resume"),
    };
    let (mods, from_hooks) = tokio::join!(
        harness.runtime.raise(SessionStart { cause }),
        agent.announce_to_hooks(source)
    );
    let from_mods = context::from_mods(mods.context);
    agent.inbox().post(from_hooks.into_iter().chain(from_mods));
    agent.look_at_watched_files().await;
}

impl Agent {
    /// Raises `SessionStart`, and gives what its hooks have for the model.
    pub(crate) async fn announce_to_hooks(&self, source: &str) -> Vec<String> {
        let event = HookEvent::SessionStart {
            source: source.to_owned(),
            model: Some(self.harness().models.resolve(&self.model_name())),
        };
        let hooks = self.fire(event).await;
        hooks
            .block
            .into_iter()
            .for_each(|complaint| self.notice(complaint));
        hooks.context
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.watcher.abort();
        self.stop_subagents(None);
    }
}
