//! `$.ui`.

use boa_engine::{Context, JsArgs, JsResult, JsValue};
use serde::Deserialize;
use serde_json::json;

use super::{Answer, Arguments, answer};
use crate::{
    band, call,
    js::{self, Place},
    running::running,
    wit::{log, ui},
};

/// `log`, `status` and `toast`. In the format they never throw, so a refusal goes to the person.
pub fn show(call: &str, arguments: &[JsValue], cx: &mut Context) -> JsResult<JsValue> {
    let text = Some(arguments.get_or_undefined(0)).filter(|text| !text.is_null_or_undefined());
    let text = text.map(|text| js::text(text, cx)).transpose()?;
    let plain = |text| ui::Span {
        text,
        color: ui::Color::Plain,
        bold: false,
    };
    let shown = match (call, text) {
        ("ui.status", text) => ui::status(text.map(plain).as_slice()),
        ("ui.toast", Some(text)) => ui::toast(&text),
        (_, text) => {
            text.inspect(|text| log::note(text));
            Ok(())
        }
    };
    if let Err(refused) = shown {
        let place = Place::of_caller(cx);
        log::fault(&format!("failed in $.{call}{place}: {}", refused.message));
    }
    Ok(JsValue::undefined())
}

/// Only the band is kept from one event to the next, so nothing else can be out of date.
pub fn invalidate(arguments: &[JsValue], cx: &mut Context) -> JsResult<JsValue> {
    if js::text(arguments.get_or_undefined(0), cx)? == "ui.render" {
        band::invalidate();
    }
    Ok(JsValue::undefined())
}

pub fn notify(arguments: &Arguments) -> Answer {
    #[derive(Default, Deserialize)]
    struct Options {
        title: Option<String>,
    }
    let title = arguments.options::<Options>(1)?.title;
    let title = title.filter(|title| !title.is_empty());
    let title = title.as_ref().unwrap_or(&running().name);
    ui::notify(title, &arguments.get::<String>(0)?)?;
    answer(json!({"isSent": true, "channel": "client"}))
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a list of labels, or { options }")]
enum Choices {
    Listed(Vec<String>),
    Described {
        #[serde(default)]
        options: Vec<String>,
    },
}

pub async fn ask(arguments: Arguments) -> Answer {
    let mut choices = match arguments.get(1)? {
        Some(Choices::Listed(options) | Choices::Described { options }) => options,
        None => Vec::new(),
    };
    for spare in ["Yes", "No"].map(str::to_owned) {
        if choices.len() < 2 && !choices.contains(&spare) {
            choices.push(spare);
        }
    }
    // A hook that does not await its question returns now, and the question gets a call of its own.
    js::idle().await;
    let (call, _lease) = match call::open() {
        Some(call) => (call, None),
        None => call::lease(0)
            .await
            .map(|lease| (lease.call, Some(lease)))?,
    };
    let picked = js::outside(ui::ask(call, arguments.get(0)?, choices.clone())).await?;
    let picked = picked.and_then(|index| choices.get(index as usize));
    let declined = || js::error("the question was declined, or there is no one to ask");
    answer(json!(picked.ok_or_else(declined)?))
}
