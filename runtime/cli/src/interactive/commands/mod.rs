//! modhost's own `/commands`. No mod or skill can take one of their names.

mod context;
mod help;
mod mods;
mod sessions;
mod settings;

use modhost_policy::did_you_mean;
use modhost_tui::Command;

use super::driver::Open;
use crate::Result;

/// What follows an input.
pub enum Then {
    /// The next that waits.
    GoOn,
    /// Something did not go as planned, so what waits goes back to the draft.
    Pause,
    /// The session with this id, or a new one. The reason is for `SessionEnd` hooks.
    Open {
        id: Option<String>,
        reason: &'static str,
    },
    Leave,
}

#[derive(Clone, Copy)]
pub enum Builtin {
    Help,
    Mods,
    Model,
    Permissions,
    Context,
    Memory,
    Agents,
    Trust,
    Clear,
    Resume,
    Exit,
}

const BUILTINS: &[(&str, Builtin, &str)] = &[
    ("help", Builtin::Help, "List the commands and the keys"),
    (
        "mods",
        Builtin::Mods,
        "See each mod's state, grants and cost; switch or add one",
    ),
    ("model", Builtin::Model, "Change the model"),
    (
        "permissions",
        Builtin::Permissions,
        "See the rules, and take back an approval",
    ),
    (
        "context",
        Builtin::Context,
        "See what the model is sent, and how full its window is",
    ),
    (
        "memory",
        Builtin::Memory,
        "Edit a file of instructions or memory",
    ),
    ("agents", Builtin::Agents, "List the kinds of subagent"),
    (
        "trust",
        Builtin::Trust,
        "Decide on what this project asks for",
    ),
    ("clear", Builtin::Clear, "Begin a new conversation"),
    (
        "resume",
        Builtin::Resume,
        "Go on with an earlier conversation",
    ),
    ("exit", Builtin::Exit, "Leave"),
];

/// modhost's own, then those of mods and skills.
pub fn all(open: &Open) -> Vec<Command> {
    let command = |name: &str, description: &str| Command {
        name: name.to_owned(),
        description: description.to_owned(),
    };
    let mut all = Vec::from_iter(BUILTINS.iter().map(|(name, _, about)| command(name, about)));
    for offered in open.session.commands() {
        if all.iter().all(|own| own.name != offered.name) {
            let hint = offered
                .hint
                .map(|hint| format!("{hint} · "))
                .unwrap_or_default();
            all.push(command(
                &offered.name,
                &format!("{hint}{}", offered.description),
            ));
        }
    }
    all
}

impl Builtin {
    /// The one that was typed, with its arguments. A command that nothing offers is an error, but a
    /// prompt may begin with a path.
    pub fn typed<'a>(text: &'a str, open: &Open) -> Result<Option<(Self, &'a str)>> {
        let Some(typed) = text.strip_prefix('/') else {
            return Ok(None);
        };
        let (name, arguments) = typed.split_once(char::is_whitespace).unwrap_or((typed, ""));
        let name = if name == "quit" { "exit" } else { name };
        if let Some((_, builtin, _)) = BUILTINS.iter().find(|(own, ..)| *own == name) {
            return Ok(Some((*builtin, arguments.trim())));
        }
        let harness = open.agent().harness();
        harness.read_library();
        let (known, skills) = (all(open), harness.skills());
        // The harness says why such a skill cannot be used.
        if skills.get(name).is_some() || skills.remarks.iter().any(|remark| remark.name == name) {
            return Ok(None);
        }
        let is_path =
            name.contains('/') || !name.is_empty() && std::path::Path::new("/").join(name).exists();
        if is_path || known.iter().any(|command| command.name == name) {
            return Ok(None);
        }
        let cure = did_you_mean(name, known.iter().map(|command| command.name.as_str()));
        let cure = cure.map_or("/help lists them.".to_owned(), |name| {
            format!("Did you mean /{name}?")
        });
        Err(format!("There is no command /{name}. {cure}").into())
    }

    pub async fn run(self, arguments: &str, open: &Open) -> Result<Then> {
        match self {
            Self::Help => help::show(open),
            Self::Mods => mods::run(arguments, open).await?,
            Self::Model => settings::model(arguments, open).await?,
            Self::Permissions => settings::permissions(open).await?,
            Self::Context => context::report(open).await,
            Self::Memory => context::memory(open).await,
            Self::Agents => context::agents(open),
            Self::Trust => return sessions::trust(open).await,
            Self::Clear => return Ok(sessions::clear(open)),
            Self::Resume => return sessions::resume(arguments, open).await,
            Self::Exit => return Ok(Then::Leave),
        }
        Ok(Then::GoOn)
    }
}
