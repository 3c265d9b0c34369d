//! What came of reading the shelves.

use std::{
    fmt,
    path::{Path, PathBuf},
    sync::Arc,
};

use modhost_policy::{FileError, did_you_mean};

use crate::{
    Places,
    context::{
        Level,
        front_matter::{List, Markdown},
    },
    hooks::{Hook, HookSettings},
    split_rules,
};

/// Skills, or kinds of subagent.
pub struct Catalog<T> {
    /// Those that can be used, the strongest level first.
    pub usable: Vec<Arc<T>>,
    /// Why a file is not among them, or is so only in part.
    pub remarks: Vec<Remark>,
}

/// Where a skill or a kind of subagent is from.
#[derive(Clone, Debug)]
pub struct Origin {
    /// Whose it is.
    pub level: Level,
    /// Its file, unless it is built in.
    pub path: Option<PathBuf>,
    /// What its file asks for and does not get, with the cure. It is for the person alone.
    pub withheld: Option<String>,
}

/// Something to know about a file. It displays as a sentence that names the file.
#[derive(Clone, Debug)]
pub struct Remark {
    /// The name that the file has or would have.
    pub name: String,
    /// Whose it is.
    pub level: Level,
    /// The file.
    pub path: PathBuf,
    /// What is to be known.
    pub why: Why,
}

/// Why a file is left out, or a part of it is.
#[derive(Clone, Debug)]
pub enum Why {
    /// This other file has the same name, and wins.
    Shadowed(PathBuf),
    /// It cannot be understood.
    Broken(FileError),
    /// It is used, but for this.
    Flawed(FileError),
    /// It is a link to a file outside the project or the mod, and is not trusted.
    LeavesProject,
    /// It is no skill or subagent, or is switched off, as this says.
    Skipped(&'static str),
}

impl fmt::Display for Remark {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let path = self.path.display();
        match &self.why {
            Why::Shadowed(other) => write!(f, "{path}: shadowed by {}", other.display()),
            Why::Broken(error) => write!(f, "`{}` is left out. {error}", self.name),
            Why::Flawed(error) => write!(f, "{error}"),
            Why::LeavesProject if self.level == Level::Mod => {
                write!(f, "{path}: left out, since it leads outside its mod")
            }
            Why::LeavesProject => {
                write!(
                    f,
                    "{path}: left out until `modhost trust`, since it leads outside the project"
                )
            }
            Why::Skipped(why) => write!(f, "{path}: {why}"),
        }
    }
}

impl From<FileError> for Why {
    fn from(error: FileError) -> Self {
        Self::Broken(error)
    }
}

impl<T> Default for Catalog<T> {
    fn default() -> Self {
        Self {
            usable: Vec::new(),
            remarks: Vec::new(),
        }
    }
}

/// A skill, or a kind of subagent.
pub(crate) trait Definition: Sized {
    fn parse(found: &mut Found<'_>) -> Result<Self, Why>;

    fn name(&self) -> &str;

    /// Takes what must outlast a weaker one of the same name.
    fn shadow(&mut self, _weaker: Self) {}
}

#[expect(private_bounds, reason = "there are only skills and subagents")]
impl<T: Definition> Catalog<T> {
    /// The one with this name.
    pub fn get(&self, name: &str) -> Option<&Arc<T>> {
        self.usable.iter().find(|one| one.name() == name)
    }

    /// Whether a file that cannot be understood has this name.
    pub(super) fn is_broken(&self, name: &str) -> bool {
        let mut named = self.remarks.iter().filter(|remark| remark.name == name);
        named.any(|remark| matches!(remark.why, Why::Broken(_)))
    }

    /// Why there is none with this name, as a sentence. `what` is `skill` or `subagent`.
    pub(crate) fn lack(&self, what: &str, name: &str) -> String {
        if self.is_broken(name) {
            return format!("The file of the {what} `{name}` cannot be understood.");
        }
        let like = did_you_mean(name, self.usable.iter().map(|one| one.name()));
        let hint = like.map(|like| format!(" Did you mean `{like}`?"));
        format!(
            "There is no {what} named `{name}`.{}",
            hint.unwrap_or_default()
        )
    }
}

/// How far a file is trusted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Standing {
    Trusted,
    /// The text is the trusted copy of a file that has changed since.
    Edited,
    Untrusted,
    /// In an added folder, which `modhost trust` does not cover.
    Added,
    /// A mod's. It can do what the model could be talked into, and no more.
    OfMod,
    /// The same, and it runs no command.
    OfProjectsMod,
}

/// A file on its way to being a definition.
pub(crate) struct Found<'a> {
    /// The name that its path gives it.
    pub name: String,
    pub file: Markdown,
    pub level: Level,
    pub places: &'a Places,
    pub(super) standing: Standing,
    pub(super) flaws: Vec<FileError>,
    pub(super) withheld: Vec<&'static str>,
}

impl Found<'_> {
    pub fn is_trusted(&self) -> bool {
        matches!(self.standing, Standing::Trusted | Standing::Edited)
    }

    /// What a key grants, if the file may grant.
    pub fn grant<T>(&mut self, key: &'static str, asked: Option<T>) -> Option<T> {
        let is_trusted = self.is_trusted();
        self.withheld
            .extend((asked.is_some() && !is_trusted).then_some(key));
        asked.filter(|_| is_trusted)
    }

    /// Whether its commands may go down the one path.
    pub fn may_run_commands(&mut self) -> bool {
        self.standing == Standing::OfMod || self.grant("commands", Some(())).is_some()
    }

    /// Only a trusted file can send the person's work to another provider.
    pub fn model(&mut self, asked: Option<String>) -> Option<String> {
        match asked {
            Some(name) if name.contains('/') => self.grant("model", Some(name)),
            asked => asked,
        }
    }

    pub fn hooks(&mut self, asked: Option<HookSettings>) -> Result<Vec<Arc<Hook>>, FileError> {
        let granted = self.grant("hooks", asked.filter(|hooks| !hooks.is_empty()));
        let hooks = Hook::all(&granted.unwrap_or_default(), self.anchor(), self.places);
        let hooks = hooks.map_err(|problem| self.file.error("hooks", problem))?;
        Ok(hooks.into_iter().map(Arc::new).collect())
    }

    /// The rules of a list, which spaces may part too.
    pub fn rule_texts(list: Option<List>) -> Vec<String> {
        split_rules(&list.unwrap_or_default().0)
    }

    /// The folder that `/` means in its rules.
    pub fn anchor(&self) -> &Path {
        &self.places.project
    }

    pub fn flaw(&mut self, key: &str, problem: impl Into<String>) {
        self.flaws.push(self.file.error(key, problem));
    }

    /// Call it when all has been asked for.
    pub fn origin(&self) -> Origin {
        let keys = self.withheld.join(", ");
        let withheld = match self.standing {
            Standing::Edited => Some(
                "it has changed since it was trusted, so the trusted copy is used. Run `modhost trust` to see the change.".to_owned(),
            ),
            _ if keys.is_empty() => None,
            Standing::OfMod | Standing::OfProjectsMod => Some(format!("a mod's skill can grant nothing, so it goes without its {keys}.")),
            Standing::Added => Some(format!("it is in an added folder, so it goes without its {keys} unless --trust is given.")),
            Standing::Trusted | Standing::Untrusted => Some(format!(
                "it is not trusted, so it goes without its {keys}. Run `modhost trust` to see what it asks for."
            )),
        };
        Origin {
            level: self.level,
            path: Some(self.file.path().to_owned()),
            withheld,
        }
    }
}
