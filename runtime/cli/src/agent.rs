//! From flags to a session of the agent, the same way with a terminal and without.

use std::sync::Arc;

use clap::Args;
use modhost_engine::Screen;
use modhost_harness::{Event, Flags, Frontend, Mode, Opening, Options, Places, Session};

use crate::{
    Result,
    launch::{self, Launch, Launched, ModFlags},
};

/// The flags that say how the agent works. They have Claude Code's names.
#[derive(Args, Clone, Default)]
#[command(next_help_heading = "The agent")]
pub struct AgentFlags {
    /// opus, sonnet, haiku, one of Anthropic's names, openai/NAME or PROVIDER/NAME
    #[arg(long)]
    model: Option<String>,
    /// Run as this kind of subagent, with its text, tools and model
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// default, acceptEdits, plan, dontAsk, auto or bypassPermissions
    #[arg(long, value_name = "MODE")]
    permission_mode: Option<Mode>,
    /// The same as --permission-mode bypassPermissions
    #[arg(long, conflicts_with = "permission_mode")]
    dangerously_skip_permissions: bool,
    /// Rules for what needs no approval, such as "Edit,Bash(git diff *)"
    #[arg(long = "allowedTools", alias = "allowed-tools", value_name = "RULES", num_args = 1..)]
    allowed: Vec<String>,
    /// Rules for what is refused
    #[arg(long = "disallowedTools", alias = "disallowed-tools", value_name = "RULES", num_args = 1..)]
    disallowed: Vec<String>,
    /// More settings: a file, or JSON
    #[arg(long, value_name = "FILE|JSON")]
    settings: Option<String>,
    /// More folders to work in
    #[arg(long, value_name = "DIR", num_args = 1..)]
    add_dir: Vec<String>,
    /// Go on with this project's latest session
    #[arg(long, short)]
    r#continue: bool,
    /// Go on with the session that has this id
    #[arg(long, short, value_name = "ID", conflicts_with = "continue")]
    resume: Option<String>,
    #[arg(skip)]
    follows_clear: bool,
}

impl AgentFlags {
    /// Loads the mods and starts a session in this process's folder.
    pub async fn start(
        self,
        mods: &ModFlags,
        screen: Arc<dyn Screen>,
        frontend: Arc<dyn Frontend>,
        most_requests: Option<u32>,
    ) -> Result<(Session, Launched)> {
        hide_keys()?;
        let cwd = launch::current_dir()?;
        let request = mods.request(&cwd)?;
        let setup = launch::resolve(&request).await?;
        for notice in &setup.notices {
            frontend.show(None, Event::Notice(notice.clone()));
        }
        let launch = Launch {
            agent: "modhost",
            session_id: &self
                .opening()
                .session_id(&Places::new(&setup.scope, &cwd))?,
            cwd: &cwd,
            screen: Arc::clone(&screen),
            dry_run: false,
        };
        let launched = launch.start(&setup).await;
        launched.reload_on_save(request.clone(), setup, screen);
        let options = Options {
            request: &request,
            flags: self.into(),
            most_requests,
        };
        let session = Session::start(Arc::clone(&launched.runtime), frontend, options).await?;
        Ok((session, launched))
    }

    /// The same flags for another session, which goes on with the model and the mode of this one.
    pub fn reopening(&self, id: Option<String>, reason: &str, before: &Session) -> Self {
        Self {
            model: Some(before.agent().model_name()),
            permission_mode: Some(before.agent().harness().permissions.mode()),
            r#continue: false,
            resume: id,
            follows_clear: reason == "clear",
            ..self.clone()
        }
    }

    fn opening(&self) -> Opening {
        match &self.resume {
            Some(id) => Opening::Resume(id.clone()),
            None if self.r#continue => Opening::Continue,
            None => Opening::New,
        }
    }
}

impl From<AgentFlags> for Flags {
    fn from(flags: AgentFlags) -> Self {
        let bypass = flags
            .dangerously_skip_permissions
            .then_some(Mode::BypassPermissions);
        Self {
            model: flags.model,
            agent: flags.agent,
            mode: flags.permission_mode.or(bypass),
            allowed: flags.allowed,
            disallowed: flags.disallowed,
            folders: flags.add_dir,
            settings: flags.settings,
            follows_clear: flags.follows_clear,
        }
    }
}

/// Keeps commands from reading the model's key out of `/proc/$PPID/environ`.
fn hide_keys() -> std::io::Result<()> {
    #[cfg(target_os = "linux")]
    rustix::process::set_dumpable_behavior(rustix::process::DumpableBehavior::NotDumpable)?;
    Ok(())
}
