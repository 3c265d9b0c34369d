//! The kinds of subagent that need no file.

use modhost_policy::Breadth;

use super::Kind;
use crate::{Places, permissions::Rule};

/// The kind that is meant when none is named.
pub(crate) const GENERAL_PURPOSE: &str = "general-purpose";

/// They skip the project's instructions and can change nothing, even when a file redefines them.
pub(super) const READERS: [&str; 2] = ["Explore", "Plan"];
const READING_TOOLS: [&str; 5] = ["Read", "Glob", "Grep", "Bash", "WebFetch"];

impl Kind {
    pub(crate) fn built_in(places: &Places) -> [Self; 4] {
        let [explore, plan] = READERS;
        [
            Self::new(
                GENERAL_PURPOSE,
                "Has all your tools. For a task of many steps whose details you need not see.",
                "You are a coding agent. Do the task wholly, and no more. Read code before you change \
                 it, and check your work where you can.",
            ),
            Self {
                model: Some("haiku".to_owned()),
                ..Self::new(
                    explore,
                    "Quick, and only reads. For finding things in the code. Say how thorough to be.",
                    "You find things in a project, and can change nothing. Search widely, with several \
                     calls at once. Answer with what you found, by path and line.",
                )
            },
            Self::new(
                plan,
                "Only reads. For studying the code and designing a change.",
                "You design a change to a project, and can change nothing. Study the code that it \
                 touches. Answer with the steps in order, the files of each, and the risks.",
            ),
            Self {
                only: Some(rules(&["Bash"], places)),
                ..Self::new(
                    "Bash",
                    "Has only Bash. For commands whose output would be long.",
                    "You run commands for another agent. Answer with what came of them, and quote the \
                     errors that matter.",
                )
            },
        ]
    }

    /// What one of the readers is limited to, whatever its file says.
    pub(super) fn reading_tools(&self, places: &Places) -> Option<Vec<Rule>> {
        READERS
            .contains(&self.name.as_str())
            .then(|| rules(&READING_TOOLS, places))
    }
}

/// Rules for all of some tools.
pub(super) fn rules(tools: &[&str], places: &Places) -> Vec<Rule> {
    let rule = |tool: &&str| Rule::new(tool, &places.project, places, Breadth::Narrow).ok();
    tools.iter().filter_map(rule).collect()
}
