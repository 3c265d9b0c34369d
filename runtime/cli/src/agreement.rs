//! What a person is shown before they trust a project or add a mod, by a command or in a dialog.

use modhost_devkit::Findings;
use modhost_policy::{Ability, AskedMod, Mode, Offer, Review, Update};
use modhost_protocol::Plain;
use modhost_tui::{Color, Part, Text};

use crate::{commands::plugin::describe_source, typescript};

fn strong(text: impl ToString) -> Text {
    Text::bold(text, Color::Plain)
}

fn warning(text: impl ToString) -> Text {
    Text::bold(text, Color::Yellow)
}

/// What a mod can do, after a heading such as "It can".
pub fn abilities(mut heading: Text, abilities: &[Ability]) -> Vec<Part> {
    heading.text.push(':');
    let item = |ability: &Ability| match ability.full_access {
        true => Part::Item(Text::bold(ability, Color::Red)),
        false => Part::Item(ability.to_string().into()),
    };
    let heading = (!abilities.is_empty()).then(|| Part::line(heading));
    heading
        .into_iter()
        .chain(abilities.iter().map(item))
        .collect()
}

/// What a TypeScript mod's source shows that it will not get.
pub fn findings(Findings { lacks, unseen }: &Findings) -> Vec<Part> {
    let list = |heading: Text, items: Vec<Plain>| {
        let heading = (!items.is_empty()).then(|| Part::line(heading));
        heading.into_iter().chain(
            items
                .into_iter()
                .map(|item| Part::Item(item.to_string().into())),
        )
    };
    let lacks = lacks.iter().map(|lacking| lacking.describe()).collect();
    list(warning("It uses what modhost lacks:"), lacks)
        .chain(list("It may be refused more:".into(), unseen.clone()))
        .collect()
}

/// All that a project asks for.
pub fn review(review: &Review) -> Vec<Part> {
    let mut parts = Vec::from_iter(diff(review.config_diff()));
    for (file, lines) in review.agent_file_diffs() {
        let remark = ", for modhost's own agent. Hooks and MCP servers run outside any sandbox:";
        parts.extend([Part::Gap, Part::Line(vec![strong(file), remark.into()])]);
        parts.extend(diff(lines));
    }
    let outside = review.new_outside_files();
    if !outside.is_empty() {
        let opening = "Its instructions would send the model these files from ";
        parts.extend([
            Part::Gap,
            Part::Line(vec![
                opening.into(),
                strong("outside the project"),
                ":".into(),
            ]),
        ]);
    }
    parts.extend(outside.into_iter().map(warning).map(Part::Exact));
    for asked in &review.mods {
        parts.push(Part::Gap);
        parts.extend(asked_mod(asked));
        parts.extend(leave_to_build(asked));
    }
    for name in &review.removed {
        parts.extend([
            Part::Gap,
            Part::Line(vec![strong(name), " is no longer named.".into()]),
        ]);
    }
    for notice in &review.notices {
        parts.extend([Part::Gap, Part::line(notice.as_str())]);
    }
    parts
}

fn diff(lines: Vec<String>) -> impl Iterator<Item = Part> {
    lines.into_iter().map(|line| {
        let color = match line.chars().next() {
            Some('+') => Color::Green,
            Some('-') => Color::Red,
            Some('@') => Color::Gray,
            _ => Color::Plain,
        };
        Part::Exact(Text::new(line, color))
    })
}

pub fn may_build(asked: &AskedMod) -> String {
    format!(
        "Build {} from source, now and whenever it changes? Building runs its code outside the sandbox.",
        asked.name
    )
}

pub fn leave_to_build(asked: &AskedMod) -> Option<Part> {
    let source = describe_source(&asked.origin.source);
    let rest = format!(
        ", which runs its code outside the sandbox. `modhost trust --no-build {}` stops that.",
        asked.name
    );
    let line = vec![
        warning(format!("modhost builds {source} whenever it changes")),
        rest.into(),
    ];
    (asked.has_source && asked.origin.may_build).then_some(Part::Line(line))
}

fn asked_mod(asked: &AskedMod) -> Vec<Part> {
    let name = strong(&asked.name);
    if asked.mode == Mode::Off {
        return vec![Part::Line(vec![
            name,
            " is ".into(),
            warning("switched off"),
            ".".into(),
        ])];
    }
    let state = match asked {
        AskedMod { is_new: true, .. } => "new",
        AskedMod { changed: true, .. } => "its code or manifest has changed",
        _ => "its code is as you trusted it",
    };
    let role =
        (asked.manifest.as_ref()).map_or("mod".to_owned(), |manifest| manifest.role.to_string());
    let shadow = if asked.mode == Mode::Shadow {
        " in shadow mode"
    } else {
        ""
    };
    let source = describe_source(&asked.origin.source);
    let mut parts = vec![Part::Line(vec![
        name,
        format!(" ({role}{shadow}, {source}): {state}").into(),
    ])];
    parts.extend(
        asked
            .digest()
            .map(|digest| Part::line(Text::dim(format!("sha256 {digest}")))),
    );
    let heading = if asked.is_new {
        "It can"
    } else {
        "It can now also"
    };
    parts.extend(abilities(heading.into(), &asked.more));
    let problem = |problem: &String| {
        Part::Line(vec![
            warning("It cannot run yet: "),
            problem.as_str().into(),
        ])
    };
    parts.extend(asked.problem.as_ref().map(problem));
    parts
}

/// A mod that could be added.
pub fn offer(offer: &Offer) -> Vec<Part> {
    let manifest = &offer.spec.manifest;
    let about = format!(" {} ({})", Plain::line(&manifest.version), manifest.role);
    let mut parts = vec![Part::Line(vec![strong(&manifest.name), about.into()])];
    if !manifest.description.is_empty() {
        parts.push(Part::line(format!(
            "It says of itself: {}",
            Plain::line(&manifest.description)
        )));
    }
    parts.extend([
        Part::line(Text::dim(format!("sha256 {}", offer.sha256()))),
        Part::Gap,
    ]);
    parts.extend(abilities("It can".into(), &offer.powers.describe()));
    if let Ok(Some(script)) = typescript::reader().script(&offer.package) {
        parts.extend(findings(&Findings::of(&script)));
    }
    if offer.grants.is_some() {
        parts.push(Part::line(format!(
            "It has no mod.toml, so this was read from its source. It is kept as [mods.{}.grants] in your config, where you can change it.",
            manifest.name
        )));
    }
    let news = match (&offer.update, &offer.replaces) {
        (Some(Update { more, .. }), _) if !more.is_empty() => {
            abilities(warning("Beyond the version that you added, it can"), more)
        }
        (Some(Update { changed: true, .. }), _) => {
            vec![Part::line(
                "Its code has changed. It asks for no more than before.",
            )]
        }
        (Some(_), _) => vec![Part::line("It is the version that you added before.")],
        (None, Some(source)) => vec![Part::Line(vec![
            warning(format!("It takes the place of your {}", manifest.name)),
            format!(" ({}).", describe_source(source)).into(),
        ])],
        (None, None) => return parts,
    };
    [parts, vec![Part::Gap], news].concat()
}
