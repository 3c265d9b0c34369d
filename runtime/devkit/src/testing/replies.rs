//! What the scripted world answers with.

use std::{collections::BTreeMap, time::Duration};

use jiff::SignedDuration;
use modhost_engine::{ErrorKind, HostError};
use modhost_protocol::{Status, ToolResult};
use serde::Deserialize;

use super::shorthand::Shorthand;

/// How a program ends.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ProgramReply {
    pub stdout: String,
    pub stderr: String,
    pub exit: i32,
    pub takes: Lapse,
    pub fail: Option<Mishap>,
}

impl Shorthand for ProgramReply {
    const FORMS: &str = "its output, its exit code, or a table such as { stderr = '…', exit = 1 }";

    fn from_text(stdout: String) -> Self {
        Self {
            stdout,
            ..Self::default()
        }
    }

    fn from_number(exit: i64) -> Option<Self> {
        Some(Self {
            exit: exit.try_into().ok()?,
            ..Self::default()
        })
    }
}

/// What a server answers.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct HttpReply {
    pub status: Option<u16>,
    pub body: String,
    pub headers: BTreeMap<String, String>,
    pub takes: Lapse,
    pub fail: Option<Mishap>,
}

impl Shorthand for HttpReply {
    const FORMS: &str = "a status, a body, or a table such as { status = 503, body = '…' }";

    fn from_text(body: String) -> Self {
        Self {
            body,
            ..Self::default()
        }
    }

    fn from_number(status: i64) -> Option<Self> {
        let status = Some(status.try_into().ok()?);
        Some(Self {
            status,
            ..Self::default()
        })
    }
}

/// What is at a path.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct File {
    pub text: String,
    pub fail: Option<Mishap>,
}

impl Shorthand for File {
    const FORMS: &str = "the file's text, false for no such file, or { fail = '…' }";

    fn from_text(text: String) -> Self {
        Self { text, fail: None }
    }

    fn from_flag(exists: bool) -> Option<Self> {
        let fail = (!exists).then_some(Mishap::NotFound);
        Some(Self {
            fail,
            ..Self::default()
        })
    }
}

/// An environment variable.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Variable {
    pub value: Option<String>,
}

impl Shorthand for Variable {
    const FORMS: &str = "its value in quotes, or false for one that is not set";

    fn from_text(value: String) -> Self {
        Self { value: Some(value) }
    }

    fn from_flag(is_set: bool) -> Option<Self> {
        (!is_set).then_some(Self { value: None })
    }
}

/// What the person answers.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Answer {
    pub agrees: bool,
    /// With none, it is the first.
    pub choice: Option<String>,
}

impl Shorthand for Answer {
    const FORMS: &str = "the choice that the person picks, true to agree, or false to decline";

    fn from_text(choice: String) -> Self {
        Self {
            agrees: true,
            choice: Some(choice),
        }
    }

    fn from_flag(agrees: bool) -> Option<Self> {
        Some(Self {
            agrees,
            choice: None,
        })
    }
}

/// What one of the agent's own tools returns.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Returned {
    text: String,
    exit_code: Option<i32>,
    status: Option<Ending>,
    takes: Lapse,
}

/// As [`Status`], which would read a misspelt word as `Other`.
#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Ending {
    Ok,
    Failed,
    Denied,
    Interrupted,
}

impl Shorthand for Returned {
    const FORMS: &str = "its text, or a table such as { text = '…', exit_code = 1 }";

    fn from_text(text: String) -> Self {
        Self {
            text,
            ..Self::default()
        }
    }
}

impl Returned {
    pub async fn result(&self) -> ToolResult {
        self.takes.pass().await;
        let status = match (self.status, self.exit_code) {
            (Some(Ending::Ok), _) | (None, None | Some(0)) => Status::Ok,
            (Some(Ending::Failed), _) | (None, Some(_)) => Status::Failed,
            (Some(Ending::Denied), _) => Status::Denied,
            (Some(Ending::Interrupted), _) => Status::Interrupted,
        };
        ToolResult {
            status,
            text: self.text.clone(),
            exit_code: self.exit_code,
        }
    }
}

/// A way in which a call to the host fails.
#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Mishap {
    Hang,
    NotFound,
    Unreachable,
    Tls,
    TooLarge,
    Failed,
}

impl Mishap {
    /// Fails a call about `subject`. A hang ends only when the engine gives the call up.
    pub async fn strike(mishap: Option<Self>, subject: &str) -> Result<(), HostError> {
        let (kind, what) = match mishap {
            None => return Ok(()),
            Some(Self::Hang) => return std::future::pending().await,
            Some(Self::NotFound) => (ErrorKind::NotFound, "was not found"),
            Some(Self::Unreachable) => (ErrorKind::Unreachable, "took no connection"),
            Some(Self::Tls) => (ErrorKind::Tls, "has a bad certificate"),
            Some(Self::TooLarge) => (ErrorKind::TooLarge, "gave too much"),
            Some(Self::Failed) => (ErrorKind::Failed, "failed"),
        };
        Err(HostError::new(kind, format!("{subject} {what}")))
    }
}

/// Time on the virtual clock.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(try_from = "toml::Value")]
pub struct Lapse(Duration);

impl Lapse {
    const LONGEST: Duration = Duration::from_hours(1000);

    pub async fn pass(self) {
        if !self.0.is_zero() {
            tokio::time::sleep(self.0).await;
        }
    }
}

impl TryFrom<toml::Value> for Lapse {
    type Error = String;

    fn try_from(typed: toml::Value) -> Result<Self, String> {
        let read = || Duration::try_from(typed.as_str()?.parse::<SignedDuration>().ok()?).ok();
        let lapse = read().filter(|lapse| *lapse <= Self::LONGEST).map(Self);
        lapse.ok_or_else(|| {
            format!(r#"{typed} is no length of time: write it like "500ms", "90s" or "1h 30m", up to "1000h""#)
        })
    }
}
