//! What a mod can do, in the plain words that a person consents to.

use std::collections::HashSet;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::latitude::Latitude;
use super::{Glob, Grants, UiKind};
use crate::typed::visible;
use crate::{Limits, Manifest, Role};

/// All that consent covers besides the code itself.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Powers {
    /// Whether it can refuse.
    pub role: Role,
    /// What it may use.
    pub limits: Limits,
    /// What it may reach.
    pub grants: Grants,
}

/// One thing that a mod can do. It displays as a phrase that follows "It can".
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize)]
pub struct Ability {
    /// The heading that it goes under.
    pub kind: AbilityKind,
    /// The phrase, such as "ask you questions". It is safe to print.
    pub text: String,
    /// Whether it lets the mod do all that the person can.
    pub full_access: bool,
}

/// The headings of a description, in order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum AbilityKind {
    /// What it is shown of the session.
    Sees,
    /// What it reaches outside the session.
    Reaches,
    /// What it changes.
    Changes,
    /// What it puts before the person.
    Shows,
    /// What it uses beyond the default limits.
    Uses,
}

impl Ability {
    fn new(kind: AbilityKind, text: impl fmt::Display) -> Self {
        Self {
            kind,
            text: visible(text),
            full_access: false,
        }
    }

    fn full_if(mut self, full_access: bool) -> Self {
        self.full_access = full_access;
        self
    }
}

impl fmt::Display for Ability {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)?;
        if self.full_access {
            f.write_str(" (full access: it can do all that you can)")?;
        }
        Ok(())
    }
}

impl Powers {
    /// The powers of a mod with this manifest and these grants.
    pub fn new(manifest: &Manifest, grants: Grants) -> Self {
        Self {
            role: manifest.role,
            limits: manifest.limits,
            grants,
        }
    }

    /// Everything that the mod can do, grouped by kind.
    pub fn describe(&self) -> Vec<Ability> {
        let mut abilities = self.granted();
        abilities.extend(raised(&self.limits, &Limits::default()));
        abilities
    }

    /// What this can do that `other` cannot. If that is nothing, consent to `other` covers this.
    /// A changed grant counts as a new one, even where it happens to be narrower.
    pub fn beyond(&self, other: &Self) -> Vec<Ability> {
        let had: HashSet<Ability> = other.granted().into_iter().collect();
        let mut abilities = self.granted();
        abilities.retain(|ability| !had.contains(ability));
        let usual = raised(&self.limits, &Limits::default());
        let more = raised(&self.limits, &other.limits);
        abilities.extend(more.into_iter().filter(|ability| usual.contains(ability)));
        abilities
    }

    fn granted(&self) -> Vec<Ability> {
        use AbilityKind::{Changes, Reaches, Sees, Shows};
        let grants = &self.grants;
        let sees =
            "see your prompts, the commands and edits that the model asks for, and their output";
        let mut all = vec![Ability::new(Sees, sees)];
        let mut add = |kind, text: String, full| all.push(Ability::new(kind, text).full_if(full));
        for site in &grants.http {
            add(Reaches, format!("fetch from and send to {site}"), false);
        }
        for template in &grants.process {
            let latitude = Latitude::of(&template.0);
            let how = match latitude {
                Latitude::Unknown => " outside the sandbox, with your rights",
                Latitude::Narrow | Latitude::Full => "",
            };
            add(
                Reaches,
                format!("run `{template}`{how}"),
                latitude == Latitude::Full,
            );
        }
        for glob in &grants.folders {
            add(
                Reaches,
                format!("run its programs in {}", place(glob)),
                false,
            );
        }
        for glob in &grants.read {
            add(Reaches, format!("read {}", place(glob)), false);
        }
        for name in &grants.env {
            add(Reaches, format!("read the variable {name}"), false);
        }
        for glob in &grants.write {
            add(
                Changes,
                format!("write {}", place(glob)),
                reaches_startup_files(glob),
            );
        }
        let switches = [
            (
                self.role == Role::Guard,
                "refuse tool calls and prompts",
                false,
            ),
            (
                grants.rewrite,
                "rewrite prompts, commands and edits before they run",
                true,
            ),
            (
                grants.replace,
                "change the results that the model sees",
                false,
            ),
            (
                grants.context,
                "give the model instructions, and send it back to work",
                false,
            ),
        ];
        for (_, text, full) in switches.into_iter().filter(|(granted, ..)| *granted) {
            add(Changes, text.to_owned(), full);
        }
        for name in &grants.tools {
            add(Changes, format!("offer the model the tool `{name}`"), false);
        }
        for name in &grants.commands {
            add(Shows, format!("offer you the command /{name}"), false);
        }
        for kind in &grants.ui {
            let text = match kind {
                UiKind::Status => "show text in the status line",
                UiKind::Toast => "show passing messages",
                UiKind::Band => "show a band above the prompt",
                UiKind::Notify => "send system notifications",
                UiKind::Ask => "ask you questions",
            };
            add(Shows, text.to_owned(), false);
        }
        all
    }
}

fn place(glob: &Glob) -> String {
    match glob.is_in_project() {
        true => format!("`{glob}` in the project"),
        false => format!("`{glob}`, outside the project"),
    }
}

/// Whether writing there could plant something that a shell, an agent or the system will run.
fn reaches_startup_files(glob: &Glob) -> bool {
    !glob.is_in_project() || glob.reaches_dot_files()
}

fn raised(limits: &Limits, from: &Limits) -> Vec<Ability> {
    let (memory, payload) = (limits.memory >> 20, limits.payload >> 20);
    let (cpu, wait) = (limits.cpu, limits.wait);
    let all = [
        (
            limits.memory > from.memory,
            format!("use {memory} MiB of memory"),
        ),
        (cpu > from.cpu, format!("use {cpu:?} of CPU in each hook")),
        (wait > from.wait, format!("wait {wait:?} in each hook")),
        (
            limits.payload > from.payload,
            format!("take in {payload} MiB at a time"),
        ),
    ];
    let raised = all.into_iter().filter(|(is_raised, _)| *is_raised);
    raised
        .map(|(_, text)| Ability::new(AbilityKind::Uses, text))
        .collect()
}
