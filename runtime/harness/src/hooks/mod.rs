//! The hooks of settings files, with the JSON that Claude Code sends and reads.

mod config;
mod outcome;
mod run;
mod watch;

use std::{
    mem,
    path::{Path, PathBuf},
    time::Duration,
};

pub(crate) use config::HookSettings;
use config::{Handler, Matcher};
use futures::future::join_all;
use modhost_classic_hooks::{HookEvent, Input};
use modhost_policy::{Breadth, FileError};
use modhost_protocol::ToolCall;
pub use outcome::Outcome;
use parking_lot::Mutex;
use run::Run;
use tokio::task::JoinSet;
use watch::Watched;

use crate::{
    Agent, Places, Settings,
    permissions::{Effects, Fit, Rule},
};

/// How long hooks in the background may go on after the session.
const GRACE: Duration = Duration::from_secs(1);

pub(crate) struct Hooks {
    hooks: Vec<Hook>,
    /// `CLAUDE_PROJECT_DIR`
    project: PathBuf,
    exports: PathBuf,
    background: Mutex<JoinSet<()>>,
    /// The paths that hooks asked to have watched, besides those in matchers.
    asked_paths: Mutex<Vec<String>>,
    watched: Mutex<Watched>,
}

struct Hook {
    event: String,
    matcher: Matcher,
    condition: Option<Rule>,
    handler: Handler,
}

impl Hooks {
    pub fn new(settings: &Settings, places: &Places, exports: PathBuf) -> Result<Self, FileError> {
        let mut layers = settings.unless_shut_out(|file| file.allow_managed_hooks_only);
        // Only the administrator can switch off the administrator's hooks.
        let switch = settings
            .layers()
            .find(|layer| layer.file.disable_all_hooks.is_some());
        if let Some(switch) = switch.filter(|layer| layer.file.disable_all_hooks == Some(true)) {
            layers.retain(|layer| layer.is_managed && !switch.is_managed);
        }
        let mut hooks = Vec::new();
        // The strongest comes last, so that its rewrite is the one that stands.
        for layer in layers.into_iter().rev() {
            let events = layer.file.hooks.0.iter();
            for (event, group) in
                events.flat_map(|(event, groups)| groups.iter().map(move |group| (event, group)))
            {
                for handler in group.hooks.iter().filter(|handler| !handler.is_bridge()) {
                    let rule =
                        |text: &String| Rule::new(text, &layer.anchor, places, Breadth::Narrow);
                    let condition = handler.condition.as_ref().map(rule).transpose();
                    hooks.push(Hook {
                        event: event.clone(),
                        matcher: Matcher::new(group.matcher.as_deref()),
                        condition: condition
                            .map_err(|problem| FileError::new(&layer.path, problem))?,
                        handler: handler.clone(),
                    });
                }
            }
        }
        let has_own_settings = places.start.join(".claude").is_dir();
        Ok(Self {
            hooks,
            project: if has_own_settings {
                &places.start
            } else {
                &places.project
            }
            .clone(),
            exports,
            background: Mutex::default(),
            asked_paths: Mutex::default(),
            watched: Mutex::default(),
        })
    }

    pub fn has(&self, event: &str) -> bool {
        self.hooks.iter().any(|hook| hook.event == event)
    }

    /// `CLAUDE_ENV_FILE`: where hooks put what each Bash command begins with.
    pub fn exports(&self) -> PathBuf {
        self.exports.clone()
    }

    /// Gives those in the background a moment to end, and then ends them.
    pub async fn close(&self) {
        let mut background = mem::take(&mut *self.background.lock());
        let all = async { while background.join_next().await.is_some() {} };
        if tokio::time::timeout(GRACE, all).await.is_err() {
            background.shutdown().await;
        }
    }

    fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        let mut background = self.background.lock();
        while background.try_join_next().is_some() {}
        background.spawn(task);
    }

    fn file_changes(&self, folder: &Path) -> Vec<HookEvent> {
        let hooks = self.hooks.iter().filter(|hook| hook.event == "FileChanged");
        let asked = self.asked_paths.lock();
        let names = hooks
            .flat_map(|hook| hook.matcher.names())
            .chain(asked.iter().map(String::as_str));
        self.watched
            .lock()
            .changes(names.map(|name| folder.join(name)))
    }

    /// The handlers for an event, each once.
    fn matching(&self, event: &HookEvent, agent: &Agent) -> Vec<&Handler> {
        let mut handlers = Vec::new();
        for hook in self.hooks.iter().filter(|hook| hook.event == event.name()) {
            let matches = event
                .subject()
                .map_or(Ok(true), |subject| hook.matcher.matches(subject));
            // A hook that may be a guard is better run too often than never.
            let matches = matches.unwrap_or_else(|problem| {
                agent.notice(failure(
                    event,
                    &hook.handler.to_string(),
                    &format!("{problem}\nIt is run every time."),
                ));
                true
            });
            if matches && hook.fits(event, agent) && !handlers.contains(&&hook.handler) {
                handlers.push(&hook.handler);
            }
        }
        handlers
    }
}

impl Hook {
    fn fits(&self, event: &HookEvent, agent: &Agent) -> bool {
        let Some(rule) = &self.condition else {
            return true;
        };
        event.call().is_some_and(|used| {
            let tool = used.tool_name.as_str();
            let call = ToolCall::new(tool, used.tool_input.clone(), agent.cwd().to_string_lossy());
            let effects = Effects::of(&call, &agent.harness().places.scope);
            (rule.names(tool) || tool == "Write" && rule.names("Edit"))
                && rule.catches(&effects) != Fit::No
        })
    }
}

impl Agent {
    /// Runs the hooks for an event side by side. One that fails is reported, and changes nothing.
    pub async fn fire(&self, event: HookEvent) -> Outcome {
        let (harness, mut all) = (self.harness(), Outcome::default());
        let handlers = match self.profile().raises_hooks {
            true => harness.hooks.matching(&event, self),
            false => Vec::new(),
        };
        if handlers.is_empty() {
            return all;
        }
        let identity = &self.profile().identity;
        let input = &Input {
            session_id: harness.session_id().to_owned(),
            transcript_path: Some(harness.transcript().to_string_lossy().into_owned()),
            cwd: self.cwd().to_string_lossy().into_owned(),
            permission_mode: Some(harness.permissions.mode().to_string()),
            agent_id: identity.id().map(str::to_owned),
            agent_type: identity.kind().map(str::to_owned),
            event,
        };
        let json = &format!("{}\n", serde_json::json!(input));
        let runs = handlers.into_iter().map(|handler| async move {
            let run = Run {
                handler,
                input,
                json,
                agent: self,
            };
            run.run().await.unwrap_or_else(|problem| {
                let failure = failure(&input.event, &handler.to_string(), &problem);
                self.notice(failure.clone());
                if handler.fails_closed() {
                    Outcome::blocked(&failure)
                } else {
                    Outcome::default()
                }
            })
        });
        for outcome in join_all(runs).await {
            all.merge(outcome);
        }
        all.messages
            .drain(..)
            .for_each(|message| self.notice(message));
        if let Some(paths) = all.watch.take() {
            *harness.hooks.asked_paths.lock() = paths;
        }
        all
    }
}

fn failure(event: &HookEvent, handler: &str, problem: &str) -> String {
    format!("the {} hook {handler} failed: {problem}", event.name())
}

#[cfg(test)]
mod tests {
    use modhost_policy::{Home, Project, Scope};
    use serde_json::json;

    use super::*;

    #[test]
    fn only_managed_settings_can_shut_out_other_hooks_or_their_own() {
        let folder = tempfile::tempdir().unwrap();
        let scope = Scope::new(Project::discover(folder.path()), Home::at(folder.path()));
        let places = Places::new(&scope, folder.path());
        let group = json!([{"hooks": [{"type": "command", "command": "true"}]}]);
        for (layer, switch, left) in [
            (0, "allowManagedHooksOnly", [true, false]),
            (1, "allowManagedHooksOnly", [true, true]),
            (0, "disableAllHooks", [false, false]),
            (1, "disableAllHooks", [true, false]),
        ] {
            let events = ["Stop", "SessionEnd"];
            let mut files = events.map(|event| json!({"hooks": {event: group}}));
            files[layer][switch] = true.into();
            let hooks = Hooks::new(
                &Settings::of(&files, folder.path()),
                &places,
                PathBuf::new(),
            )
            .unwrap();
            assert_eq!(
                events.map(|event| hooks.has(event)),
                left,
                "{switch} in {layer}"
            );
        }
    }
}
