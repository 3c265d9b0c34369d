//! How one agent's permissions differ from the session's. A limit holds in every mode, and no rule,
//! hook or person lifts it.

use std::path::{Path, PathBuf};

use modhost_policy::{Breadth, FileError, real_path};
use modhost_protocol::{Objection, ToolCall};
use modhost_shell::{Command, Folder, Git};

use super::{
    Mode, Permissions, Rule,
    effects::{Access, Effects, Touch},
    read_rules,
    shell::{Allowance, Grounds, has_hidden_effects},
};
use crate::{Places, Settings, objection};

#[derive(Clone, Default)]
pub(super) struct Limits {
    /// A call must fit a rule of each of these lists.
    only: Vec<Vec<Rule>>,
    /// The `disallowedTools` of its kind, which bind the subagents that it starts too.
    disallowed: Vec<Rule>,
    is_read_only: bool,
    isolation: Option<Isolation>,
    mode: Option<Mode>,
    pub memory: Option<PathBuf>,
    /// The folders of the skills that were loaded.
    readable: Vec<PathBuf>,
}

#[derive(Clone)]
struct Isolation {
    worktree: PathBuf,
    /// The checkout that the worktree was made from.
    checkout: PathBuf,
}

impl Limits {
    /// The agent's own mode counts only while the person has chosen none, unless it changes nothing.
    pub fn mode_beside(&self, sessions: Mode) -> Mode {
        let counts = |own: &Mode| sessions == Mode::Default || *own == Mode::Plan;
        self.mode.filter(counts).unwrap_or(sessions)
    }

    pub fn leave_out(&self, tool: &str) -> bool {
        self.only
            .iter()
            .any(|only| !only.iter().any(|rule| rule.names(tool)))
    }

    pub fn may_read(&self, path: &Path) -> bool {
        self.readable.iter().any(|folder| path.starts_with(folder))
    }
}

impl Permissions {
    /// Whether a skill may add allow rules.
    pub(crate) fn takes_rules_of(&self, is_managed: bool) -> bool {
        is_managed || !self.is_managed_only
    }

    pub(crate) fn add_rules(&mut self, allow: &[Rule], deny: &[Rule]) {
        self.allow.extend_from_slice(allow);
        self.deny.extend_from_slice(deny);
    }

    pub(crate) fn disallow(&mut self, rules: &[Rule]) {
        let rules = self.with_copies(rules, Breadth::Wide);
        self.deny.extend_from_slice(&rules);
        self.limits.disallowed.extend(rules);
    }

    pub(crate) fn disallowed(&self) -> &[Rule] {
        &self.limits.disallowed
    }

    /// Whether a deny rule names the very skill or kind that a call wants.
    pub(crate) fn denies_by_name(&self, call: &ToolCall) -> bool {
        self.deny.iter().any(|rule| rule.covers_name(call))
    }

    /// A skill's or a kind's rules, with those for the copies in the agent's worktree, if it has one.
    pub(crate) fn with_copies(&self, rules: &[Rule], breadth: Breadth) -> Vec<Rule> {
        let mut all = Vec::new();
        for rule in rules {
            all.push(rule.clone());
            if self.limits.isolation.is_some() {
                all.extend(rule.moved_to(&self.places, breadth));
            }
        }
        all
    }

    pub(crate) fn add_readable(&mut self, folders: &[PathBuf]) {
        self.limits.readable.extend_from_slice(folders);
    }

    pub(crate) fn limit_to(&mut self, only: Vec<Rule>) {
        self.limits.only.push(only);
    }

    pub(crate) fn limit_to_reading(&mut self) {
        self.limits.is_read_only = true;
    }

    /// A mode that the settings forbid is passed over.
    pub(crate) fn prefer_mode(&mut self, mode: Option<Mode>) {
        self.limits.mode = mode.filter(|mode| !self.forbidden_modes.contains(mode));
    }

    pub(crate) fn open_memory(&mut self, folder: PathBuf) {
        self.limits.memory = Some(folder);
    }

    /// Makes a worktree of `checkout` the working folder. Rules about the project's paths cover
    /// their copies too.
    pub(crate) fn move_to_worktree(
        &mut self,
        settings: &Settings,
        checkout: &Path,
        worktree: &Path,
    ) -> Result<(), FileError> {
        let moved = |path: &Path| match path.strip_prefix(checkout) {
            Ok(within) => worktree.join(within).components().collect(),
            Err(_) => path.to_owned(),
        };
        let project: PathBuf = moved(&self.places.project);
        // A folder that git does not track has no copy.
        let start = Some(moved(&self.places.start)).filter(|start| start.is_dir());
        self.places = Places {
            scope: self.places.scope.clone(),
            start: start.unwrap_or_else(|| project.clone()),
            project,
        };
        let [deny, ask, allow] = read_rules(settings, &self.places, moved, &mut Vec::new())?;
        self.add_rules(&allow, &deny);
        self.ask.extend(ask);
        self.working = self.working.iter().map(|folder| moved(folder)).collect();
        self.limits.isolation = Some(Isolation {
            worktree: worktree.to_owned(),
            checkout: checkout.to_owned(),
        });
        Ok(())
    }

    /// The file of which one in the agent's worktree is a copy. Any other is itself.
    pub(crate) fn in_main_checkout(&self, file: &Path) -> PathBuf {
        let original = |isolation: &Isolation| {
            Some(
                isolation
                    .checkout
                    .join(file.strip_prefix(&isolation.worktree).ok()?),
            )
        };
        (self.limits.isolation.as_ref().and_then(original)).unwrap_or_else(|| file.to_owned())
    }

    /// The limit that a call breaks, if it does.
    pub(super) fn breach(&self, call: &ToolCall) -> Option<Objection> {
        let limits = &self.limits;
        if limits.only.is_empty() && !limits.is_read_only && limits.isolation.is_none() {
            return None;
        }
        let effects = Effects::of(call, &self.places.scope);
        if let Some(reason) = limits.only.iter().find_map(|only| outside(only, &effects)) {
            return Some(objection("agent-tools", reason));
        }
        if limits.is_read_only && !only_reads(&effects) {
            let reason = "You may only read. Use Read, Grep, Glob, or plain commands such as `ls` and `git log`.";
            return Some(objection("read-only", reason));
        }
        let isolation = limits.isolation.as_ref()?;
        self.leaves(isolation, &effects).then(|| {
            let reason = format!(
                "This would act on the main checkout. Work only in {}.",
                isolation.worktree.display()
            );
            objection("worktree", reason)
        })
    }

    fn leaves(&self, isolation: &Isolation, effects: &Effects) -> bool {
        let is_main = |path: &Path| {
            path.starts_with(&isolation.checkout) && !path.starts_with(&isolation.worktree)
        };
        let leads_to_main = |folder: &Folder| {
            let path = folder
                .path()
                .map(|path| Path::new(&effects.call.cwd).join(path));
            path.is_some_and(|path| is_main(&real_path(&path)))
        };
        let changes_main = |touch: &Touch| {
            self.changes_file(touch)
                && (touch.target.as_ref()).is_ok_and(|file| is_main(&file.real))
        };
        let runs_in_main = |command: &Command| {
            let git = Git::of(command).into_iter();
            let mut others = git
                .flat_map(|git| [Some(git.folder), git.git_dir])
                .flatten();
            command.is_local()
                && (leads_to_main(&command.folder) || others.any(|folder| leads_to_main(&folder)))
        };
        effects.touches.iter().any(changes_main) || effects.commands.iter().any(runs_in_main)
    }
}

/// Why a call fits none of the rules that an agent is limited to.
fn outside(only: &[Rule], effects: &Effects) -> Option<String> {
    let (call, host) = (effects.call, effects.host.as_deref());
    let rules: Vec<_> = only.iter().filter(|rule| rule.names(&call.tool)).collect();
    if rules.is_empty() {
        return Some(format!("{} is not one of your tools.", call.tool));
    }
    let covers_all = |rule: &&Rule| {
        rule.is_all_of(&call.tool) || rule.covers_host(host) || rule.covers_name(call)
    };
    let covers_file = |touch: &Touch| {
        let allows = |file| {
            rules
                .iter()
                .any(|rule| rule.allows_path(touch.access, file))
        };
        touch.target.as_ref().is_ok_and(allows)
    };
    let fits = rules.iter().any(covers_all)
        || match call.command() {
            Some(line) => is_listed(line, &rules, effects),
            None => !effects.touches.is_empty() && effects.touches.iter().all(covers_file),
        };
    (!fits).then(|| {
        let mut texts: Vec<_> = rules.iter().map(|rule| rule.text.as_str()).collect();
        texts.dedup();
        format!(
            "Your use of {} is limited to this: {}.",
            call.tool,
            texts.join(", ")
        )
    })
}

/// Whether a rule names each program of a line, and no redirection changes a file.
fn is_listed(line: &str, rules: &[&Rule], effects: &Effects) -> bool {
    let redirects = |touch: &Touch| touch.access == Access::Write && touch.by.is_none();
    let mut patterns = rules.iter().filter_map(|rule| rule.command());
    patterns.any(|pattern| pattern.is_line(line))
        || !effects.touches.iter().any(redirects)
            && has_grounds(line, rules, effects, |grounds| grounds == Grounds::Rule)
}

fn only_reads(effects: &Effects) -> bool {
    let is_habit = |line| has_grounds(line, &[], effects, |_| true);
    (effects.touches.iter()).all(|touch| touch.access == Access::Read)
        && effects.call.command().is_none_or(is_habit)
}

/// Whether a line can be read exactly, and each of its programs has grounds that will do.
fn has_grounds(
    line: &str,
    rules: &[&Rule],
    effects: &Effects,
    will_do: fn(Grounds) -> bool,
) -> bool {
    let allowance = Allowance {
        patterns: rules.iter().filter_map(|rule| rule.command()).collect(),
        edits: false,
        shows_history: true,
        cwd: effects.call.cwd.as_ref(),
    };
    let may_run = |command| allowance.grounds(command).is_some_and(will_do);
    effects.is_exact && !has_hidden_effects(line) && effects.commands.iter().all(may_run)
}
