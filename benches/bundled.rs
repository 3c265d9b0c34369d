//! An ordinary command through the four bundled mods, in process.

use std::time::Duration;

use crate::{
    chain::{empty_mods, load, time_call},
    measure::compare,
    support::{Scratch, bundled},
};

/// The session never starts, so nothing here is reached.
const MODS: [(&str, &str); 4] = [
    ("vps-guard", ""),
    (
        "prod-radar",
        "projects.shop.health = 'https://shop.example/api/health'",
    ),
    (
        "prod-query",
        "databases.shop = { user = 'reader', database = 'shop' }",
    ),
    ("finish-task", ""),
];

pub async fn run() {
    let scratch = Scratch::new();
    let mods = load(
        &scratch,
        MODS.map(|(name, options)| bundled(name, options)).into(),
    )
    .await;
    let floor = load(&scratch, empty_mods(4)).await;
    for command in [
        "cargo test --workspace 2>&1 | tail -20",
        "git status --short",
    ] {
        let empty = ("four empty hooks", time_call(&floor, command, 200).await);
        let small = time_call(&mods, command, 200).await;
        compare(command, small, empty, 3.0);
        let added = time_call(&mods, command, 1_000_000)
            .await
            .saturating_sub(small);
        compare(
            "  what a 1 MB result adds",
            added,
            ("limit", Duration::from_millis(3)),
            1.0,
        );
    }
}
