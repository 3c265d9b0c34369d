//! What a hook reads.

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// What a hook gets on standard input.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Input {
    /// The session's id.
    #[serde(default)]
    pub session_id: String,
    /// Where the conversation is kept.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub transcript_path: Option<String>,
    /// The agent's working folder.
    #[serde(default)]
    pub cwd: String,
    /// Such as `default` or `plan`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub permission_mode: Option<String>,
    /// The subagent's id, within a subagent.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub agent_id: Option<String>,
    /// The subagent's kind, within a subagent.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub agent_type: Option<String>,
    /// What happened.
    #[serde(flatten)]
    pub event: HookEvent,
}

/// What happened, by `hook_event_name`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "hook_event_name")]
pub enum HookEvent {
    /// A tool is about to run.
    PreToolUse(ToolUse),
    /// An event that is not typed here.
    #[serde(other)]
    Other,
}

/// A tool call.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ToolUse {
    /// Such as `Bash`.
    pub tool_name: String,
    /// The tool's input.
    pub tool_input: Value,
    /// What pairs the events of one call.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub tool_use_id: String,
}
