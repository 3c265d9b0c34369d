//! Loading a skill into a conversation, and bringing it back after a summary.

use std::collections::HashSet;

use modhost_policy::real_path;
use serde_json::json;
use tokio_util::sync::CancellationToken;

use super::{
    Skill, quoting,
    template::{self, Piece, Values},
};
use crate::{
    Agent, Block, Conversation, Role, ToolUse,
    agent::Loan,
    context::{Level, tokens},
    subagents::Order,
    tools::Output,
};

/// A reminder that holds a skill has one of these, the skill's name, and an empty line. That is how
/// the skills in use are known, in a session that goes on too.
const LOADED: &str = "Follow the skill ";
const RETURNED: &str = "You loaded this skill earlier, and it still holds: ";

const MOST_TOKENS_EACH: usize = 5000;
const MOST_TOKENS_IN_ALL: usize = 25_000;
const CUT: &str = "\n[The rest is cut. Load the skill again for all of it.]";

/// What came of using a skill.
pub(crate) enum Used {
    /// The model is to be told this.
    Here(Vec<String>),
    /// A subagent took it.
    Apart(Output),
}

impl Agent {
    /// Runs a skill's commands, and takes on what it grants. If that fails, it grants nothing.
    /// `is_typed` says that the person asked for it.
    pub(crate) async fn use_skill(
        &self,
        skill: &Skill,
        arguments: &str,
        is_typed: bool,
    ) -> Result<Used, String> {
        let harness = self.harness();
        let is_managed = skill.origin.level == Level::Managed;
        let mut loan = skill.loan.clone();
        loan.allow
            .retain(|_| harness.permissions.takes_rules_of(is_managed));
        loan.hooks
            .retain(|_| harness.hooks.runs.those_of(is_managed));
        loan.model
            .take_if(|name| !harness.models.suits(name, &self.model_name()));
        if let Some(Err(error)) = loan.model.as_ref().map(|name| harness.models.get(name)) {
            return Err(error.to_string());
        }
        let model = loan.model.clone();
        let lent = self.lend(loan);
        let (text, notes) = self.render(skill, arguments).await?;
        let Some(fork) = &skill.fork else {
            lent.keep();
            return Ok(Used::Here(
                [self.unless_loaded(skill, &text)]
                    .into_iter()
                    .chain(notes)
                    .collect(),
            ));
        };
        let order = Order {
            description: format!("/{}", skill.name),
            prompt: [text]
                .into_iter()
                .chain(notes)
                .collect::<Vec<_>>()
                .join("\n\n"),
            model,
            is_typed,
            // With no one to go on talking to, there is nothing to gain.
            is_background: fork.is_background && harness.frontend.person().is_some(),
            ..Order::for_kind(harness, &fork.kind)?
        };
        Ok(Used::Apart(self.delegate(order).await?))
    }

    /// Gives an agent the skills that its file names. They grant nothing, since no one approved that.
    pub(crate) async fn preload_skills(&self, names: &[String]) {
        let skills = self.harness().skills();
        for name in names {
            let rendered = match skills.get(name) {
                Some(skill) if self.may_not_preload(skill) => {
                    Err("A deny rule forbids it.".to_owned())
                }
                Some(skill) if skill.is_for_model => self.render(skill, "").await,
                Some(_) => Err("It has disable-model-invocation.".to_owned()),
                None => Err(skills.lack("skill", name)),
            };
            match rendered {
                Ok((text, notes)) => self
                    .inbox()
                    .post([reminder(LOADED, name, &text)].into_iter().chain(notes)),
                Err(problem) => {
                    self.notice(format!("the skill `{name}` is not preloaded. {problem}"))
                }
            }
        }
    }

    /// A kind that goes without the Skill tool still gets the skills that it names.
    fn may_not_preload(&self, skill: &Skill) -> bool {
        let call = skill.call();
        self.harness().permissions.denial_by_rule(&call).is_some()
            || self.permissions().denies_by_name(&call)
    }

    fn unless_loaded(&self, skill: &Skill, text: &str) -> String {
        let loaded = reminder(LOADED, &skill.name, text);
        let is_there = self
            .conversation()
            .reminders()
            .any(|earlier| earlier == loaded);
        match is_there {
            true => format!("The skill {} is loaded above. Follow it again.", skill.name),
            false => loaded,
        }
    }

    /// A skill's text, and what its calls add for the model.
    async fn render(
        &self,
        skill: &Skill,
        arguments: &str,
    ) -> Result<(String, Vec<String>), String> {
        let harness = self.harness();
        harness.tell_of_withheld(&skill.origin);
        let (folder, project) = (
            skill.folder.to_string_lossy(),
            harness.places.claude_project().to_string_lossy(),
        );
        let variables = [
            ("CLAUDE_SKILL_DIR", &*folder),
            ("CLAUDE_PROJECT_DIR", &*project),
            ("CLAUDE_SESSION_ID", harness.session_id()),
        ];
        let values = Values::new(arguments, &skill.arguments, &variables);
        let (mut text, mut prose, mut notes) = (String::new(), String::new(), Vec::new());
        if skill.has_own_folder {
            text = format!("Its other files are in {folder}.\n\n");
            self.open_folder_of(skill);
        }
        for piece in template::pieces(&skill.body) {
            match piece {
                Piece::Text(template) => {
                    let filled = values.in_text(template);
                    text.push_str(&filled);
                    prose.push_str(&filled);
                }
                Piece::Command(template) if self.runs_commands_of(skill) => {
                    let command = quoting::command(template, &values)?;
                    text.push_str(&self.output_of(&command, &mut notes).await?);
                }
                Piece::Command(_) => text.push_str("[A command here was not run.]"),
            }
        }
        if !arguments.is_empty() && !values.are_used_by(&skill.body) {
            text.extend(["\n\nARGUMENTS: ", arguments]);
            prose.extend([" ", arguments]);
        }
        notes.extend(self.attach_mentioned(&prose).await.notes);
        Ok((text, notes))
    }

    /// A project's skills can be read where they lie. Their folders are not opened, since one may be
    /// a link to anywhere.
    fn open_folder_of(&self, skill: &Skill) {
        let folder = real_path(&skill.folder);
        let is_own = matches!(skill.origin.level, Level::Managed | Level::User)
            || skill.origin.level == Level::Mod && folder == skill.folder;
        if is_own && !self.loan().readable.contains(&folder) {
            let readable = vec![folder];
            self.lend(Loan {
                readable,
                ..Loan::default()
            })
            .keep();
        }
    }

    fn runs_commands_of(&self, skill: &Skill) -> bool {
        let mut layers = self.harness().settings.layers();
        let is_disabled = layers.any(|layer| layer.file.disable_skill_shell_execution);
        skill.may_run_commands && (!is_disabled || skill.origin.level == Level::Managed)
    }

    /// It goes down the one path, like a call of the model's. Dropping the future stops it.
    async fn output_of(&self, command: &str, notes: &mut Vec<String>) -> Result<String, String> {
        let request = ToolUse::new("Bash", json!({ "command": command }));
        let called = self.call(&request, &CancellationToken::new()).await;
        notes.extend(called.notes);
        match (called.result.is_ok(), called.halt) {
            (true, None) => Ok(called.result.text),
            (true, Some(why)) => Err(why),
            (false, _) => Err(format!(
                "Its command `{command}` failed. {}",
                called.result.text
            )),
        }
    }
}

fn reminder(opening: &str, name: &str, text: &str) -> String {
    format!("{opening}{name}\n\n{text}")
}

/// The skills that a summary of all but the last `kept` messages would take away, newest first, as
/// far as they fit.
pub(crate) fn returning(
    conversation: &Conversation,
    kept: usize,
    most_tokens: usize,
) -> Vec<String> {
    let newest_first = conversation.messages().iter().rev().enumerate();
    let told = newest_first.filter(|(_, message)| message.role() == Role::User);
    let loaded = told.flat_map(|(age, message)| {
        let texts = message
            .content()
            .iter()
            .rev()
            .filter_map(Block::as_reminder);
        texts.filter_map(move |text| Some((age < kept, text.strip_prefix(LOADED)?)))
    });
    // An earlier summary put these newest first already.
    let returned = conversation
        .reminders()
        .filter_map(|text| Some((false, text.strip_prefix(RETURNED)?)));

    let (mut names, mut skills) = (HashSet::new(), Vec::new());
    let mut left = most_tokens.min(MOST_TOKENS_IN_ALL);
    let most_each = left.min(MOST_TOKENS_EACH);
    for (stays, skill) in loaded.chain(returned) {
        let (name, whole) = skill.split_once("\n\n").unwrap_or((skill, ""));
        if !names.insert(name) || stays {
            continue;
        }
        let text = tokens::cut(whole, most_each);
        let Some(rest) = left.checked_sub(tokens::estimate(text)) else {
            break;
        };
        left = rest;
        skills
            .push(reminder(RETURNED, name, text) + if text.len() < whole.len() { CUT } else { "" });
    }
    skills
}
