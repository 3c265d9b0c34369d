//! `$.store`, on the user's shelf, and `$.state`, on the session's.

use std::cell::RefCell;

use boa_engine::JsResult;
use futures::channel::oneshot;
use serde::{Deserialize, Serialize};
use serde_json::{json, value::RawValue};
use sha2::{Digest, Sha256};

use super::{Answer, Arguments, answer};
use crate::{
    band, js,
    wit::store::{self, Shelf},
};

/// No key of `$.state` is like it: those are JSON lists.
const TURNS: &str = "turns";

thread_local! {
    static LAST_IN_LINE: RefCell<Option<oneshot::Receiver<()>>> = RefCell::default();
}

/// Holds back later operations until the result is dropped, so that a read sees a write that the
/// mod did not await.
async fn in_order() -> oneshot::Sender<()> {
    let (held, released) = oneshot::channel();
    if let Some(earlier) = LAST_IN_LINE.replace(Some(released)) {
        // Nothing is ever sent: the other end is dropped.
        earlier.await.ok();
    }
    held
}

async fn load(shelf: Shelf, key: &str) -> JsResult<Option<String>> {
    Ok(js::outside(store::get(shelf, key.to_owned())).await?)
}

async fn swap(shelf: Shelf, key: &str, old: Option<String>, new: Option<String>) -> JsResult<bool> {
    Ok(js::outside(store::compare_and_set(shelf, key.to_owned(), old, new)).await?)
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Options {
    is_versioned: bool,
    if_version: Option<u64>,
}

#[derive(Default, Serialize, Deserialize)]
struct Versioned {
    #[serde(default, deserialize_with = "present")]
    #[serde(skip_serializing_if = "Option::is_none")]
    value: Option<Box<RawValue>>,
    version: u64,
}

/// Keeps `null` apart from `undefined`.
fn present<'de, D: serde::Deserializer<'de>>(json: D) -> Result<Option<Box<RawValue>>, D::Error> {
    Deserialize::deserialize(json).map(Some)
}

impl Versioned {
    fn json(value: Option<&str>, version: u64) -> JsResult<String> {
        let value = value.map(serde_json::from_str).transpose();
        let versioned = value.and_then(|value| serde_json::to_string(&Self { value, version }));
        versioned.map_err(js::error)
    }
}

/// The shelf keeps no versions, so a stored value's is a hash of it that fits a JavaScript number.
fn version(stored: Option<&str>) -> u64 {
    let fold = |sum, byte: &u8| sum << 8 | u64::from(*byte);
    stored.map_or(0, |json| Sha256::digest(json).iter().take(6).fold(1, fold))
}

pub async fn get(arguments: Arguments) -> Answer {
    let _held = in_order().await;
    let stored = load(Shelf::User, &arguments.get::<String>(0)?).await?;
    match arguments.options::<Options>(1)?.is_versioned {
        true => Versioned::json(stored.as_deref(), version(stored.as_deref())).map(Some),
        false => Ok(stored),
    }
}

/// `set` and `delete`.
pub async fn write(arguments: Arguments) -> Answer {
    let _held = in_order().await;
    let key = arguments.get::<String>(0)?;
    let (value, options, outcome) = match (arguments.call, arguments.json(1)) {
        ("store.delete", _) => (None, 1, "isDeleted"),
        (_, Some(json)) => (Some(json.to_owned()), 2, "isSet"),
        (_, None) => return Err(js::error("$.store.set takes a value that is JSON data")),
    };
    let Some(wanted) = arguments.options::<Options>(options)?.if_version else {
        js::outside(store::set(Shelf::User, key, value)).await?;
        return Ok(None);
    };
    loop {
        let old = load(Shelf::User, &key).await?;
        if version(old.as_deref()) != wanted {
            return answer(json!({outcome: false, "version": version(old.as_deref())}));
        }
        if swap(Shelf::User, &key, old, value.clone()).await? {
            return answer(json!({outcome: true, "version": version(value.as_deref())}));
        }
    }
}

pub async fn keys() -> Answer {
    let _held = in_order().await;
    answer(js::outside(store::keys(Shelf::User)).await?.into())
}

fn state_key(arguments: &Arguments) -> JsResult<String> {
    #[derive(Deserialize)]
    struct Address {
        plugin: String,
        key: String,
        id: Option<String>,
    }
    let Address { plugin, key, id } = arguments.get(0)?;
    Ok(json!([plugin, key, id]).to_string())
}

pub async fn get_state(arguments: Arguments) -> Answer {
    let _held = in_order().await;
    let stored = load(Shelf::Session, &state_key(&arguments)?).await?;
    stored
        .map_or_else(|| Versioned::json(None, 0), Ok)
        .map(Some)
}

pub async fn set_state(arguments: Arguments) -> Answer {
    let _held = in_order().await;
    let (key, options) = (state_key(&arguments)?, arguments.options::<Options>(2)?);
    loop {
        let old = load(Shelf::Session, &key).await?;
        let read = old.as_deref().map(serde_json::from_str).transpose();
        let Versioned { version, .. } = read.map_err(js::error)?.unwrap_or_default();
        if options.if_version.is_some_and(|wanted| wanted != version) {
            return answer(json!({"isSet": false, "version": version}));
        }
        let new = Versioned::json(arguments.json(1), version + 1)?;
        if swap(Shelf::Session, &key, old, Some(new)).await? {
            band::invalidate();
            return answer(json!({"isSet": true, "version": version + 1}));
        }
    }
}

pub async fn turns() -> JsResult<u64> {
    let stored = load(Shelf::Session, TURNS).await?;
    stored.map_or(Ok(0), |count| count.parse().map_err(js::error))
}

pub async fn count_turn() -> JsResult<()> {
    let count = Some((turns().await? + 1).to_string());
    Ok(js::outside(store::set(Shelf::Session, TURNS.to_owned(), count)).await?)
}
