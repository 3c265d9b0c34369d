//! modhost's entry among an agent's MCP servers.

use jsonc_parser::json;
use toml_edit::{Array, DocumentMut, Item, Table, value};

use super::{
    Document,
    json::{object, property, remove, set_text},
};
use crate::mcp::SERVER;

const TAKEN: &str = "another MCP server is named `modhost`";

/// Codex gives a server almost no variables unless they are named.
const VARIABLES: [&str; 6] = [
    "MODHOST_HOME",
    "XDG_CONFIG_HOME",
    "XDG_CACHE_HOME",
    "XDG_DATA_HOME",
    "XDG_RUNTIME_DIR",
    "SSH_AUTH_SOCK",
];

/// A call may wait for a person.
const TIMEOUT_SECONDS: i64 = 600;

/// Makes the entry run `program`, or with no program removes it.
pub(super) fn set_in_json(text: &str, program: Option<&str>) -> Result<String, String> {
    let document = Document::parse(text)?;
    let top = &document.top;
    let present = match top.object_value("mcpServers") {
        Some(servers) => property(&servers, SERVER)?,
        None => None,
    };
    let is_ours = present
        .as_ref()
        .and_then(|entry| entry.to_serde_value())
        .is_some_and(|entry| entry["args"][0] == "mcp");
    let servers = || object(top, "mcpServers");
    match (program, present) {
        (Some(program), None) => {
            drop(servers()?.append(SERVER, json!({"command": program, "args": ["mcp"]})))
        }
        (Some(program), Some(_)) if is_ours => {
            set_text(&object(&servers()?, SERVER)?, "command", program)
        }
        (Some(_), Some(_)) => return Err(TAKEN.to_owned()),
        (None, Some(entry)) if is_ours => remove(&servers()?, entry),
        (None, _) => {}
    }
    Ok(document.into_text())
}

/// As [`set_in_json`], in Codex's config.
pub(super) fn set_in_toml(text: &str, program: Option<&str>) -> Result<String, String> {
    let mut document: DocumentMut = text
        .parse()
        .map_err(|error| format!("this is not TOML: {}", one_line(&error)))?;
    let present = document
        .get("mcp_servers")
        .and_then(|servers| servers.get(SERVER));
    let field = |key| present.and_then(|entry| entry.get(key));
    let is_ours = field("args").and_then(|words| words.get(0)?.as_str()) == Some("mcp");
    let command = field("command").and_then(Item::as_str);
    match program {
        Some(_) if present.is_some() && !is_ours => return Err(TAKEN.to_owned()),
        Some(_) if program == command => return Ok(text.to_owned()),
        None if !is_ours => return Ok(text.to_owned()),
        _ => {}
    }

    let mut unseen = Table::new();
    unseen.set_implicit(true);
    let servers = document.entry("mcp_servers").or_insert(unseen.into());
    let servers = servers
        .as_table_like_mut()
        .ok_or("`mcp_servers` is not a table")?;
    match (program, servers.get_mut(SERVER)) {
        (Some(program), Some(entry)) => entry["command"] = value(program),
        (Some(program), None) => drop(servers.insert(SERVER, table(program).into())),
        (None, _) => drop(servers.remove(SERVER)),
    }
    // The library ends each line with a bare line feed.
    let edited = document.to_string();
    Ok(match text.contains("\r\n") {
        true => edited.replace("\r\n", "\n").replace('\n', "\r\n"),
        false => edited,
    })
}

fn table(program: &str) -> Table {
    Table::from_iter([
        ("command", value(program)),
        ("args", value(Array::from_iter(["mcp"]))),
        ("env_vars", value(Array::from_iter(VARIABLES))),
        ("tool_timeout_sec", value(TIMEOUT_SECONDS)),
    ])
}

fn one_line(error: &toml_edit::TomlError) -> String {
    let whole = error.to_string();
    let place = whole
        .lines()
        .next()
        .and_then(|line| line.split_once(" at "));
    format!(
        "{} on {}",
        error.message(),
        place.map_or("some line", |(_, place)| place)
    )
}
