//! One permission rule: `Tool`, or `Tool(what)`.

use std::path::{Path, PathBuf};

use modhost_policy::{Breadth, PathRule, split_rule};
use modhost_protocol::ToolCall;
use serde_json::Value;

use super::{
    effects::{Access, Effects, Touch},
    pattern::{CommandPattern, Fit, wildcard},
    target::Target,
};
use crate::{Places, subagents::GENERAL_PURPOSE};

#[derive(Clone, Debug)]
pub(crate) struct Rule {
    pub text: String,
    tool: String,
    /// What is in its brackets.
    detail: Option<String>,
    reach: Reach,
    /// What later `!` rules take out of its paths.
    exceptions: Vec<PathRule>,
    /// The same, as they were typed.
    excepted: Vec<String>,
}

#[derive(Clone, Debug)]
enum Reach {
    Everything,
    Command(CommandPattern),
    Paths(Access, Vec<PathRule>),
    Domain(String),
    /// Some kinds of subagent, or a skill.
    Names(Vec<CommandPattern>),
    /// The brackets can only hold `parameter:value`.
    Parameter,
}

impl Rule {
    /// `anchor` is the folder that `/` means. A rule that restricts is wide, and errs towards matching.
    pub fn new(
        text: &str,
        anchor: &Path,
        places: &Places,
        breadth: Breadth,
    ) -> Result<Self, String> {
        let (tool, detail) = split_rule(text)
            .ok_or_else(|| format!("`{text}` is no rule: write `Tool` or `Tool(pattern)`"))?;
        let tool = if tool == "Task" { "Agent" } else { tool };
        let paths = |access, pattern| {
            let also = (breadth == Breadth::Wide && places.project != places.start)
                .then_some(&places.project);
            let folders = [&places.start].into_iter().chain(also);
            let rules = folders
                .filter_map(|cwd| PathRule::new(pattern, anchor, cwd, &places.scope, breadth));
            Reach::Paths(access, rules.collect())
        };
        let reach = match (tool, detail) {
            (_, None) => Reach::Everything,
            ("Bash", Some(pattern)) => Reach::Command(CommandPattern::new(pattern)),
            ("Read" | "Glob" | "Grep", Some(pattern)) => paths(Access::Read, pattern),
            ("Edit" | "Write" | "MultiEdit" | "NotebookEdit", Some(pattern)) => {
                paths(Access::Write, pattern)
            }
            ("WebFetch", Some(pattern)) => match pattern.strip_prefix("domain:") {
                Some(domain) => Reach::Domain(domain.trim().trim_end_matches('.').to_lowercase()),
                None if breadth == Breadth::Wide => {
                    let rest = pattern.split_once("://").map_or(pattern, |(_, rest)| rest);
                    let host = rest.split(['/', ':']).next().unwrap_or(rest);
                    Reach::Domain(host.to_lowercase())
                }
                None => {
                    return Err(format!(
                        "`{text}` names no host: write `WebFetch(domain:example.com)`"
                    ));
                }
            },
            ("Agent" | "Skill", Some(names)) => {
                Reach::Names(names.split(',').map(CommandPattern::new).collect())
            }
            _ => Reach::Parameter,
        };
        Ok(Self {
            text: text.to_owned(),
            tool: tool.to_owned(),
            detail: detail.map(str::to_owned),
            reach,
            exceptions: Vec::new(),
            excepted: Vec::new(),
        })
    }

    /// A rule that spares calls approval.
    pub fn allowance(text: &str, anchor: &Path, places: &Places) -> Result<Self, String> {
        let rule = Self::new(text, anchor, places, Breadth::Narrow)?;
        match rule.is_too_wide_to_allow() {
            true => Err(format!("`{text}` is too wide to allow, and is skipped")),
            false => Ok(rule),
        }
    }

    /// The same rule, in other words for whoever is told of it.
    pub fn described_as(self, text: &str) -> Self {
        let text = text.to_owned();
        Self { text, ..self }
    }

    /// One file's list of deny or ask rules. As in gitignore, `Read(!name)` makes an exception to
    /// the rules before it, if they have no anchor.
    pub fn restrictions(
        texts: &[String],
        anchor: &Path,
        places: &Places,
    ) -> Result<Vec<Self>, String> {
        let mut rules: Vec<Self> = Vec::new();
        for text in texts {
            let rule = Self::new(text, anchor, places, Breadth::Wide)?;
            let negated = rule
                .detail
                .as_ref()
                .and_then(|detail| detail.strip_prefix('!'));
            let (&Reach::Paths(access, _), Some(pattern)) = (&rule.reach, negated) else {
                rules.push(rule);
                continue;
            };
            let exception = PathRule::new(
                pattern,
                anchor,
                &places.start,
                &places.scope,
                Breadth::Narrow,
            );
            for earlier in &mut rules {
                let is_anchored = earlier
                    .detail
                    .as_ref()
                    .is_some_and(|own| own.starts_with(['/', '~']));
                if !is_anchored && !earlier.paths(access).is_empty() {
                    earlier.exceptions.extend(exception.clone());
                    earlier.excepted.push(pattern.to_owned());
                }
            }
        }
        Ok(rules)
    }

    /// A skill's or a kind's rule as it would be in another project, if it is about paths.
    pub(super) fn moved_to(&self, places: &Places, breadth: Breadth) -> Option<Self> {
        if !matches!(self.reach, Reach::Paths(..)) {
            return None;
        }
        let Places {
            scope,
            start,
            project,
        } = places;
        let exceptions = self
            .excepted
            .iter()
            .filter_map(|pattern| PathRule::new(pattern, project, start, scope, Breadth::Narrow));
        Some(Self {
            exceptions: exceptions.collect(),
            excepted: self.excepted.clone(),
            ..Self::new(&self.text, project, places, breadth).ok()?
        })
    }

    /// Whether it is about a tool: by its name, by a pattern, or by its MCP server.
    pub fn names(&self, tool: &str) -> bool {
        let of_server = || {
            let server = self
                .tool
                .strip_prefix("mcp__")
                .filter(|server| !server.contains("__"));
            server.is_some()
                && tool
                    .strip_prefix(&self.tool)
                    .is_some_and(|rest| rest.starts_with("__"))
        };
        wildcard(&self.tool, tool) || of_server()
    }

    /// Whether it is about every call of a tool.
    pub fn is_all_of(&self, tool: &str) -> bool {
        matches!(self.reach, Reach::Everything) && self.names(tool)
    }

    /// Whether a `*` in its tool's name goes beyond one MCP server, which is too much to allow.
    fn is_too_wide_to_allow(&self) -> bool {
        let fixed = self.tool.split_once('*').map(|(fixed, _)| fixed);
        fixed.is_some_and(|fixed| {
            !fixed
                .strip_prefix("mcp__")
                .is_some_and(|rest| rest.contains("__"))
        })
    }

    /// How well it fits any part of what a call would do.
    pub fn catches(&self, effects: &Effects) -> Fit {
        let is_named = self.names(&effects.call.tool);
        match &self.reach {
            _ if is_named && self.has_parameter(&effects.call.input) => Fit::Yes,
            Reach::Everything => is_named.into(),
            Reach::Command(pattern)
                if effects
                    .call
                    .command()
                    .is_some_and(|line| pattern.is_line(line)) =>
            {
                Fit::Yes
            }
            Reach::Command(pattern) => {
                let fits = effects
                    .commands
                    .iter()
                    .map(|command| pattern.catches(command));
                fits.max().unwrap_or(Fit::No)
            }
            Reach::Paths(access, _) => {
                let touches = effects
                    .touches
                    .iter()
                    .filter(|touch| touch.access == *access);
                touches
                    .map(|touch| self.catches_file(touch))
                    .max()
                    .unwrap_or(Fit::No)
            }
            Reach::Domain(_) => self.covers_host(effects.host.as_deref()).into(),
            Reach::Names(_) => self.covers_name(effects.call).into(),
            Reach::Parameter => Fit::No,
        }
    }

    /// Whether it names the kind of subagent or the skill that a call wants.
    pub(super) fn covers_name(&self, call: &ToolCall) -> bool {
        let Reach::Names(patterns) = &self.reach else {
            return false;
        };
        let field = |key: &str| call.input[key].as_str();
        let name = match call.tool.as_str() {
            "Skill" => field("skill").unwrap_or_default().trim_start_matches('/'),
            _ => field("subagent_type").unwrap_or(GENERAL_PURPOSE),
        };
        let whole = format!("{name} {}", field("args").unwrap_or_default());
        let fits = |pattern: &CommandPattern| pattern.matches(name) || pattern.matches(&whole);
        self.names(&call.tool) && patterns.iter().any(fits)
    }

    pub(super) fn command(&self) -> Option<&CommandPattern> {
        match &self.reach {
            Reach::Command(pattern) => Some(pattern),
            _ => None,
        }
    }

    fn has_parameter(&self, input: &Value) -> bool {
        let pair = self
            .detail
            .as_ref()
            .and_then(|detail| detail.split_once(':'));
        pair.is_some_and(|(name, wanted)| match &input[name.trim()] {
            Value::String(text) => wildcard(wanted.trim(), text),
            scalar @ (Value::Bool(_) | Value::Number(_)) => {
                wildcard(wanted.trim(), &scalar.to_string())
            }
            _ => false,
        })
    }

    /// Its paths, if it is about this kind of access.
    pub(super) fn paths(&self, access: Access) -> &[PathRule] {
        match &self.reach {
            Reach::Paths(own, rules) if *own == access => rules,
            _ => &[],
        }
    }

    /// No exception opens a file in a folder that is covered as a whole.
    pub(super) fn covers(&self, access: Access, path: &Path) -> bool {
        let any = |rules: &[PathRule], path| rules.iter().any(|rule| rule.covers(path));
        let (own, folder) = (self.paths(access), path.parent().unwrap_or(path));
        let is_excepted =
            || any(&self.exceptions, path) && !any(&self.exceptions, folder) && !any(own, folder);
        any(own, path) && !is_excepted()
    }

    /// What it covers, as far as that takes no search.
    pub(super) fn nearest_paths(&self, access: Access) -> impl Iterator<Item = PathBuf> {
        let paths = self.paths(access).iter().flat_map(PathRule::nearest_paths);
        paths.filter(move |path| self.covers(access, path))
    }

    fn catches_file(&self, touch: &Touch) -> Fit {
        let Ok(target) = &touch.target else {
            return Fit::Perhaps;
        };
        let covers = |path: &Path| self.covers(touch.access, path);
        let is_inside = |path: PathBuf| path.starts_with(&target.real);
        match touch.access {
            _ if covers(&target.asked) || covers(&target.real) => Fit::Yes,
            _ if !target.is_tree => Fit::No,
            Access::Read => target.holds(covers),
            Access::Write => self.nearest_paths(touch.access).any(is_inside).into(),
        }
    }

    /// Whether it allows a path both as it was named and as it resolves.
    pub(super) fn allows_path(&self, access: Access, target: &Target) -> bool {
        let covers = |rule: &PathRule| rule.covers(&target.asked) && rule.covers(&target.real);
        self.paths(access).iter().any(covers)
    }

    /// Only a leading `*.` or a lone `*` crosses dots, so `example.*` is not `example.evil.com`.
    pub(super) fn covers_host(&self, host: Option<&str>) -> bool {
        let (Reach::Domain(pattern), Some(host)) = (&self.reach, host) else {
            return false;
        };
        let fixed = pattern.strip_prefix("*.");
        let mut labels = fixed.unwrap_or(pattern).rsplit('.');
        let mut given = host.rsplit('.');
        let agree = labels.all(|label| given.next().is_some_and(|own| wildcard(label, own)));
        pattern == "*" || agree && given.next().is_some() == fixed.is_some()
    }
}
