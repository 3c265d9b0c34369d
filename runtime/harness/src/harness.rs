//! What the agents of one session share.

use std::{path::PathBuf, sync::Arc};

use modhost_engine::Runtime;
use modhost_policy::{FileError, ModelConfig, Request, TrustedFiles};
use parking_lot::Mutex;

use crate::{
    Environment, Event, Flags, Frontend, Models, Permissions, Places, Settings, Usage,
    hooks::Hooks,
    library::{Library, Shelves},
    subagents::Subagents,
    tools::{McpServers, Sandbox},
};

/// What the agents of one session share.
pub struct Harness {
    /// The mods.
    pub runtime: Arc<Runtime>,
    /// Where the person is.
    pub frontend: Arc<dyn Frontend>,
    /// The folders.
    pub places: Places,
    /// The settings, as they were when the session began.
    pub settings: Settings,
    /// The variables.
    pub environment: Arc<Environment>,
    /// The models.
    pub models: Models,
    /// What the models may do.
    pub permissions: Permissions,
    pub(crate) hooks: Hooks,
    pub(crate) mcp: McpServers,
    pub(crate) library: Library,
    pub(crate) subagents: Subagents,
    /// What subagents and summaries have cost, and no turn has counted yet.
    pub(crate) spent_aside: Mutex<Usage>,
    /// What the person has asked for in this run, in their own words.
    pub(crate) requests: Mutex<Vec<String>>,
    sandbox: Option<Sandbox>,
}

impl Harness {
    /// Reads the settings for the runtime's session. It runs no hook and connects to nothing.
    pub fn open(
        runtime: Arc<Runtime>,
        frontend: Arc<dyn Frontend>,
        request: &Request,
        flags: &Flags,
    ) -> Result<Self, FileError> {
        let places = Places::new(&runtime.session().scope, &runtime.session().cwd);
        let settings = Settings::load(&places, &TrustedFiles::read(request)?, flags)?;
        let models = ModelConfig::read(request)?;
        let mut notices = settings.notices.clone();
        let permissions = Permissions::new(&settings, &places, &mut notices)?;
        let mode = settings.first(|file| file.permissions.default_mode);
        if let Err(forbidden) = permissions.set_mode(mode.unwrap_or_default()) {
            notices.push(format!(
                "{forbidden}, so the mode is {}",
                permissions.mode()
            ));
        }
        for notice in notices {
            frontend.show(None, Event::Notice(notice));
        }
        let environment = Arc::new(Environment::new(
            settings.env(),
            Models::key_variables(&models),
        ));
        let may_think = settings.first(|file| file.always_thinking_enabled) != Some(false);
        let exports = places
            .transcript(&runtime.session().id)
            .with_extension("env");
        Ok(Self {
            models: Models::new(models, Arc::clone(&environment), may_think),
            hooks: Hooks::new(&settings, &places, exports)?,
            sandbox: Sandbox::new(&settings, &places),
            mcp: McpServers::default(),
            library: Library::new(Shelves::new(&places, &settings)),
            subagents: Subagents::default(),
            spent_aside: Mutex::default(),
            requests: Mutex::default(),
            runtime,
            frontend,
            places,
            settings,
            environment,
            permissions,
        })
    }

    /// The model that a session begins with, unless a flag or its kind of agent names another.
    pub(crate) fn usual_model(&self) -> String {
        let usual = self.environment.get("ANTHROPIC_MODEL").map(str::to_owned);
        let usual = usual.or_else(|| self.settings.first(|file| file.model.clone()));
        usual.unwrap_or_else(|| "default".to_owned())
    }

    /// What `--resume` takes.
    pub fn session_id(&self) -> &str {
        &self.runtime.session().id
    }

    /// Where the main agent's conversation is kept.
    pub fn transcript(&self) -> PathBuf {
        self.places.transcript(self.session_id())
    }

    /// Where a subagent's conversation is kept.
    pub fn transcript_of(&self, subagent: &str) -> PathBuf {
        let folder = self.places.subagent_records().join(self.session_id());
        folder.join(format!("agent-{subagent}.jsonl"))
    }

    /// The sandbox that a command line runs in, if it does.
    pub(crate) fn sandbox_for(&self, line: &str) -> Option<&Sandbox> {
        self.sandbox
            .as_ref()
            .filter(|sandbox| sandbox.confines(line))
    }
}
