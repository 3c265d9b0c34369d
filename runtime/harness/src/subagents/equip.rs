//! What a kind gives an agent, be that a subagent or the main one.

use std::{collections::BTreeMap, path::PathBuf, sync::Arc};

use async_trait::async_trait;
use modhost_policy::{Breadth, real_path};

use super::{Kind, built_in, kind::MemoryScope};
use crate::{
    Agent, Harness, Permissions, Profile,
    agent::Loan,
    context::{Level, Source, memory::Memory},
    permissions::Rule,
    tools::McpServers,
};

impl Kind {
    /// The model that it asks for, if that can be used beside `main`.
    pub(crate) fn model_beside(&self, main: &str, harness: &Harness) -> Option<String> {
        self.model
            .clone()
            .filter(|name| harness.models.suits(name, main))
    }

    /// Narrows an agent's permissions, and gives it this kind's memory, hooks and servers. Those stay
    /// connected as long as `servers` are.
    pub(crate) async fn equip(
        &self,
        harness: &Harness,
        (profile, permissions, loan): (&mut Profile, &mut Permissions, &mut Loan),
        servers: &McpServers,
    ) {
        harness.tell_of_withheld(&self.origin);
        let memory = self.memory_folder(harness);
        permissions.disallow(&self.deny);
        if let Some(only) = &self.only {
            let mut only = permissions.with_copies(only, Breadth::Narrow);
            only.extend(self.implied_tools(memory.as_ref(), harness));
            permissions.limit_to(only);
        }
        if let Some(bounds) = &self.bounds {
            let bounds = permissions.with_copies(bounds, Breadth::Narrow);
            permissions.limit_to(bounds);
        }
        if let Some(tools) = self.reading_tools(&harness.places) {
            permissions.limit_to(tools);
            permissions.limit_to_reading();
        }
        if let Some(folder) = memory {
            permissions.open_memory(folder.clone());
            profile.sources.push(Arc::new(OwnMemory(folder)));
        }
        if harness
            .hooks
            .runs
            .those_of(self.origin.level == Level::Managed)
        {
            loan.hooks.extend_from_slice(&self.hooks);
        }
        let defined = self.servers.iter();
        let defined = defined.filter_map(|(name, config)| Some((name.clone(), config.clone()?)));
        for tool in servers
            .connect(&defined.collect::<BTreeMap<_, _>>(), harness)
            .await
        {
            profile
                .tools
                .retain(|other| other.spec().name != tool.spec().name);
            profile.tools.push(tool);
        }
    }

    /// What `tools` need not list: its servers' tools, and the file tools within its memory.
    fn implied_tools(&self, memory: Option<&PathBuf>, harness: &Harness) -> Vec<Rule> {
        let servers: Vec<_> = self
            .servers
            .keys()
            .map(|name| McpServers::name_of(name))
            .collect();
        let mut rules = built_in::rules(
            &servers.iter().map(String::as_str).collect::<Vec<_>>(),
            &harness.places,
        );
        for text in ["Read(/**)", "Write(/**)", "Edit(/**)"] {
            let rule = memory
                .and_then(|folder| Rule::new(text, folder, &harness.places, Breadth::Narrow).ok());
            rules.extend(rule.map(|rule| rule.described_as("within your memory")));
        }
        rules
    }

    /// None if a link in the project would lead it elsewhere.
    fn memory_folder(&self, harness: &Harness) -> Option<PathBuf> {
        let within = |name| {
            let folder = harness
                .places
                .project
                .join(".claude")
                .join(name)
                .join(&self.name);
            Some(folder).filter(|folder| real_path(folder) == *folder)
        };
        match self.memory.filter(|_| harness.settings.has_auto_memory())? {
            MemoryScope::User => {
                let own = harness.places.scope.claude_folder()?;
                Some(real_path(&own.join("agent-memory").join(&self.name)))
            }
            MemoryScope::Project => within("agent-memory"),
            MemoryScope::Local => within("agent-memory-local"),
        }
    }
}

/// Tells an agent what its kind has noted in this folder.
struct OwnMemory(PathBuf);

#[async_trait]
impl Source for OwnMemory {
    async fn opening(&self, agent: &Agent) -> Vec<String> {
        Vec::from_iter(Memory::open_for(agent, &self.0))
    }
}
