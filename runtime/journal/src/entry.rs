//! One line of the journal.

use jiff::Timestamp;
use modhost_engine::{Action, Record, Session};
use modhost_protocol::{Event, ToolCall};
use rusqlite::types::{FromSql, FromSqlError, FromSqlResult, ValueRef};
use serde::{Deserialize, Serialize, de::IntoDeserializer};
use serde_json::{Map, Value};

/// Where something happened.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Place {
    /// The project's root.
    pub project: String,
    /// The front end, such as `claude`.
    pub agent: String,
    /// Its id for the session.
    pub session: String,
}

impl Place {
    pub(crate) fn of(session: &Session) -> Self {
        Self {
            project: session
                .scope
                .project()
                .root()
                .to_string_lossy()
                .into_owned(),
            agent: session.agent.clone(),
            session: session.id.clone(),
        }
    }
}

/// A decision, a fault, a note or one occurrence of something that a mod counts.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    /// When it happened.
    pub time: Timestamp,
    /// Where it happened.
    #[serde(flatten)]
    pub place: Place,
    /// Whose it is.
    #[serde(rename = "mod")]
    pub mod_name: String,
    /// What it is.
    pub kind: Kind,
    /// Whether the mod was in shadow mode, so that nothing came of it.
    pub shadow: bool,
    /// The name of the event that was decided on.
    pub event: String,
    /// The rule behind a decision, or the counter's name.
    pub rule: String,
    /// The reason, rewritten event, added context, fault or note.
    pub reason: String,
    /// The event that was decided on, or a count's detail, as JSON with long strings shortened.
    pub input: String,
    /// How long the event waited on the hook, in microseconds.
    pub cost_us: i64,
}

/// What an [`Entry`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// A guard refused an event or withheld its result.
    Deny,
    /// A guard wanted a person's approval.
    Ask,
    /// A mod changed an input.
    Rewrite,
    /// A mod changed or supplied a result.
    Replace,
    /// A mod added text for the model.
    Context,
    /// A mod failed, and nothing was refused.
    Fault,
    /// A mod's note.
    Note,
    /// One occurrence of something that a mod counts.
    Count,
}

impl Kind {
    /// Its name, as stored and as shown.
    pub fn name(self) -> &'static str {
        match self {
            Self::Deny => "deny",
            Self::Ask => "ask",
            Self::Rewrite => "rewrite",
            Self::Replace => "replace",
            Self::Context => "context",
            Self::Fault => "fault",
            Self::Note => "note",
            Self::Count => "count",
        }
    }
}

impl FromSql for Kind {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        let kind = Self::deserialize(value.as_str()?.into_deserializer());
        kind.map_err(|error: serde::de::value::Error| FromSqlError::Other(error.into()))
    }
}

impl Entry {
    /// None for a hook that passed. Only its cost is kept, so that the journal does not become a
    /// copy of every command and prompt.
    pub(crate) fn of(record: Record<'_>, mod_name: &str, place: &Place) -> Option<Self> {
        let blank = |kind| Self {
            time: Timestamp::now(),
            place: place.clone(),
            mod_name: mod_name.to_owned(),
            kind,
            shadow: false,
            event: String::new(),
            rule: String::new(),
            reason: String::new(),
            input: "null".to_owned(),
            cost_us: 0,
        };
        Some(match record {
            Record::Decision(decision) => {
                let blank = blank(match decision.action {
                    Action::Pass => return None,
                    Action::Deny => Kind::Deny,
                    Action::Ask => Kind::Ask,
                    Action::Rewrite => Kind::Rewrite,
                    Action::Replace => Kind::Replace,
                    Action::Context => Kind::Context,
                });
                // Otherwise it would keep each prompt that a mod adds to, and what a mod took out of one.
                let keeps_input = matches!(decision.action, Action::Deny | Action::Ask)
                    || decision.event == ToolCall::KIND.name;
                Self {
                    shadow: decision.shadow,
                    event: decision.event.to_owned(),
                    rule: decision.rule.to_owned(),
                    reason: decision.reason.to_owned(),
                    input: if keeps_input { decision.input } else { "null" }.to_owned(),
                    cost_us: microseconds(decision.cost),
                    ..blank
                }
            }
            Record::Fault(text) => Self {
                reason: text.to_owned(),
                ..blank(Kind::Fault)
            },
            Record::Note(text) => Self {
                reason: text.to_owned(),
                ..blank(Kind::Note)
            },
            Record::Count { name, detail } => Self {
                rule: name.to_owned(),
                input: detail.cloned().unwrap_or_default().to_string(),
                ..blank(Kind::Count)
            },
        })
    }

    /// Keeps an entry about a huge event small, and its JSON whole.
    pub(crate) fn shorten(&mut self) {
        if self.input.len() > TEXT_LIMIT {
            let mut input: Value = serde_json::from_str(&self.input).unwrap_or_default();
            for field in input.as_object_mut().into_iter().flat_map(Map::values_mut) {
                shorten_json(field, &mut (4 * TEXT_LIMIT));
            }
            self.input = input.to_string();
        }
        shorten_text(&mut self.reason, 4 * TEXT_LIMIT);
    }
}

const TEXT_LIMIT: usize = 4 << 10;

fn shorten_text(text: &mut String, limit: usize) {
    if text.len() > limit {
        text.truncate(text.floor_char_boundary(limit));
        text.push('…');
    }
}

/// Shortens each string, and drops the items of lists and tables that find no `room`.
fn shorten_json(value: &mut Value, room: &mut usize) {
    let mut keep = |name: &str, item: &mut Value| {
        let fits = *room > name.len();
        *room = room.saturating_sub(name.len() + 8);
        shorten_json(item, room);
        fits
    };
    match value {
        Value::Array(items) => items.retain_mut(|item| keep("", item)),
        Value::Object(fields) => fields.retain(|name, item| keep(name, item)),
        Value::String(text) => {
            shorten_text(text, TEXT_LIMIT.min(*room / 2));
            *room = room.saturating_sub(text.len());
        }
        _ => {}
    }
}

pub(crate) fn microseconds(duration: std::time::Duration) -> i64 {
    duration.as_micros().try_into().unwrap_or(i64::MAX)
}
