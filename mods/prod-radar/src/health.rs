//! Whether a project is up, and when that changed.

use modhost_sdk::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Deserialize)]
pub struct Project {
    /// The URL of its health endpoint.
    pub health: String,
}

impl Project {
    pub fn is_home_page(&self) -> bool {
        let address = self.health.split(['?', '#']).next().unwrap_or_default();
        let after_scheme = address.split_once("://").map_or(address, |(_, rest)| rest);
        !after_scheme.trim_end_matches('/').contains('/')
    }
}

/// Why a project counts as down, from the status that it answered with. None if it is up.
pub fn fault(answer: Result<u16>) -> Option<String> {
    Some(match answer {
        Ok(200..300) => return None,
        Ok(status) => format!("HTTP {status}"),
        Err(error) => match error.kind() {
            ErrorKind::TimedOut => "timeout".to_owned(),
            ErrorKind::Tls => format!("TLS: {error}"),
            ErrorKind::Unreachable => format!("unreachable: {error}"),
            // The URL itself is always granted.
            ErrorKind::NotGranted => "redirected to another site".to_owned(),
            _ => error.to_string(),
        },
    })
}

/// What is known of a project that has been checked. Times are in Unix milliseconds.
#[derive(Default, Serialize, Deserialize)]
pub struct Health {
    /// Why it is down, if it is.
    pub fault: Option<String>,
    asked_ms: u64,
    last_up_ms: Option<u64>,
}

#[derive(Debug, PartialEq)]
pub enum Change {
    Down(Outage),
    Up,
}

/// The detail of the `outage` counter.
#[derive(Debug, PartialEq, Serialize)]
pub struct Outage {
    project: String,
    pub cause: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    last_up_ms: Option<u64>,
    noticed_ms: u64,
}

impl Health {
    /// Takes in a check that began at `asked_ms`. One that a later check has overtaken is dropped.
    pub fn record(
        &mut self,
        project: &str,
        fault: Option<String>,
        asked_ms: u64,
        now_ms: u64,
    ) -> Option<Change> {
        if asked_ms < self.asked_ms {
            return None;
        }
        let change = match (&self.fault, &fault) {
            (None, Some(cause)) => Some(Change::Down(Outage {
                project: project.to_owned(),
                cause: cause.clone(),
                last_up_ms: self.last_up_ms,
                noticed_ms: now_ms,
            })),
            (Some(_), None) => Some(Change::Up),
            _ => None,
        };
        if fault.is_none() {
            self.last_up_ms = Some(now_ms);
        }
        (self.fault, self.asked_ms) = (fault, asked_ms);
        change
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(health: &mut Health, status: u16, at: u64) -> Option<Change> {
        health.record("shop", fault(Ok(status)), at, at + 1)
    }

    fn down(cause: &str, last_up_ms: Option<u64>, noticed_ms: u64) -> Option<Change> {
        Some(Change::Down(Outage {
            project: "shop".into(),
            cause: cause.into(),
            last_up_ms,
            noticed_ms,
        }))
    }

    #[test]
    fn a_long_outage_is_one_change_whatever_its_causes() {
        let health = &mut Health::default();
        assert_eq!(check(health, 204, 10), None);
        assert_eq!(check(health, 502, 20), down("HTTP 502", Some(11), 21));
        assert_eq!(check(health, 404, 30), None);
        assert_eq!(health.fault.as_deref(), Some("HTTP 404"));
        assert_eq!(check(health, 200, 40), Some(Change::Up));
    }

    #[test]
    fn being_down_at_the_first_check_is_a_change() {
        assert_eq!(
            check(&mut Health::default(), 500, 10),
            down("HTTP 500", None, 11)
        );
    }

    #[test]
    fn a_slow_check_does_not_undo_a_later_one() {
        let health = &mut Health::default();
        check(health, 200, 20);
        assert_eq!(health.record("shop", Some("timeout".into()), 15, 25), None);
        assert_eq!(health.fault, None);
    }

    #[test]
    fn a_url_with_no_path_is_a_home_page() {
        let is_home_page = |url: &str| Project { health: url.into() }.is_home_page();
        assert!(is_home_page("https://shop.example"));
        assert!(is_home_page("https://shop.example:8443/?from=/a"));
        assert!(!is_home_page("https://shop.example/up/"));
    }
}
