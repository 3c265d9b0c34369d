//! `Agent`: the model starts a subagent, of a kind that it has been told of.

use async_trait::async_trait;
use modhost_protocol::ToolCall;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::{GENERAL_PURPOSE, Kind, Order, kind::Isolation};
use crate::{
    Agent,
    context::Source,
    library::Roster,
    tools::{Builtin, Nature, Output},
};

const HEADING: &str = "You can start these kinds of subagent with the Agent tool:";

pub(crate) struct AgentTool;

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Input {
    /// The task in a few words, for the person.
    #[serde(default)]
    description: String,
    /// The whole task, and what to answer with. The subagent knows nothing else of this conversation.
    prompt: String,
    /// One of the kinds that were listed to you: general-purpose unless given.
    subagent_type: Option<String>,
    /// opus, sonnet or haiku, in place of the kind's own model.
    model: Option<String>,
    /// Whether to go on without waiting. You are told when it ends.
    #[serde(default)]
    run_in_background: bool,
    /// Gives it a git worktree of its own, which holds the last commit.
    isolation: Option<Isolation>,
}

impl Builtin for AgentTool {
    const NAME: &str = "Agent";
    const DESCRIPTION: &str = "Gives a task to a subagent, which works in a context of its own and \
        returns only its answer. Use one when a kind's description fits, or when the work would fill \
        your context with what you will not need. Several calls in one reply run side by side. The \
        person does not see the answer.";
    const NATURE: Nature = Nature::Delegates;
    const TEXT_AT: &[&str] = &["/content/0/text"];
    type Input = Input;

    async fn run(&self, input: Input, agent: &Agent) -> Result<Output, String> {
        if input.prompt.trim().is_empty() {
            return Err("The prompt is empty.".to_owned());
        }
        let kind = input.subagent_type.as_deref().unwrap_or(GENERAL_PURPOSE);
        let order = Order {
            description: input.description,
            prompt: input.prompt,
            // The model does not choose who gets the person's work.
            model: input.model.filter(|name| !name.contains('/')),
            is_background: input.run_in_background,
            is_isolated: input.isolation.is_some(),
            ..Order::for_kind(agent.harness(), kind)?
        };
        agent.delegate(order).await
    }
}

impl Kind {
    /// Whether a deny rule keeps it from being started, and so from being listed.
    pub(crate) fn is_denied(&self, permissions: &crate::Permissions) -> bool {
        permissions.denial(&call_for(&self.name)).is_some()
    }

    /// What the model reads of some kinds.
    pub fn listing<'a>(kinds: impl IntoIterator<Item = &'a Self>) -> String {
        let lines = kinds
            .into_iter()
            .map(|kind| Roster::line(&kind.name, &kind.description));
        [HEADING.to_owned()].into_iter().chain(lines).collect()
    }
}

/// The call that would start a kind, for rules to be held against.
pub(super) fn call_for(kind: &str) -> ToolCall {
    ToolCall::new(AgentTool::NAME, json!({ "subagent_type": kind }), "/")
}

/// Tells the main agent of each kind that it may start.
pub(crate) struct KindList(Roster);

impl Default for KindList {
    fn default() -> Self {
        Self(Roster::new(HEADING))
    }
}

#[async_trait]
impl Source for KindList {
    async fn opening(&self, _: &Agent) -> Vec<String> {
        self.0.forget();
        Vec::new()
    }

    async fn before_request(&self, agent: &Agent) -> Vec<String> {
        let kinds = agent.harness().kinds();
        let all = || kinds.usable.iter().map(|kind| &**kind);
        let new = self.0.take_new(agent, all().map(|kind| kind.name.as_str()));
        let may_start = |kind: &&Kind| !kind.is_denied(&agent.permissions());
        let new: Vec<_> = all()
            .filter(|kind| new.contains(kind.name.as_str()))
            .filter(may_start)
            .collect();
        Vec::from_iter((!new.is_empty()).then(|| Kind::listing(new)))
    }
}
