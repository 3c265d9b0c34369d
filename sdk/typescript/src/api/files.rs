//! `$.fs`.

use std::path::Path;

use base64::{Engine, prelude::BASE64_STANDARD};
use boa_engine::JsResult;
use futures::{StreamExt, stream};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Answer, Arguments, answer};
use crate::{
    js,
    wit::{fs, session, types::ErrorKind},
};

/// As many as the host serves at a time.
const AT_ONCE: usize = 16;

/// Text, or `{ base64 }`.
#[derive(Deserialize)]
#[serde(untagged, expecting = "expected text or { base64 }")]
pub enum Bytes {
    Text(String),
    Encoded { base64: String },
}

impl Bytes {
    pub fn decode(self) -> JsResult<Vec<u8>> {
        match self {
            Self::Text(text) => Ok(text.into_bytes()),
            Self::Encoded { base64 } => BASE64_STANDARD.decode(base64).map_err(js::error),
        }
    }
}

/// In the format a relative path starts from the session's folder, not from the project's root.
pub fn absolute(path: &str) -> String {
    let whole = Path::new(&session::cwd()).join(path);
    let whole: std::path::PathBuf = whole.components().collect();
    whole.to_string_lossy().into_owned()
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Options {
    r#as: Option<String>,
    offset: usize,
    length: Option<usize>,
    resolve: bool,
    if_version: Option<u64>,
}

pub async fn read(arguments: Arguments) -> Answer {
    let path = absolute(&arguments.get::<String>(0)?);
    // Many mods name an encoding here, as they would in Node.
    let options = match arguments.get::<Value>(1)? {
        Value::String(_) => Options::default(),
        _ => arguments.options::<Options>(1)?,
    };
    let contents = js::outside(fs::read(path)).await?;
    let rest = contents.get(options.offset..).unwrap_or_default();
    let part = &rest[..rest.len().min(options.length.unwrap_or(usize::MAX))];
    answer(match options.r#as.as_deref() {
        Some("bytes") => json!({"base64": BASE64_STANDARD.encode(part)}),
        _ => String::from_utf8_lossy(part).into(),
    })
}

pub async fn write(arguments: Arguments) -> Answer {
    if arguments.options::<Options>(2)?.if_version.is_some() {
        return Err(arguments.lacks("`ifVersion`"));
    }
    let path = absolute(&arguments.get::<String>(0)?);
    js::outside(fs::write(path, arguments.get::<Bytes>(1)?.decode()?)).await?;
    Ok(None)
}

pub async fn exists(arguments: Arguments) -> Answer {
    match js::outside(fs::stat(absolute(&arguments.get::<String>(0)?))).await {
        Ok(_) => answer(true.into()),
        Err(error) if error.kind == ErrorKind::NotFound => answer(false.into()),
        Err(error) => Err(error.into()),
    }
}

pub async fn stat(arguments: Arguments) -> Answer {
    let found = js::outside(fs::stat(absolute(&arguments.get::<String>(0)?))).await?;
    let mut stat = describe(&found);
    if arguments.options::<Options>(1)?.resolve {
        stat["realPath"] = found.real_path.into();
    }
    answer(stat)
}

pub async fn list(arguments: Arguments) -> Answer {
    let folder = absolute(&arguments.options::<String>(0)?);
    let entries = js::outside(fs::list(folder.clone())).await?;
    let detailed = stream::iter(entries).map(async |fs::Entry { name, .. }| {
        // It may be a link that leads nowhere, or be gone already.
        let found = js::outside(fs::stat(format!("{folder}/{name}"))).await;
        let mut entry = match found {
            Ok(found) if !found.is_link => describe(&found),
            _ => json!({"kind": "other", "size": 0, "mtimeMs": 0, "isLink": true}),
        };
        entry["name"] = name.into();
        entry
    });
    answer(detailed.buffered(AT_ONCE).collect::<Vec<_>>().await.into())
}

fn describe(found: &fs::Metadata) -> Value {
    let kind = match (found.is_file, found.is_folder) {
        (true, _) => "file",
        (_, true) => "dir",
        _ => "other",
    };
    json!({"kind": kind, "size": found.size, "mtimeMs": found.modified_ms, "isLink": found.is_link})
}
