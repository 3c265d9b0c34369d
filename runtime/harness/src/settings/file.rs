//! One settings file. A key that is not here is ignored.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use crate::{
    Mode,
    hooks::HookSettings,
    skills::Visibility,
    tools::{SandboxSettings, ServerPattern},
};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", expecting = "an object of settings")]
pub(crate) struct SettingsFile {
    /// People write numbers and booleans here too.
    pub env: BTreeMap<String, Value>,
    pub model: Option<String>,
    pub agent: Option<String>,
    pub auto_compact_enabled: Option<bool>,
    pub cleanup_period_days: Option<u32>,
    pub disable_skill_shell_execution: bool,
    pub skill_listing_budget_fraction: Option<f64>,
    pub skill_listing_max_desc_chars: Option<usize>,
    pub skill_overrides: BTreeMap<String, Visibility>,
    pub always_thinking_enabled: Option<bool>,
    pub permissions: PermissionSettings,
    pub hooks: HookSettings,
    pub disable_all_hooks: Option<bool>,
    pub sandbox: SandboxSettings,
    pub disabled_mcpjson_servers: Vec<String>,
    pub allowed_mcp_servers: Option<Vec<ServerPattern>>,
    pub denied_mcp_servers: Vec<ServerPattern>,
    pub claude_md_excludes: Vec<String>,
    pub auto_memory_enabled: Option<bool>,
    pub include_git_instructions: Option<bool>,
    pub allow_managed_hooks_only: bool,
    pub allow_managed_permission_rules_only: bool,
}

#[derive(Default, Deserialize)]
#[serde(
    default,
    rename_all = "camelCase",
    expecting = "an object with lists of rules"
)]
pub(crate) struct PermissionSettings {
    pub allow: Vec<String>,
    pub ask: Vec<String>,
    pub deny: Vec<String>,
    pub default_mode: Option<Mode>,
    pub additional_directories: Vec<String>,
    pub disable_bypass_permissions_mode: Option<Disable>,
    pub disable_auto_mode: Option<Disable>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Disable {
    Disable,
}

impl SettingsFile {
    /// The part that only takes away, and so holds without trust. A new key needs trust unless it
    /// is named here.
    pub fn restrictions(self) -> Self {
        Self {
            permissions: PermissionSettings {
                allow: Vec::new(),
                default_mode: None,
                additional_directories: Vec::new(),
                ..self.permissions
            },
            sandbox: self.sandbox.restrictions(),
            disable_skill_shell_execution: self.disable_skill_shell_execution,
            disabled_mcpjson_servers: self.disabled_mcpjson_servers,
            allowed_mcp_servers: self.allowed_mcp_servers,
            denied_mcp_servers: self.denied_mcp_servers,
            claude_md_excludes: self.claude_md_excludes,
            auto_memory_enabled: self.auto_memory_enabled.filter(|is_on| !is_on),
            include_git_instructions: self.include_git_instructions.filter(|is_on| !is_on),
            ..Self::default()
        }
    }

    /// Whether a person would miss anything that trust would add.
    pub fn needs_trust(&self) -> bool {
        let permissions = &self.permissions;
        !(self.env.is_empty()
            && self.model.is_none()
            && self.agent.is_none()
            && self.hooks.is_empty()
            && permissions.allow.is_empty()
            && permissions.default_mode.is_none()
            && permissions.additional_directories.is_empty())
    }
}
