//! The mod that this instance runs, and loading it.

use std::{cell::OnceCell, rc::Rc};

use boa_engine::{JsResult, JsValue};
use modhost_protocol::script::{Launch, Standing};

use crate::{
    api, events,
    hooks::{Hook, Registry},
    js::{self, Fields},
};

pub struct Running {
    pub name: String,
    pub is_guard: bool,
    pub hooks: Vec<Rc<Hook>>,
    /// Whether turns must be counted. The format has each call on `$` spelt out in the source.
    pub counts_turns: bool,
}

thread_local! {
    static RUNNING: OnceCell<&'static Running> = const { OnceCell::new() };
}

/// The mod, once it has registered. Its code gets `$` only from then on.
pub fn running() -> &'static Running {
    let running = RUNNING.with(|running| running.get().copied());
    running.expect("the host calls `register` first")
}

pub async fn start(launch: Launch) -> Result<(), String> {
    let loaded = load(launch).await.map_err(js::describe)?;
    let is_missed = |hook: &&Rc<Hook>| Standing::of(&hook.pattern) == Standing::LackingGate;
    if loaded.is_guard
        && let Some(hook) = loaded.hooks.iter().find(is_missed)
    {
        return Err(format!(
            "modhost never raises `{}`, and a guard cannot run with that hook missing{}",
            hook.pattern, hook.place
        ));
    }
    RUNNING.with(|running| {
        running.get_or_init(|| Box::leak(Box::new(loaded)));
    });
    events::subscribe().map_err(js::describe)
}

async fn load(launch: Launch) -> JsResult<Running> {
    let Launch {
        program,
        options,
        root,
        is_guard,
    } = launch;
    let (name, entries) = (program.name, program.entries);
    let mut sources = program.modules.values();
    let counts_turns = sources.any(|module| module.code.contains(".turns("));
    js::begin(program.modules)?;
    let (registry, options) = js::with(|cx| {
        let api = api::build(&name, &root, cx)?;
        JsResult::Ok((Registry::open(&name, api), js::frozen(&options, cx)?))
    })?;
    register(registry, &entries, &options).await?;
    Ok(Running {
        name,
        is_guard,
        hooks: registry.close(),
        counts_turns,
    })
}

/// Evaluates each entry, and has its `register` set hooks in the registry.
pub async fn register(registry: Registry, entries: &[String], options: &JsValue) -> JsResult<()> {
    for entry in entries {
        let exports = js::import(entry).await?;
        let returned = js::with(|cx| {
            let register = exports.field("register", cx)?.as_callable();
            let register = register
                .ok_or_else(|| js::error(format!("{entry} exports no function `register`")))?;
            js::call(&register, &[registry.on(cx), options.clone()], cx)
        })?;
        js::settled(returned).await?;
    }
    Ok(())
}
