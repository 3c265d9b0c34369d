//! What the tests share.

mod binary;
mod bundled;
mod clients;
mod git;
mod hooks;
mod model;
mod play;
mod pty;
mod puppet;
mod recorder;
mod scratch;
mod scripts;
mod server;
mod stage;
mod wasm;

use std::time::{Duration, Instant};

pub use binary::{Ran, Run};
pub use bundled::{Rig, bundled};
pub use hooks::Hooks;
pub use model::Model;
pub use play::bash;
pub use pty::Pty;
pub use puppet::Puppet;
pub use recorder::Recorder;
pub use scratch::Scratch;
pub use server::{Reply, Server};
pub use stage::Stage;
pub use wasm::test_mod;

/// Waits for a condition, and fails if it takes a minute.
pub async fn until(what: &str, mut condition: impl FnMut() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(
            start.elapsed() < Duration::from_secs(60),
            "gave up waiting until {what}"
        );
        tokio::time::sleep(Duration::from_millis(2)).await;
    }
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "expected {part:?} in:\n{text}");
}
