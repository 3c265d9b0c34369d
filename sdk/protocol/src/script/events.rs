//! The events that a TypeScript mod can hook, and those that it cannot.

use super::Call;

/// An event of the TypeScript format that modhost raises.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Hookable {
    /// What `on` takes.
    pub name: &'static str,
    /// The [`Kind`](crate::Kind) within which it is raised. A render has none.
    pub within: Option<&'static str>,
    /// Keys of a hook's result that hold the event back, which takes a guard. `decision` does so
    /// when it is `deny` or `ask`.
    pub refuses: &'static [&'static str],
    /// Keys that add text for the model, which takes `context`. At `prompt.submit` the key is on
    /// what `next` is given, and elsewhere on the result.
    pub context: &'static [&'static str],
    /// Keys of a result that stand in for the real one, which takes `replace`, and a guard too if
    /// `next` was not called. A mod needs neither to answer a tool or command of its own.
    pub replaces: &'static [&'static str],
    /// Whether giving `next` a changed event, or returning `updatedInput`, takes effect. That takes
    /// `rewrite`.
    pub rewrites: bool,
}

const ADDED: &[&str] = &["additionalContext"];

const fn watched(name: &'static str, within: &'static str) -> Hookable {
    Hookable {
        name,
        within: Some(within),
        refuses: &[],
        context: &[],
        replaces: &[],
        rewrites: false,
    }
}

impl Hookable {
    /// Every one.
    pub const ALL: &[Self] = &[
        watched("session.start", "session.start"),
        watched("session.end", "session.end"),
        watched("session.compact", "session.compact"),
        watched("turn.start", "turn.start"),
        watched("turn.complete", "turn.complete"),
        Self {
            refuses: &["drop"],
            context: &["context"],
            rewrites: true,
            ..watched("prompt.submit", "prompt.submit")
        },
        Self {
            refuses: &["deny"],
            context: &["context"],
            replaces: &["result"],
            rewrites: true,
            ..watched("tool.call", "tool.call")
        },
        Self {
            refuses: &["decision"],
            ..watched("tool.check", "tool.call")
        },
        Self {
            context: &["context"],
            replaces: &["text"],
            rewrites: true,
            ..watched("command.run", "command.run")
        },
        Self {
            refuses: &["deny"],
            rewrites: true,
            ..watched("agent.spawn", "agent.spawn")
        },
        Self {
            within: None,
            ..watched("ui.render", "")
        },
        Self {
            context: ADDED,
            ..watched("classic.SessionStart", "session.start")
        },
        watched("classic.SessionEnd", "session.end"),
        watched("classic.PreCompact", "session.compact"),
        Self {
            refuses: &["block", "preventContinuation"],
            context: ADDED,
            ..watched("classic.UserPromptSubmit", "prompt.submit")
        },
        Self {
            refuses: &["deny", "ask"],
            context: ADDED,
            rewrites: true,
            ..watched("classic.PreToolUse", "tool.call")
        },
        Self {
            context: &["additionalContext", "block"],
            replaces: &["updatedToolOutput", "updatedMCPToolOutput"],
            ..watched("classic.PostToolUse", "tool.call")
        },
        Self {
            context: &["additionalContext", "block"],
            ..watched("classic.PostToolUseFailure", "tool.call")
        },
        Self {
            context: &["additionalContext", "block"],
            ..watched("classic.Stop", "turn.complete")
        },
        watched("classic.SubagentStart", "agent.spawn"),
        watched("classic.SubagentStop", "agent.spawn"),
    ];

    /// Those that a pattern selects.
    pub fn selected_by(pattern: &str) -> impl Iterator<Item = &'static Self> {
        let all = Self::ALL.iter();
        all.filter(move |event| selects(pattern, event.name))
    }
}

/// Events that modhost never raises, and at which a hook could hold an action back.
const LACKING_GATES: &str = "agent.offer classic.ConfigChange classic.Elicitation \
    classic.PermissionRequest classic.PreModelSwitch classic.PreSkillShellCommand \
    classic.UserPromptExpansion config.set plugin.register prompt.mention session.receive \
    session.send tool.judge tool.offer tool.run";

/// The other events that it never raises.
const LACKING: &str = "agent.report attribution.text classic.CwdChanged classic.DirectoryAdded \
    classic.ElicitationResult classic.FileChanged classic.InstructionsLoaded classic.Interrupt \
    classic.MessageDisplay classic.Notification classic.PermissionDenied classic.PostCompact \
    classic.PostModelSwitch classic.PostToolBatch classic.Setup classic.StopFailure \
    classic.TaskCompleted classic.TaskCreated classic.TeammateIdle classic.WorktreeCreate \
    classic.WorktreeRemove command.describe config.describe engine.create prompt.attachment \
    prompt.autocomplete prompt.change prompt.context prompt.edit prompt.section session.attach \
    session.detach session.measure session.state session.stop skill.prompt tool.describe turn.step \
    ui.fault ui.input ui.key ui.message ui.offer ui.pointer ui.press ui.select ui.tip";

/// In the format each call on `$` is an event too. A hook on these nouns could hold an action back.
const GATED_NOUNS: [&str; 4] = ["fs.", "http.", "mcp.", "process."];

/// Whether `on(pattern, …)` hears an event: by its name, `noun.*`, `*`, or `!` before one of those.
pub fn selects(pattern: &str, event: &str) -> bool {
    if let Some(excluded) = pattern.strip_prefix('!') {
        return !selects(excluded, event);
    }
    match pattern.strip_suffix('*') {
        Some(noun) if noun.is_empty() || noun.ends_with('.') => event.starts_with(noun),
        _ => pattern == event,
    }
}

/// What becomes of a hook on some pattern.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    /// modhost raises an event that it selects.
    Raised,
    /// It never runs.
    Lacking,
    /// It never runs, and may be there to hold something back. A guard that has one does not load.
    LackingGate,
    /// The format has no such event. A mod that has one does not load.
    Unknown,
}

impl Standing {
    /// The standing of what `on` is given first.
    pub fn of(pattern: &str) -> Self {
        let is_selected = |event: &str| selects(pattern, event);
        let mut calls = Call::every_name().filter(|call| is_selected(call));
        let is_gate = |call: &str| GATED_NOUNS.iter().any(|noun| call.starts_with(noun));
        if Hookable::selected_by(pattern).next().is_some() {
            Self::Raised
        } else if LACKING_GATES.split(' ').any(is_selected) || calls.clone().any(is_gate) {
            Self::LackingGate
        } else if LACKING.split(' ').any(is_selected) || calls.next().is_some() {
            Self::Lacking
        } else {
            Self::Unknown
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Kind;

    #[test]
    fn every_kind_of_event_can_be_hooked_under_its_own_name() {
        for kind in Kind::ALL {
            let within: Vec<_> = Hookable::selected_by(kind.name)
                .map(|event| event.within)
                .collect();
            assert_eq!(within, [Some(kind.name)]);
        }
    }

    #[test]
    fn a_pattern_stands_by_the_events_that_it_selects() {
        for (pattern, standing) in [
            ("classic.*", Standing::Raised),
            ("!tool.*", Standing::Raised),
            ("turn.step", Standing::Lacking),
            ("store.get", Standing::Lacking),
            ("tool.run", Standing::LackingGate),
            ("fs.*", Standing::LackingGate),
            ("tool.cal", Standing::Unknown),
            ("tool.c*", Standing::Unknown),
            ("", Standing::Unknown),
        ] {
            assert_eq!(Standing::of(pattern), standing, "{pattern}");
        }
    }
}
