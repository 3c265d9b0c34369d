//! `$`. Each call goes to the host, which holds it against the mod's grants.

pub mod clock;
mod files;
mod outside;
pub mod store;
mod ui;

use std::collections::BTreeMap;

use boa_engine::{Context, JsResult, JsValue};
use modhost_protocol::script::Call;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::{
    band, call,
    events::offers::Offer,
    js::{self, Fields},
    wit::{self, env, session},
};

/// The arguments of a call as JSON, taken before the mod can change them.
pub struct Arguments {
    call: &'static str,
    values: Vec<Option<String>>,
}

impl Arguments {
    /// One that is `undefined` or left out reads as null.
    fn get<T: DeserializeOwned>(&self, index: usize) -> JsResult<T> {
        serde_json::from_str(self.json(index).unwrap_or("null")).map_err(|error| {
            let problem = error.to_string();
            let (problem, _) = problem.split_once(" at line ").unwrap_or((&problem, ""));
            js::error(format!(
                "$.{}, argument {}: {problem}",
                self.call,
                index + 1
            ))
        })
    }

    fn options<T: DeserializeOwned + Default>(&self, index: usize) -> JsResult<T> {
        self.get::<Option<T>>(index).map(Option::unwrap_or_default)
    }

    fn json(&self, index: usize) -> Option<&str> {
        self.values.get(index)?.as_deref()
    }

    fn lacks(&self, option: &str) -> boa_engine::JsError {
        js::error(format!(
            "modhost does not support {option} in $.{}",
            self.call
        ))
    }
}

/// What a call resolves to, as JSON. None is `undefined`.
type Answer = JsResult<Option<String>>;

fn answer(value: Value) -> Answer {
    Ok(Some(value.to_string()))
}

pub fn build(name: &str, root: &str, cx: &mut Context) -> JsResult<JsValue> {
    let mut nouns = BTreeMap::<_, Vec<_>>::new();
    for call in Call::every_name() {
        let (noun, method) = call.split_once('.').unwrap_or_default();
        let function = js::function(move |arguments, cx| invoke(call, arguments, cx), cx);
        nouns.entry(noun).or_default().push((method, function));
    }
    let plugin = js::frozen(&json!({"name": name, "root": root}), cx)?;
    let api = js::object([("plugin", plugin)], cx)?;
    for (noun, methods) in nouns {
        api.put(noun, js::object(methods, cx)?, cx)?;
    }
    Ok(api)
}

fn invoke(call: &'static str, arguments: &[JsValue], cx: &mut Context) -> JsResult<JsValue> {
    match call {
        "clock.after" => clock::after(arguments, cx),
        "clock.every" => clock::every(arguments, cx),
        "clock.sleep" => clock::sleep(arguments, cx),
        "ui.invalidate" => ui::invalidate(arguments, cx),
        "ui.log" | "ui.status" | "ui.toast" => ui::show(call, arguments, cx),
        "ui.resolve" => js::library("elements", "drawable", cx),
        _ => {
            let values = arguments.iter().map(|value| js::to_json(value, cx));
            let values = values.collect::<JsResult<Vec<_>>>();
            let work = async move {
                let values = values?;
                let answer = call::unless_cancelled(ask_host(Arguments { call, values })).await?;
                answer.map_or(Ok(JsValue::undefined()), |json| {
                    js::with(|cx| js::from_json(&json, cx))
                })
            };
            Ok(js::promise(work, cx))
        }
    }
}

async fn ask_host(arguments: Arguments) -> Answer {
    match arguments.call {
        "clock.now" => answer(wit::clock::now().into()),
        "command.register" => answer(json!({"command": arguments.get::<Offer>(0)?.as_command()?})),
        "tool.register" => answer(json!({"tool": arguments.get::<Offer>(0)?.as_tool()?})),
        "env.get" => {
            let value = env::get(&arguments.get::<String>(0)?)?;
            Ok(value.map(|value| json!(value).to_string()))
        }
        "fs.exists" => files::exists(arguments).await,
        "fs.list" => files::list(arguments).await,
        "fs.read" => files::read(arguments).await,
        "fs.stat" => files::stat(arguments).await,
        "fs.write" => files::write(arguments).await,
        "http.fetch" => outside::fetch(arguments).await,
        "process.run" => outside::run(arguments).await,
        "session.cwd" => answer(session::cwd().into()),
        "session.id" => answer(session::id().into()),
        "session.root" => answer(session::project().into()),
        "session.surface" => answer(band::SURFACE.into()),
        "session.surfaces" => answer(json!([band::SURFACE])),
        "session.turns" => answer(store::turns().await?.into()),
        "state.get" => store::get_state(arguments).await,
        "state.set" => store::set_state(arguments).await,
        "store.delete" | "store.set" => store::write(arguments).await,
        "store.get" => store::get(arguments).await,
        "store.keys" => store::keys().await,
        "ui.ask" => ui::ask(arguments).await,
        "ui.notify" => ui::notify(&arguments),
        call => Err(js::error(format!("modhost does not support $.{call}"))),
    }
}
