//! `$.process.run` and `$.http.fetch`.

use std::collections::BTreeMap;

use serde::{Deserialize, de::IgnoredAny};
use serde_json::json;

use super::{
    Answer, Arguments, answer,
    files::{Bytes, absolute},
};
use crate::{
    js,
    wit::{http, process},
};

/// A variable could turn a granted program into any other, so a mod sets none. These only ask a
/// program to be plain and quiet, and it runs without them.
const NEEDLESS: [&str; 9] = [
    "GH_NO_UPDATE_NOTIFIER",
    "GH_PROMPT_DISABLED",
    "GIT_OPTIONAL_LOCKS",
    "GIT_PAGER",
    "GIT_TERMINAL_PROMPT",
    "LANG",
    "LC_ALL",
    "NO_COLOR",
    "PAGER",
];

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Run {
    cwd: Option<String>,
    env: BTreeMap<String, IgnoredAny>,
    stdin: String,
    timeout_ms: Option<f64>,
    terminal: bool,
    sandbox: bool,
}

pub async fn run(arguments: Arguments) -> Answer {
    let run = arguments.options::<Run>(1)?;
    if let Some(name) = run
        .env
        .keys()
        .find(|name| !NEEDLESS.contains(&name.as_str()))
    {
        return Err(arguments.lacks(&format!("setting the variable `{name}`")));
    }
    if run.terminal || run.sandbox {
        return Err(arguments.lacks("`terminal` or `sandbox`"));
    }
    let program = process::Program {
        argv: arguments.get(0)?,
        folder: Some(absolute(&run.cwd.unwrap_or_default())),
        stdin: run.stdin.into_bytes(),
        timeout_ms: run.timeout_ms.map(|ms| ms as u64),
    };
    let exit = js::outside(process::run(program)).await?;
    answer(json!({
        "exitCode": exit.code.unwrap_or(1),
        "stdout": String::from_utf8_lossy(&exit.stdout),
        "stderr": String::from_utf8_lossy(&exit.stderr),
        "isStdoutTruncated": false,
        "isStderrTruncated": false,
    }))
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Fetch {
    method: Option<String>,
    headers: BTreeMap<String, String>,
    body: Option<Bytes>,
    timeout_ms: Option<f64>,
    redirect: Option<String>,
    auth: Option<IgnoredAny>,
    socket_path: Option<IgnoredAny>,
}

pub async fn fetch(arguments: Arguments) -> Answer {
    let fetch = arguments.options::<Fetch>(1)?;
    if fetch.auth.is_some() || fetch.socket_path.is_some() {
        return Err(arguments.lacks("`auth` or `socketPath`"));
    }
    if fetch.redirect.is_some_and(|mode| mode != "follow") {
        return Err(arguments.lacks("`redirect: 'manual'`"));
    }
    let request = http::Request {
        method: fetch.method.unwrap_or("GET".to_owned()),
        url: arguments.get(0)?,
        headers: fetch.headers.into_iter().collect(),
        body: fetch.body.map_or(Ok(Vec::new()), Bytes::decode)?,
        timeout_ms: fetch.timeout_ms.map(|ms| ms as u64),
    };
    let response = js::outside(http::fetch(request)).await?;
    let mut headers = BTreeMap::<String, String>::new();
    for (name, value) in response.headers {
        let join = |earlier: &mut String| *earlier = format!("{earlier}, {value}");
        headers.entry(name).and_modify(join).or_insert(value);
    }
    answer(json!({
        "status": response.status,
        "ok": (200..300).contains(&response.status),
        "headers": headers,
        "text": String::from_utf8_lossy(&response.body),
    }))
}
