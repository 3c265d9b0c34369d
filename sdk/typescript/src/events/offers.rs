//! The mod's own tools and commands, which its `tool.call` and `command.run` hooks answer.

use std::{cell::RefCell, rc::Rc};

use boa_engine::{JsError, JsResult};
use modhost_protocol::{ToolCall, script::offered_name};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    Flow,
    flow::{Json, Said, answer},
    prompt, tool, tool_result,
};
use crate::{
    js,
    running::running,
    wit::{self, hooks::Decision},
};

/// Names as the mod spells them. A handler is a position here.
type Names = RefCell<Vec<String>>;

thread_local! {
    static TOOLS: Names = RefCell::default();
    static COMMANDS: Names = RefCell::default();
    /// What a command has left for the model. Only a hook can add that, once the command has run.
    static LEFT: RefCell<Vec<String>> = RefCell::default();
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Offer {
    name: String,
    #[serde(default)]
    description: String,
    input_schema: Option<Value>,
}

impl Offer {
    /// Gives the name by which the mod's hooks know the tool.
    pub fn as_tool(&self) -> JsResult<String> {
        let schema = self.input_schema.clone();
        let schema = schema.unwrap_or(json!({"type": "object"})).to_string();
        TOOLS.with(|names| {
            self.add(names, |name, handler| {
                wit::tool::register(name, &self.description, &schema, handler)
            })
        })?;
        Ok(tool_name(&self.name))
    }

    pub fn as_command(&self) -> JsResult<String> {
        COMMANDS.with(|names| {
            self.add(names, |name, handler| {
                wit::command::register(name, &self.description, handler)
            })
        })?;
        Ok(self.name.clone())
    }

    fn add(
        &self,
        names: &Names,
        register: impl FnOnce(&str, u32) -> Result<(), wit::types::Error>,
    ) -> JsResult<()> {
        let mut names = names.borrow_mut();
        let known = names.iter().position(|name| *name == self.name);
        let handler = known.unwrap_or(names.len());
        register(&offered_name(&self.name), handler as u32)?;
        names.extend(known.is_none().then(|| self.name.clone()));
        Ok(())
    }
}

pub fn tool_name(registered: &str) -> String {
    format!("mcp__{}__{registered}", running().name)
}

fn spelt(names: &Names, offered: &str) -> Option<String> {
    let names = names.borrow();
    let found = names.iter().find(|name| offered_name(name) == offered);
    found.cloned()
}

/// The mod's name for a tool that the host knows by this one, if the tool is the mod's.
pub fn own_tool(offered: &str) -> Option<String> {
    TOOLS.with(|names| spelt(names, offered).map(|name| tool_name(&name)))
}

pub fn is_own_command(offered: &str) -> bool {
    COMMANDS.with(|names| spelt(names, offered).is_some())
}

pub fn take_left_for_model() -> Vec<String> {
    LEFT.take()
}

fn named(names: &Names, handler: u32) -> JsResult<String> {
    let name = names.borrow().get(handler as usize).cloned();
    name.ok_or_else(|| js::error("the mod has restarted, and no longer offers this"))
}

async fn answered(flow: &Rc<Flow>, name: &'static str, event: Value) -> JsResult<Json> {
    let unanswered = async move |_| Err(js::error(format!("no {name} hook of the mod answers it")));
    flow.raise(name, event.into(), unanswered).await
}

pub async fn run_tool(flow: &Rc<Flow>, handler: u32, input: Value) -> JsResult<Decision> {
    let name = tool_name(&TOOLS.with(|names| named(names, handler))?);
    let call = ToolCall {
        id: format!("call-{}", flow.call),
        input,
        ..ToolCall::default()
    };
    let returned = answered(flow, "tool.call", tool::event(&name, &call)).await?;
    let (said, result) = (Said::of(&returned)?, tool_result::supplied(&returned));
    if said.deny.is_some() || !result.is_ok() {
        // Thrown as bare text, so that the model reads only the mod's words.
        let text = js::string(&said.deny.unwrap_or(result.text));
        return Err(JsError::from_opaque(text));
    }
    let texts = [vec![result.text], said.context.unwrap_or_default()];
    Ok(answer(texts.concat().join("\n\n")))
}

pub async fn run_command(flow: &Rc<Flow>, handler: u32, arguments: String) -> JsResult<Decision> {
    let name = COMMANDS.with(|names| named(names, handler))?;
    let event = prompt::command_event(&name, &arguments);
    let returned = answered(flow, "command.run", event).await?;
    LEFT.set(Said::of(&returned)?.context.unwrap_or_default());
    Ok(answer(returned["text"].as_str().unwrap_or_default()))
}
