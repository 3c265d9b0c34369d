//! What a mod's source shows of it: what it needs, and what it uses that modhost lacks.
//!
//! A mod can hide anything from this, and gains nothing by it: each call is still held against its
//! grants when it is made. Where reading cannot tell whether a mod refuses, it is taken to.

mod bind;
mod calls;
mod flow;
mod grants;
mod heap;
mod hooks;
mod language;
mod lower;
mod needs;
mod tree;
mod value;

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt, thread,
};

use flow::{Flow, Given};
use modhost_policy::Role;
use serde::Serialize;

use crate::{Script, nesting::BASE_STACK};

/// A line of a mod's source.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Place {
    /// The file's path within the mod's folder.
    pub file: String,
    /// Counted from 1.
    pub line: u32,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

/// One entry under a key of `[capabilities]`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(untagged)]
pub enum Grant {
    /// The key is a switch.
    On,
    /// An origin, a glob or a name.
    Text(String),
    /// A command line.
    Words(Vec<String>),
}

impl Grant {
    pub(crate) fn to_toml(&self) -> toml::Value {
        match self {
            Self::On => true.into(),
            Self::Text(text) => text.as_str().into(),
            Self::Words(words) => words.clone().into(),
        }
    }

    /// The line of `[capabilities]` that grants this alone.
    pub fn line(&self, key: &str) -> String {
        match self {
            Self::On => format!("{key} = true"),
            _ => format!("{key} = [{}]", self.to_toml()),
        }
    }
}

/// Something that a mod uses and modhost does not have.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case", tag = "kind", content = "name")]
pub enum Lack {
    /// An event that is never raised, and at which a hook could hold something back.
    Gate(String),
    /// Any other event that is never raised.
    Event(String),
    /// A place on the screen other than the band.
    Site(String),
    /// A call on `$`.
    Call(String),
    /// An element.
    Element(String),
    /// A key of a result, or of a changed event.
    Effect(String),
    /// A global of the language.
    Global(String),
    /// The plugin's settings hooks for this event, which are programs.
    Command(String),
}

impl fmt::Display for Lack {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Gate(name) | Self::Event(name) => {
                write!(f, "the event {name}: the hook never runs")
            }
            Self::Site(name) => write!(f, "the render site {name}: the hook never runs"),
            Self::Call(name) => write!(f, "$.{name}: the call throws"),
            Self::Element(name) => write!(f, "the element {name}: drawing it throws"),
            Self::Effect(what) => write!(f, "{what}: it has no effect"),
            Self::Global(name) => write!(f, "{name}: using it throws"),
            Self::Command(name) => {
                write!(f, "a plugin's settings hooks for {name}: they never run")
            }
        }
    }
}

/// What was seen in a mod's source.
#[derive(Debug, Default)]
pub struct Survey {
    /// A hook that may hold something back, if it has one.
    pub refuses: Option<Place>,
    /// Whether it could not be followed to its end.
    pub is_partial: bool,
    /// The pattern of each hook, with its first place.
    pub hooks: BTreeMap<String, Place>,
    /// What it needs, by the key of `[capabilities]`, with the first place that does.
    pub grants: BTreeMap<(&'static str, Grant), Place>,
    /// The calls whose grant cannot be told for sure, and what about them is not known.
    pub unseen: BTreeSet<(Place, String)>,
    /// What it uses that modhost lacks.
    pub lacks: BTreeMap<Lack, BTreeSet<Place>>,
}

impl Survey {
    pub(crate) fn of(script: &Script, follows_dead_code: bool) -> Self {
        let given = Given {
            program: &script.program,
            root: script.root.to_str().filter(|_| script.root.is_dir()),
            settings: &script.plugin.texts(),
            follows_dead_code,
        };
        let survey = || needs::gather(&Flow::follow(&lower::lower(given.program), &given));
        let surveyed = thread::scope(|scope| {
            let thread = thread::Builder::new()
                .stack_size(BASE_STACK)
                .spawn_scoped(scope, survey);
            thread.ok()?.join().ok()
        });
        surveyed.unwrap_or_else(|| Self {
            is_partial: true,
            ..Self::default()
        })
    }

    /// The role that it needs.
    pub fn role(&self) -> Role {
        match self.refuses.is_some() || self.is_partial {
            true => Role::Guard,
            false => Role::Observer,
        }
    }
}
