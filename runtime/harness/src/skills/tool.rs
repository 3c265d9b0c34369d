//! `Skill`: the model loads a skill.

use modhost_protocol::ToolCall;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Skill, Used};
use crate::{
    Agent, Permissions,
    tools::{Builtin, Nature, Output},
};

pub(crate) struct SkillTool;

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Input {
    /// The skill's name, as it is listed.
    skill: String,
    /// Its arguments, as a person would type them after its name.
    args: Option<String>,
}

impl Skill {
    /// The call that would load it, for rules to be held against.
    pub(super) fn call(&self) -> ToolCall {
        ToolCall::new(SkillTool::NAME, json!({ "skill": self.name }), "/")
    }

    /// Whether the model may not load it, and so is not told of it.
    pub(crate) fn is_denied(&self, permissions: &Permissions) -> bool {
        permissions.denial(&self.call()).is_some()
    }
}

impl Builtin for SkillTool {
    const NAME: &str = "Skill";
    const DESCRIPTION: &str = "Loads a skill: instructions for one kind of task. When a listed \
        skill fits your task, load it before you begin. Use only names that were listed to you.";
    const NATURE: Nature = Nature::Organises;
    type Input = Input;

    /// The model does not widen its own permissions unasked.
    fn nature_of(input: &Value, agent: &Agent) -> Nature {
        let name = input["skill"]
            .as_str()
            .unwrap_or_default()
            .trim_start_matches('/');
        match agent.harness().skills().get(name) {
            Some(skill) if skill.is_for_model && skill.grants() => Nature::Acts,
            _ => Self::NATURE,
        }
    }

    async fn run(&self, input: Input, agent: &Agent) -> Result<Output, String> {
        let (name, skills) = (
            input.skill.trim_start_matches('/'),
            agent.harness().skills(),
        );
        let skill = skills.get(name).ok_or_else(|| skills.lack("skill", name))?;
        if !skill.is_for_model {
            return Err(format!(
                "Only the person can start the skill {name}. Do not do its work by other means."
            ));
        }
        match agent
            .use_skill(skill, input.args.unwrap_or_default().trim(), false)
            .await
        {
            Ok(Used::Here(notes)) => {
                // A result is data. What the model is to follow comes beside it.
                agent.inbox().post(notes);
                let details = json!({ "success": true, "commandName": name });
                Ok(Output::ok(format!("Loaded the skill {name}."), details))
            }
            Ok(Used::Apart(output)) => Ok(output),
            Err(problem) => Err(format!("The skill {name} was not loaded. {problem}")),
        }
    }
}
