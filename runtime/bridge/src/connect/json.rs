//! A JSON file that keeps its comments, order and spacing through an edit.

use jsonc_parser::{
    ParseOptions,
    cst::{CstArray, CstNode, CstObject, CstObjectProp, CstRootNode},
};
use serde_json::Value;

use crate::Agent;

/// What a new file starts as, and so what is left once all that was added is gone.
pub(super) const BLANK: &str = "{}\n";

/// The loosest JSON that can be edited. Agents are stricter: see [`check`].
const SYNTAX: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

pub(crate) struct Document {
    root: CstRootNode,
    pub(super) top: CstObject,
    original: String,
    /// The text before any edit, which has braces even if the file had none.
    unedited: String,
}

impl Document {
    pub(super) fn parse(text: &str) -> Result<Self, String> {
        let source = if text.trim().is_empty() { BLANK } else { text };
        let root = CstRootNode::parse(source, &SYNTAX)
            .map_err(|error| format!("this is not JSON: {error}"))?;
        let top = root
            .object_value_or_create()
            .ok_or("this is not a JSON object")?;
        Ok(Self {
            unedited: root.to_string(),
            original: text.to_owned(),
            root,
            top,
        })
    }

    pub fn to_value(&self) -> Value {
        self.top.to_serde_value().unwrap_or_default()
    }

    pub(super) fn into_text(self) -> String {
        match self.root.to_string() {
            text if text == self.unedited => self.original,
            text => text,
        }
    }
}

/// Whether the agent can read this text. Of one that it cannot, it takes no setting at all.
pub(super) fn check(text: &str, agent: Agent) -> Result<(), String> {
    let unmarked = text.trim_start_matches('\u{feff}');
    if unmarked.len() < text.len() && agent != Agent::Claude {
        return Err("it starts with a byte-order mark".to_owned());
    }
    let syntax = ParseOptions {
        allow_comments: agent == Agent::Gemini,
        allow_trailing_commas: false,
        ..SYNTAX
    };
    CstRootNode::parse(unmarked, &syntax)
        .map(drop)
        .map_err(|error| error.to_string())
}

/// Of a key that is there twice, the agent would read the last and an edit would reach the first.
pub(super) fn property(parent: &CstObject, key: &str) -> Result<Option<CstObjectProp>, String> {
    let mut named = parent
        .properties()
        .into_iter()
        .filter(|one| one.decoded_name().as_deref() == Some(key));
    match (named.next(), named.next()) {
        (_, Some(_)) => Err(format!("`{key}` is there twice")),
        (only, None) => Ok(only),
    }
}

/// The object at a key, which is made if it is missing.
pub(super) fn object(parent: &CstObject, key: &str) -> Result<CstObject, String> {
    property(parent, key)?;
    parent
        .object_value_or_create(key)
        .ok_or_else(|| format!("`{key}` is not an object"))
}

/// The list at a key, which is made if it is missing.
pub(super) fn list(parent: &CstObject, key: &str) -> Result<CstArray, String> {
    property(parent, key)?;
    parent
        .array_value_or_create(key)
        .ok_or_else(|| format!("`{key}` is not a list"))
}

pub(super) fn text(parent: &CstObject, key: &str) -> Option<String> {
    parent
        .get(key)?
        .value()?
        .as_string_lit()?
        .decoded_value()
        .ok()
}

/// Leaves a text that is already right as it is spelled.
pub(super) fn set_text(parent: &CstObject, key: &str, value: &str) {
    match parent.get(key) {
        Some(_) if text(parent, key).as_deref() == Some(value) => {}
        Some(property) => property.set_value(value.into()),
        None => drop(parent.append(key, value.into())),
    }
}

/// Removes a key whose object or list holds nothing, not even a comment.
pub(super) fn prune(parent: &CstObject, key: &str) {
    let is_bare = |property: &CstObjectProp| {
        property
            .value()
            .is_some_and(|value| are_bare(&value.children()))
    };
    if let Some(property) = parent.get(key).filter(is_bare) {
        remove(parent, property);
    }
}

pub(super) fn remove(parent: &CstObject, property: CstObjectProp) {
    property.remove();
    close_up(parent.children());
}

/// Closes up an object or a list, given its parts, if it is left with nothing but blanks.
pub(super) fn close_up(parts: Vec<CstNode>) {
    if are_bare(&parts) {
        parts
            .into_iter()
            .filter(CstNode::is_trivia)
            .for_each(CstNode::remove);
    }
}

fn are_bare(parts: &[CstNode]) -> bool {
    parts
        .iter()
        .all(|part| part.is_token() || part.is_whitespace() || part.is_newline())
}
