//! The status line and the band.

use std::collections::{BTreeMap, BTreeSet};

use modhost_sdk::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{Options, disk::Reading, health::Health};

/// All that is known. Only what the options still name is drawn.
#[derive(Default, Serialize, Deserialize)]
pub struct Board {
    pub projects: BTreeMap<String, Health>,
    pub disk: Reading,
    /// The projects whose home page has had its warning.
    pub warned: BTreeSet<String>,
}

impl Board {
    /// Each state has a mark of its own, since a status line may have no colour.
    pub fn status(&self, options: &Options) -> Vec<Span> {
        let projects = options.projects.keys().map(|name| {
            let (mark, color) = match self.projects.get(name).map(|health| &health.fault) {
                None => ('○', Color::Gray),
                Some(None) => ('●', Color::Green),
                Some(Some(_)) => ('✗', Color::Red),
            };
            Span::new(format!("{mark} {name}"), color)
        });
        let disk = options.disk.iter().map(|disk| match self.disk {
            Reading::Awaited => Span::new("disk …", Color::Gray),
            Reading::Unknown => Span::new("disk unknown", Color::Yellow),
            Reading::Percent(full) => {
                let is_alarming = full >= disk.threshold;
                let color = if is_alarming {
                    Color::Red
                } else {
                    Color::Plain
                };
                Span::new(format!("disk {full}%"), color)
            }
        });
        let spaced = projects.chain(disk).flat_map(|part| ["  ".into(), part]);
        spaced.skip(1).collect()
    }

    /// The band's lines.
    pub fn alarms(&self, options: &Options) -> Vec<String> {
        let outages = options.projects.keys().filter_map(|name| {
            let cause = self.projects.get(name)?.fault.as_ref()?;
            Some(format!("{name} is down: {cause}"))
        });
        let disk = options.disk.iter().filter_map(|disk| match self.disk {
            Reading::Percent(full) if full >= disk.threshold => Some(format!(
                "The disk {} on {} is {full}% full",
                disk.path, disk.ssh
            )),
            _ => None,
        });
        outages.chain(disk).collect()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn drawn(disk: Reading) -> (String, Vec<String>) {
        let project = json!({"health": ""});
        let options = serde_json::from_value(json!({
            "projects": {"api": project, "new": project, "shop": project},
            "disk": {"ssh": "vps", "path": "/", "threshold": 90},
        }));
        let (options, mut board) = (options.unwrap(), Board::default());
        board.disk = disk;
        for (name, fault) in [
            ("api", None),
            ("shop", Some("timeout")),
            ("removed", Some("TLS")),
        ] {
            let health = board.projects.entry(name.into()).or_default();
            health.fault = fault.map(String::from);
        }
        let status = board.status(&options).into_iter().map(|span| span.text);
        (status.collect(), board.alarms(&options))
    }

    #[test]
    fn each_configured_project_has_a_mark_and_each_outage_a_line() {
        let (status, alarms) = drawn(Reading::Percent(89));
        assert_eq!(status, "● api  ○ new  ✗ shop  disk 89%");
        assert_eq!(alarms, ["shop is down: timeout"]);
    }

    #[test]
    fn a_disk_at_its_threshold_raises_the_band() {
        assert_eq!(
            drawn(Reading::Percent(90)).1[1],
            "The disk / on vps is 90% full"
        );
    }
}
