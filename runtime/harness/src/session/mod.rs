//! A session from its start to its end: what a front end holds.

mod opening;
mod turn;

use std::sync::Arc;

use modhost_classic_hooks::HookEvent;
use modhost_engine::Runtime;
use modhost_policy::Request;
use modhost_protocol::{SessionEnd, SessionStart, StartCause};
pub use opening::Opening;
use tokio::task::JoinHandle;

use crate::{
    Agent, Conversation, Error, Flags, Frontend, Harness, Identity, Profile, Transcript, context,
    tools,
};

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
}

impl Session {
    /// Begins the session that the runtime names, or goes on with it if it has a transcript.
    /// It needs no model until a prompt is submitted.
    pub async fn start(
        runtime: Arc<Runtime>,
        frontend: Arc<dyn Frontend>,
        options: Options<'_>,
    ) -> Result<Self, Error> {
        let harness = Arc::new(Harness::open(
            runtime,
            frontend,
            options.request,
            &options.flags,
        )?);
        let conversation = Conversation::kept_in(Transcript::open(&harness.transcript())?)?;

        let model = (options.flags.model)
            .or_else(|| {
                harness
                    .environment
                    .get("ANTHROPIC_MODEL")
                    .map(str::to_owned)
            })
            .or_else(|| harness.settings.first(|file| file.model.clone()));
        let mut tools = tools::builtins();
        tools.retain(|tool| {
            tool.spec().name != "AskUserQuestion" || harness.frontend.person().is_some()
        });
        tools.extend(
            harness
                .mcp
                .connect(&harness.settings.mcp_servers, &harness)
                .await,
        );
        let profile = Profile {
            identity: Identity::Main,
            model: model.unwrap_or_else(|| "default".to_owned()),
            system: context::SYSTEM.to_owned(),
            tools,
            has_mods_tools: true,
            raises_hooks: true,
            sources: context::sources(context::Briefing::Full),
            most_requests: options.most_requests,
        };
        let agent = Arc::new(Agent::new(
            &harness,
            profile,
            conversation,
            harness.places.start.clone(),
        ));
        announce(&agent).await;
        let watcher = tokio::spawn(Arc::clone(&agent).watch_files());
        Ok(Self { agent, watcher })
    }

    /// The main agent.
    pub fn agent(&self) -> &Agent {
        &self.agent
    }

    /// Tells hooks and mods that the session is over, and stops what it started. `reason` is one of
    /// Claude Code's words: `clear`, `resume`, `prompt_input_exit` or `other`.
    pub async fn end(&self, reason: &str) {
        self.watcher.abort();
        let (harness, reason) = (self.agent.harness(), reason.to_owned());
        let mods = harness.runtime.raise(SessionEnd {
            reason: reason.clone(),
        });
        tokio::join!(mods, self.agent.fire(HookEvent::SessionEnd { reason }));
        tokio::join!(harness.hooks.close(), harness.mcp.close());
    }
}

async fn announce(agent: &Agent) {
    let harness = agent.harness();
    let (cause, source) = match agent.conversation().messages() {
        [] => (StartCause::Startup, "startup"),
        _ => (StartCause::Resume, "resume"),
    };
    let event = HookEvent::SessionStart {
        source: source.to_owned(),
        model: Some(harness.models.resolve(&agent.model_name())),
    };
    let (mods, hooks) = tokio::join!(
        harness.runtime.raise(SessionStart { cause }),
        agent.fire(event)
    );
    hooks
        .block
        .into_iter()
        .for_each(|complaint| agent.notice(complaint));
    agent.inbox().post(
        hooks
            .context
            .into_iter()
            .chain(context::from_mods(mods.context)),
    );
    agent.look_at_watched_files().await;
}

impl Drop for Session {
    fn drop(&mut self) {
        self.watcher.abort();
    }
}
