//! The settings with which Claude Code and Gemini CLI would run no hook. Each function takes the
//! user's settings and then the project's, which win.

use std::path::{Path, PathBuf};

use modhost_policy::{Project, real_path};
use serde_json::Value;

use super::Finding;
use crate::{
    Agent,
    connect::{Settings, read_json, read_line},
};

pub fn of_claude(folder: &Path, mut layers: Vec<Value>) -> Option<Finding> {
    let local = Project::discover(folder)
        .root()
        .join(".claude/settings.local.json");
    layers.extend(read_json(&local).map(|local| local.to_value()));
    (switch(&layers, "/disableAllHooks") == Some(true))
        .then(|| switched_off(Agent::Claude, "disableAllHooks"))
}

pub fn of_gemini(
    folder: &Path,
    layers: &[Value],
    user: &Settings,
    trust_step: &str,
) -> Option<Finding> {
    let agent = Agent::Gemini;
    if switch(layers, "/hooksConfig/enabled") == Some(false) {
        return Some(switched_off(agent, "hooksConfig.enabled"));
    }
    if layers.iter().any(disables_our_hook) {
        return Some(switched_off(agent, "hooksConfig.disabled"));
    }
    // A project cannot vouch for itself.
    let asks = switch(layers.get(..1)?, "/security/folderTrust/enabled") != Some(false);
    (!gemini_trusts(folder, user, asks))
        .then(|| Finding::unguarded(agent, "it does not trust this folder", trust_step))
}

fn switch(layers: &[Value], pointer: &str) -> Option<bool> {
    layers
        .iter()
        .rev()
        .find_map(|layer| layer.pointer(pointer)?.as_bool())
}

fn switched_off(agent: Agent, key: &str) -> Finding {
    let cure = format!("Remove `{key}` from its settings.");
    Finding::unguarded(agent, "its hooks are switched off", cure)
}

fn disables_our_hook(settings: &Value) -> bool {
    let disabled = settings["hooksConfig"]["disabled"]
        .as_array()
        .into_iter()
        .flatten();
    disabled
        .filter_map(Value::as_str)
        .any(|line| read_line(line, Agent::Gemini).is_some())
}

/// Of the rules that cover the folder, the longest decides.
fn gemini_trusts(folder: &Path, user: &Settings, asks: bool) -> bool {
    match std::env::var("GEMINI_CLI_TRUST_WORKSPACE").as_deref() {
        Ok("false") => return false,
        Ok("true") => return true,
        _ if !asks => return true,
        _ => {}
    }
    let moved = std::env::var_os("GEMINI_CLI_TRUSTED_FOLDERS_PATH").map(PathBuf::from);
    let file = moved.unwrap_or_else(|| user.hooks_file.with_file_name("trustedFolders.json"));
    let rules = read_json(&file)
        .map(|rules| rules.to_value())
        .unwrap_or_default();
    let covers = |(path, level): &(&String, &Value)| {
        let top = Path::new(path)
            .ancestors()
            .nth(usize::from(*level == "TRUST_PARENT"));
        top.is_some_and(|top| real_path(folder).starts_with(real_path(top)))
    };
    let rules = rules.as_object().into_iter().flatten().filter(covers);
    rules
        .max_by_key(|(path, _)| path.len())
        .is_some_and(|(_, level)| level != "DO_NOT_TRUST")
}
