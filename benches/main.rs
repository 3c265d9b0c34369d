//! `make bench`: each speed goal, beside its peer or its floor. `make bench ONLY=chain` picks by name.
#![allow(
    clippy::unwrap_used,
    reason = "a benchmark that cannot run should stop"
)]

mod author;
mod bundled;
mod chain;
mod check;
mod context;
mod harness;
mod hook;
mod large;
mod measure;
mod plugin_test;
mod plugin_validate;
mod reload;
#[path = "../tests/support/mod.rs"]
#[expect(unused, reason = "the tests use the rest")]
mod support;
mod terminal;
mod typescript;

use futures::{FutureExt, future::BoxFuture};

#[tokio::main]
async fn main() {
    let benchmarks: Vec<(&str, BoxFuture<()>)> = vec![
        ("bundled", bundled::run().boxed()),
        ("chain", chain::run().boxed()),
        ("check", check::run().boxed()),
        ("context", context::run().boxed()),
        ("harness run", harness::whole_run::run().boxed()),
        ("harness refusal", harness::refused::run().boxed()),
        ("harness bash", harness::bash::run().boxed()),
        ("hook", hook::run().boxed()),
        ("eight agents", hook::crowd().boxed()),
        ("large calls", large::calls::run().boxed()),
        ("large projects", large::projects::run().boxed()),
        ("large records", large::records::run().boxed()),
        ("plugin test", plugin_test::run().boxed()),
        ("plugin validate", plugin_validate::run().boxed()),
        ("reload", reload::run().boxed()),
        ("terminal", terminal::run().boxed()),
        ("typescript", typescript::run().boxed()),
    ];
    let only: Vec<_> = std::env::args()
        .skip(1)
        .filter(|word| !word.starts_with('-'))
        .collect();
    for (name, benchmark) in benchmarks {
        if only.is_empty() || only.iter().any(|wanted| name.contains(wanted)) {
            println!("\n{name}");
            tokio::spawn(benchmark).await.unwrap();
        }
    }
}
