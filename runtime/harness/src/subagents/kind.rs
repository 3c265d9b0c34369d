//! A kind of subagent, and the file that defines one.

use std::{collections::BTreeMap, sync::Arc};

use modhost_policy::{Breadth, FileError};
use serde::Deserialize;

use crate::{
    Mode,
    context::{Level, front_matter::List},
    hooks::{Hook, HookSettings},
    library::{Definition, Found, Origin, Why},
    permissions::Rule,
    tools::McpConfig,
};

/// A kind of subagent.
pub struct Kind {
    /// What the Agent tool, `@agent-NAME` and `--agent` take.
    pub name: String,
    /// When to use it, on one line.
    pub description: String,
    /// Where it is from.
    pub origin: Origin,
    /// The model that it asks for.
    pub model: Option<String>,
    pub(crate) prompt: String,
    /// `tools`
    pub(super) only: Option<Vec<Rule>>,
    /// The `tools` of the user's kind that it shadows without trust.
    pub(super) bounds: Option<Vec<Rule>>,
    pub(super) deny: Vec<Rule>,
    pub(crate) mode: Option<Mode>,
    pub(super) most_requests: Option<u32>,
    pub(crate) skills: Vec<String>,
    pub(super) memory: Option<MemoryScope>,
    /// With none, a server is the session's of that name.
    pub(super) servers: BTreeMap<String, Option<McpConfig>>,
    pub(super) hooks: Vec<Arc<Hook>>,
    pub(super) is_background: bool,
    pub(super) is_isolated: bool,
    pub(super) is_trusted: bool,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum MemoryScope {
    User,
    Project,
    Local,
}

#[derive(Clone, Copy, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(super) enum Isolation {
    Worktree,
}

/// A key that is not here is ignored.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct FrontMatter {
    name: Option<String>,
    description: Option<String>,
    tools: Option<List>,
    disallowed_tools: Option<List>,
    model: Option<String>,
    permission_mode: Option<Mode>,
    max_turns: Option<u32>,
    skills: Option<List>,
    memory: Option<MemoryScope>,
    mcp_servers: Option<Servers>,
    hooks: Option<HookSettings>,
    background: Option<bool>,
    isolation: Option<Isolation>,
}

#[derive(Deserialize)]
#[serde(
    untagged,
    expecting = "mcpServers takes names of servers, or a table for each as in .mcp.json"
)]
enum Servers {
    Named(List),
    Defined(BTreeMap<String, McpConfig>),
    Several(Vec<Servers>),
}

impl Servers {
    fn flatten(self) -> Vec<(String, Option<McpConfig>)> {
        match self {
            Self::Named(names) => names.0.into_iter().map(|name| (name, None)).collect(),
            Self::Defined(all) => all
                .into_iter()
                .map(|(name, config)| (name, Some(config)))
                .collect(),
            Self::Several(all) => all.into_iter().flat_map(Self::flatten).collect(),
        }
    }
}

impl Kind {
    pub(super) fn new(name: &str, description: &str, prompt: &str) -> Self {
        Self {
            name: name.to_owned(),
            description: description.split_whitespace().collect::<Vec<_>>().join(" "),
            origin: Origin {
                level: Level::BuiltIn,
                path: None,
                withheld: None,
            },
            model: None,
            prompt: prompt.trim().to_owned(),
            only: None,
            bounds: None,
            deny: Vec::new(),
            mode: None,
            most_requests: None,
            skills: Vec::new(),
            memory: None,
            servers: BTreeMap::new(),
            hooks: Vec::new(),
            is_background: false,
            is_isolated: false,
            is_trusted: true,
        }
    }
}

impl Definition for Kind {
    fn parse(found: &mut Found<'_>) -> Result<Self, Why> {
        let front: FrontMatter = found.file.front_matter()?;
        let (name, description) = match (front.name, front.description) {
            (None, None) if found.file.value_on_line("name").is_some() => {
                let error = found.file.error("name", "the front matter has no start");
                return Err(error.with_cure("add a line of `---` before it").into());
            }
            (None, None) => {
                return Err(Why::Skipped(
                    "it has no name or description, and is taken for a note",
                ));
            }
            (Some(name), Some(description)) if is_name(&name) => (name, description),
            (Some(_), Some(_)) => {
                let problem = "a name begins with a letter, a digit or `_`, and has no `/` or `:`";
                return Err(found.file.error("name", problem).into());
            }
            (None, _) => {
                return Err(found
                    .file
                    .error("description", "a subagent needs a `name` too")
                    .into());
            }
            (_, None) => {
                return Err(found
                    .file
                    .error("name", "a subagent needs a `description` too")
                    .into());
            }
        };
        let denied = Found::rule_texts(front.disallowed_tools);
        let deny = Rule::restrictions(&denied, found.anchor(), found.places);
        let servers = front.mcp_servers.map(Servers::flatten).unwrap_or_default();
        let (named, defined): (Vec<_>, Vec<_>) = servers
            .into_iter()
            .partition(|(_, config)| config.is_none());
        let defined = found.grant(
            "mcpServers",
            Some(defined).filter(|defined| !defined.is_empty()),
        );
        Ok(Self {
            model: found.model(front.model),
            only: front.tools.map(|tools| only(tools, found)).transpose()?,
            deny: deny.map_err(|problem| found.file.error("disallowedTools", problem))?,
            mode: mode(front.permission_mode, found),
            most_requests: front.max_turns.filter(|&most| most > 0),
            skills: front.skills.unwrap_or_default().0,
            memory: found.grant("memory", front.memory),
            servers: named
                .into_iter()
                .chain(defined.unwrap_or_default())
                .collect(),
            hooks: found.hooks(front.hooks.map(HookSettings::with_stop_for_subagents))?,
            is_background: front.background == Some(true),
            is_isolated: front.isolation.is_some(),
            is_trusted: found.is_trusted(),
            origin: found.origin(),
            ..Self::new(&name, &description, found.file.body())
        })
    }

    fn name(&self) -> &str {
        &self.name
    }

    /// A project cannot lift the user's limits by taking a name.
    fn shadow(&mut self, weaker: Self) {
        let plans = weaker.mode == Some(Mode::Plan);
        let has_limits = plans || weaker.only.is_some() || !weaker.deny.is_empty();
        if self.is_trusted || weaker.origin.level != Level::User || !has_limits {
            return;
        }
        self.bounds = self.bounds.take().or(weaker.only);
        self.deny.extend(weaker.deny);
        if plans {
            self.mode = weaker.mode;
        }
        let notice = format!(
            "it takes the place of your own `{}` and is not trusted, so the limits of yours still hold. Rename one to keep them apart.",
            self.name
        );
        self.origin.withheld = Some(match self.origin.withheld.take() {
            Some(earlier) => format!("{earlier} Also, {notice}"),
            None => notice,
        });
    }
}

/// It also names the folder of its memory.
fn is_name(name: &str) -> bool {
    name.starts_with(|first: char| first.is_alphanumeric() || first == '_')
        && !name.contains(|letter: char| "/:".contains(letter) || letter.is_control())
}

fn only(tools: List, found: &Found<'_>) -> Result<Vec<Rule>, FileError> {
    let rule = |text: &String| Rule::new(text, found.anchor(), found.places, Breadth::Narrow);
    let rules: Result<_, _> = Found::rule_texts(Some(tools)).iter().map(rule).collect();
    rules.map_err(|problem| found.file.error("tools", problem))
}

/// Only plan mode needs no trust: any other could take the place of the person's plan mode.
fn mode(asked: Option<Mode>, found: &mut Found<'_>) -> Option<Mode> {
    match asked? {
        Mode::BypassPermissions if found.level.needs_trust() => {
            found.flaw(
                "permissionMode",
                "a project cannot choose bypassPermissions",
            );
            None
        }
        Mode::Default => None,
        Mode::Plan => asked,
        _ => found.grant("permissionMode", asked),
    }
}
