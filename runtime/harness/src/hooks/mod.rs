//! The hooks of settings files, with the JSON that Claude Code sends and reads.

mod config;
mod outcome;
mod run;
mod watch;

use std::{
    mem,
    path::{Path, PathBuf},
    sync::Arc,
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
    permissions::{Advice, Effects, Fit, Rule},
};

/// How long hooks in the background may go on after the session.
const GRACE: Duration = Duration::from_secs(1);

const FILE_CHANGED: &str = "FileChanged";

pub(crate) struct Hooks {
    hooks: Vec<Hook>,
    pub runs: Runs,
    /// `CLAUDE_PROJECT_DIR`
    project: PathBuf,
    exports: PathBuf,
    background: Mutex<JoinSet<()>>,
    /// The paths that hooks asked to have watched, besides those in matchers.
    asked_paths: Mutex<Vec<String>>,
    watched: Mutex<Watched>,
}

/// Whose hooks the settings let run.
#[derive(Clone, Copy)]
pub(crate) struct Runs {
    managed: bool,
    others: bool,
}

impl Runs {
    pub fn those_of(self, is_managed: bool) -> bool {
        if is_managed {
            self.managed
        } else {
            self.others
        }
    }
}

pub(crate) struct Hook {
    event: String,
    matcher: Matcher,
    condition: Option<Rule>,
    handler: Handler,
}

impl Hooks {
    pub fn new(settings: &Settings, places: &Places, exports: PathBuf) -> Result<Self, FileError> {
        // Only the administrator can switch off the administrator's hooks.
        let switch = settings
            .layers()
            .find(|layer| layer.file.disable_all_hooks.is_some())
            .filter(|layer| layer.file.disable_all_hooks == Some(true));
        let open = settings.unless_shut_out(|file| file.allow_managed_hooks_only);
        let runs = Runs {
            managed: switch.is_none_or(|switch| !switch.is_managed),
            others: switch.is_none() && open.len() == settings.layers().count(),
        };
        let mut hooks = Vec::new();
        // The strongest comes last, so that its rewrite is the one that stands.
        for layer in settings
            .layers()
            .rev()
            .filter(|layer| runs.those_of(layer.is_managed))
        {
            let own = Hook::all(&layer.file.hooks, &layer.anchor, places);
            hooks.extend(own.map_err(|problem| FileError::new(&layer.path, problem))?);
        }
        Ok(Self {
            hooks,
            runs,
            project: places.claude_project().to_owned(),
            exports,
            background: Mutex::default(),
            asked_paths: Mutex::default(),
            watched: Mutex::default(),
        })
    }

    /// Those that hear of changed files.
    fn watchers(&self) -> impl Iterator<Item = &Hook> {
        self.hooks.iter().filter(|hook| hook.event == FILE_CHANGED)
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
        let asked = self.asked_paths.lock();
        let names = self
            .watchers()
            .flat_map(|hook| hook.matcher.names())
            .chain(asked.iter().map(String::as_str));
        self.watched
            .lock()
            .changes(names.map(|name| folder.join(name)))
    }

    /// The handlers for an event, each once, and how surely each is meant for it.
    fn matching<'a>(
        &'a self,
        lent: &'a [Arc<Hook>],
        event: &HookEvent,
        agent: &Agent,
    ) -> Vec<(&'a Handler, Fit)> {
        let mut handlers: Vec<(&Handler, Fit)> = Vec::new();
        let all = lent.iter().map(Arc::as_ref).chain(&self.hooks);
        for hook in all.filter(|hook| hook.event == event.name()) {
            let matches = event
                .subject(agent.profile().identity.kind())
                .map_or(Ok(true), |subject| hook.matcher.matches(subject));
            // A hook that may be a guard is better run too often than never.
            let fit = matches.map(Fit::from).unwrap_or_else(|problem| {
                let problem = format!("{problem}\nIt is run every time, and can approve nothing.");
                agent.notice(failure(event, &hook.handler.to_string(), &problem));
                Fit::Perhaps
            });
            let fit = if fit == Fit::No {
                fit
            } else {
                fit.min(hook.fit(event, agent))
            };
            match handlers.iter_mut().find(|(one, _)| **one == hook.handler) {
                Some((_, best)) => *best = fit.max(*best),
                None => handlers.push((&hook.handler, fit)),
            }
        }
        handlers.retain(|(_, fit)| *fit != Fit::No);
        handlers
    }
}

impl Hook {
    /// Those of a settings file or of front matter. `anchor` is the folder that `/` means in an `if`.
    pub fn all(
        settings: &HookSettings,
        anchor: &Path,
        places: &Places,
    ) -> Result<Vec<Self>, String> {
        let mut hooks = Vec::new();
        let rule = |text: &String| Rule::new(text, anchor, places, Breadth::Narrow);
        for (event, groups) in &settings.0 {
            for group in groups {
                for handler in group.hooks.iter().filter(|handler| !handler.is_bridge()) {
                    hooks.push(Self {
                        event: event.clone(),
                        matcher: Matcher::new(group.matcher.as_deref()),
                        condition: handler.condition.as_ref().map(rule).transpose()?,
                        handler: handler.clone(),
                    });
                }
            }
        }
        Ok(hooks)
    }

    /// How well the event fits its `if`.
    fn fit(&self, event: &HookEvent, agent: &Agent) -> Fit {
        let (Some(rule), Some(used)) = (&self.condition, event.call()) else {
            return self.condition.is_none().into();
        };
        let tool = used.tool_name.as_str();
        if !(rule.names(tool) || tool == "Write" && rule.names("Edit")) {
            return Fit::No;
        }
        let call = ToolCall::new(tool, used.tool_input.clone(), agent.cwd().to_string_lossy());
        rule.catches(&Effects::of(&call, &agent.harness().places.scope))
    }
}

impl Agent {
    /// Runs the hooks for an event side by side. One that fails is reported, and changes nothing.
    pub async fn fire(&self, event: HookEvent) -> Outcome {
        let (harness, mut all) = (self.harness(), Outcome::default());
        let lent = self.loan().hooks.clone();
        let handlers = match self.profile().raises_hooks {
            true => harness.hooks.matching(&lent, &event, self),
            false => Vec::new(),
        };
        if handlers.is_empty() {
            return all;
        }
        self.loan().hooks.retain(|hook| {
            let is_due = handlers.iter().any(|(one, _)| **one == hook.handler);
            !(hook.handler.once && is_due && hook.event == event.name())
        });
        let identity = &self.profile().identity;
        let input = &Input {
            session_id: harness.session_id().to_owned(),
            transcript_path: Some(harness.transcript().to_string_lossy().into_owned()),
            cwd: self.cwd().to_string_lossy().into_owned(),
            permission_mode: Some(self.permissions().mode().to_string()),
            agent_id: identity.id().map(str::to_owned),
            agent_type: identity.kind().map(str::to_owned),
            event,
        };
        let json = &format!("{}\n", serde_json::json!(input));
        let runs = handlers.into_iter().map(|(handler, fit)| async move {
            let run = Run {
                handler,
                input,
                json,
                agent: self,
            };
            let mut outcome = run.run().await.unwrap_or_else(|problem| {
                let failure = failure(&input.event, &handler.to_string(), &problem);
                self.notice(failure.clone());
                if handler.fails_closed() {
                    Outcome::blocked(&failure)
                } else {
                    Outcome::default()
                }
            });
            outcome
                .advice
                .take_if(|advice| *advice == Advice::Allow && fit != Fit::Yes);
            outcome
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
    use std::fs;

    use modhost_policy::{Home, Layer, Project, Scope, SettingsPlace, TrustedFiles};
    use serde_json::{Value, json};

    use super::*;
    use crate::{Flags, Mode, Permissions};

    /// Reads an administrator's file and a user's from a scratch folder.
    fn load(files: [Value; 2]) -> (Hooks, Permissions) {
        let folder = tempfile::tempdir().unwrap();
        let scope = Scope::new(Project::discover(folder.path()), Home::at(folder.path()));
        let places = Places::new(&scope, folder.path());
        let files = [Layer::Managed, Layer::User]
            .into_iter()
            .zip(files)
            .map(|(layer, json)| {
                let anchor = folder.path().to_owned();
                let path = anchor.join(format!("{layer:?}.json"));
                fs::write(&path, json.to_string()).unwrap();
                SettingsPlace {
                    path,
                    layer,
                    anchor,
                }
            });
        let settings =
            Settings::read(files, &places, &TrustedFiles::default(), &Flags::default()).unwrap();
        (
            Hooks::new(&settings, &places, PathBuf::new()).unwrap(),
            Permissions::new(&settings, &places, &mut Vec::new()).unwrap(),
        )
    }

    #[test]
    fn only_managed_settings_can_shut_out_other_hooks_or_their_own() {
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
            let hooks = load(files).0.hooks;
            let has = |event| hooks.iter().any(|hook| hook.event == event);
            assert_eq!(events.map(has), left, "{switch} in {layer}");
        }
    }

    #[test]
    fn a_managed_file_can_shut_out_other_rules_and_forbid_modes() {
        let managed = json!({
            "allowManagedPermissionRulesOnly": true,
            "permissions": {"deny": ["Bash"], "disableBypassPermissionsMode": "disable", "disableAutoMode": "disable"},
        });
        let (_, permissions) = load([managed, json!({"permissions": {"deny": ["Grep"]}})]);
        assert!(permissions.withdraws("Bash") && !permissions.withdraws("Grep"));
        let modes = [Mode::BypassPermissions, Mode::Auto, Mode::AcceptEdits];
        assert_eq!(
            modes.map(|mode| permissions.set_mode(mode).is_ok()),
            [false, false, true]
        );
    }
}
