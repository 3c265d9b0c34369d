//! Whether a file of instructions may be sent to the model.

use std::{
    fmt,
    path::{Path, PathBuf},
};

use modhost_policy::{Breadth, FileError, PathRule};

use super::{Candidate, Kind};
use crate::{Harness, Permissions, Places, Settings, context::Level, settings::Layer};

/// Why a file is not sent.
#[derive(Clone, Debug)]
pub(in crate::context) enum Omission {
    Excluded { pattern: String, settings: PathBuf },
    Shadowed(&'static str),
    Misnamed,
    Untrusted(PathBuf),
    Denied,
    TooDeep(usize),
    Broken(FileError),
}

impl fmt::Display for Omission {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Excluded { pattern, settings } => {
                write!(
                    f,
                    "claudeMdExcludes has `{pattern}` in {}",
                    settings.display()
                )
            }
            Self::Shadowed(why) => f.write_str(why),
            Self::Misnamed => f.write_str("a rule's name must end in .md"),
            Self::Untrusted(real) => write!(
                f,
                "{} is outside the project, so it waits for `modhost trust`",
                real.display()
            ),
            Self::Denied => f.write_str("a `Read` deny or ask rule covers it"),
            Self::TooDeep(most) => write!(f, "imports go only {most} files deep"),
            Self::Broken(error) => f.write_str(error.problem()),
        }
    }
}

/// What decides where instructions are looked for, and which may be sent.
pub(in crate::context) struct Gate<'a> {
    pub places: &'a Places,
    pub settings: &'a Settings,
    permissions: &'a Permissions,
    /// The project's folder in each checkout, the main one first.
    pub checkouts: Vec<PathBuf>,
    excludes: Vec<(PathRule, &'a str, &'a Layer)>,
}

impl<'a> Gate<'a> {
    pub fn of(harness: &'a Harness) -> Self {
        Self::new(&harness.places, &harness.settings, &harness.permissions)
    }

    pub fn new(places: &'a Places, settings: &'a Settings, permissions: &'a Permissions) -> Self {
        let excludes = settings.layers().flat_map(|layer| {
            let patterns = layer.file.claude_md_excludes.iter();
            patterns.filter_map(move |text| Some((exclude(text, layer, places)?, &**text, layer)))
        });
        Self {
            places,
            settings,
            permissions,
            checkouts: places.scope.project().worktrees(),
            excludes: excludes.collect(),
        }
    }

    /// Nothing that a user or a project sets keeps the administrator's files out.
    pub fn admit(&self, file: &Candidate) -> Result<(), Omission> {
        if let Some(why) = &file.passed_over {
            return Err(why.clone());
        }
        if file.level == Level::Managed {
            return Ok(());
        }
        let mut excludes = self.excludes.iter();
        if let Some((_, pattern, layer)) = excludes.find(|(rule, _, layer)| {
            (layer.is_trusted || file.level.needs_trust())
                && (rule.covers(&file.path) || rule.covers(&file.real))
        }) {
            return Err(Omission::Excluded {
                pattern: (*pattern).to_owned(),
                settings: layer.path.clone(),
            });
        }
        // A CLAUDE.md that is what it seems was written for the model, whatever the tools may read.
        let is_indirect =
            file.kind == Kind::Import || file.level.needs_trust() && file.path != file.real;
        if is_indirect && self.permissions.hides(&file.path, &file.real) {
            return Err(Omission::Denied);
        }
        if self.leaves_project(file) && !self.settings.trusted.may_send(&file.real) {
            return Err(Omission::Untrusted(file.real.clone()));
        }
        Ok(())
    }

    /// Whether the project's files have led to one that is not the project's.
    pub fn leaves_project(&self, file: &Candidate) -> bool {
        file.is_asked_by_project && !file.real.starts_with(&file.home) && !self.holds(&file.real)
    }

    /// Whether a resolved path is in a working folder or in a checkout of the project.
    pub fn holds(&self, real: &Path) -> bool {
        self.permissions.is_working_path(real) || self.checkout_of(real).is_some()
    }

    /// The innermost checkout that holds a resolved path.
    pub fn checkout_of(&self, real: &Path) -> Option<&Path> {
        let around = self.checkouts.iter().filter(|top| real.starts_with(top));
        around.max().map(PathBuf::as_path)
    }
}

/// A relative pattern starts where a project's settings are, and otherwise at the project's root.
fn exclude(pattern: &str, layer: &Layer, places: &Places) -> Option<PathRule> {
    let rule = match pattern {
        "" => return None,
        _ if pattern.starts_with("~/") => pattern.to_owned(),
        _ if pattern.starts_with("**/") => format!("//{pattern}"),
        _ => format!("/{pattern}"),
    };
    let is_projects = layer.anchor.starts_with(&places.project)
        && places.start.starts_with(&layer.anchor)
        && layer.path.starts_with(layer.anchor.join(".claude"));
    let base = if is_projects {
        &layer.anchor
    } else {
        &places.project
    };
    PathRule::new(&rule, base, base, &places.scope, Breadth::Wide)
}
