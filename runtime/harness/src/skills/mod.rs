//! Skills and commands: text that is loaded when the person types its name, or the model picks it.

mod listing;
mod load;
mod quoting;
mod template;
mod tool;

use std::path::{Path, PathBuf};

pub(crate) use listing::SkillList;
pub use listing::{Listed, Listing};
pub(crate) use load::{Used, returning};
use modhost_policy::FileError;
use serde::Deserialize;
pub(crate) use tool::SkillTool;

use crate::{
    agent::Loan,
    context::{Globs, front_matter::List},
    hooks::HookSettings,
    library::{Definition, Found, Origin, Why},
    permissions::Rule,
    subagents::GENERAL_PURPOSE,
};

/// A skill, or a file in `commands`.
pub struct Skill {
    /// What is typed after the slash.
    pub name: String,
    /// On one line, with `when_to_use`.
    pub description: String,
    /// What its arguments are, such as `[issue]`.
    pub hint: Option<String>,
    /// Where it is from.
    pub origin: Origin,
    /// Whether the person can type it.
    pub is_for_person: bool,
    /// Whether the model is told of it, and can load it.
    pub is_for_model: bool,
    /// If they are selective, the model is told of it once it touches such a file.
    pub paths: Globs,
    is_name_only: bool,
    body: String,
    folder: PathBuf,
    /// False for a command, whose folder is not its own.
    has_own_folder: bool,
    arguments: Vec<String>,
    may_run_commands: bool,
    fork: Option<Fork>,
    loan: Loan,
}

/// `context: fork`
struct Fork {
    kind: String,
    is_background: bool,
}

/// A value of the setting `skillOverrides`.
#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Visibility {
    On,
    NameOnly,
    UserInvocableOnly,
    Off,
}

/// A key that is not here is ignored. So is `name`: the path gives that.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct FrontMatter {
    description: Option<String>,
    #[serde(rename = "when_to_use")]
    when_to_use: Option<String>,
    argument_hint: Option<String>,
    arguments: Option<List>,
    disable_model_invocation: Option<bool>,
    user_invocable: Option<bool>,
    allowed_tools: Option<List>,
    disallowed_tools: Option<List>,
    model: Option<String>,
    context: Option<String>,
    agent: Option<String>,
    background: Option<bool>,
    hooks: Option<HookSettings>,
    paths: Option<List>,
}

impl Skill {
    pub(crate) fn restrict(&mut self, visibility: Visibility) -> Result<(), Why> {
        match visibility {
            Visibility::On => {}
            Visibility::NameOnly => self.is_name_only = true,
            Visibility::UserInvocableOnly => self.is_for_model = false,
            Visibility::Off => return Err(Why::Skipped("skillOverrides switches it off")),
        }
        Ok(())
    }

    /// Whether loading it spares calls approval, or adds hooks.
    fn grants(&self) -> bool {
        !self.loan.allow.is_empty() || !self.loan.hooks.is_empty()
    }
}

impl Definition for Skill {
    fn parse(found: &mut Found<'_>) -> Result<Self, Why> {
        let mut front: FrontMatter = found.file.front_matter()?;
        let (body, path) = (found.file.body().trim().to_owned(), found.file.path());
        let has_own_folder = path.ends_with("SKILL.md");
        let folder = path.parent().unwrap_or(path).to_owned();
        let loan = loan(found, &mut front, &folder)?;
        let paths = Globs::new(front.paths.filter(|_| has_own_folder).unwrap_or_default().0);
        let first_line = || {
            body.lines()
                .next()
                .unwrap_or_default()
                .trim_start_matches('#')
        };
        let description = front.description.as_deref().unwrap_or_else(first_line);
        let words = description.split_whitespace();
        let words = words.chain(
            front
                .when_to_use
                .iter()
                .flat_map(|text| text.split_whitespace()),
        );
        Ok(Self {
            name: found.name.clone(),
            description: words.collect::<Vec<_>>().join(" "),
            hint: front.argument_hint,
            is_for_person: front.user_invocable != Some(false),
            is_for_model: front.disable_model_invocation != Some(true),
            is_name_only: false,
            arguments: Found::rule_texts(front.arguments),
            may_run_commands: template::has_commands(&body) && found.may_run_commands(),
            fork: front
                .context
                .is_some_and(|context| context.eq_ignore_ascii_case("fork"))
                .then(|| Fork {
                    kind: front.agent.unwrap_or_else(|| GENERAL_PURPOSE.to_owned()),
                    is_background: front.background != Some(false),
                }),
            origin: found.origin(),
            paths,
            body,
            folder,
            has_own_folder,
            loan,
        })
    }

    fn name(&self) -> &str {
        &self.name
    }
}

/// A rule that would allow and cannot be read is skipped. One that would restrict is an error.
fn loan(found: &mut Found<'_>, front: &mut FrontMatter, folder: &Path) -> Result<Loan, FileError> {
    let asked = front.allowed_tools.take().filter(|list| !list.0.is_empty());
    let mut allow = Vec::new();
    for text in Found::rule_texts(found.grant("allowed-tools", asked)) {
        let text = text
            .replace("${CLAUDE_SKILL_DIR}", &folder.to_string_lossy())
            .replace(
                "${CLAUDE_PROJECT_DIR}",
                &found.places.claude_project().to_string_lossy(),
            );
        match Rule::allowance(&text, found.anchor(), found.places) {
            Ok(rule) => allow.push(rule),
            Err(problem) => found.flaw("allowed-tools", problem),
        }
    }
    let denied = Found::rule_texts(front.disallowed_tools.take());
    let deny = Rule::restrictions(&denied, found.anchor(), found.places);
    Ok(Loan {
        allow,
        deny: deny.map_err(|problem| found.file.error("disallowed-tools", problem))?,
        model: found.model(front.model.take()),
        readable: Vec::new(),
        hooks: found.hooks(front.hooks.take())?,
    })
}
