//! What each hook's results call for: a role, and the grants that are switches.

use modhost_protocol::script::{Hookable, Need, SITE, SITE_NEEDS, Standing, offered_name};

use super::{
    Grant, Lack,
    flow::Hook,
    heap::ids,
    needs::Gathering,
    value::{Part, Value, Values},
};

/// What holds an action back at the events that modhost does not raise.
const REFUSALS: [&str; 9] = [
    "action",
    "block",
    "consumed",
    "decision",
    "deny",
    "isDelivered",
    "isOffered",
    "refuse",
    "value",
];

/// Keys that change nothing here, by the event at which they are set.
const LACKING_EFFECTS: [(&str, &str); 9] = [
    ("agent.spawn", "model"),
    ("agent.spawn", "subagentType"),
    ("classic.PostToolUse", "preventContinuation"),
    ("classic.PreCompact", "block"),
    ("classic.PreToolUse", "block"),
    ("classic.PreToolUse", "hookSpecificOutput"),
    ("classic.PreToolUse", "preventContinuation"),
    ("classic.SubagentStop", "block"),
    ("session.compact", "skip"),
];

impl Gathering<'_> {
    pub fn hook(&mut self, hook: &Hook) {
        let place = self.place(hook.site);
        let Some(pattern) = hook.pattern.as_deref() else {
            self.survey.is_partial = true;
            return self.unseen("the event that `on` is given".to_owned(), hook.site);
        };
        self.survey
            .hooks
            .entry(pattern.to_owned())
            .or_insert(place.clone());
        let mut refuses = false;
        match Standing::of(pattern) {
            Standing::Raised => {
                Hookable::selected_by(pattern).for_each(|event| refuses |= self.raised(hook, event))
            }
            Standing::Lacking | Standing::Unknown => {
                self.lack(Lack::Event(pattern.to_owned()), hook.site)
            }
            Standing::LackingGate => {
                self.lack(Lack::Gate(pattern.to_owned()), hook.site);
                refuses = self.is_opaque(&hook.returns) || self.has(&hook.returns, &REFUSALS);
            }
        }
        if refuses {
            self.survey.refuses.get_or_insert(place);
        }
    }

    /// Gathers what a hook needs for one event, and says whether it may hold that back.
    fn raised(&mut self, hook: &Hook, event: &Hookable) -> bool {
        if event.within.is_none() {
            self.render(hook);
            return false;
        }
        self.asides(hook, event);
        let answers_own = self.answers_own(hook, event);
        let returns = |keys: &[&str]| self.has(&hook.returns, keys);
        let mut rewrites = self.keys(&hook.passes).next().is_some() || returns(&["updatedInput"]);
        let (mut adds, mut replaces) = (returns(event.context), returns(event.replaces));
        match event.name {
            "prompt.submit" => {
                adds |= self.has(&hook.passes, event.context);
                rewrites = self.has(&hook.passes, &["text"]) || returns(&["text"]);
            }
            "agent.spawn" => rewrites = self.has(&hook.passes, &["prompt"]),
            "tool.call" => {
                adds &= answers_own != Own::Only;
                replaces |= returns(&["text", "isError"]);
            }
            _ => {}
        }
        let switches = [
            ("context", adds),
            ("replace", replaces && answers_own == Own::No),
            (
                "rewrite",
                rewrites && event.rewrites && answers_own != Own::Only,
            ),
        ];
        for (key, _) in switches.into_iter().filter(|(_, is_needed)| *is_needed) {
            self.grant(key, Grant::On, hook.site);
        }
        if event.refuses.is_empty() {
            return replaces && answers_own == Own::No;
        }
        answers_own != Own::Only
            && (replaces || self.is_opaque(&hook.returns) || self.may_refuse(hook, event))
    }

    /// What the format lets a hook do at this event, and modhost does otherwise or not at all.
    fn asides(&mut self, hook: &Hook, event: &Hookable) {
        if event.name == "turn.complete" && self.has(&hook.returns, &["text"]) {
            self.grant("ui", Grant::Text("toast".to_owned()), hook.site);
        }
        let decisions = self.flow.heap.field(&hook.returns, "decision");
        if event.name == "tool.check" && decisions.iter().any(|one| one.fixed() == Some("allow")) {
            self.lack(Lack::Effect("`allow` at tool.check".to_owned()), hook.site);
        }
        for (name, key) in LACKING_EFFECTS
            .into_iter()
            .filter(|(name, _)| *name == event.name)
        {
            if self.has(&(&hook.returns | &hook.passes), &[key]) {
                self.lack(Lack::Effect(format!("`{key}` at {name}")), hook.site);
            }
        }
    }

    fn may_refuse(&self, hook: &Hook, event: &Hookable) -> bool {
        let heap = &self.flow.heap;
        // A refusal that no hook was seen to return may be this one's, by a way that was lost.
        let returned = self
            .flow
            .hooks
            .iter()
            .flat_map(|hook| heap.with_spreads(&hook.returns))
            .collect::<Values>();
        let strays = (0..heap.objects.len())
            .map(Value::Object)
            .filter(|object| !returned.contains(object));
        let strays: Values = strays.collect();
        event.refuses.iter().any(|key| match *key {
            "decision" => heap
                .field(&hook.returns, key)
                .iter()
                .any(|decision| decision.fixed() != Some("allow")),
            "deny" | "drop" if self.has(&strays, &[key]) => true,
            key => self.has(&hook.returns, &[key]),
        })
    }

    fn render(&mut self, hook: &Hook) {
        let sites = self.flow.filtered(hook, "component");
        for site in sites
            .iter()
            .filter_map(Value::fixed)
            .filter(|site| *site != SITE)
        {
            self.lack(Lack::Site(site.to_owned()), hook.site);
        }
        let draws = hook.returns.iter().any(|value| *value != Value::Outcome);
        if let (true, Need::Ui(kind)) = (draws && self.flow.may_draw_band(hook), SITE_NEEDS) {
            self.grant("ui", Grant::Text(kind.to_owned()), hook.site);
        }
    }

    fn answers_own(&self, hook: &Hook, event: &Hookable) -> Own {
        let (field, key) = match event.name {
            "tool.call" => ("tool", "tools"),
            "command.run" => ("command", "commands"),
            _ => return Own::No,
        };
        let prefix = format!("mcp__{}__", self.flow.given.program.name);
        let is_own = |value: &Value| match (value, value.fixed()) {
            (_, Some(name)) if field == "command" => self
                .survey
                .grants
                .contains_key(&(key, Grant::Text(offered_name(name)))),
            _ if field == "command" => true,
            (Value::Regex(source), _) => source
                .replace('\\', "")
                .trim_start_matches('^')
                .starts_with(&prefix),
            _ => {
                matches!(value.to_text().0.first(), Some(Part::Fixed(start)) if start.starts_with(&prefix))
            }
        };
        let names = self.flow.filtered(hook, field);
        let registers = self
            .flow
            .calls
            .keys()
            .any(|(name, ..)| **name == format!("{field}.register"));
        match (names.is_empty(), registers) {
            (true, true) => Own::Perhaps,
            (false, _) if names.iter().all(is_own) => Own::Only,
            _ => Own::No,
        }
    }

    /// The keys that the mod itself puts in these objects.
    fn keys(&self, values: &Values) -> impl Iterator<Item = &str> {
        let heap = &self.flow.heap;
        let objects = Vec::from_iter(ids(&heap.with_spreads(values)));
        objects
            .into_iter()
            .flat_map(|id| heap.objects[id].fields.keys().map(|key| &**key))
    }

    fn has(&self, values: &Values, keys: &[&str]) -> bool {
        self.keys(values).any(|key| keys.contains(&key))
    }

    /// Whether these may have keys that cannot be seen.
    fn is_opaque(&self, values: &Values) -> bool {
        let heap = &self.flow.heap;
        heap.with_spreads(values).iter().any(|value| match value {
            Value::Object(id) => !heap.objects[*id].others.is_empty(),
            other => *other == Value::Unknown,
        })
    }
}

/// Whether a hook is for the mod's own tools or commands.
#[derive(Clone, Copy, PartialEq)]
enum Own {
    No,
    /// It has some, and hears of all.
    Perhaps,
    Only,
}
