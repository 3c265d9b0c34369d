//! The part of the report that is about skills and subagents.

use std::{path::Path, sync::Arc};

use modhost_policy::FileError;

use super::{Kind, Report, Row, Status};
use crate::{
    Harness,
    context::{Level, SYSTEM, instructions::Survey},
    library::{Catalog, Origin, Remark, Roster, Why},
    skills::{Listing, Skill},
};

const SYSTEM_NAME: &str = "the system prompt";

impl Report {
    /// Adds the system prompt, and gives the model. The `agent` setting may replace both.
    pub(super) fn add_system(&mut self, harness: &Harness) -> String {
        let name = harness.settings.first(|file| file.agent.clone());
        let kind = name.and_then(|name| harness.shelves().kinds().get(&name).cloned());
        let row = match kind.as_ref().filter(|kind| !kind.prompt.is_empty()) {
            Some(kind) => Row {
                why: Some(format!("the text of the agent {}", kind.name)),
                ..self
                    .defined(Kind::System, SYSTEM_NAME, &kind.origin)
                    .sent(&kind.prompt)
            },
            None => Row::named(Kind::System, SYSTEM_NAME, Level::BuiltIn).sent(SYSTEM),
        };
        self.add(row);
        let usual = harness.usual_model();
        let own = kind.and_then(|kind| kind.model_beside(&usual, harness));
        own.unwrap_or(usual)
    }

    /// `window` is the size of the model's, in tokens.
    pub(super) fn add_library(
        &mut self,
        harness: &Harness,
        window: usize,
        survey: &Survey,
        file: Option<&Path>,
    ) {
        let mut shelves = harness.shelves();
        let (kinds, skills) = (shelves.kinds(), shelves.skills());
        for kind in &kinds.usable {
            let row = self.defined(Kind::Subagent, &kind.name, &kind.origin);
            self.add(match kind.is_denied(&harness.permissions) {
                true => row.with(Status::Withheld, "a deny rule covers it"),
                false => row.sent(&Roster::line(&kind.name, &kind.description)),
            });
        }
        for row in self.listed(&skills, Skill::is_listed_at_start, harness, window) {
            self.add(row);
        }
        for skill in skills.usable.iter().filter(|one| !one.is_listed_at_start()) {
            let row = self.defined(Kind::Skill, &skill.name, &skill.origin);
            let row = row.sent(&Roster::line(&skill.name, &skill.description));
            self.add(match skill.is_for_model {
                true => row.with(
                    Status::Waiting,
                    format!("for {}", skill.paths.typed().join(", ")),
                ),
                false => row.with(Status::Waiting, "only a person can call it"),
            });
            if let Some(path) = &skill.origin.path {
                self.check_globs(
                    path,
                    skill.paths.typed(),
                    skill.globs_base(&harness.places),
                    survey,
                );
            }
        }
        (kinds.remarks.iter()).for_each(|remark| self.add_remark(Kind::Subagent, remark));
        (skills.remarks.iter()).for_each(|remark| self.add_remark(Kind::Skill, remark));

        let Some(file) = file else { return };
        shelves.descend_to(file);
        let is_awake =
            |one: &Skill| one.is_listed_at_start() || one.is_woken_by(file, &harness.places);
        let mut adds = self.listed(&shelves.skills(), is_awake, harness, window);
        let was_listed =
            |name: &String| skills.get(name).is_some_and(|one| one.is_listed_at_start());
        adds.retain(|row| !row.name.as_ref().is_some_and(was_listed));
        if let Some(reading) = &mut self.reading {
            reading.adds.extend(adds);
        }
    }

    /// Some skills, as the model is told of them.
    fn listed(
        &mut self,
        skills: &Catalog<Skill>,
        is_awake: impl Fn(&Skill) -> bool,
        harness: &Harness,
        window: usize,
    ) -> Vec<Row> {
        let awake = skills.usable.iter().filter(|skill| is_awake(skill));
        let listing = Listing::new(awake.map(Arc::clone), &harness.settings, window);
        let rows = listing.0.into_iter().map(|listed| {
            let row = self.defined(Kind::Skill, &listed.skill.name, &listed.skill.origin);
            if harness.permissions.withdraws("Skill") {
                return row.with(Status::Withheld, "a deny rule covers the Skill tool");
            }
            if listed.skill.is_denied(&harness.permissions) {
                return row.with(Status::Withheld, "a deny rule covers it");
            }
            let row = row.sent(&Roster::line(&listed.skill.name, &listed.description));
            match listed.cut {
                Some(why) => row.with(Status::Cut, why),
                None => row,
            }
        });
        rows.collect()
    }

    /// The row of one that can be used. What it goes without is a warning.
    fn defined(&mut self, kind: Kind, name: &str, origin: &Origin) -> Row {
        if let (Some(path), Some(withheld)) = (&origin.path, &origin.withheld) {
            self.warn(&FileError::new(path, withheld));
        }
        Row {
            path: origin.path.as_ref().map(|path| path.display().to_string()),
            ..Row::named(kind, name, origin.level)
        }
    }

    fn add_remark(&mut self, kind: Kind, remark: &Remark) {
        let row = Row {
            name: Some(remark.name.clone()),
            ..Row::file(kind, &remark.path, remark.level)
        };
        let row = match &remark.why {
            Why::Flawed(error) => return self.warn(error),
            Why::Broken(error) => {
                self.warn(error);
                row.with(Status::Broken, error.problem())
            }
            Why::Shadowed(other) => row.with(
                Status::Shadowed,
                format!("{} has its name", self.shorten(other)),
            ),
            Why::LeavesProject => row.with(
                Status::Withheld,
                "it is a link that leads out, and is not trusted",
            ),
            Why::Skipped(why) => row.with(Status::Excluded, why),
        };
        self.add(row);
    }
}
