//! The order in which a call is held against the rules and the mode.

use std::path::Path;

use modhost_protocol::{Objection, ToolCall};

use super::{
    Fit, Keep, Mode, Permissions, Rule,
    effects::{Access, Effects, Touch},
    protected::{is_protected, is_sensitive},
    target::Target,
};
use crate::{objection, tools::Nature};

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Judgement {
    Allow,
    Ask(Ask),
    Deny(Objection),
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Ask {
    pub question: Objection,
    pub answerer: Answerer,
    pub keep: Option<Keep>,
}

/// Who may say yes. Each case takes in those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Answerer {
    Person,
    /// A `PermissionRequest` hook.
    Hook,
    /// The model that judges in auto mode.
    Model,
}

/// What `PreToolUse` hooks said of a call that they did not refuse, weakest first.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Advice {
    Allow,
    Defer,
    Ask(String),
}

/// What bears on a call, besides its input.
pub(crate) struct Circumstances<'a> {
    pub nature: Nature,
    pub advice: Option<&'a Advice>,
    /// Whether it runs in a sandbox that spares it approval.
    pub is_confined: bool,
}

impl Permissions {
    /// The limit or the deny rule that a call breaks, if it does.
    pub(crate) fn denial(&self, call: &ToolCall) -> Option<Objection> {
        self.breach(call).or_else(|| self.denial_by_rule(call))
    }

    pub(crate) fn denial_by_rule(&self, call: &ToolCall) -> Option<Objection> {
        self.deny.first()?;
        let effects = Effects::of(call, &self.places.scope).with_implied_reads();
        let rule = self
            .deny
            .iter()
            .find(|rule| rule.catches(&effects) == Fit::Yes)?;
        let reason = format!(
            "The rule `{}` forbids this. Do not look for a way round it.",
            rule.text
        );
        Some(objection("deny-rule", reason))
    }

    pub(crate) fn judge(&self, call: &ToolCall, circumstances: &Circumstances) -> Judgement {
        if let Some(denial) = self.denial(call) {
            return Judgement::Deny(denial);
        }
        let (effects, mode) = (Effects::of(call, &self.places.scope), self.mode());
        let writes: Vec<_> = effects
            .touches
            .iter()
            .filter(|touch| self.changes_file(touch))
            .collect();
        if mode == Mode::Plan && !writes.is_empty() {
            let reason = "No file may be changed in plan mode. Give the person your plan instead.";
            return Judgement::Deny(objection("plan-mode", reason));
        }
        let ask = |rule, reason: String, answerer, keep| {
            let question = objection(rule, reason);
            Judgement::Ask(Ask {
                question,
                answerer,
                keep,
            })
        };
        if let Some(touch) = writes.iter().find(|touch| self.needs_person(touch)) {
            let path = touch.named().display();
            let reason = format!("This would change {path}, which is protected.");
            return ask("protected-path", reason, Answerer::Person, None);
        }
        if let Some(reason) = self.explicit_question(&effects, circumstances.advice) {
            return ask("ask-rule", reason, Answerer::Hook, None);
        }
        if mode == Mode::BypassPermissions {
            return Judgement::Allow;
        }
        if let Some(touch) = writes.iter().find(|touch| self.is_sensitive(touch)) {
            let path = touch.named().display();
            let reason = format!("This would change {path}, which other programs obey.");
            return ask("sensitive-path", reason, Answerer::Hook, None);
        }
        if circumstances.advice == Some(&Advice::Allow)
            || circumstances.is_confined && mode != Mode::Plan
        {
            return Judgement::Allow;
        }
        match self.unmet_need(&effects, circumstances.nature) {
            None => Judgement::Allow,
            Some(reason) => ask(
                "permission",
                reason,
                Answerer::Model,
                self.keep_for(&effects),
            ),
        }
    }

    pub(super) fn changes_file(&self, touch: &Touch) -> bool {
        touch.access == Access::Write
            && !touch
                .target
                .as_ref()
                .is_ok_and(|target| self.is_memory(target))
    }

    pub(super) fn is_memory(&self, target: &Target) -> bool {
        let mut folders = self.memory.iter().chain(&self.limits.memory);
        folders.any(|memory| target.real.starts_with(memory))
    }

    /// A whole working folder holds what is protected, and so does the user's.
    fn needs_person(&self, touch: &Touch) -> bool {
        let mut roots = self
            .working
            .iter()
            .map(|folder| folder.as_path())
            .chain(self.places.scope.user_folder());
        let holds_protected = |target: &Target| {
            is_protected(&target.real)
                || target.is_tree && roots.any(|root| root.starts_with(&target.real))
        };
        is_protected(touch.named()) || touch.target.as_ref().is_ok_and(holds_protected)
    }

    fn is_sensitive(&self, touch: &Touch) -> bool {
        let is_within =
            |path: &Path| is_sensitive(path.strip_prefix(&self.places.project).unwrap_or(path));
        is_within(touch.named())
            || (touch.target.as_ref()).is_ok_and(|target| is_within(&target.real))
    }

    /// What an ask rule or a hook wants asked, or a deny rule that may turn out to fit.
    fn explicit_question(&self, effects: &Effects, advice: Option<&Advice>) -> Option<String> {
        let first = |rules: &'_ [Rule]| {
            let rule = rules.iter().find(|rule| rule.catches(effects) != Fit::No)?;
            Some(rule.text.clone())
        };
        let asked = first(&self.ask).map(|rule| format!("The rule `{rule}` asks about this."));
        let doubted = || {
            let rule = first(&self.deny)?;
            Some(format!(
                "A part of this is known only at run time, so it may break the rule `{rule}`."
            ))
        };
        asked.or_else(doubted).or_else(|| match advice? {
            Advice::Ask(reason) => Some(
                format!("A hook asks about this. {reason}")
                    .trim_end()
                    .to_owned(),
            ),
            Advice::Allow | Advice::Defer => None,
        })
    }
}
