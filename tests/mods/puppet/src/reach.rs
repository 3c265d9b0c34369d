//! One use of each capability.

use modhost_sdk::prelude::*;
use serde::Deserialize;

#[derive(Clone, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reach {
    Run {
        argv: Vec<String>,
        folder: Option<String>,
        stdin: Option<String>,
        timeout_ms: Option<u64>,
    },
    Fetch {
        url: String,
        method: Option<String>,
        #[serde(default)]
        headers: Vec<(String, String)>,
        body: Option<String>,
        timeout_ms: Option<u64>,
    },
    /// Runs `true` this many times at once, each with 400 kB to read.
    Crowd(usize),
    Read(String),
    Write(String, String),
    List(String),
    Env(String),
    Status(String),
    Band(Vec<String>),
    Toast(String),
    Notify(String, String),
    Confirm(String),
    Get(Place, String),
    /// Stores a text of this length.
    Set(Place, String, usize),
    Remove(Place, String),
    Keys(Place),
    /// Adds one to a stored number, this many times.
    Increment(Place, String, u32),
    Count(String, serde_json::Value),
    Session,
    Now,
    /// Counts its own uses, in the instance's memory.
    Tally,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Place {
    Session,
    Project,
    User,
}

thread_local! {
    static TALLY: std::cell::Cell<u32> = const { std::cell::Cell::new(0) };
}

impl Reach {
    pub async fn attempt(self, host: Host) -> Result<String> {
        let store = |place| {
            host.store(match place {
                Place::Session => Shelf::Session,
                Place::Project => Shelf::Project,
                Place::User => Shelf::User,
            })
        };
        let timeout = |ms: Option<u64>| ms.map_or(Duration::MAX, Duration::from_millis);
        let done = |()| String::new();
        match self {
            Self::Run {
                argv,
                folder,
                stdin,
                timeout_ms,
            } => {
                let program = host
                    .program(&argv[0], &argv[1..])
                    .stdin(stdin.unwrap_or_default());
                let program = program.folder(folder.unwrap_or(".".to_owned()));
                program.timeout(timeout(timeout_ms)).output().await
            }
            Self::Fetch {
                url,
                method,
                headers,
                body,
                timeout_ms,
            } => {
                let mut request = host.request(method.as_deref().unwrap_or("GET"), url);
                for (name, value) in headers {
                    request = request.header(name, value);
                }
                let request = request
                    .body(body.unwrap_or_default())
                    .timeout(timeout(timeout_ms));
                let response = request.send().await?;
                Ok(format!("{} {}", response.status(), response.text()))
            }
            Self::Crowd(count) => {
                let one = async |_| {
                    host.program("true", [""; 0])
                        .stdin(vec![0; 400_000])
                        .output()
                        .await
                };
                modhost_sdk::join_all((0..count).map(one))
                    .await
                    .into_iter()
                    .collect()
            }
            Self::Read(path) => host.read(path).await,
            Self::Write(path, text) => host.write(path, text).await.map(done),
            Self::List(path) => {
                let entries = host.list(path).await?.into_iter();
                let names =
                    entries.map(|entry| entry.name + if entry.is_folder { "/" } else { "" });
                Ok(names.collect::<Vec<_>>().join(" "))
            }
            Self::Env(name) => Ok(format!("{:?}", host.env(&name)?)),
            Self::Status(text) => host.status([Span::new(text, Color::Green)]).map(done),
            Self::Band(lines) => host.band(Tone::Red, lines).map(done),
            Self::Toast(text) => host.toast(text).map(done),
            Self::Notify(title, body) => host.notify(title, body).map(done),
            Self::Confirm(question) => Ok(host.confirm(question, "Run").await?.to_string()),
            Self::Get(place, key) => {
                let value: Option<serde_json::Value> = store(place).get(&key).await?;
                Ok(value.unwrap_or_default().to_string())
            }
            Self::Set(place, key, length) => {
                store(place).set(&key, &"x".repeat(length)).await.map(done)
            }
            Self::Remove(place, key) => store(place).remove(&key).await.map(done),
            Self::Keys(place) => Ok(store(place).keys().await?.join(" ")),
            Self::Increment(place, key, times) => {
                for _ in 0..times {
                    store(place)
                        .update(&key, |count: Option<u64>| count.unwrap_or(0) + 1)
                        .await?;
                }
                Ok(String::new())
            }
            Self::Count(name, detail) => host.count_with(&name, &detail).map(done),
            Self::Session => {
                Ok([host.agent(), host.session_id(), host.cwd(), host.project()].join(" "))
            }
            Self::Now => Ok(host
                .now()
                .duration_since(std::time::UNIX_EPOCH)?
                .as_secs()
                .to_string()),
            Self::Tally => {
                TALLY.set(TALLY.get() + 1);
                Ok(TALLY.get().to_string())
            }
        }
    }
}
