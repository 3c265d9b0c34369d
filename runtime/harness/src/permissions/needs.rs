//! Whether allow rules, kept approvals and the mode cover all that a call would do.

use super::{
    Fit, Keep, Mode, Permissions, Rule,
    effects::{Access, Effects, Touch},
    pattern::spell,
    shell::{Allowance, Grounds, has_hidden_effects, secret_variable},
};
use crate::tools::Nature;

impl Permissions {
    /// The first thing about a call that nothing allows.
    pub(super) fn unmet_need(&self, effects: &Effects, nature: Nature) -> Option<String> {
        let (tool, host) = (effects.call.tool.as_str(), effects.host.as_deref());
        let is_kept = || {
            self.keep_for(effects)
                .is_some_and(|keep| self.kept.lock().has(&keep))
        };
        if self.allow.iter().any(|rule| {
            rule.is_all_of(tool) || rule.covers_host(host) || rule.covers_name(effects.call)
        }) || is_kept()
        {
            return None;
        }
        if let Some(line) = effects.call.command() {
            return self.unmet_need_of_line(line, effects);
        }
        if effects.touches.is_empty() && matches!(nature, Nature::Acts | Nature::Fetches) {
            return Some(format!("No rule allows {}.", host.unwrap_or(tool)));
        }
        effects
            .touches
            .iter()
            .find_map(|touch| self.unmet_access(touch, false))
    }

    fn unmet_need_of_line(&self, line: &str, effects: &Effects) -> Option<String> {
        let allowance = Allowance {
            patterns: self.allow.iter().filter_map(Rule::command).collect(),
            edits: self.accepts_edits(),
            shows_history: !self.limits_reading(),
            cwd: effects.call.cwd.as_ref(),
        };
        if allowance
            .patterns
            .iter()
            .any(|pattern| pattern.is_line(line))
        {
            return None;
        }
        if !effects.is_exact || has_hidden_effects(line) {
            return Some("What this line would run cannot be told from its text.".to_owned());
        }
        let grounds: Vec<_> = effects
            .commands
            .iter()
            .map(|command| allowance.grounds(command))
            .collect();
        if let Some(at) = grounds.iter().position(Option::is_none) {
            let command = &effects.commands[at];
            let text = spell(command.written.text(), &command.args);
            return Some(format!(
                "No rule allows `{:.200}` as it is run here.",
                modhost_shell::Word::from(&*text).to_string()
            ));
        }
        if grounds.contains(&Some(Grounds::Habit))
            && let Some(name) = secret_variable(line)
        {
            return Some(format!("No rule allows showing ${name}."));
        }
        effects.touches.iter().find_map(|touch| {
            let grounds = touch.by.and_then(|at| grounds[at]);
            let access = self.unmet_access(touch, grounds == Some(Grounds::Rule));
            access.or_else(|| self.unmet_search(touch, grounds?))
        })
    }

    /// A search needs a rule if it could show a file that may not be read unasked.
    fn unmet_search(&self, touch: &Touch, grounds: Grounds) -> Option<String> {
        let target = touch.target.as_ref().ok()?;
        let could_show = grounds == Grounds::Search
            && self.limits_reading()
            && target.holds(|path| self.is_limited(path)) != Fit::No;
        could_show.then(|| {
            format!(
                "A search of {} could show a file that a rule hides. Use Grep.",
                target.asked.display()
            )
        })
    }

    /// A rule that allows a program lets it work on its arguments, but not outside the working folders.
    fn unmet_access(&self, touch: &Touch, has_rule: bool) -> Option<String> {
        let verb = if touch.access == Access::Read {
            "reading"
        } else {
            "changing"
        };
        let Ok(target) = &touch.target else {
            return Some(format!(
                "No rule allows {verb} a file that is known only at run time."
            ));
        };
        let is_free = touch.access == Access::Read || has_rule || self.accepts_edits();
        let is_allowed = is_free && self.is_working_path(&target.real)
            || self.is_memory(target)
            || touch.access == Access::Read && self.limits.may_read(&target.real)
            || self
                .allow
                .iter()
                .any(|rule| rule.allows_path(touch.access, target));
        (!is_allowed).then(|| format!("No rule allows {verb} {}.", target.real.display()))
    }

    fn accepts_edits(&self) -> bool {
        matches!(self.mode(), Mode::AcceptEdits | Mode::Auto)
    }

    /// What an "always" would approve.
    pub(super) fn keep_for(&self, effects: &Effects) -> Option<Keep> {
        let is_working = |touch: &Touch| {
            let target = touch
                .target
                .as_ref()
                .ok()
                .filter(|_| touch.access == Access::Write);
            target.is_some_and(|target| self.is_working_path(&target.real))
        };
        let keep = match (effects.call.command(), &effects.host) {
            (Some(line), _) => Keep::Command(line.trim().to_owned()),
            (_, Some(host)) => Keep::Host(host.clone()),
            _ if effects.call.tool == "WebFetch" => return None,
            _ if effects.touches.is_empty() => Keep::Tool(effects.call.tool.clone()),
            _ => effects
                .touches
                .iter()
                .all(is_working)
                .then_some(Keep::Edits)?,
        };
        (!self.is_managed_only).then_some(keep)
    }
}
