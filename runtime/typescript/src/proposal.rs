//! The role and grants that a mod's source calls for, beside those that it has.

use modhost_policy::{Interface, Manifest, ModSpec, Role, Source, UiKind, Wasm};
use toml::{Table, Value};

use crate::{Grant, Place, Script};

/// The settings hooks that are there to hold something back.
const GATES: [&str; 3] = ["PreToolUse", "PermissionRequest", "UserPromptSubmit"];

impl Script {
    /// The keys that stand in for a `mod.toml`.
    pub(crate) fn inferred(&self) -> Table {
        let capabilities = self.capabilities(|key| Manifest::UNASKED.contains(&key));
        let role = self.survey().role().to_string();
        Table::from_iter([
            ("role".to_owned(), role.into()),
            ("capabilities".to_owned(), capabilities.into()),
        ])
    }

    /// The lines of a config's `grants` that allow all that it was seen to need.
    pub fn proposal(&self) -> String {
        let line = |(key, value): (&String, &Value)| match value.as_array() {
            Some(items) if items.len() > 1 && value.to_string().len() > 80 => {
                let items: String = items.iter().map(|item| format!("  {item},\n")).collect();
                format!("{key} = [\n{items}]\n")
            }
            _ => format!("{key} = {value}\n"),
        };
        let lines: String = self.capabilities(|_| true).iter().map(line).collect();
        format!("role = \"{}\"\n{lines}", self.survey().role())
    }

    fn capabilities(&self, wants: impl Fn(&str) -> bool) -> Table {
        let mut table = Table::new();
        for (key, grant) in self.survey().grants.keys() {
            if wants(key) && self.why_never(key, grant).is_none() {
                put(&mut table, key, grant);
            }
        }
        table
    }

    /// Why nothing can grant this, if so.
    pub fn why_never(&self, key: &str, grant: &Grant) -> Option<String> {
        let (mut manifest, mut capabilities) = (self.plugin.manifest(), Table::new());
        put(&mut capabilities, key, grant);
        manifest.insert("capabilities".to_owned(), capabilities.into());
        manifest.insert("role".to_owned(), "guard".into());
        if let Some(Value::Table(options)) = manifest.get_mut("options") {
            let line = grant.line(key);
            options.retain(|name, option| line.contains(name) && option.get("default").is_some());
            let unset = self
                .plugin
                .texts()
                .into_iter()
                .map(|name| crate::plugin::config_key(&name));
            for name in unset {
                options.entry(name).or_insert("optional string".into());
            }
        }
        let tried = Manifest::parse(&manifest.to_string(), &self.root)
            .and_then(|manifest| ModSpec::new(manifest, Wasm::new(Vec::new()), ""));
        tried.err().map(|error| error.problem().to_owned())
    }

    /// What it was seen to need, could be granted, and is not. Command lines and paths are judged
    /// only by whether it is granted any.
    pub fn ungranted<'a>(
        &'a self,
        spec: &'a ModSpec,
    ) -> impl Iterator<Item = (&'static str, &'a Grant, &'a Place)> {
        let all = self
            .survey()
            .grants
            .iter()
            .map(|((key, grant), place)| (*key, grant, place));
        all.filter(|(key, grant, _)| {
            !is_granted(key, grant, spec) && self.why_never(key, grant).is_none()
        })
    }

    /// What the person must know of a mod that will not do all that its author meant.
    pub(crate) fn notices(&self, spec: &ModSpec) -> Vec<String> {
        let Manifest { name, role, .. } = &spec.manifest;
        let mut notices = Vec::new();
        for (event, place) in self
            .commands
            .iter()
            .filter(|(event, _)| GATES.contains(&event.as_str()))
        {
            notices.push(format!("`{name}` runs without its plugin's {event} settings hooks ({place}), which are programs."));
        }
        if *role == Role::Observer
            && let Some(place) = &self.survey().refuses
        {
            notices.push(format!("`{name}` is set as an observer, so nothing that it refuses at {place} is stopped. That takes `role = \"guard\"`."));
        }
        if spec.manifest.is_inferred
            && !spec.manifest.is_granted
            && let Source::Path(path) = &spec.origin.source
        {
            let mut keys: Vec<_> = self.ungranted(spec).map(|(key, ..)| key).collect();
            keys.dedup();
            if !keys.is_empty() {
                notices.push(format!(
                    "`{name}` is not granted all that it uses (`{}`). Run `modhost plugin add {}` to see and allow that.",
                    keys.join("`, `"),
                    path.display()
                ));
            }
        }
        notices
    }
}

fn put(capabilities: &mut Table, key: &str, grant: &Grant) {
    let empty = if *grant == Grant::On {
        grant.to_toml()
    } else {
        Value::Array(Vec::new())
    };
    if let Value::Array(items) = capabilities.entry(key).or_insert(empty) {
        items.push(grant.to_toml());
    }
}

fn is_granted(
    key: &str,
    grant: &Grant,
    ModSpec {
        manifest, grants, ..
    }: &ModSpec,
) -> bool {
    let has = |interface| manifest.interfaces().contains(&interface);
    let text = match grant {
        Grant::Text(text) if !text.contains("${") => Some(text.as_str()),
        _ => None,
    };
    match (key, text) {
        ("rewrite", _) => grants.rewrite().is_ok(),
        ("replace", _) => grants.replace().is_ok(),
        ("context", _) => grants.context().is_ok(),
        ("ui", Some(kind)) => UiKind::ALL
            .iter()
            .any(|one| one.to_string() == kind && grants.ui(*one).is_ok()),
        ("tools", Some(name)) => grants.tool(name).is_ok(),
        ("commands", Some(name)) => grants.command(name).is_ok(),
        ("env", Some(name)) => grants.variable(name).is_ok(),
        ("http", Some(origin)) => {
            origin.contains('*') && has(Interface::Http) || grants.url(origin).is_ok()
        }
        ("tools", None) => has(Interface::Tool),
        ("commands", None) => has(Interface::Command),
        ("env", None) => has(Interface::Env),
        ("http", None) => has(Interface::Http),
        ("read" | "write", _) => has(Interface::Fs),
        _ => has(Interface::Process),
    }
}
