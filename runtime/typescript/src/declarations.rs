//! The type declarations of the `claude-code` modules, as this version of modhost has them.
//!
//! The shapes are written by hand. Which events, results, calls and elements there are comes from
//! the table in the protocol, so a name that has no shape fails to type-check.

use std::collections::BTreeMap;

use modhost_protocol::{
    Kind,
    script::{Call, ELEMENTS, Hookable, Need},
};

const SHAPES: &str = include_str!("../types/shapes.d.ts");
const TESTING: &str = include_str!("../types/testing.d.ts");

/// The text of a `.d.ts` file.
pub fn declarations() -> String {
    let version = env!("CARGO_PKG_VERSION");
    let events: String = Hookable::ALL.iter().map(event).collect();
    let mut nouns = BTreeMap::<_, String>::new();
    for call in Call::ALL {
        let (noun, verb) = call.name.split_once('.').unwrap_or_default();
        let note = grant(call.needs).map(|key| format!("      /** Takes the grant {key}. */\n"));
        *nouns.entry(noun).or_default() += &format!(
            "{}      {verb}: Calls['{}']\n",
            note.unwrap_or_default(),
            call.name
        );
    }
    let nouns: String = nouns
        .iter()
        .map(|(noun, verbs)| format!("    {noun}: {{\n{verbs}    }}\n"))
        .collect();
    let elements: String = ELEMENTS
        .iter()
        .map(|name| format!("    {name}: Component<{name}Props>\n"))
        .collect();
    format!(
        "// Written by modhost {version}. `modhost plugin build` replaces it.

declare module 'claude-code' {{
  export interface Events {{
{events}  }}

  export interface EngineInterface {{
{nouns}  }}

  export interface Elements {{
{elements}  }}
}}

{SHAPES}
{TESTING}"
    )
}

fn event(event: &Hookable) -> String {
    let name = event.name;
    let kind = Kind::ALL
        .iter()
        .find(|kind| Some(kind.name) == event.within);
    let mut notes = Vec::from_iter(
        kind.filter(|kind| kind.name != name)
            .map(|kind| format!("Raised within {}.", kind.name)),
    );
    let mut keys = Vec::new();
    for (these, needs) in [
        (event.refuses, "a guard"),
        (event.context, "`context`"),
        (event.replaces, "`replace`"),
    ] {
        notes.extend(these.iter().map(|key| format!("`{key}` takes {needs}.")));
        keys.extend(these.iter().map(|key| format!("'{key}'")));
    }
    notes.extend(
        event
            .rewrites
            .then(|| "Changing the event takes `rewrite`.".to_owned()),
    );
    let note = if notes.is_empty() {
        String::new()
    } else {
        format!("    /** {} */\n", notes.join(" "))
    };
    let keys = if keys.is_empty() {
        "never".to_owned()
    } else {
        keys.join(" | ")
    };
    format!("{note}    '{name}': {{ input: Inputs['{name}']; result: Result<'{name}', {keys}> }}\n")
}

fn grant(need: Need) -> Option<String> {
    let key = match need {
        Need::Nothing => return None,
        Need::Ui(kind) => return Some(format!("`ui = [\"{kind}\"]`")),
        Need::Http => "http",
        Need::Process => "process",
        Need::Read | Need::List => "read",
        Need::Write => "write",
        Need::Env => "env",
        Need::Tool => "tools",
        Need::Command => "commands",
    };
    Some(format!("`{key}`"))
}
