//! `/context`, `/memory` and `/agents`: what the model is sent, and can call on.

use std::path::PathBuf;

use modhost_harness::context::{Kind, Report, Status};
use modhost_tui::{
    Color, Entry, Level, Part, Text,
    dialogs::{Menu, MenuItem},
    quantity,
};

use super::Open;
use crate::interactive::{driver::from_home, screen::line};

pub async fn report(open: &Open) {
    let report = Report::of(open.agent().harness(), None).await;
    let window = open.agent().window();
    let [used, size] = [window.used, window.size].map(|tokens| quantity(tokens as u64));
    let mut body = vec![
        Part::line(format!(
            "About {used} of the model's {size} tokens are in use."
        )),
        Part::Gap,
    ];
    body.extend(report.lines().iter().map(|spans| Part::Line(line(spans))));
    open.ui.add(Entry::Report("Context".to_owned(), body));
}

/// Offers the files that are read, and the two usual ones even if they do not exist yet.
pub async fn memory(open: &Open) {
    let harness = open.agent().harness();
    let mut files = Vec::new();
    for row in Report::of(harness, None).await.sources {
        let is_prose = matches!(
            row.kind,
            Kind::Instructions | Kind::Rule | Kind::Import | Kind::Memory
        );
        let is_read = matches!(row.status, Status::Sent | Status::Cut | Status::Waiting);
        let detail = format!("{}, {} tokens", row.level, row.tokens);
        files.extend(
            row.path
                .filter(|_| is_prose && is_read)
                .map(|path| (PathBuf::from(path), detail)),
        );
    }
    let places = &harness.places;
    let project = places.project.join("CLAUDE.md");
    let user = places
        .scope
        .claude_folder()
        .map(|folder| folder.join("CLAUDE.md"));
    for (file, whose) in [(Some(project), "project"), (user, "user")] {
        let absent = file.filter(|file| file.symlink_metadata().is_err());
        files.extend(absent.map(|file| (file, format!("{whose}, new"))));
    }
    let item = |(file, detail): (PathBuf, String)| {
        let label = match file.strip_prefix(&places.project) {
            Ok(inner) => inner.display().to_string(),
            Err(_) => from_home(&file, places),
        };
        MenuItem {
            label,
            detail,
            file: Some(file),
        }
    };
    let menu = Menu {
        title: "Edit which file?".to_owned(),
        items: files.into_iter().map(item).collect(),
        ..Menu::default()
    };
    if open.ui.ask(menu).await.is_some() {
        open.ui.note(
            Level::Plain,
            "An edit is read when a conversation begins, as after /clear.",
        );
    }
}

pub fn agents(open: &Open) {
    let harness = open.agent().harness();
    harness.read_library();
    let kinds = harness.kinds();
    let rows = kinds.usable.iter().map(|kind| {
        let name = Text::new(&kind.name, Color::Cyan);
        vec![
            name,
            Text::dim(kind.origin.level),
            kind.description.as_str().into(),
        ]
    });
    let mut body = vec![Part::Table(rows.collect())];
    let withheld = kinds
        .usable
        .iter()
        .filter_map(|kind| kind.origin.withheld.clone());
    let remarks = kinds
        .remarks
        .iter()
        .map(ToString::to_string)
        .chain(withheld);
    body.extend(remarks.map(|remark| Part::Item(Text::new(remark, Color::Yellow))));
    let hint = "@agent-NAME in a prompt calls on one. A file in .claude/agents/ adds one.";
    body.push(Part::line(Text::dim(hint)));
    open.ui.add(Entry::Report("Subagents".to_owned(), body));
}
