//! Making the main agent: modhost's own, or a kind of subagent that takes its place.

use std::sync::Arc;

use crate::{
    Agent, Conversation, Error, Event, Flags, Harness, Identity, Profile,
    agent::Loan,
    context::{self, Briefing},
    skills::SkillList,
    subagents::{Kind, KindList},
    tools,
};

pub(super) async fn make(
    harness: &Arc<Harness>,
    mut conversation: Conversation,
    flags: &Flags,
    most_requests: Option<u32>,
) -> Result<Agent, Error> {
    let kind = kind(harness, &conversation, flags)?;
    let usual = harness.usual_model();
    let of_kind = kind
        .as_ref()
        .and_then(|kind| kind.model_beside(&usual, harness));

    let mut tools = tools::builtins();
    tools.retain(|tool| {
        tool.spec().name != "AskUserQuestion" || harness.frontend.person().is_some()
    });
    tools.extend(
        harness
            .mcp
            .connect(&harness.settings.mcp_servers, harness)
            .await,
    );
    let mut sources = context::sources(Briefing::Full);
    sources.push(Arc::new(KindList::default()));
    sources.push(Arc::new(SkillList::default()));
    let own_text = kind.as_ref().map(|kind| kind.prompt.as_str());
    let mut profile = Profile {
        identity: Identity::Main,
        model: flags.model.clone().or(of_kind).unwrap_or(usual),
        system: own_text
            .filter(|text| !text.is_empty())
            .unwrap_or(context::SYSTEM)
            .to_owned(),
        tools,
        has_mods_tools: true,
        raises_hooks: true,
        sources,
        most_requests,
    };
    let start = harness.places.start.clone();
    let Some(kind) = kind else {
        return Ok(Agent::new(harness, profile, conversation, start));
    };
    if let Some(Err(forbidden)) = kind
        .mode
        .filter(|_| flags.mode.is_none())
        .map(|mode| harness.permissions.set_mode(mode))
    {
        harness
            .frontend
            .show(None, Event::Notice(forbidden.to_string()));
    }
    let (mut permissions, mut loan) = (harness.permissions.clone(), Loan::default());
    kind.equip(
        harness,
        (&mut profile, &mut permissions, &mut loan),
        &harness.mcp,
    )
    .await;
    conversation.set_agent(&kind.name);
    let is_new = conversation.messages().is_empty();
    let agent = Agent::new(harness, profile, conversation, start).equipped(permissions, loan);
    if is_new {
        agent.preload_skills(&kind.skills).await;
    }
    Ok(agent)
}

/// The flag's, or else the one that the session had, or else the setting's. One that is missing is an
/// error, since its limits would be lost.
fn kind(
    harness: &Harness,
    conversation: &Conversation,
    flags: &Flags,
) -> Result<Option<Arc<Kind>>, Error> {
    let name = flags
        .agent
        .clone()
        .or_else(|| conversation.agent().map(str::to_owned));
    let Some(name) = name.or_else(|| harness.settings.first(|file| file.agent.clone())) else {
        return Ok(None);
    };
    let kinds = harness.kinds();
    match kinds.get(&name) {
        Some(kind) => Ok(Some(Arc::clone(kind))),
        None => Err(Error::Unusable(format!(
            "{} Choose another with --agent.",
            kinds.lack("subagent", &name)
        ))),
    }
}
