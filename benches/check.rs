//! A whole `modhost check` process, with a warm cache and the default config.

use std::time::Duration;

use crate::{
    measure::{compare, process},
    support::Scratch,
};

pub async fn run() {
    let scratch = Scratch::new();
    for (work, command, code) in [
        ("allowed", "cargo test && git status", 0),
        ("refused and logged", "docker volume prune -f", 1),
    ] {
        let time = process(&mut scratch.modhost(&["check", command]), code);
        compare(
            &format!("modhost check, {work}"),
            time,
            ("aim", Duration::from_millis(10)),
            1.0,
        );
    }
}
