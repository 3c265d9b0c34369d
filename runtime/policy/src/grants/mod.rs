//! What a mod may reach, and the checks that I/O cannot go round.

mod env;
mod fs;
mod glob;
mod http;
mod latitude;
mod powers;
mod process;
mod template;

use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::FileError;
use crate::typed::{Node, visible};

pub use env::GrantedVariable;
pub(crate) use env::variable;
pub use fs::GrantedPath;
pub(crate) use glob::Glob;
pub use http::GrantedUrl;
pub(crate) use http::Site;
pub use powers::{Ability, AbilityKind, Powers};
pub use process::{GIT_SETTINGS, GrantedProgram};
pub(crate) use template::{Template, Word};

/// A manifest's capabilities, resolved with a config's options. The default grants nothing.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Grants {
    pub(crate) http: BTreeSet<Site>,
    pub(crate) process: BTreeSet<Template>,
    pub(crate) folders: BTreeSet<Glob>,
    pub(crate) ui: BTreeSet<UiKind>,
    pub(crate) tools: BTreeSet<String>,
    pub(crate) commands: BTreeSet<String>,
    pub(crate) read: BTreeSet<Glob>,
    pub(crate) write: BTreeSet<Glob>,
    pub(crate) env: BTreeSet<String>,
    pub(crate) rewrite: bool,
    pub(crate) replace: bool,
    pub(crate) context: bool,
    #[serde(skip)]
    pub(crate) table: Written,
    /// Whether any host, program and name will do.
    #[serde(skip)]
    pub(crate) is_open: bool,
}

/// The table in which a further grant would be written, if that is not in a `mod.toml`.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Written(Option<Arc<str>>);

impl Written {
    fn unless(&self, tried: impl fmt::Display, line: impl fmt::Display) -> NotGranted {
        let (tried, remedy) = (visible(tried), Remedy::Line(line.to_string(), self.clone()));
        NotGranted { tried, remedy }
    }

    fn require(
        &self,
        granted: bool,
        tried: impl fmt::Display,
        line: impl fmt::Display,
    ) -> Result<(), NotGranted> {
        let refusal = || self.unless(tried, line);
        granted.then_some(()).ok_or_else(refusal)
    }
}

impl fmt::Display for Written {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0.as_deref().unwrap_or("[capabilities] in mod.toml"))
    }
}

impl Grants {
    /// These, and all else that can be granted. It is only for a test, whose outside world is scripted.
    pub fn for_scripted_world(self) -> Self {
        let everywhere = BTreeSet::from([Glob::everything()]);
        Self {
            folders: everywhere.clone(),
            read: everywhere.clone(),
            write: everywhere,
            ui: UiKind::ALL.into(),
            rewrite: true,
            replace: true,
            context: true,
            is_open: true,
            ..self
        }
    }

    /// Makes each refusal point at the mod's `grants` in this config.
    pub(crate) fn written_in(&mut self, name: &str, config: impl fmt::Display) {
        let table = visible(format_args!("[mods.{name}.grants] in {config}"));
        self.table = Written(Some(table.into()));
    }

    /// May the mod change an event's input?
    pub fn rewrite(&self) -> Result<(), NotGranted> {
        self.table
            .require(self.rewrite, "changing an input", "rewrite = true")
    }

    /// May it change or supply a result?
    pub fn replace(&self) -> Result<(), NotGranted> {
        self.table
            .require(self.replace, "changing a result", "replace = true")
    }

    /// May it add text for the model, or send the model back to work?
    pub fn context(&self) -> Result<(), NotGranted> {
        self.table
            .require(self.context, "adding text for the model", "context = true")
    }

    /// May it use this part of the screen?
    pub fn ui(&self, kind: UiKind) -> Result<(), NotGranted> {
        self.table.require(
            self.ui.contains(&kind),
            format_args!("the `{kind}` part of the UI"),
            format_args!("ui = [\"{kind}\"]"),
        )
    }

    /// May it offer the model this tool?
    pub fn tool(&self, name: &str) -> Result<(), NotGranted> {
        self.named(&self.tools, "tool", name)
    }

    /// The names of the tools that the mod may offer.
    pub fn tool_names(&self) -> impl Iterator<Item = &str> {
        self.tools.iter().map(String::as_str)
    }

    /// May it offer the person this command, named without its `/`?
    pub fn command(&self, name: &str) -> Result<(), NotGranted> {
        self.named(&self.commands, "command", name)
    }

    fn named(&self, granted: &BTreeSet<String>, kind: &str, asked: &str) -> Result<(), NotGranted> {
        let tried = format_args!("registering the {kind} `{asked}`");
        name(&[Piece::Value(asked.to_owned())])
            .map_err(|flaw| NotGranted::ever(tried, flaw.cure))?;
        let line = format_args!("{kind}s = [\"{asked}\"]");
        self.table
            .require(self.is_open || granted.contains(asked), tried, line)
    }
}

/// The name of a tool or a command.
pub(crate) fn name(pieces: &[Piece]) -> Result<String, Flaw> {
    let name = Piece::join(pieces);
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '-');
    if (1..=64).contains(&name.len()) && name.chars().all(is_allowed) {
        return Ok(name);
    }
    Err(Flaw::new(
        format!("`{name}` is not the name of a tool or a command"),
        "a name is up to 64 letters, digits, `_` and `-`",
    ))
}

/// A part of the screen.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum UiKind {
    /// Text in the status line.
    Status,
    /// A passing message.
    Toast,
    /// A band above the prompt.
    Band,
    /// A system notification.
    Notify,
    /// A question to the person.
    Ask,
}

impl UiKind {
    /// Every one.
    pub const ALL: [Self; 5] = [
        Self::Status,
        Self::Toast,
        Self::Band,
        Self::Notify,
        Self::Ask,
    ];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Status => "status",
            Self::Toast => "toast",
            Self::Band => "band",
            Self::Notify => "notify",
            Self::Ask => "ask",
        }
    }
}

impl fmt::Display for UiKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// A host interface that needs a grant. It displays as its name in the WIT package.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Interface {
    /// Declared by `http`.
    Http,
    /// Declared by `process`.
    Process,
    /// Declared by `ui`.
    Ui,
    /// Declared by `tools`.
    Tool,
    /// Declared by `commands`.
    Command,
    /// Declared by `read` or `write`.
    Fs,
    /// Declared by `env`.
    Env,
}

impl fmt::Display for Interface {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// A refusal: what a mod tried, and the manifest line that would allow it or why none can.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub struct NotGranted {
    tried: String,
    remedy: Remedy,
}

#[derive(Debug, Clone, PartialEq, Eq)]
enum Remedy {
    Line(String, Written),
    Elsewhere(String),
    None(String),
}

impl NotGranted {
    /// The line of `[capabilities]` that would allow it, if any can.
    pub fn manifest_line(&self) -> Option<&str> {
        match &self.remedy {
            Remedy::Line(line, _) => Some(line),
            Remedy::Elsewhere(_) | Remedy::None(_) => None,
        }
    }

    fn here(tried: impl fmt::Display, why: impl fmt::Display) -> Self {
        let (tried, remedy) = (visible(tried), Remedy::Elsewhere(visible(why)));
        Self { tried, remedy }
    }

    fn ever(tried: impl fmt::Display, why: impl fmt::Display) -> Self {
        let (tried, remedy) = (visible(tried), Remedy::None(visible(why)));
        Self { tried, remedy }
    }
}

impl fmt::Display for NotGranted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} is not granted", self.tried)?;
        match &self.remedy {
            Remedy::Line(line, table) => write!(f, "; add to {table}: {line}"),
            Remedy::Elsewhere(why) => write!(f, " here: {why}"),
            Remedy::None(why) => write!(f, ", and nothing can grant it: {why}"),
        }
    }
}

/// `text` as a string of a manifest, in which it is no placeholder.
fn manifest_string(text: &str) -> String {
    let mut quoted = String::from('"');
    for character in text.replace("${", "$${").chars() {
        match character {
            '"' | '\\' => quoted.extend(['\\', character]),
            _ if visible(character).starts_with(character) => quoted.push(character),
            _ => quoted.push_str(&format!("\\U{:08X}", u32::from(character))),
        }
    }
    quoted + "\""
}

/// Part of a grant's text. Only what the manifest's author typed can be a slot or a wildcard.
#[derive(Debug)]
pub(crate) enum Piece {
    Typed(String),
    Value(String),
}

impl Piece {
    fn text(&self) -> &str {
        let (Self::Typed(text) | Self::Value(text)) = self;
        text
    }

    fn join(pieces: &[Self]) -> String {
        pieces.iter().map(Self::text).collect()
    }
}

/// Why some text cannot be a grant.
#[derive(Debug)]
pub(crate) struct Flaw {
    problem: String,
    cure: &'static str,
}

impl Flaw {
    fn new(problem: impl Into<String>, cure: &'static str) -> Self {
        let problem = problem.into();
        Self { problem, cure }
    }

    pub fn at(self, node: &Node) -> FileError {
        node.error(self.problem).with_cure(self.cure)
    }
}
