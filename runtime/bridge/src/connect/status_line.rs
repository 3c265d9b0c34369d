//! Claude Code's one `statusLine`. A command that is there goes on running, inside modhost's.

use jsonc_parser::json;

use super::{
    Document,
    json::{object, property, remove, set_text, text},
    line,
};

/// Shows modhost's line beside any other, or with no program leaves only that other.
pub(super) fn set(
    document: &Document,
    program: Option<&str>,
    is_project: bool,
) -> Result<(), String> {
    let top = &document.top;
    let present = property(top, "statusLine")?;
    let other = other(document);
    let Some(program) = program else {
        match (other, present) {
            (Some(other), _) => set_text(&object(top, "statusLine")?, "command", &other),
            (None, Some(present)) if command(document).is_some() => remove(top, present),
            (None, _) => {}
        }
        return Ok(());
    };
    let flags = match other {
        // It also shows if modhost is missing.
        Some(other) => format!(" --with {0} || /bin/sh -c {0}", line::quote(&other)),
        // A project's status line hides each user's own.
        None if is_project => " --with-user".to_owned(),
        None => String::new(),
    };
    let command = format!("{} statusline{flags}", line::quote(program));
    match present {
        Some(_) => set_text(&object(top, "statusLine")?, "command", &command),
        // Mods draw from their timers too, of which Claude Code hears nothing.
        None => drop(top.append(
            "statusLine",
            json!({"type": "command", "command": command, "refreshInterval": 5}),
        )),
    }
    Ok(())
}

/// The command that is not modhost's.
pub(super) fn other(document: &Document) -> Option<String> {
    let command = command(document)?;
    match line::read(&command, "statusline")
        .as_ref()
        .map(|(_, words)| words.as_slice())
    {
        Some([flag, other, rest @ ..])
            if flag == "--with" && rest.first().is_none_or(|word| word == "||") =>
        {
            Some(other.clone())
        }
        Some([flag]) if flag == "--with-user" => None,
        Some([]) => None,
        _ => Some(command),
    }
}

fn command(document: &Document) -> Option<String> {
    text(&document.top.object_value("statusLine")?, "command")
}
