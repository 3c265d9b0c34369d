//! A list of names that the model is told once, and then only of what is new in it.

use std::collections::HashSet;

use parking_lot::Mutex;

use crate::Agent;

/// Each line is `- NAME` or `- NAME: DESCRIPTION`.
pub(crate) struct Roster {
    heading: &'static str,
    /// None until the conversation has been searched for them, as one that goes on must be.
    listed: Mutex<Option<HashSet<String>>>,
}

impl Roster {
    pub fn new(heading: &'static str) -> Self {
        Self {
            heading,
            listed: Mutex::default(),
        }
    }

    pub fn line(name: &str, description: &str) -> String {
        match description {
            "" => format!("\n- {name}"),
            _ => format!("\n- {name}: {description}"),
        }
    }

    pub fn forget(&self) {
        *self.listed.lock() = Some(HashSet::new());
    }

    /// Those of some names that the model has not been told, which it now must be.
    pub fn take_new<'a>(
        &self,
        agent: &Agent,
        names: impl Iterator<Item = &'a str>,
    ) -> HashSet<&'a str> {
        let mut listed = self.listed.lock();
        let listed = listed.get_or_insert_with(|| self.listed_in(agent));
        names
            .filter(|name| !listed.contains(*name) && listed.insert((*name).to_owned()))
            .collect()
    }

    fn listed_in(&self, agent: &Agent) -> HashSet<String> {
        let conversation = agent.conversation();
        let lists = conversation
            .reminders()
            .filter_map(|text| text.strip_prefix(self.heading));
        let entries = lists
            .flat_map(str::lines)
            .filter_map(|line| line.strip_prefix("- "));
        entries
            .filter_map(|entry| entry.split(": ").next())
            .map(str::to_owned)
            .collect()
    }
}
