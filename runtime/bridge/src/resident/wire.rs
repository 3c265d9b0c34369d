//! What passes over a resident process's socket: one request and its answer, a line of JSON each.

use std::{
    io::{self, BufRead, Write},
    time::SystemTime,
};

use modhost_protocol::{Plain, ToolResult};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::Value;
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    net::UnixStream,
};

use crate::input::INPUT_LIMIT;

/// It is part of each socket's name, so two versions never meet.
pub(super) const VERSION: u32 = 1;

/// What a resident process sends first, to show that it runs. To a reader of JSON it is a blank.
const GREETING: &[u8] = b" ";

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Request {
    /// An agent's event, whose `length` bytes follow the line.
    Hook {
        event: String,
        length: usize,
        build: Build,
    },
    /// What the mods have drawn.
    Status,
    /// Runs a mod's tool. Each [`Response::Ask`] on the way is answered with an `Option<usize>`.
    Tool { name: String, input: Value },
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Response {
    Printed(String),
    Fault(String),
    /// Nothing was done. Start another resident process, and ask that.
    Retired,
    Ask(Query),
    Done(ToolResult),
}

/// A question for a person, who may pick a choice or decline.
#[derive(Serialize, Deserialize)]
pub(crate) struct Query {
    pub text: String,
    pub choices: Vec<Plain>,
}

/// Which of two binaries is the newer. Only a newer one replaces a resident process, so two that
/// take turns cannot keep replacing each other.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Build {
    version: Vec<u32>,
    modified: Option<SystemTime>,
}

impl Build {
    pub fn of_this_process() -> Self {
        let numbers = env!("CARGO_PKG_VERSION").split('.');
        let modified = std::env::current_exe().and_then(|file| file.metadata()?.modified());
        Self {
            version: numbers.map_while(|number| number.parse().ok()).collect(),
            modified: modified.ok(),
        }
    }
}

impl Request {
    /// Sends it, and blocks until it is answered.
    pub fn exchange(
        &self,
        mut stream: std::os::unix::net::UnixStream,
        body: &[u8],
    ) -> io::Result<Response> {
        stream.write_all(&[&line(self)?, body].concat())?;
        let mut answer = String::new();
        io::BufReader::new(stream).read_line(&mut answer)?;
        Ok(serde_json::from_str(&answer)?)
    }
}

/// Either end of a socket, for a process that has other things to do.
pub(crate) struct Connection(BufReader<UnixStream>);

impl Connection {
    pub fn new(stream: UnixStream) -> Self {
        Self(BufReader::new(stream))
    }

    pub async fn greet(&mut self) -> io::Result<()> {
        self.0.write_all(GREETING).await
    }

    pub async fn send(&mut self, message: &impl Serialize) -> io::Result<()> {
        self.0.write_all(&line(message)?).await
    }

    pub async fn receive<T: DeserializeOwned>(&mut self) -> io::Result<T> {
        let mut line = String::new();
        (&mut self.0)
            .take(INPUT_LIMIT as u64)
            .read_line(&mut line)
            .await?;
        Ok(serde_json::from_str(&line)?)
    }

    pub async fn receive_bytes(&mut self, length: usize) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; length.min(INPUT_LIMIT)];
        self.0.read_exact(&mut bytes).await?;
        Ok(bytes)
    }
}

fn line(message: &impl Serialize) -> io::Result<Vec<u8>> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    Ok(line)
}
