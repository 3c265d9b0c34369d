//! `/model` and `/permissions`.

use modhost_harness::{Keep, ModelError};
use modhost_policy::ModelConfig;
use modhost_tui::{
    Color, Entry, Level, Part, Text,
    dialogs::{Menu, MenuItem},
};

use super::Open;
use crate::Result;

pub async fn model(named: &str, open: &Open) -> Result<()> {
    let name = match named {
        "" => pick_model(open).await?,
        _ => Some(named.to_owned()),
    };
    if let Some(name) = name {
        open.agent().set_model(&name)?;
        let model = open.agent().model()?;
        open.ui.note(
            Level::Plain,
            format!("The model is now {}, until exit.", model.name()),
        );
    }
    Ok(())
}

/// Offers the aliases that lead to a configured server.
async fn pick_model(open: &Open) -> Result<Option<String>> {
    let (models, current) = (&open.agent().harness().models, open.agent().model_name());
    let configured = ModelConfig::read(&open.mods.request_here()?)?
        .aliases
        .into_keys();
    let usual = ["default", "opus", "sonnet", "haiku"].map(String::from);
    let mut names = Vec::new();
    for name in usual.into_iter().chain(configured).chain([current.clone()]) {
        if !names.contains(&name) && models.get(&name).is_ok() {
            names.push(name);
        }
    }
    if names.is_empty() {
        return Err(ModelError::Unconfigured.into());
    }
    let menu = Menu {
        title: "Which model?".to_owned(),
        body: vec![Part::line(Text::dim("For any other: /model PROVIDER/NAME"))],
        items: names
            .iter()
            .map(|name| MenuItem::new(name, models.resolve(name)))
            .collect(),
        start: names
            .iter()
            .position(|name| *name == current)
            .unwrap_or_default(),
    };
    Ok(open
        .ui
        .ask(menu)
        .await
        .map(|index| names.swap_remove(index)))
}

pub async fn permissions(open: &Open) -> Result<()> {
    let permissions = &open.agent().harness().permissions;
    let mut table = vec![vec![
        Text::dim("Mode"),
        permissions.mode().to_string().into(),
    ]];
    let kinds = [
        ("Deny", Color::Red),
        ("Ask", Color::Yellow),
        ("Allow", Color::Green),
    ];
    for ((kind, color), rules) in kinds.into_iter().zip(permissions.rules()) {
        table.extend(
            rules
                .into_iter()
                .map(|rule| vec![Text::bold(kind, color), rule.into()]),
        );
    }
    for folder in permissions.working_folders() {
        table.push(vec![
            Text::dim("Folder"),
            folder.display().to_string().into(),
        ]);
    }
    let source =
        Text::dim("Rules come from .claude/settings.json and its kin. Guards judge first.");
    let body = vec![Part::Table(table), Part::line(source)];
    open.ui.add(Entry::Report("Permissions".to_owned(), body));

    let mut approvals = permissions.approvals();
    if approvals.is_empty() {
        return Ok(());
    }
    let label = |keep: &Keep| match keep {
        Keep::Command(line) => line.clone(),
        _ => keep.to_string(),
    };
    let mut items = vec![MenuItem::new("Keep them all", "")];
    items.extend(
        approvals
            .iter()
            .map(|keep| MenuItem::new(format!("Take back: {}", label(keep)), "")),
    );
    let title = "What you said \"always\" to".to_owned();
    let picked = open
        .ui
        .ask(Menu {
            title,
            items,
            ..Menu::default()
        })
        .await;
    if let Some(index) = picked.and_then(|index| index.checked_sub(1)) {
        let keep = approvals.swap_remove(index);
        let note = format!("Taken back: {}", label(&keep));
        permissions.forget(keep)?;
        open.ui.note(Level::Plain, note);
    }
    Ok(())
}
