//! The commands that end one session and open another.

use std::{fs, time::Duration};

use modhost_harness::Transcript;
use modhost_tui::{
    Level,
    dialogs::{Menu, MenuItem},
};

use super::{Open, Then};
use crate::{Result, commands::trust::read_review, interactive::trust::decide, terminal::excerpt};

const MOST_LISTED: usize = 50;

pub fn clear(open: &Open) -> Then {
    open.ui.note(
        Level::Plain,
        "A new conversation begins. /resume goes back to an earlier one.",
    );
    Then::Open {
        id: None,
        reason: "clear",
    }
}

pub async fn resume(wanted: &str, open: &Open) -> Result<Then> {
    let harness = open.agent().harness();
    let mut ids = Transcript::list(&harness.places.records());
    ids.retain(|id| id != harness.session_id() && id.starts_with(wanted));
    ids.truncate(MOST_LISTED);
    let item = |id: &String| {
        let file = harness.places.transcript(id);
        let changed = fs::metadata(&file).and_then(|file| file.modified()).ok();
        let age = changed
            .and_then(|time| time.elapsed().ok())
            .unwrap_or_default();
        let prompt = Transcript::first_prompt(&file);
        MenuItem::new(excerpt(prompt.as_ref().unwrap_or(id)), ago(age))
    };
    let picked = match (ids.len(), wanted) {
        (0, "") => return Err("This project has no earlier conversation.".into()),
        (0, _) => return Err(format!("This project has no other session {wanted}.").into()),
        (1, _) if !wanted.is_empty() => Some(0),
        _ => {
            let menu = Menu {
                title: "Go on with which conversation?".to_owned(),
                items: ids.iter().map(item).collect(),
                ..Menu::default()
            };
            open.ui.ask(menu).await
        }
    };
    Ok(picked.map_or(Then::GoOn, |index| Then::Open {
        id: Some(ids.swap_remove(index)),
        reason: "resume",
    }))
}

fn ago(age: Duration) -> String {
    match age.as_secs() / 60 {
        0 => "just now".to_owned(),
        minutes @ ..60 => format!("{minutes} min ago"),
        minutes @ ..2880 => format!("{} h ago", minutes / 60),
        minutes => format!("{} days ago", minutes / 1440),
    }
}

/// Settings are read as a session opens, so a decision opens this one again.
pub async fn trust(open: &Open) -> Result<Then> {
    let request = open.mods.request_here()?;
    let review = read_review(&request)?;
    if review.is_settled() {
        open.ui.note(
            Level::Plain,
            "This project asks for nothing that you have not trusted.",
        );
    } else if decide(&open.ui, review, &request).await? {
        open.ui
            .note(Level::Plain, "The session opens again, as you decided.");
        return Ok(Then::Open {
            id: open.resumable(),
            reason: "other",
        });
    }
    Ok(Then::GoOn)
}
