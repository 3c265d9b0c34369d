//! The names and descriptions from which the model picks a skill.

use std::{collections::HashSet, path::Path, sync::Arc};

use async_trait::async_trait;
use parking_lot::Mutex;

use super::Skill;
use crate::{
    Agent, Called, Places, Settings,
    context::{self, Level, Source, tokens},
    library::Roster,
};

const HEADING: &str = "You can load these skills with the Skill tool:";
const USUAL_FRACTION: f64 = 0.01;
const USUAL_LONGEST: usize = 1536;
/// Fewer characters of a description than this say nothing.
const SHORTEST: usize = 20;

/// Some skills, as the model is told of them.
pub struct Listing(pub Vec<Listed>);

/// One skill of a [`Listing`].
pub struct Listed {
    /// The skill.
    pub skill: Arc<Skill>,
    /// As much of its description as the model gets.
    pub description: String,
    /// Why that is not all of it.
    pub cut: Option<&'static str>,
}

impl Listing {
    /// Fits skills into their part of a window of so many tokens. Every name stays, and the longest
    /// descriptions are cut first.
    pub fn new(
        skills: impl IntoIterator<Item = Arc<Skill>>,
        settings: &Settings,
        window: usize,
    ) -> Self {
        let fraction = settings.first(|file| file.skill_listing_budget_fraction);
        let budget = (window * tokens::BYTES_PER_TOKEN) as f64 * fraction.unwrap_or(USUAL_FRACTION);
        let longest = settings.first(|file| file.skill_listing_max_desc_chars);
        let mut all: Vec<_> = skills
            .into_iter()
            .map(|skill| Listed::new(skill, longest.unwrap_or(USUAL_LONGEST)))
            .collect();

        let names: usize = all
            .iter()
            .map(|listed| Roster::line(&listed.skill.name, "").len() + ": ".len())
            .sum();
        let sizes = all.iter().map(|listed| listed.description.len());
        let share = tokens::fair_share(sizes, (budget as usize).saturating_sub(names));
        for listed in all
            .iter_mut()
            .filter(|listed| listed.description.len() > share)
        {
            let end = if share < SHORTEST {
                0
            } else {
                share - "…".len()
            };
            listed.cut_at(
                end,
                "the list is over skillListingBudgetFraction of the window",
            );
        }
        Self(all)
    }

    /// What the model reads.
    pub fn reminder(&self) -> String {
        let lines = self
            .0
            .iter()
            .map(|listed| Roster::line(&listed.skill.name, &listed.description));
        [HEADING.to_owned()].into_iter().chain(lines).collect()
    }
}

impl Listed {
    fn new(skill: Arc<Skill>, longest: usize) -> Self {
        let description = skill.description.clone();
        let starts = |index| description.char_indices().nth(index).map(|(at, _)| at);
        let end = starts(longest).and(starts(longest.saturating_sub(1)));
        let mut listed = Self {
            skill,
            description,
            cut: None,
        };
        if listed.skill.is_name_only {
            listed.cut_at(0, "skillOverrides lists only its name");
        } else if let Some(end) = end {
            listed.cut_at(end, "its description is over skillListingMaxDescChars");
        }
        listed
    }

    fn cut_at(&mut self, byte: usize, why: &'static str) {
        self.description
            .truncate(self.description.floor_char_boundary(byte));
        self.description.extend((byte > 0).then_some('…'));
        self.cut = Some(why);
    }
}

impl Skill {
    /// Whether the model is told of it before it has touched any file.
    pub fn is_listed_at_start(&self) -> bool {
        self.is_for_model && !self.paths.are_selective()
    }

    /// Whether touching a file has the model told of it.
    pub fn is_woken_by(&self, file: &Path, places: &Places) -> bool {
        self.is_for_model && self.paths.matches(self.globs_base(places), file)
    }

    /// A project's globs start at the folder that holds its `.claude`, and the others' at the
    /// working folder.
    pub(crate) fn globs_base<'a>(&'a self, places: &'a Places) -> &'a Path {
        let own = self
            .folder
            .ancestors()
            .nth(3)
            .filter(|_| self.origin.level == Level::Project);
        own.unwrap_or(&places.start)
    }
}

/// Tells an agent of each skill that it can load, once it can.
pub(crate) struct SkillList {
    roster: Roster,
    woken: Mutex<HashSet<String>>,
}

impl Default for SkillList {
    fn default() -> Self {
        Self {
            roster: Roster::new(HEADING),
            woken: Mutex::default(),
        }
    }
}

#[async_trait]
impl Source for SkillList {
    async fn opening(&self, _: &Agent) -> Vec<String> {
        self.roster.forget();
        Vec::new()
    }

    async fn before_request(&self, agent: &Agent) -> Vec<String> {
        let (harness, woken) = (agent.harness(), self.woken.lock());
        let (skills, permissions) = (harness.skills(), agent.permissions());
        if skills.usable.is_empty() || permissions.withdraws("Skill") {
            return Vec::new();
        }
        let is_awake = |skill: &&Arc<Skill>| {
            skill.is_listed_at_start() || skill.is_for_model && woken.contains(&skill.name)
        };
        let mut awake: Vec<_> = skills.usable.iter().filter(is_awake).collect();
        awake.retain(|skill| !skill.is_denied(&permissions));
        let new = self
            .roster
            .take_new(agent, awake.iter().map(|skill| skill.name.as_str()));
        if new.is_empty() {
            return Vec::new();
        }
        let awake = awake.iter().map(|skill| Arc::clone(skill));
        let mut listing = Listing::new(awake, &harness.settings, agent.window_size());
        listing
            .0
            .retain(|listed| new.contains(listed.skill.name.as_str()));
        vec![listing.reminder()]
    }

    async fn after_call(&self, agent: &Agent, called: &Called) -> Vec<String> {
        let harness = agent.harness();
        for file in context::touched(called, harness) {
            let file = agent.permissions().in_main_checkout(&file);
            harness.discover_skills(&file);
            let skills = harness.skills();
            let woken = skills
                .usable
                .iter()
                .filter(|skill| skill.is_woken_by(&file, &harness.places));
            self.woken
                .lock()
                .extend(woken.map(|skill| skill.name.clone()));
        }
        Vec::new()
    }
}
