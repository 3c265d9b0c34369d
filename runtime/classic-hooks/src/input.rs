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
    /// The person is about to be asked whether a tool may run.
    PermissionRequest(ToolUse),
    /// A tool succeeded.
    PostToolUse {
        /// The call.
        #[serde(flatten)]
        call: ToolUse,
        /// Its result, in the tool's own shape.
        #[serde(default)]
        tool_response: Value,
        /// How long it ran.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        duration_ms: Option<u64>,
    },
    /// A tool failed.
    PostToolUseFailure {
        /// The call.
        #[serde(flatten)]
        call: ToolUse,
        /// What the model reads.
        #[serde(default)]
        error: String,
        /// Whether it was stopped.
        #[serde(default)]
        is_interrupt: bool,
        /// How long it ran.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        duration_ms: Option<u64>,
    },
    /// The session begins.
    SessionStart {
        /// `startup`, `resume`, `clear` or `compact`.
        #[serde(default)]
        source: String,
        /// The model's name.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        model: Option<String>,
    },
    /// The session ends.
    SessionEnd {
        /// Such as `clear` or `other`.
        #[serde(default)]
        reason: String,
    },
    /// The person sent a prompt.
    UserPromptSubmit {
        /// What they wrote.
        #[serde(default)]
        prompt: String,
    },
    /// The model has finished.
    Stop {
        /// Whether a hook has sent it back already.
        #[serde(default)]
        stop_hook_active: bool,
        /// Its answer.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        last_assistant_message: Option<String>,
    },
    /// A subagent begins. [`Input`] has its id and its kind.
    SubagentStart,
    /// A subagent has finished.
    SubagentStop {
        /// Whether a hook has sent it back already.
        #[serde(default)]
        stop_hook_active: bool,
        /// Where its own conversation is kept.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        agent_transcript_path: Option<String>,
        /// Its answer.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        last_assistant_message: Option<String>,
    },
    /// The conversation is about to be summarised.
    PreCompact {
        /// Who wants that.
        #[serde(default)]
        trigger: Trigger,
        /// What the person typed after `/compact`.
        #[serde(default)]
        custom_instructions: Option<String>,
    },
    /// The conversation has been summarised.
    PostCompact {
        /// Who wanted that.
        #[serde(default)]
        trigger: Trigger,
        /// The summary.
        #[serde(default)]
        compact_summary: String,
    },
    /// The agent wants the person's attention.
    Notification {
        /// What for.
        #[serde(default)]
        message: String,
        /// Such as `permission_prompt`.
        #[serde(default)]
        notification_type: String,
    },
    /// A task is about to be added to the list.
    TaskCreated {
        /// Its id.
        #[serde(default)]
        task_id: String,
        /// Its title.
        #[serde(default)]
        task_subject: String,
        /// Its details.
        #[serde(default)]
        task_description: String,
    },
    /// A watched file changed.
    FileChanged {
        /// Its absolute path.
        #[serde(default)]
        file_path: String,
        /// `add`, `change` or `unlink`.
        #[serde(default)]
        event: String,
    },
    /// The working folder changed.
    CwdChanged {
        /// From where.
        #[serde(default)]
        old_cwd: String,
        /// To where.
        #[serde(default)]
        new_cwd: String,
    },
    /// A CLAUDE.md, a rule or an import is sent to the model.
    InstructionsLoaded {
        /// Its absolute path.
        #[serde(default)]
        file_path: String,
        /// `Managed`, `User`, `Project` or `Local`.
        #[serde(default)]
        memory_type: String,
        /// `session_start`, `nested_traversal`, `path_glob_match`, `include` or `compact`.
        #[serde(default)]
        load_reason: String,
        /// A rule's `paths`.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        globs: Vec<String>,
        /// The file whose reading brought it in.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        trigger_file_path: Option<String>,
        /// The file that imports it.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        parent_file_path: Option<String>,
    },
    /// An event that is not typed here.
    #[serde(other)]
    Other,
}

impl HookEvent {
    /// Its name, as settings have it.
    pub fn name(&self) -> &'static str {
        match self {
            Self::PreToolUse(_) => "PreToolUse",
            Self::PermissionRequest(_) => "PermissionRequest",
            Self::PostToolUse { .. } => "PostToolUse",
            Self::PostToolUseFailure { .. } => "PostToolUseFailure",
            Self::SessionStart { .. } => "SessionStart",
            Self::SessionEnd { .. } => "SessionEnd",
            Self::UserPromptSubmit { .. } => "UserPromptSubmit",
            Self::Stop { .. } => "Stop",
            Self::SubagentStart => "SubagentStart",
            Self::SubagentStop { .. } => "SubagentStop",
            Self::PreCompact { .. } => "PreCompact",
            Self::PostCompact { .. } => "PostCompact",
            Self::Notification { .. } => "Notification",
            Self::TaskCreated { .. } => "TaskCreated",
            Self::FileChanged { .. } => "FileChanged",
            Self::CwdChanged { .. } => "CwdChanged",
            Self::InstructionsLoaded { .. } => "InstructionsLoaded",
            Self::Other => "Other",
        }
    }

    /// The tool call that it is about, if it is about one.
    pub fn call(&self) -> Option<&ToolUse> {
        match self {
            Self::PreToolUse(call)
            | Self::PermissionRequest(call)
            | Self::PostToolUse { call, .. }
            | Self::PostToolUseFailure { call, .. } => Some(call),
            _ => None,
        }
    }

    /// What a `matcher` is held against, given the `agent_type`. With none, every matcher fits.
    pub fn subject<'a>(&'a self, agent_type: Option<&'a str>) -> Option<&'a str> {
        match self {
            Self::SubagentStart | Self::SubagentStop { .. } => agent_type,
            Self::PreCompact { trigger, .. } | Self::PostCompact { trigger, .. } => {
                Some(match trigger {
                    Trigger::Manual => "manual",
                    Trigger::Auto => "auto",
                })
            }
            Self::SessionStart { source, .. } => Some(source),
            Self::SessionEnd { reason } => Some(reason),
            Self::Notification {
                notification_type, ..
            } => Some(notification_type),
            Self::InstructionsLoaded { load_reason, .. } => Some(load_reason),
            Self::FileChanged { file_path, .. } => file_path.rsplit('/').next(),
            _ => self.call().map(|call| call.tool_name.as_str()),
        }
    }
}

/// What starts a compaction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Trigger {
    /// `/compact`
    Manual,
    /// The window is nearly full.
    #[default]
    #[serde(other)]
    Auto,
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
