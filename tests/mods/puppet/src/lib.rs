//! A mod for tests. A tool call's input holds a script under the mod's name, and the hook plays
//! it. What a step finds out is kept as a note.

mod misdeed;
mod reach;
mod script;

use modhost_sdk::{events::Hookable, prelude::*};
use script::{Step, play};
use serde::Deserialize;

#[derive(Deserialize)]
struct Options {
    name: String,
    /// Hooks only the commands that match.
    only: Option<String>,
    /// What to do in `register`, in each event that is not a tool call, and as a tool.
    script: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Script {
    register: Option<misdeed::Misdeed>,
    event: Option<String>,
    field: Option<String>,
    steps: Vec<Step>,
    tool: Option<String>,
    command: Option<String>,
    catch: bool,
    /// Sets a hook that passes every call, before the scripted one.
    two_hooks: bool,
}

#[derive(Deserialize, schemars::JsonSchema)]
struct Division {
    /// What to divide.
    dividend: i64,
    divisor: i64,
}

register!(hooks);

fn hooks(options: &'static Options) -> Result<()> {
    let script: Script = serde_json::from_str(options.script.as_deref().unwrap_or("{}"))?;
    if let Some(misdeed) = script.register {
        misdeed.commit()?;
    }
    let field = script.field.as_deref().unwrap_or("input.command");
    let only = options.only.as_ref();
    let filter = only.map_or(Filter::any(), |only| Filter::any().regex(field, only));
    if script.two_hooks {
        on(ToolCall, Filter::any(), async |_host, _call, _next| {
            Ok(pass())
        });
    }
    let hook = on(ToolCall, filter, async |host, call, next| {
        let steps = serde_json::from_value::<Option<_>>(call.input[&options.name].clone())?;
        play(host, steps.unwrap_or_default(), call, next).await
    });
    if script.catch {
        hook.catch(async |_host, error| Ok(deny("caught", error.to_string())));
    }
    if let Some(event) = script.event {
        hook_others(matching(event.leak()), script.steps);
    }
    if let Some(name) = script.tool {
        tool(
            &name,
            "Divides.",
            async |_host, Division { dividend, divisor }| {
                let quotient = dividend.checked_div(divisor);
                Ok(quotient
                    .ok_or(Error::new("nothing divides by zero"))?
                    .to_string())
            },
        );
    }
    if let Some(name) = script.command {
        command(&name, "Shouts.", async |_host, words| {
            Ok(words.to_uppercase())
        });
    }
    Ok(())
}

fn hook_others<E: Hookable>(events: Selector<E>, steps: Vec<Step>) {
    on(events, Filter::any(), async move |host, event, next| {
        host.note(format!(
            "{} {}",
            event.name(),
            serde_json::to_string(&*event)?
        ));
        play(host, steps.clone(), event, next).await
    });
}
